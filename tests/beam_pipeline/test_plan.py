"""However rows are laid out, each line reaches the engine once and with its document's context."""

import random
from collections import defaultdict
from datetime import datetime
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pronoun_repair.beam_pipeline.planning import file_scan as scan
from pronoun_repair.beam_pipeline.planning import plan as planning
from pronoun_repair.beam_pipeline.planning.scan import scan_corpus
from pronoun_repair.beam_pipeline.planning.scan_cache import ScanCache
from pronoun_repair.beam_pipeline.steps import scattered
from pronoun_repair.beam_pipeline.steps.contiguous import read_units
from pronoun_repair.corpus import rows as source
from pronoun_repair.corpus.inputs import find_inputs
from pronoun_repair.corpus.run_folder.folder import RunFolder
from pronoun_repair.engine.excerpts import divided
from pronoun_repair.schemas.cast import Cast
from pronoun_repair.schemas.records import Excerpt, Line
from pronoun_repair.schemas.run_folder import RunConfig
from pronoun_repair.schemas.settings import Settings

MARGINS = Settings().margins
SCHEMA = pa.schema(
    {"doc_id": pa.string(), "seq": pa.int64(), "source": pa.string(), "translation": pa.string()}
)


def planned(files, folder, scope="global", row_group_size=None):
    for index, rows in enumerate(files):
        table = pa.Table.from_pylist(rows, SCHEMA)
        pq.write_table(table, f"{folder}/{index}.parquet", row_group_size=row_group_size)
    output = RunFolder(f"{folder}-out")
    found = find_inputs([str(folder)], output.root)
    corpus = scan_corpus(found.paths, ScanCache(output, found), {}, scope, None)
    config = RunConfig(
        package_version="0",
        model={},
        settings={},
        cast=None,
        columns=corpus.columns,
        doc_scope=scope,
        limit=None,
    )
    return planning.make_plan(
        output, corpus, config, cast=Cast(), margins=MARGINS, footers={}, started=datetime.now()
    )


def batches(plan):
    for task in plan.tasks:
        yield from read_units(task, plan)
    buckets = defaultdict(list)
    for group in plan.groups.values():
        for share in scattered.group_tasks(group):
            for key, entries in scattered.read_scattered(share, plan):
                buckets[key].insert(0, entries)
    for bucket in buckets.items():
        yield from scattered.gather(bucket, plan, [])


def documents_of(files, scope):
    """For each line's text, the texts of its document in order. The slow, plain way."""
    documents = defaultdict(list)
    for index, rows in enumerate(files):
        for row in rows:
            key = row["translation"] if row["doc_id"] is None else row["doc_id"]
            documents[key, index if scope == "file" else 0].append(row)
    found = {}
    for rows in documents.values():
        rows.sort(key=lambda row: (row["seq"] is None, row["seq"] or 0))
        texts = [row["translation"] for row in rows]
        found |= {text: (texts, place) for place, text in enumerate(texts)}
    return found


def line(doc_id, seq, text):
    return {"doc_id": doc_id, "seq": seq, "source": "あ", "translation": text}


