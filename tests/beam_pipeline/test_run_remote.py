"""A run on a runner that is not the local one: Beam's job service, with workers on loopback."""

import pytest
from apache_beam import Pipeline
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.runner import PipelineResult, PipelineRunner, PipelineState

from pronoun_repair.beam_pipeline.runners.runner import Runner
from pronoun_repair.engine.packs import device
from pronoun_repair.engine.packs.pack import Pack
from pronoun_repair.schemas.settings import Settings
from pronoun_repair.transforms import engine_spec

from support.corpus import REFERENCES
from support.runs import biography, run_command, write

pytestmark = pytest.mark.slow

REMOTE = ["--runner=PortableRunner", "--job_endpoint=embed", "--environment_type=LOOPBACK"]
HOLDING = [f"--runner={__name__}.HoldingRunner"]
HELD = []


class HoldingRunner(PipelineRunner):
    """Keeps a job's graph, as a template does, for the test to run later."""

    def run_pipeline(self, pipeline, options):
        HELD.append((pipeline.to_runner_api(), options))
        return PipelineResult(PipelineState.PENDING)


def run_job(graph, options):
    Pipeline.from_runner_api(graph, FnApiRunner(), options).run(test_runner_api=False)


@pytest.fixture
def run(capsys, tmp_path, tiny_pack):
    write(tmp_path / "in/a.parquet", biography())

    def run(*arguments):
        flags = ["--model", tiny_pack, *arguments]
        return run_command(capsys, tmp_path / "out", tmp_path / "in", *flags)

    return run


def test_the_command_waits_and_its_status_tells_the_result(run, tmp_path):
    assert run(*REMOTE).column("repaired") == REFERENCES
    write(tmp_path / "in/b.parquet", biography("b"))
    (tmp_path / "in/c.parquet").touch()
    result = run(*REMOTE)
    assert result.status == 1
    assert "1 file failed" in result.err
    assert result.column("repaired", "b.parquet") == REFERENCES


def test_a_worker_that_differs_from_the_launcher_fails_the_job(run, monkeypatch):
    check = engine_spec._check_same
    monkeypatch.setattr(
        engine_spec,
        "_check_same",
        lambda planned, found: check(planned | {"precision": "fp16"}, found),
    )
    result = run(*REMOTE)
    assert result.status == 1
    assert "differs from the launcher in precision (fp32, not fp16)" in result.err
    assert not list(result.folder.glob("*.parquet"))


def test_a_template_gets_a_job_even_with_nothing_stale(run):
    assert run().succeeded
    result = run(*HOLDING, "--template_location=job.json")
    assert result.status == 0
    assert not result.succeeded
    job = HELD.pop()
    for _ in range(2):
        run_job(*job)
        assert result.succeeded
        assert result.stats["lines"] == 5


def test_a_job_that_nobody_waits_for_fails_if_a_file_has(run, tmp_path):
    (tmp_path / "in/b.parquet").touch()
    result = run(*HOLDING, "--submit-only")
    with pytest.raises(Exception, match="1 file failed"):
        run_job(*HELD.pop())
    assert result.column("repaired") == REFERENCES


def test_a_later_run_takes_over_from_a_submitted_job(run):
    run(*HOLDING, "--submit-only", "--min-confidence", 1)
    earlier = HELD.pop()
    result = run()
    run_job(*earlier)
    assert result.succeeded
    assert result.column("repaired") == REFERENCES
    assert result.manifest["settings"]["min_confidence"] is None


class RefusingRunner(PipelineRunner):
    def run_pipeline(self, pipeline, options):
        raise type("DataflowJobAlreadyExistsError", (Exception,), {})(
            "There is already active job named x with id: 1. If you want to submit a second job"
        )


@pytest.mark.parametrize("force", [[], ["--force"]], ids=["", "force"])
def test_a_launch_that_is_refused_leaves_the_running_job_alone(run, force):
    run(*HOLDING, "--submit-only")
    running = HELD.pop()
    refused = run(f"--runner={__name__}.RefusingRunner", "--min-confidence", 1, *force)
    assert refused.status == 1
    assert "already active job named x with id: 1. That job goes on." in refused.err
    # The service is yet to see a template's job, and may refuse that too.
    run(*HOLDING, "--template_location=job.json", "--min-confidence", 1, *force)
    HELD.pop()

    run_job(*running)
    assert (refused.folder / "_SUCCESS").exists()
    assert refused.column("repaired") == REFERENCES
    assert refused.manifest["settings"]["min_confidence"] is None


@pytest.mark.parametrize("flag", ["--submit-only", "--template_location=job.json"])
def test_a_job_that_is_accepted_takes_over(run, flag):
    run(*HOLDING, "--submit-only", "--min-confidence", 1)
    earlier = HELD.pop()
    result = run(*HOLDING, flag)
    later = HELD.pop()
    # A template's job takes over only when it starts.
    for job in (earlier, later) if flag == "--submit-only" else (later, earlier):
        run_job(*job)
    assert result.succeeded
    assert result.column("repaired") == REFERENCES


def test_the_graph_does_not_grow_with_the_corpus(run, tmp_path):
    run(*HOLDING, "--submit-only")
    small = HELD.pop()[0].ByteSize()
    for name in range(50):
        write(tmp_path / f"in/{name}.parquet", biography(str(name)))
    run(*HOLDING, "--submit-only")
    assert HELD.pop()[0].ByteSize() < small + 500  # Labels carry counters, which gain digits.


@pytest.mark.parametrize(
    "flags",
    [
        ["--submit-only"],
        ["--submit-only", *REMOTE],
        ["--submit-only", "--watch", *HOLDING],
        ["--watch", "--dry-run"],
        ["--interval", "3"],
    ],
)
def test_options_that_cannot_go_together(run, flags):
    result = run(*flags)
    assert result.status == 1
    assert flags[0] in result.err
    assert not result.folder.exists()


@pytest.mark.parametrize(
    ("flags", "has_gpu", "given", "precision"),
    [
        ([], False, {}, "int8"),
        ([], False, {"quantise": False}, "fp32"),
        ([], True, {}, "fp16"),
        ([], True, {"device": "cpu"}, "int8"),
        (HOLDING, True, {}, "int8"),
        (HOLDING, False, {"device": "cuda"}, "fp16"),
        ([*HOLDING, "--dataflow_service_options=worker_accelerator=count:1"], False, {}, "fp16"),
    ],
)
def test_precision_is_that_of_the_workers(monkeypatch, flags, has_gpu, given, precision):
    monkeypatch.setattr(device, "has_gpu", lambda: has_gpu)
    runner = Runner(flags, None, False, [])
    assert device.precision(Pack.open(runner.placed(Settings(**given)))) == precision
