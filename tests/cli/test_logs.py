"""`--log-format json`."""

import json

from support.runs import biography, run_command, write


def events(run):
    assert run.out == ""
    return [json.loads(line) for line in run.err.splitlines()]


def test_all_that_a_run_says_is_json_lines(capsys, tmp_path, tiny_pack):
    write(tmp_path / "in/a.parquet", biography())
    (tmp_path / "in/b.parquet").touch()
    flags = ["--model", tiny_pack, "--log-format", "json", "--verbose"]
    run = run_command(capsys, tmp_path / "out", tmp_path / "in", *flags)
    said = {entry["event"]: entry for entry in events(run)}
    assert run.status == 1
    assert said.keys() == {"notice", "log", "progress", "finished", "error"}
    assert all({"time", "severity", "message"} <= entry.keys() for entry in said.values())
    assert (said["progress"]["lines_done"], said["finished"]["stats"]) == (5, run.stats)
    assert (said["error"]["severity"], "b.parquet" in said["error"]["message"]) == ("ERROR", True)
    assert "Kyoto" not in run.err


def test_a_refusal_is_json_too(capsys, tmp_path):
    [entry] = events(run_command(capsys, tmp_path / "out", tmp_path / "none", "--log-format=json"))
    assert "There is no file or folder" in entry["message"]
