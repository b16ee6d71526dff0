"""`run --judge`, through a server and through batch files."""

import json
import random
import subprocess
import sys

import pytest

from pronoun_repair.engine.judges.chat import batch

from support.chat_server import ChatServer, Reply, batch_results, completion, swapping
from support.corpus import REFERENCES
from support.runs import biography, run_command, write

pytestmark = pytest.mark.slow

SECRET = "sk-not-a-real-key"
JUDGE = ("--judge", "scripted")


def story(count=300, doc_id="story"):
    """One pronoun in five is "He"."""
    return [
        {
            "doc_id": doc_id,
            "seq": n,
            "source": f"{n}番の家に住んでいる。",
            "translation": f"{'We live' if n % 5 else 'He lives'} at number {n}.",
        }
        for n in range(count)
    ]


def mended(result):
    rows = result.table().to_pylist()
    return result.succeeded and all(
        row["repaired"] == row["translation"].replace("He", "She") for row in rows
    )


def save(path, results):
    path.write_text("".join(f"{json.dumps(result)}\n" for result in results))
    return path


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Repairs the folder `in`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    write(tmp_path / "in/a.parquet", story())

    def run(*flags, output="out", workers=1):
        return run_command(capsys, tmp_path / output, "in", "--workers", workers, *flags)

    return run


@pytest.fixture
def server():
    with ChatServer() as server:
        yield server


def test_a_run_says_where_text_goes_counts_tokens_and_stores_no_key(run, server):
    result = run(*server.flags)
    asked = len(server.requests)
    assert mended(result) and server.url in result.err and "implausible" not in result.err
    assert len({json.dumps(body) for body in server.requests}) == asked
    usage = {"requests": asked, "prompt_tokens": 1000 * asked, "completion_tokens": 10 * asked}
    assert result.stats["judge"] == usage
    files = [path for path in result.folder.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in path.read_bytes() for path in files)


def test_nothing_is_paid_for_twice(run, server, tmp_path):
    run(*server.flags)
    asked = len(server.requests)
    assert mended(run(*server.flags, "--force"))
    assert run(*server.flags, "--min-confidence", "0.99").stats["lines_changed"] == 0
    rows = random.Random(0).sample(story(), 300)
    write(tmp_path / "in/a.parquet", rows[:100])
    write(tmp_path / "in/b.parquet", rows[100:])
    assert mended(run(*server.flags)) and len(server.requests) == asked
    write(tmp_path / "in/a.parquet", [rows[0] | {"translation": "He lives here."}, *rows[1:100]])
    result = run(*server.flags)
    assert mended(result) and len(server.requests) == asked + 1
    assert result.stats["judge_all_runs"]["requests"] == asked + 1


def test_several_workers_ask_each_request_once(run, server, tmp_path):
    write(tmp_path / "in/a.parquet", story(1500))
    run(*JUDGE, "--judge-requests", "requests.jsonl")
    assert mended(run(*server.flags, workers=2))
    assert len(server.requests) == len((tmp_path / "requests.jsonl").read_text().splitlines())


def test_a_failed_run_gives_the_cause_and_resumes(run, server):
    good, denied = server.answer, Reply(401, {"error": {"message": f"bad key {SECRET}"}})
    server.answer = lambda body: good(body) if len(server.requests) <= 3 else denied
    failed = run(*server.flags, "--judge-concurrency", "1")
    assert failed.status and "401" in failed.err and "OPENAI_API_KEY" in failed.err
    assert "Traceback" not in failed.err and SECRET not in failed.err
    assert not (failed.folder / "_SUCCESS").exists()
    paid, server.answer, server.requests = server.requests[:3], good, []
    assert mended(run(*server.flags))
    assert not any(body in paid for body in server.requests)


def test_a_dry_run_estimates_and_a_budget_stops(run, server, tmp_path):
    dry = run(*server.flags, "--dry-run")
    assert "tokens in" in dry.out and not server.requests and not (tmp_path / "out").exists()
    stopped = run(*server.flags, "--judge-budget", "4000", "--judge-concurrency", "1")
    assert stopped.status and "budget of 4,000" in stopped.err and "Traceback" not in stopped.err
    assert 1 <= len(server.requests) <= 3
    assert mended(run(*server.flags))
    assert f"{len(server.requests)} requests" in dry.out


def test_a_skipped_passage_is_asked_for_again_by_the_next_run(run, server):
    server.script = ["No."]
    skipping = run(*server.flags, "--judge-skip-unanswered", "--judge-retries", "0")
    assert skipping.succeeded and skipping.stats["skipped"]["unanswered"]
    assert mended(run(*server.flags))


