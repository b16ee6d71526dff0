"""RepairPronouns on an unbounded input, in windows, with dead letters, and with a judge."""

import random
import sys
from collections import Counter, defaultdict

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.test_stream import TestStream as Stream
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.periodicsequence import PeriodicImpulse
from apache_beam.transforms.window import FixedWindows, TimestampedValue

from pronoun_repair.schemas.errors import InputError
from pronoun_repair.transforms import RepairPronouns
from pronoun_repair.transforms.engine_spec import EngineSpec

from support.chat_server import ChatServer
from support.corpus import REFERENCES, SOURCES, TRANSLATIONS
from support.streams import batch_result, episode, in_order

pytestmark = pytest.mark.slow

LIFE = [
    {"doc_id": "a", "seq": seq, "source": source, "translation": translation}
    for seq, (source, translation) in enumerate(zip(SOURCES, TRANSLATIONS, strict=True))
]
SEEN = defaultdict(list)


class Keep(beam.DoFn):
    def __init__(self, name):
        self.name = name

    def process(self, element, timestamp=beam.DoFn.TimestampParam):
        # Beam may have copied this module's globals.
        sys.modules[__name__].SEEN[self.name].append((element, timestamp))


def bounded(rows):
    return beam.Pipeline(FnApiRunner()) | beam.Create(rows)


def unbounded(rows):
    """In the order given, at one moment."""
    source = PeriodicImpulse(start_timestamp=1, stop_timestamp=2, fire_interval=1)
    return beam.Pipeline(FnApiRunner()) | source | beam.FlatMap(lambda _: rows)


def timed(arrivals):
    """`arrivals` has the rows that come at each second."""
    source = Stream()
    for second, rows in sorted(arrivals.items()):
        source.advance_watermark_to(second)
        source.add_elements([TimestampedValue(row, second) for row in rows])
    pipeline = beam.Pipeline(BundleBasedDirectRunner(), PipelineOptions(streaming=True))
    return pipeline | source.advance_watermark_to_infinity()


