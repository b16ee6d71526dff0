"""The transform in a user's own pipeline."""

import random
import subprocess
import sys
import uuid

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from pronoun_repair.engine import Repairer
from pronoun_repair.engine.judges.cascade.judge import PackJudge
from pronoun_repair.engine.judges.classifiers.onnx_predictor import OnnxPredictor
from pronoun_repair.engine.stages import Engine
from pronoun_repair.schemas.records import Excerpt, Line
from pronoun_repair.schemas.settings import Settings
from pronoun_repair.transforms import RepairPronouns, stages
from pronoun_repair.transforms.engine_spec import EngineSpec
from pronoun_repair.transforms.gpu import GPU_UNITS, shared_host
from pronoun_repair.transforms.stages import RepairExcerpts

from support import drama
from support.corpus import REFERENCES, SOURCES, TRANSLATIONS, documents
from support.optional import needs_kenlm

pytestmark = pytest.mark.slow

ROW = {"doc_id": 1, "seq": 0, "source": "あ", "translation": "Ah."}


def test_it_equals_repairer_with_one_engine(tiny_pack, monkeypatch):
    rows = documents(9, seed=3) + [
        {"doc_id": "long", "seq": seq, "source": SOURCES[n], "translation": TRANSLATIONS[n]}
        for seq, n in enumerate([0, *[2] * 254, 1, 3])
    ]
    repairer, expected = Repairer(str(tiny_pack)), []
    for doc_id in {row["doc_id"] for row in rows}:
        document = [row for row in rows if row["doc_id"] == doc_id]
        texts = [[row[column] for row in document] for column in ("source", "translation")]
        for row, line in zip(document, repairer.repair(*texts), strict=True):
            edits = [edit.after for edit in line.edits]
            expected.append(row | {"repaired": line.repaired, "edits": edits, "skip_reason": None})
    engines, init = [], Engine.__init__
    monkeypatch.setattr(Engine, "__init__", lambda *args: engines.append(init(*args)))

    with beam.Pipeline(FnApiRunner()) as pipeline:
        repaired = (
            pipeline
            | beam.Create(random.Random(0).sample(rows, len(rows)))
            | RepairPronouns(tiny_pack)
            | beam.Map(lambda row: row | {"edits": [edit["after"] for edit in row["edits"]]})
        )
        assert_that(repaired, equal_to(expected))
    assert len(engines) == 1


def test_it_takes_beam_rows_with_other_names_and_missing_values(tiny_pack):
    lines = [(1, *line) for line in zip([0, 1, 2, 3, None], SOURCES, TRANSLATIONS, strict=True)]
    lines += [(None, 0, "あ", None), (None, 0, "あ", "Ah.")]
    names = {"doc_id_column": "film", "source_column": "ja", "translation_column": "en"}
    with beam.Pipeline(FnApiRunner()) as pipeline:
        repaired = (
            pipeline
            | beam.Create(lines)
            | beam.Map(lambda line: beam.Row(film=line[0], seq=line[1], ja=line[2], en=line[3]))
            | RepairPronouns(tiny_pack, **names)
            | beam.Map(lambda row: row["skip_reason"] or row["repaired"])
        )
        assert_that(repaired, equal_to([*REFERENCES, "null", "Ah."]))


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("He left.", "Give dicts"),
        ({"source": "あ", "translation": "Ah."}, "no 'doc_id'"),
        (ROW | {"translation": 5}, "'translation' is int"),
        (ROW | {"seq": "10"}, "Give a number"),
        (ROW | {"repaired": "Ah."}, "already has 'repaired'"),
    ],
)
def test_a_bad_row_is_named(tiny_pack, row, words):
    with pytest.raises(Exception, match=words), beam.Pipeline(FnApiRunner()) as pipeline:
        _ = pipeline | beam.Create([row]) | RepairPronouns(tiny_pack)