def test_an_implausible_judge_draws_a_warning(run, server):
    server.answer = swapping(We="they", He="she")
    assert "implausible" in run(*server.flags).err


def test_there_is_no_default_server(run, monkeypatch, server):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    result = run(*JUDGE)
    assert result.status and "--judge-url" in result.err and not server.requests


def test_batch_files_in_any_order_and_what_is_missing_alone(run, tmp_path):
    first = run(*JUDGE, "--judge-requests", "requests.jsonl")
    assert first.status == 0 and not list(tmp_path.glob("out/*.parquet"))
    request = json.loads((tmp_path / "requests.jsonl").read_text().splitlines()[0])
    assert (request["method"], request["url"]) == ("POST", "/v1/chat/completions")
    missing, failed, cut, *rest = batch_results(tmp_path / "requests.jsonl", swapping(He="she"))
    failed |= {"response": None, "error": {"code": "batch_expired"}}
    cut["response"]["body"] = completion('{"changes": [', "length")
    save(tmp_path / "results.jsonl", [*rest[::-1], cut, failed])

    partial = run(*JUDGE, "--judge-answers", "results.jsonl")
    lacking = [result["custom_id"] for result in (missing, failed, cut)]
    assert partial.status and not (partial.folder / "_SUCCESS").exists()
    assert all(word in partial.err for word in [*lacking, "batch_expired", "cut off"])

    run(*JUDGE, "--judge-requests", "again.jsonl")
    again = batch_results(tmp_path / "again.jsonl", swapping(He="she"))
    assert [result["custom_id"] for result in again] == lacking
    result = run(*JUDGE, "--judge-answers", save(tmp_path / "more.jsonl", again))
    assert mended(result) and result.stats["judge_all_runs"]["requests"] == len(rest) + 3


@pytest.mark.parametrize("limit", [("MAX_REQUESTS", 2), ("MAX_BYTES", 15_000)])
def test_batch_files_are_split_at_the_limits(run, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(batch, *limit)
    run(*JUDGE, "--judge-requests", "requests.jsonl")
    files = list(tmp_path.glob("requests*.jsonl"))
    assert len(files) > 2
    for file in files:
        assert file.stat().st_size <= batch.MAX_BYTES
        assert len(file.read_text().splitlines()) <= batch.MAX_REQUESTS
    results = [save(f.with_suffix(".out"), batch_results(f, swapping(He="she"))) for f in files]
    # No request of the first round is left in a file, where it would be sent again.
    run(*JUDGE, "--judge-answers", *results[1:], "--judge-requests", "requests.jsonl")
    assert [file.name for file in tmp_path.glob("requests*.jsonl")] == ["requests.jsonl"]
    assert mended(run(*JUDGE, "--judge-answers", results[0]))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--judge-answers", "requests.jsonl"], "holds requests"),
        (["--judge-answers", "absent.jsonl"], "absent.jsonl can't be read"),
        (["--judge-answers", "in/a.parquet"], "in/a.parquet is not"),
        (["--judge-requests", "results.jsonl"], "something else than requests"),
        (["--judge-answers", "results.jsonl", "--judge", "other"], "must be as they were"),
    ],
)
def test_a_wrong_batch_file_is_refused_and_kept(run, tmp_path, flags, said):
    run(*JUDGE, "--judge-requests", "requests.jsonl")
    path = save(tmp_path / "results.jsonl", batch_results(tmp_path / "requests.jsonl", swapping()))
    content = path.read_bytes()
    result = run(*JUDGE, *flags)
    assert result.status and said in result.err and path.read_bytes() == content


@pytest.mark.parametrize(
    ("source", "language"), [("他出生于北京。", "Chinese"), ("서울에서 태어났다.", "Korean")]
)
def test_only_a_judge_takes_other_languages(run, server, tmp_path, tiny_pack, source, language):
    write(tmp_path / "in/a.parquet", biography(source=[source] * 5))
    refused = run("--model", tiny_pack)
    assert refused.status and language in refused.err and "--judge" in refused.err
    assert run(*server.flags).column("repaired") == REFERENCES


def test_a_pack_skips_a_stray_document_in_another_language(run, tmp_path, tiny_pack):
    stray = [row | {"source": "他出生于北京。"} for row in story(3, "stray")]
    write(tmp_path / "in/a.parquet", story(100) + stray)
    assert run("--model", tiny_pack).column("skip_reason")[99:] == [None, *["other_language"] * 3]


def test_a_judged_run_imports_no_torch(run, server):
    arguments = ["run", "in", "--output", "out", "--workers", "1", *server.flags]
    script = (
        "import sys; from pronoun_repair.cli.main import main\n"
        f"assert main({arguments}) == 0\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