def random_files(rng):
    rows = []
    for doc in range(rng.randint(1, 7)):
        step = rng.choice([1, 1, 1, 3])
        length = rng.choice([1, 2, 20, 255, 256, 257, 600])
        lines = [line(f"d{doc}", n // step, f"{doc}.{n}") for n in range(length)]
        match rng.randrange(9):
            case 0:
                lines.reverse()
            case 1:
                rng.choice(lines)["seq"] = None
            case 2:
                lines[0]["doc_id"] = lines[-1]["doc_id"] = None
            case 3:
                rows.insert(rng.randint(0, len(rows)), lines.pop())
        rows += lines
    if rng.random() < 0.15:
        rng.shuffle(rows)
    cuts = [rng.randint(0, len(rows)) for _ in range(rng.randint(0, 3))]
    cuts = sorted(cuts + [cut + rng.randint(0, 4) for cut in cuts[:1]])
    files = [rows[a:b] for a, b in zip([0, *cuts], [*cuts, len(rows)], strict=True)]
    if rng.random() < 0.5:
        rng.shuffle(files)
    return files


def texts(lines):
    return [line.translation for line in lines]


@pytest.mark.parametrize("seed", range(60))
def test_each_line_comes_once_with_its_context(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(source, "_BATCH_ROWS", rng.choice([100, 4096]))
    monkeypatch.setattr(scan, "_PENDING_BATCHES", rng.choice([2, 64]))
    monkeypatch.setattr(planning, "_MIN_TASKS", rng.choice([1, 3, 64]))
    monkeypatch.setattr(scattered, "_BUCKET_LINES", rng.choice([100, 4096]))
    files, scope = random_files(rng), rng.choice(["global", "global", "file"])
    documents = documents_of(files, scope)

    seen = []
    with TemporaryDirectory() as folder:
        plan = planned(files, folder, scope, rng.choice([None, 130, 256]))
        for key, excerpts in batches(plan):
            lines = [text for excerpt in excerpts for text in texts(excerpt.lines)]
            assert key.part.endswith(f"-{len(lines)}")
            for origin, text in zip(key.origins, lines, strict=True):
                row = files[int(origin.file.removesuffix(".parquet"))][origin.row]
                assert row["translation"] == text
                assert origin.opens_document == (documents[text][1] == 0)
            for excerpt in excerpts:
                document, start = documents[excerpt.lines[0].translation]
                stop = start + len(excerpt.lines)
                assert texts(excerpt.lines) == document[start:stop]
                assert texts(excerpt.before) == document[max(start - MARGINS.before, 0) : start]
                assert texts(excerpt.after) == document[stop : stop + MARGINS.after]
                assert texts(excerpt.opening) == document[: MARGINS.opening]
            seen += lines
    assert sorted(seen) == sorted(documents)


def test_a_document_that_runs_on_through_files_is_not_shuffled(tmp_path):
    rows = [line("a", n, str(n)) for n in range(900)]
    plan = planned([rows[600:], rows[:2], rows[2:600]], tmp_path)
    assert not plan.groups


def test_one_row_out_of_order_scatters_only_its_own_document(tmp_path):
    rows = [line(doc, n, f"{doc}{n}") for doc in "abc" for n in range(10)]
    rows[11], rows[12] = rows[12], rows[11]
    plan = planned([rows[:5], rows[5:25], rows[25:]], tmp_path)
    assert [(group.names, group.lines) for group in plan.groups.values()] == [(("1.parquet",), 10)]


@pytest.mark.parametrize("size", [1, 7, 20, 60])
def test_excerpts_divided_among_workers_keep_their_context(size):
    documents = [[Line("あ", f"{length}.{n}") for n in range(length)] for length in (3, 50, 1)]
    whole = [Excerpt(lines, opening=lines[: MARGINS.opening]) for lines in documents]
    pieces = list(divided(whole, size, MARGINS))

    assert all(sum(len(excerpt.lines) for excerpt in piece) == size for piece in pieces[:-1])
    excerpts = [excerpt for piece in pieces for excerpt in piece]
    assert [line for e in excerpts for line in e.lines] == [line for d in documents for line in d]
    for excerpt in excerpts:
        [lines] = [lines for lines in documents if excerpt.lines[0] in lines]
        start, stop = lines.index(excerpt.lines[0]), lines.index(excerpt.lines[-1]) + 1
        assert excerpt.with_context == lines[max(start - MARGINS.before, 0) : stop + MARGINS.after]
        assert excerpt.opening == lines[: MARGINS.opening]


def test_one_long_document_is_spread_over_tasks(tmp_path):
    plan = planned([[line("a", n, "x") for n in range(2000)]], tmp_path)
    assert len(plan.tasks) == 8
