import pickle

import pytest

from pronoun_repair.engine.editing.editor import Editor
from pronoun_repair.engine.slots import find_slots
from pronoun_repair.schemas.cast import Cast, Member, parse_cast, read_cast
from pronoun_repair.schemas.errors import InputError
from pronoun_repair.schemas.records import Excerpt, Line, Verdict

TOML = """version = 1

[[people]]
en = ["Hikaru Mori", "Hikaru"]
ja = ["森光", "ヒカル"]
pronouns = "they/them"

[[people]]
en = "Aki"
ja = "亜紀"
pronouns = "she"

[[people]]
en = "Aki"
pronouns = "he"
doc_id = 7
"""
CSV = """en,ja,pronouns,doc_id
Hikaru Mori|Hikaru,森光|ヒカル,they/them,
Aki,亜紀,she,
Aki,,he,7
"""
CAST = parse_cast(TOML.encode(), "cast.toml")


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", ", "),
        CSV.replace(" ", "\xa0"),
        CSV.replace("\n", ",remarks\n"),
        "Our cast,,,\n\n" + CSV + ",,,\n",
        CSV.replace("en,ja,pronouns,doc_id", "EN,JA,Pronouns,Doc ID").replace("she", "She/Her"),
    ],
)
def test_csv_as_spreadsheets_save_it_equals_toml(text):
    assert parse_cast(text.encode(), "Cast.CSV") == CAST


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_csv_in_the_encodings_of_excel(encoding):
    assert parse_cast(CSV.encode(encoding), "cast.csv") == CAST


def test_a_documents_own_entry_replaces_the_general_one():
    assert [member.person for member in CAST.members_of("7")] == ["he", "they"]
    assert [member.person for member in CAST.members_of("8")] == ["they", "she"]


def test_the_digest_follows_what_applies_to_a_document():
    general = Cast(CAST.members[1::-1])
    assert CAST.digest("8") == general.digest("8") == pickle.loads(pickle.dumps(CAST)).digest(None)
    assert CAST.digest("7") != general.digest("7")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("c.json", b"{}", "TOML or CSV"),
        ("c.csv", CSV.encode() + b"\x81", "Save it again as UTF-8"),
        ("c.csv", b"Aki,she\n", "'pronouns' column"),
        ("c.csv", b"name,pronouns\nAki,she\n", "line 1: no column holds names"),
        ("c.csv", b"en,pronouns,document\nAki,she,7\n", "Call it doc_id"),
        ("c.csv", b"en,en,pronouns\nAki,Mori,she\n", "'en' is there twice"),
        ("c.csv", b"en,pronouns\nAki,Mori,she\n", "line 2: more cells"),
        ("c.csv", b"en,pronouns\nAki,she/they\n", "line 2: pronouns is 'she/they'"),
        ("c.csv", b"en,pronouns\n,she\n", "no name"),
        ("c.csv", b"en,pronouns\nAki,she\nAki,he\n", "line 3: Aki is declared as 'he'"),
        ("c.csv", b"en,pronouns\n", "declares nobody"),
        ("c.toml", b"version = 3", "Upgrade"),
        ("c.toml", b"[[people]\n", "not valid TOML"),
        ("c.toml", b"[[person]]\n", "unknown key 'person'"),
        ("c.toml", b"[[people]]\nname = 'Aki'", "person 1: unknown key 'name'"),
        ("c.toml", b"[[people]]\nen = 3\npronouns = 'he'", "en is 3"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(name, data, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        parse_cast(data, name)


def test_reading_a_path(tmp_path):
    (tmp_path / "cast.toml").write_text(TOML, encoding="utf-8")
    assert read_cast(tmp_path / "cast.toml") == CAST
    with pytest.raises(InputError, match=r"missing\.toml: can't read"):
        read_cast(tmp_path / "missing.toml")


class RejectsAll:
    def accepts(self, before, after):
        return False


def last_line(*lines, wish=None, doc_id=None, speaker=None):
    """Lines are "source|translation". The model wishes one person for the last line's slots."""
    parsed = [Line(*line.split("|"), speaker) for line in lines]
    verdicts = [[] for _ in parsed]
    for slot in find_slots(parsed[-1].translation):
        verdicts[-1].append(Verdict(slot, {wish or slot.person: 1.0}))
    ken = Member(("Ken",), ("健",), "he")
    editor = Editor(
        spacy_model=None,
        min_confidence=0.9,
        lm_filter=RejectsAll(),
        cast=Cast((*CAST.members, ken)),
    )
    return editor.edit(Excerpt(parsed, opening=parsed[:6], doc_id=doc_id), verdicts)[-1]


TIRED = "疲れていた。|He was tired."


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["ヒカルが来た。|Hikaru came.", TIRED], "They were tired."),
        (["ヒカルが来た。|Hikaru came.", "彼は医者だ。|He is a doctor."], "They are a doctor."),
        (
            [
                "太郎が来た。|Taro came.",
                "亜紀は彼氏が好きだと言う。|Aki says he likes the boyfriend.",
            ],
            "Aki says she likes the boyfriend.",
        ),
        (["亜紀さんは鍵をなくした。|He lost his keys."], "She lost her keys."),
        (["亜紀は鍵をなくした。|Aki lost his keys."], "Aki lost her keys."),
        (["ヒカルは怪我をした。|Hikaru hurt herself."], "Hikaru hurt themselves."),
        (["亜紀は忙しいと言った。|Aki says he is busy."], "Aki says she is busy."),
        (["亜紀は医者だ。|They are a doctor."], "She is a doctor."),
        (["亜紀が来た。|Akii came.", TIRED], "She was tired."),
        (["来た。|Ākī came.", TIRED], "She was tired."),
        (["亜紀は京都で生まれた。|Aki was born in Kyoto.", TIRED], "She was tired."),
        (["亜紀は為時の娘。|Aki was the daughter of Tametoki.", TIRED], "She was tired."),
        (
            ["亜紀が来た。|Aki came.", "太郎に学んだ。|He studied under Taro.", TIRED],
            "She was tired.",
        ),
        (
            ["亜紀は歌人。|Aki was a poet.", *["時が過ぎた。|Time passed."] * 30, TIRED],
            "She was tired.",
        ),
        (["亜紀が来た。|Aki came.", "健が迎えた。|Ken greeted him."], "Ken greeted her."),
    ],
)
def test_a_declaration_beats_the_translator_the_model_and_the_filter(lines, expected):
    result = last_line(*lines)
    assert result.repaired == expected
    assert {(edit.reason, edit.confidence) for edit in result.edits} == {("cast", 1.0)}