def test_on_a_gpu_processes_share_one_copy_of_each_encoder(monkeypatch):
    """The processor stands in for the GPU."""
    tag, calls, score = uuid.uuid4().hex, [], OnnxPredictor.score
    monkeypatch.setattr(OnnxPredictor, "score", lambda p, some: calls.append(p) or score(p, some))
    lines = list(map(Line, SOURCES, TRANSLATIONS))
    # Only speech reaches the second encoder.
    speech = [Line(row["source"], row["translation"]) for row in drama.ROWS[:10]]
    excerpts = [Excerpt(some, opening=some[:6]) for some in (lines, speech)]
    engine = Engine(Settings(device="cpu"), None, shared_host(tag))
    ours, _ = engine.repair(excerpts)
    other = f"""
import sys
from pronoun_repair.engine.stages import Engine
from pronoun_repair.schemas.records import Excerpt, Line
from pronoun_repair.schemas.settings import Settings
from pronoun_repair.transforms.gpu import shared_host
engine = Engine(Settings(device="cpu"), None, shared_host({tag!r}))
scored, _ = engine.judge.judge({excerpts!a})
assert "pronoun_repair.engine.judges.classifiers.onnx_predictor" not in sys.modules
print(scored.verdicts[1][0].probabilities["she"])
"""
    confidence = float(subprocess.check_output([sys.executable, "-c", other]))
    assert confidence == pytest.approx(ours[1].edits[0].confidence)
    assert (len(calls), len(set(calls))) == (4, 2)


def test_a_sibling_loads_the_encoder_itself_once_its_host_has_died():
    class Scorer:
        def score(self, items):
            return ["sibling"]

    tag = uuid.uuid4().hex
    script = f"""
from pronoun_repair.transforms.gpu import shared_host
class Scorer:
    def score(self, items):
        return ["host"]
held = shared_host({tag!r})("encoder", Scorer)
print(flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as host:
        host.stdout.readline()
        scorer = shared_host(tag)("encoder", Scorer)
        assert scorer.score([1]) == ["host"]
        host.kill()
    assert scorer.score([1]) == ["sibling"]


@pytest.mark.parametrize(
    ("device", "has_gpu", "sizes"),
    [("cuda", False, [GPU_UNITS, 1]), ("auto", True, [GPU_UNITS, 1]), ("auto", False, [1] * 9)],
)
def test_a_gpu_gets_several_units_at_once(tiny_pack, monkeypatch, device, has_gpu, sizes):
    monkeypatch.setattr(stages, "has_gpu", lambda: has_gpu)
    batches, judge = [], PackJudge.judge
    monkeypatch.setattr(PackJudge, "judge", lambda e, b: batches.append(len(b)) or judge(e, b))
    units = [(number, [Excerpt([Line("あ", f"Ah {number}.")])]) for number in range(GPU_UNITS + 1)]
    with beam.Pipeline(FnApiRunner()) as pipeline:
        repaired = (
            pipeline
            | beam.Create(units)
            | RepairExcerpts(EngineSpec(Settings(model=tiny_pack, device=device)))
            | beam.MapTuple(lambda number, lines: (number, lines[0].repaired))
        )
        assert_that(repaired, equal_to([(number, f"Ah {number}.") for number, _ in units]))
    assert batches == sizes


@needs_kenlm
def test_it_reads_paths_and_ids_as_run_does(tiny_pack, tiny_corpus, tmp_path):
    cast = tmp_path / "cast.toml"
    cast.write_text('[[people]]\nen = "Haruko Morita"\npronouns = "she"\ndoc_id = 1\n')
    rows = [
        {"doc_id": 1.0, "seq": seq, "source": SOURCES[seq], "translation": TRANSLATIONS[seq]}
        for seq in range(2)
    ]
    with beam.Pipeline(FnApiRunner()) as pipeline:
        reasons = (
            pipeline
            | beam.Create(rows)
            | RepairPronouns(tiny_pack, cast=cast, lm=tiny_corpus[2])
            | beam.FlatMap(lambda row: [edit["reason"] for edit in row["edits"]])
        )
        assert_that(reasons, equal_to(["cast"]))
