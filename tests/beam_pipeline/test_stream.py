"""What `pronoun-repair stream` reads and refuses. test_stream_kafka.py runs it."""

import json

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from pronoun_repair.beam_pipeline.json_rows import MAX_MESSAGE_BYTES, RepairJson
from pronoun_repair.beam_pipeline.runners.flink.checkpoints import checkpoint_flags
from pronoun_repair.beam_pipeline.topics import read_properties
from pronoun_repair.cli.main import main
from pronoun_repair.schemas.columns import Columns
from pronoun_repair.schemas.errors import InputError
from pronoun_repair.transforms import RepairPronouns

from support.streams import batch_result, episode

# Each command is refused before it would connect.
IN, OUT = "kafka://127.0.0.1:1/in", "kafka://127.0.0.1:1/out"


def test_each_message_becomes_a_row_or_a_dead_letter(tiny_pack):
    rows = [row | {"extra": {"id": 2**70, "tags": ["あ"]}} for row in episode("a", 6)]
    good = [json.dumps(row, ensure_ascii=row["seq"] > 2).encode() for row in rows]
    good[0] = b"\xef\xbb\xbf" + good[0] + b"\r\n"
    bad = {
        b"": "not JSON",
        b"\x82\xa0": "not JSON",
        b'{"source": "\\ud800"}': "not JSON",
        b"[" * 5000: "not JSON",
        b"[1]": "not a JSON object",
        b"{}": "no 'doc_id'",
        json.dumps(rows[0] | {"seq": "1"}).encode(): "is text",
        json.dumps(rows[0] | {"edits": []}).encode(): "already has 'edits'",
        b"\x01" * (MAX_MESSAGE_BYTES + 1): "Give at most",
    }

    def check(letters):
        assert len(letters) == len(bad)
        assert max(len(value) for _, value in letters) < 10**6
        found = {x["message"][:200]: x["reason"] for x in (json.loads(v) for _, v in letters)}
        for message, words in bad.items():
            assert words in found[message.decode(errors="backslashreplace")[:200]]

    with beam.Pipeline(FnApiRunner()) as pipeline:
        repair = RepairJson(RepairPronouns(tiny_pack), Columns(speaker=None))
        repaired, letters = pipeline | beam.Create([*bad, *good]) | repair
        parsed = repaired | beam.MapTuple(lambda key, value: (key, json.loads(value)))
        assert_that(parsed, equal_to([(b"a", row) for row in batch_result(rows, model=tiny_pack)]))
        assert_that(letters, check, label="letters")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["lines.jsonl"], "lines.jsonl is not a topic"),
        (["kafka://me:hidden@127.0.0.1:1/in"], "credentials go in --kafka-config"),
        ([OUT], "a topic each"),
        ([IN], "Give --state a folder"),
        ([IN, "--state=s3://bucket/state"], "a folder on this machine"),
        ([IN, "--max-delay=-1"], "0 or more"),
        ([IN, "--max-dela=1"], "Did you mean --max-delay?"),
        ([IN, "--judge=m"], "Give --judge-url"),
        (
            [IN, "--judge=m", "--judge-url=http://127.0.0.1:1/v1", "--judge-budget=9"],
            "Give --judge-cache too",
        ),
        ([IN, "--runner=FlinkRunner"], "Give --checkpointing_interval"),
        ([IN, "--runner=FlinkRunner", "--state=x"], "--state is for Kafka on this machine"),
        ([IN, "--kafka-config=none.properties"], "none.properties"),
    ],
)
def test_refusals_name_the_cure(arguments, words, tiny_pack, capsys):
    model = [] if "--judge=m" in arguments else [f"--model={tiny_pack}"]
    assert main(["stream", *arguments, "--output", OUT, *model]) == 1
    said = capsys.readouterr().err
    assert words in said
    assert "hidden" not in said


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_kafka_properties_are_read_as_they_are_saved(tmp_path, encoding, newline):
    text = '# Ours\n\n group.id = a\nsasl.jaas.config=Plain required \\\n  password="a=b";\n'
    (path := tmp_path / "client.properties").write_text(text, encoding, newline=newline)
    assert read_properties(str(path)) == {
        "group.id": "a",
        "sasl.jaas.config": 'Plain required password="a=b";',
    }


def test_a_state_folder_resumes_from_its_latest_whole_checkpoint(tmp_path):
    with checkpoint_flags(str(tmp_path), IN) as flags:
        assert not any("savepoint" in flag for flag in flags)
        with pytest.raises(InputError, match="Another stream"), checkpoint_flags(str(tmp_path), IN):
            pass
    for name in "old/chk-9/_metadata", "new/chk-10/_metadata", "new/chk-11/half":
        (path := tmp_path / "checkpoints" / name).parent.mkdir(parents=True)
        path.touch()
    with checkpoint_flags(str(tmp_path), IN) as flags:
        assert f"--savepoint_path={tmp_path}/checkpoints/new/chk-10" in flags
    assert not (tmp_path / "checkpoints/old").exists()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("notes.txt", "", "no stream wrote"),
        ("stream.json", json.dumps({"format_version": 1, "input": OUT}), "is the state of"),
        ("stream.json", json.dumps({"format_version": 2, "input": IN}), "format version 2"),
    ],
)
def test_another_folder_is_not_taken_for_state(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=words), checkpoint_flags(str(tmp_path), IN):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [name]
