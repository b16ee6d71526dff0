"""The files in deploy/, as far as they can be checked without Docker, Kubernetes or Google Cloud.

Airflow and Google's clients have environments of their own, which .ci/install makes.
"""

import base64
import bz2
import json
import os
import re
import shlex
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_runner_api_pb2
from apache_beam.transforms.environments import python_sdk_dependencies

from pronoun_repair.cli.main import main

from support import ROOT
from support.outside import output_of, python_with, stand_in
from support.runs import Run, biography, write

pytestmark = pytest.mark.slow

DEPLOY = ROOT / "deploy"
COMMAND = Path(sys.executable).with_name("pronoun-repair")
DOCKERFILE = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
STAGES = dict(re.findall(r"(?ms)^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", DOCKERFILE))
METADATA = json.loads((DEPLOY / "dataflow/metadata.json").read_text())
MANUAL = (ROOT / "docs/operating/deploying.md").read_text()
REQUEST = json.loads((DEPLOY / "schedules/cloud-scheduler.json").read_text())


@pytest.fixture
def here(tmp_path):
    """Points an example's arguments at a small corpus on disk, with a scattered document."""
    write(tmp_path / "corpus/a.parquet", biography("a"))
    write(tmp_path / "corpus/b.parquet", biography("b", seq=[0, 1, 2, 4, 3]))
    places = r"(\w+://my-bucket|/data)(?=/corpus|/repaired)"
    return lambda arguments: [re.sub(places, str(tmp_path), argument) for argument in arguments]


@pytest.fixture
def outside():
    with stand_in() as server:
        yield server


# The image


