"""Repairer on pandas and Arrow tables, with a cast as data, and with a judge."""

import pandas as pd
import pyarrow as pa
import pytest

from pronoun_repair.engine import Repairer
from pronoun_repair.schemas.arrow import OUTPUT_SCHEMA
from pronoun_repair.schemas.errors import InputError, JudgeError

from support.chat_server import ChatServer
from support.corpus import REFERENCES, SOURCES, TRANSLATIONS
from support.runs import biography
from support.streams import batch_result, episode, in_order


@pytest.fixture(scope="module")
def repairer(tiny_pack):
    return Repairer(tiny_pack)


def test_a_shuffled_table_of_many_documents_keeps_its_order_and_index(repairer, tiny_pack):
    rows = episode("a", 60) + episode("b", 7, seed=1)
    frame = pd.DataFrame(rows).sample(frac=1, random_state=0)
    expected = batch_result(rows, model=tiny_pack)

    result = repairer.repair_table(frame)
    assert list(frame.columns) == list(rows[0])
    assert result[frame.columns].equals(frame)
    assert result.sort_index()["repaired"].tolist() == [row["repaired"] for row in expected]
    assert result.sort_index()["edits"].tolist() == [row["edits"] for row in expected]

    table = repairer.repair_table(pa.Table.from_pandas(frame, preserve_index=False))
    assert table["seq"].to_pylist() == frame["seq"].tolist()
    assert in_order(table.to_pylist()) == expected


@pytest.mark.parametrize("backend", [None, "numpy_nullable", "pyarrow", "category", "arrow table"])
def test_each_kind_of_missing_value_is_read(repairer, backend):
    columns = {
        "doc_id": [1, 1, 1, 1, 1, None, 1],
        "seq": [None, 0, 1, 2, 3, 0, 9],
        "source": [SOURCES[4], *SOURCES[:4], SOURCES[1], None],
        "translation": [TRANSLATIONS[4], *TRANSLATIONS[:4], TRANSLATIONS[1], None],
        "speaker": ["A", *[None] * 6],
    }
    table = pa.table(columns) if backend == "arrow table" else pd.DataFrame(columns)
    if backend == "category":
        table = table.astype("category")
    elif backend in ("numpy_nullable", "pyarrow"):
        table = table.convert_dtypes(dtype_backend=backend)
    result = pa.table(repairer.repair_table(table))
    repaired = [REFERENCES[4], *REFERENCES[:4], TRANSLATIONS[1], None]
    assert result["repaired"].to_pylist() == repaired
    assert result["skip_reason"].to_pylist() == [*[None] * 6, "null"]


def test_the_columns_of_a_frame_may_be_given_as_they_are(repairer):
    frame = pd.DataFrame({"ja": [*SOURCES, None], "en": [*TRANSLATIONS, None]}, dtype="string")
    lines = repairer.repair(frame["ja"], frame["en"])
    assert [line.repaired for line in lines] == [*REFERENCES, None]
    result = repairer.repair_table(frame, source_column="ja", translation_column="en")
    assert result["repaired"].tolist()[:-1] == REFERENCES


def test_a_table_without_rows_gets_the_columns(repairer):
    table = pa.table(biography()).slice(0, 0)
    assert repairer.repair_table(table).select(OUTPUT_SCHEMA.names).schema == OUTPUT_SCHEMA
    assert list(repairer.repair_table(table.to_pandas()).columns[-3:]) == OUTPUT_SCHEMA.names


def test_a_cast_given_as_data_applies_to_its_document(tiny_pack):
    cast = [{"en": "Haruko Morita", "pronouns": "they", "doc_id": "b"}]
    table = pa.concat_tables(pa.table(biography(name)) for name in "ab")
    repaired = Repairer(tiny_pack, cast=cast).repair_table(table)["repaired"].to_pylist()
    assert (repaired[1], repaired[6]) == ("She was born in Kyoto.", "They were born in Kyoto.")


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ([{"source": "あ"}], "Give a pandas DataFrame"),
        (pa.table(biography(source=None)), "source_column"),
        (pa.table(biography(translation=[1] * 5)), "not text"),
        (pa.table(biography(seq=list("01234"))), "Give numbers"),
        (pa.table(biography(repaired=REFERENCES)), "already has"),
    ],
)
def test_a_bad_table_is_explained(repairer, table, words):
    with pytest.raises(InputError, match=words):
        repairer.repair_table(table)


def test_a_judge_answers_from_its_server_and_then_from_its_cache(tmp_path):
    with ChatServer() as server:
        repairer = Repairer(**server.settings, judge_cache=tmp_path)
        assert repairer.repair_table(pa.table(biography()))["repaired"].to_pylist() == REFERENCES
    offline = Repairer(judge="scripted", judge_cache=tmp_path)
    assert [line.repaired for line in offline.repair(SOURCES, TRANSLATIONS)] == REFERENCES
    with pytest.raises(JudgeError, match="no answer"):
        offline.repair(SOURCES[:2], TRANSLATIONS[:2])


def test_a_judge_with_neither_is_refused_at_once():
    with pytest.raises(InputError, match="Give judge_url"):
        Repairer(judge="scripted")