@pytest.mark.parametrize(
    "lines",
    [
        [TIRED],
        ["亜紀は太郎に会った。|Aki met Taro.", TIRED],
        ["亜紀は健に会った。|Aki met Ken.", TIRED],
        ["亜紀の父が来た。|Aki's father came.", TIRED],
        ["健が来た。|Ken came.", "亜紀は笑った。|Aki smiled.", TIRED],
        ["健が来た。|Ken came.", "亜紀は手を取った。|Aki took his hand."],
        ["太郎が来た。|Taro came.", "亜紀は彼が好きだと言う。|Aki says he is nice."],
        ["亜紀は会った。|Aki met him."],
        ["亜紀、疲れてるよ。|Aki, he is tired."],
        ["亜紀が来た。|Aki came.", "好きだ。|He likes her."],
        ["亜紀が来た。|Aki came.", "疲れていた。|They were tired."],
        ["亜紀が来た。|Aki came.", "疲れた。|I am tired."],
        ["亜紀は元気？|Are you well?"],
    ],
)
def test_a_pronoun_that_may_be_someone_elses_is_left(lines):
    assert last_line(*lines).edits == ()


def test_the_model_cannot_overrule_a_right_pronoun():
    for line in ("亜紀が来た。|Aki came.", "ヒカルが来た。|Hikaru came."):
        text = "She was tired." if "Aki" in line else "They were tired."
        result = last_line(line, f"疲れていた。|{text}", wish="he")
        assert (result.repaired, result.edits[0].reason) == (text, "against_cast")


def test_the_cast_settles_which_third_person_the_model_meant():
    result = last_line("ヒカルが来た。|Hikaru came.", "疲れていた。|I was tired.", wish="he")
    assert result.repaired == "They were tired."


def test_a_speaker_is_not_their_own_third_person():
    assert last_line("亜紀です。|This is Aki.", TIRED, speaker="Aki").edits == ()


def test_each_document_has_its_own_cast():
    assert last_line("アキが来た。|Aki came.", TIRED, doc_id="7").edits == ()