class Outcome:
    """Of `timed`, the metrics are short: its runner counts only a step's first bundle."""

    def __init__(self, rows, transform):
        SEEN.clear()
        outputs = rows | transform
        for name, output in enumerate(outputs if isinstance(outputs, tuple) else [outputs]):
            _ = output | f"Keep{name}" >> beam.ParDo(Keep(name))
        result = rows.pipeline.run()
        result.wait_until_finish()
        self.rows, self.dead_letters = ([row for row, _ in SEEN[name]] for name in (0, 1))
        self.times = [timestamp.micros // 10**6 for _, timestamp in SEEN[0]]
        self.counters, self.distributions = Counter(), Counter()
        for metric in result.metrics().query()["counters"]:
            self.counters[metric.key.metric.name] += metric.result
        for metric in result.metrics().query()["distributions"]:
            self.distributions[metric.key.metric.name] += metric.result.count

    def column(self, name):
        return [row[name] for row in in_order(self.rows)]


def spread(rows, seconds, seed=0):
    """Roughly in order at one moment, and far out of it at the next."""
    rng, arrivals = random.Random(seed), defaultdict(list)
    for row in rng.sample(rows, len(rows)):
        early = row["seq"] < 160 and rng.random() < 0.995
        arrivals[rng.randrange(seconds // 2) if early else rng.randrange(seconds)].append(row)
    return dict(arrivals)


def test_lines_in_any_order_within_the_delay_give_the_batch_result(tiny_pack, monkeypatch):
    rows = episode("long", 230) + episode("short", 12, seed=1) + LIFE
    loads, load = [], EngineSpec.load
    monkeypatch.setattr(EngineSpec, "load", lambda spec: loads.append(spec) or load(spec))
    outcome = Outcome(timed(spread(rows, 10)), RepairPronouns(tiny_pack, max_delay=10))
    assert in_order(outcome.rows) == batch_result(rows, model=tiny_pack)
    assert min(outcome.times) < 10 <= max(outcome.times)
    assert len(loads) == 1


@pytest.mark.parametrize("source", [unbounded, bounded])
def test_a_judge_gives_the_batch_result_and_its_tokens_are_counted(source):
    rows = episode("long", 300) + LIFE
    with ChatServer() as server:
        expected = batch_result(rows, **server.settings)
        asked = sorted(map(str, server.requests))
        server.requests.clear()
        nearly = sorted(rows, key=lambda row: row["seq"] ^ 7)
        outcome = Outcome(source(nearly), RepairPronouns(**server.settings))
    assert in_order(outcome.rows) == expected
    assert expected[1]["repaired"] == REFERENCES[1]
    assert sorted(map(str, server.requests)) == asked
    assert outcome.counters["judge_requests"] == len(asked)
    assert outcome.counters["judge_prompt_tokens"] == 1000 * len(asked)
    assert outcome.counters["judge_completion_tokens"] == 10 * len(asked)


def test_the_metrics_of_a_stream(tiny_pack):
    rows = [*LIFE, LIFE[0], LIFE[0] | {"seq": 5, "source": None}]
    outcome = Outcome(unbounded(rows), RepairPronouns(tiny_pack))
    wanted = {
        "lines": 6,
        "lines_changed": 2,
        "proposals": 2,
        "edits_applied": 2,
        "lines_skipped_null": 1,
        "lines_released_by_delay": 6,
        "rows_repeated": 1,
        "documents_expired": 1,
    }
    assert {name: outcome.counters[name] for name in wanted} == wanted
    assert outcome.distributions["delay_ms"] == 6
    assert outcome.distributions["inference_batch_latency_micro_secs"] > 0


def test_a_line_goes_when_its_context_has_come_or_else_after_the_delay(tiny_pack):
    outcome = Outcome(timed({100: episode("a", 30)}), RepairPronouns(tiny_pack, max_delay=20))
    times = {row["seq"]: time for row, time in zip(outcome.rows, outcome.times, strict=True)}
    assert times == {seq: 100 if seq < 11 else 120 for seq in range(30)}


def test_a_missing_line_is_done_without(tiny_pack):
    rows = episode("a", 50)
    del rows[25], rows[0]
    outcome = Outcome(unbounded(rows), RepairPronouns(tiny_pack))
    assert in_order(outcome.rows) == batch_result(rows, model=tiny_pack)


def test_a_late_line_gets_its_context_but_changes_no_line_that_has_gone(tiny_pack):
    first, second = ([row | {"doc_id": name} for row in LIFE[:2]] for name in "ab")
    arrivals = {0: [first[0], second[1]], 100: [first[1], second[0]]}
    outcome = Outcome(timed(arrivals), RepairPronouns(tiny_pack))
    assert outcome.column("repaired") == REFERENCES[:2] + TRANSLATIONS[:2]


def test_a_line_later_than_its_context_is_kept_passes_unchanged(tiny_pack):
    rows = episode("a", 90)
    late = rows.pop(10)
    outcome = Outcome(timed({0: rows, 100: [late]}), RepairPronouns(tiny_pack))
    unchanged = {"repaired": late["translation"], "edits": [], "skip_reason": "late"}
    assert outcome.column("seq") == list(range(90))
    assert in_order(outcome.rows)[10] == late | unchanged


def test_a_repeated_row_goes_once_and_another_with_its_seq_is_a_line(tiny_pack):
    other = LIFE[2] | {"translation": "The pictures were praised."}
    outcome = Outcome(timed({0: [*LIFE, LIFE[1], other], 100: LIFE}), RepairPronouns(tiny_pack))
    assert outcome.column("seq") == [0, 1, 2, 2, 3, 4]


def test_an_idle_document_is_forgotten(tiny_pack):
    transform = RepairPronouns(tiny_pack, max_delay=5, idle_timeout=50)
    outcome = Outcome(timed({0: LIFE[:1], 10: [], 60: [], 70: LIFE[1:2]}), transform)
    assert outcome.column("repaired") == TRANSLATIONS[:2]


def test_rows_without_an_id_a_seq_or_a_text_come_through(tiny_pack):
    rows = [LIFE[2] | {name: None} for name in ("doc_id", "seq", "seq", "source")]
    outcome = Outcome(unbounded(rows), RepairPronouns(tiny_pack))
    assert Counter(row["skip_reason"] for row in outcome.rows) == {None: 3, "null": 1}


def test_a_windowed_input_is_repaired_window_by_window(tiny_pack, caplog):
    windowed = timed({0: LIFE[:2], 10: LIFE[2:4]}) | beam.WindowInto(FixedWindows(10))
    outcome = Outcome(windowed, RepairPronouns(tiny_pack))
    assert outcome.column("repaired") == [*REFERENCES[:2], *TRANSLATIONS[2:4]]
    assert "put it before WindowInto" in caplog.text


def test_its_output_can_be_windowed_and_asserted_on(tiny_pack):
    repaired = timed({0: LIFE[:2], 30: [], 60: LIFE[2:], 90: []}) | RepairPronouns(
        tiny_pack, max_delay=5
    )
    count = beam.CombineGlobally(beam.combiners.CountCombineFn()).without_defaults()
    assert_that(repaired | beam.Map(lambda row: row["repaired"]), equal_to(REFERENCES))
    assert sorted(Outcome(repaired, beam.WindowInto(FixedWindows(60)) | count).rows) == [2, 3]


@pytest.mark.parametrize("source", [unbounded, bounded])
def test_bad_rows_can_be_set_aside_with_their_reason(tiny_pack, source):
    bad = {
        "Give dicts": "He left.",
        "no 'doc_id'": {"source": "あ"},
        "'seq' is list": LIFE[0] | {"seq": [1]},
        "'translation' is int": LIFE[0] | {"translation": 5},
    }
    rows = [*bad.values(), *LIFE]
    transform = RepairPronouns(tiny_pack).with_exception_handling()
    outcome = Outcome(source(rows), transform)
    assert outcome.column("repaired") == REFERENCES
    assert outcome.counters["dead_letters"] == len(outcome.dead_letters) == len(bad)
    for words, row in bad.items():
        assert any(words in x["reason"] and x["row"] == row for x in outcome.dead_letters)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"max_delay": -1}, "max_delay is -1"),
        ({"idle_timeout": float("nan")}, "idle_timeout is nan"),
        ({"judge": "m"}, "Give judge_url"),
        ({"judge_key_secret": "projects/p/secrets/s/versions/1"}, "is for a judge's server"),
        (
            {"judge": "m", "judge_url": "http://127.0.0.1:1/v1", "judge_key_secret": "sk-1"},
            "^(?!.*sk-1).*never the key itself",
        ),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, words):
    with pytest.raises(InputError, match=words):
        RepairPronouns(**arguments)