def test_what_the_image_fetches_is_all_that_a_run_needs(tmp_path, outside):
    [fetch] = re.findall(r"^RUN pronoun-repair (.*)", STAGES["worker"], re.MULTILINE)
    [model] = re.findall(r"^ARG MODEL=(.*)", DOCKERFILE, re.MULTILINE)
    # All but the encoders, which are too large to fetch anew.
    hub = os.environ.get("HF_HOME", Path(os.getenv("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
    caches = {"XDG_CACHE_HOME": str(tmp_path / "models"), "HF_HOME": os.path.expanduser(hub)}
    said = output_of([COMMAND, *shlex.split(fetch.replace("$MODEL", model))], **caches)
    *encoders, parser = (Path(line.split("  ")[-1].strip()) for line in said.splitlines())
    assert [(encoder / "model.safetensors").is_file() for encoder in encoders] == [True, True]
    assert (parser / "config.cfg").is_file()

    run = [COMMAND, "run", write(tmp_path / "a.parquet", biography()), "--output", tmp_path / "out"]
    output_of(run, **caches, **outside.environment)
    assert "She was born in Kyoto." in Run(0, "", "", tmp_path / "out").column("repaired")


def test_fetch_refuses_what_is_no_pack(tmp_path, capsys):
    assert main(["fetch", "--model", str(tmp_path)]) == 1
    assert f"{tmp_path} is not a model pack" in capsys.readouterr().err


def test_the_image_is_given_the_whole_package_and_its_launcher():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    given = re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    [launcher] = re.findall(r"FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/pronoun-repair/(\S+)", DOCKERFILE)
    assert {launcher, *project["tool"]["setuptools"]["package-dir"].values()} <= set(given)
    assert all((ROOT / name).exists() for name in given)
    [extras] = re.findall(r'"\.\[(.*)\]"', DOCKERFILE)
    assert set(extras.split(",")) <= set(project["project"]["optional-dependencies"])


def test_the_images_have_the_versions_that_are_tested():
    manifests = "".join(path.read_text() for path in (DEPLOY / "kubernetes").iterdir())
    beams = re.findall(r"apache/beam_[\w.]+:([\d.]+)", DOCKERFILE + manifests)
    assert beams == [version("apache-beam")] * 2
    [flink] = set(re.findall(r"image: flink:([\d.]+)", manifests))
    assert (
        f"<version>{flink}</version>" in (ROOT / "beam_pipeline/runners/flink/pom.xml").read_text()
    )
    assert f"-flink{flink.rpartition('.')[0]}\n" in manifests


def test_workers_have_one_thread_each_and_images_are_built_for_x86():
    assert re.search(r"^ENV .*\bOMP_NUM_THREADS=1 RAYON_NUM_THREADS=1", STAGES["worker"], re.M)
    builds = re.findall("docker build .*", DOCKERFILE + MANUAL)
    assert len(builds) > 3
    assert all("--platform linux/amd64" in build for build in builds)
    assert set(re.findall(r"--target (\w+)", DOCKERFILE + MANUAL)) == {"launcher"}
    assert list(STAGES)[-1] == "worker"


def test_the_template_offers_only_gpus_that_this_torch_has_code_for():
    import torch

    if not torch.version.cuda:
        pytest.skip("needs the build of torch that the GPU image has")
    oldest = min(map(int, re.findall(r"sm_(\d+)", torch._C._cuda_getArchFlags())))
    capabilities = {"tesla-k80": 37, "tesla-p100": 60, "tesla-p4": 61, "tesla-v100": 70}
    capabilities |= {"tesla-t4": 75, "tesla-a100": 80, "l4": 89, "h100-80gb": 90}
    [[regex]] = (found["regexes"] for found in METADATA["parameters"] if found["name"] == "gpu")
    for name, capability in capabilities.items():
        assert bool(re.fullmatch(regex, f"nvidia-{name}")) == (capability >= oldest)
    assert torch.version.cuda.startswith("13.")
    assert "driver 580" in MANUAL


# Dataflow


def described(script, arguments, outside, folder):
    """The job and the graph that Dataflow would be sent."""
    offline = ["--no_auth", f"--dataflow_endpoint=http://localhost:{outside.server_port}"]
    template = folder / "template.json"
    command = [python_with("gcp"), *script, *arguments, f"--template_location={template}", *offline]
    # A launcher's image has no encoder.
    output_of(command, **outside.environment, HF_HOME=str(folder / "hub"), HF_HUB_OFFLINE="1")
    graph = beam_runner_api_pb2.Pipeline.FromString(outside.uploads["pipeline.pb"])
    return json.loads(template.read_text()), graph


def launched(parameters, here, outside, folder):
    launch = REQUEST["launchParameter"]
    blanks = {parameter["name"]: "" for parameter in METADATA["parameters"]}
    arguments = [
        *here(f"--{name}={value}" for name, value in (blanks | parameters).items()),
        # What Dataflow adds.
        *("--runner=DataflowRunner", "--project=my-project", "--region=us-central1"),
        f"--job_name={launch['jobName']}",
        f"--temp_location={launch['environment']['tempLocation']}",
        f"--machine_type={launch['environment']['machineType']}",
        '--labels={"goog-dataflow-provided-template-type": "flex"}',
    ]
    return described([DEPLOY / "dataflow/launcher.py"], arguments, outside, folder)


def test_the_scheduled_template_describes_a_job_with_gpus(here, outside, tmp_path):
    options = {"options": "--prune --min-confidence 0.9"}
    parameters = REQUEST["launchParameter"]["parameters"] | options
    job, graph = launched(parameters, here, outside, tmp_path)
    assert "--no-encoders" in STAGES["launcher"]

    assert job["type"] == "JOB_TYPE_BATCH"
    assert job["environment"]["serviceOptions"] == [
        "worker_accelerator=type:nvidia-l4;count:1;install-nvidia-driver:latest"
    ]
    [pool] = job["environment"]["workerPools"]
    [image] = {container["containerImage"] for container in pool["sdkHarnessContainerImages"]}
    assert image == parameters["sdk_container_image"]
    steps = {step.unique_name for step in graph.components.transforms.values()}
    assert {"ReadUnits", "GroupDocuments", "Finish"} <= steps
    manifest = Run(0, "", "", tmp_path / "repaired").manifest
    assert manifest["model"]["precision"] == "fp16"
    assert manifest["settings"]["min_confidence"] == 0.9
    assert not (tmp_path / "repaired/_SUCCESS").exists()


def test_the_template_takes_a_judge_and_stores_no_key(here, outside, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-only-in-the-environment")
    secret = "projects/my-project/secrets/judge/versions/latest"
    judge = {"judge": "m", "judge_url": f"{outside.url}/v1", "judge_budget": "5000"}
    parameters = REQUEST["launchParameter"]["parameters"] | judge
    job, graph = launched(
        parameters | {"gpu": "", "judge_key_secret": secret}, here, outside, tmp_path
    )

    settings = Run(0, "", "", tmp_path / "repaired").manifest["settings"]
    assert {name: str(settings[name]) for name in judge} == judge
    steps = [step.spec for step in graph.components.transforms.values()]
    functions = b"".join(
        # Beam's pickles are compressed, and then in Base64.
        bz2.decompress(base64.b64decode(payload))
        for step in steps
        if step.urn == "beam:transform:pardo:v1"
        if (payload := beam_runner_api_pb2.ParDoPayload.FromString(step.payload).do_fn.payload)
    )
    assert secret.encode() in functions
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert b"sk-only" not in b"".join([functions, *files, *outside.uploads.values()])
    assert "sk-only" not in json.dumps(job)


def test_googles_services_on_loopback():
    checks = sorted((ROOT / "tests/google").glob("*_checks.py"))
    output_of([python_with("gcp"), "-m", "pytest", "-q", "-p", "no:cacheprovider", *checks])


def test_the_template_and_the_request_fit_dataflows_schemas():
    check = (
        "import sys; from google.cloud import dataflow_v1beta3 as api;"
        "api.TemplateMetadata.from_json(sys.argv[1]);"
        "api.LaunchFlexTemplateRequest.from_json(sys.argv[2])"
    )
    output_of([python_with("gcp"), "-c", check, json.dumps(METADATA), json.dumps(REQUEST)])


def test_the_request_gives_the_parameters_that_the_template_declares():
    declared = {parameter["name"]: parameter for parameter in METADATA["parameters"]}
    given = REQUEST["launchParameter"]["parameters"]
    assert {name for name in declared if not declared[name].get("isOptional")} <= set(given)
    for name, value in given.items():
        assert all(re.fullmatch(regex, value) for regex in declared[name].get("regexes", []))


# Schedules


def test_airflow_imports_the_dag_and_its_task_describes_a_job(here, outside, tmp_path):
    show = (
        "import json, runpy, sys; from airflow.sdk import DAG;"
        "[dag] = [v for v in runpy.run_path(sys.argv[1]).values() if isinstance(v, DAG)];"
        "dag.validate(); [task] = dag.tasks;"
        "print(json.dumps([dag.max_active_runs, task.image, *task.cmds, *task.arguments]))"
    )
    command = [python_with("airflow"), "-c", show, DEPLOY / "schedules/airflow_dag.py"]
    said = output_of(command, AIRFLOW_HOME=str(tmp_path / "airflow"), **outside.environment)
    at_once, image, program, *arguments = json.loads(said.splitlines()[-1])
    assert (at_once, program) == (1, COMMAND.name)

    job, _ = described([COMMAND], here(arguments), outside, tmp_path)
    [pool] = job["environment"]["workerPools"]
    assert {container["containerImage"] for container in pool["sdkHarnessContainerImages"]} == {
        image
    }
    assert Run(0, "", "", tmp_path / "repaired").manifest["model"]["precision"] != "fp16"


def test_the_crontabs_line_runs_in_a_shell(here, tiny_pack, tmp_path):
    [line] = re.findall(r"^(?!#)(?:\S+ ){5}(.*)", (DEPLOY / "schedules/crontab").read_text(), re.M)
    assert "%" not in line
    [line] = here([re.sub(r"^\S+ run", f"{COMMAND} run --model={tiny_pack}", line)])
    cache = os.getenv("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    output_of(["sh", "-c", line], HOME=str(tmp_path), XDG_CACHE_HOME=cache)
    assert (tmp_path / "repaired/_SUCCESS").exists()
    assert "10 lines" in (tmp_path / "pronoun-repair.log").read_text()


# Kubernetes


def resources():
    folder = DEPLOY / "kubernetes"
    names = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    return [found for name in names for found in yaml.safe_load_all((folder / name).read_text())]


@pytest.mark.parametrize("resource", resources(), ids=lambda resource: resource["kind"])
def test_a_resource_fits_kubernetes_schema(resource):
    assert kubernetes_validate.validate(resource, "1.33", strict=True)


def test_only_the_workers_get_the_judges_key_and_from_a_secret():
    holders = [
        (container["name"], variable["valueFrom"]["secretKeyRef"]["name"])
        for resource in resources()
        if resource["kind"] == "Deployment"
        for container in resource["spec"]["template"]["spec"]["containers"]
        for variable in container.get("env", [])
        if variable["name"] == "OPENAI_API_KEY"
    ]
    assert holders == [("worker", "pronoun-repair-judge")]
    assert "secret generic pronoun-repair-judge" in MANUAL


def test_the_cron_job_fits_the_parser_and_the_cluster(here, capsys):
    specs = {(r["kind"], r["metadata"]["name"]): r.get("spec") for r in resources()}
    pod = specs["CronJob", "pronoun-repair"]["jobTemplate"]["spec"]["template"]["spec"]
    arguments = pod["containers"][0]["args"]
    assert main([*here(arguments), "--dry-run"]) == 0
    assert "10 lines to repair" in capsys.readouterr().out

    options = PipelineOptions(arguments)
    assert python_sdk_dependencies(options) == []
    replicas = specs["Deployment", "pronoun-repair-taskmanager"]["replicas"]
    assert options.get_all_options()["parallelism"] == replicas
    [master] = pod["initContainers"][0]["args"]
    service, port = master.removeprefix("--flink-master=").split(":")
    assert {"name": "rest", "port": int(port)} in specs["Service", service]["ports"]
