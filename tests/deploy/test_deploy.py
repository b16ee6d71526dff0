"""The files in deploy/, as far as they can be checked without Docker, Kubernetes or Google Cloud.

Airflow and Google's clients have environments of their own, which .ci/install makes.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import kubernetes_validate
import pytest
import yaml
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_runner_api_pb2
from apache_beam.transforms.environments import python_sdk_dependencies

from pronoun_repair.cli.main import main

from support import ROOT
from support.runs import Run, biography, write

DEPLOY = ROOT / "deploy"
COMMAND = Path(sys.executable).with_name("pronoun-repair")
DOCKERFILE = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
METADATA = json.loads((DEPLOY / "dataflow/metadata.json").read_text())
REQUEST = json.loads((DEPLOY / "schedules/cloud-scheduler.json").read_text())


def python_with(tool):
    python = ROOT / ".tools" / tool / "bin/python"
    if not python.exists():
        pytest.skip(f"needs `.ci/install {tool}`")
    return python


def output_of(command, **environment):
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def here(tmp_path):
    """Points an example's arguments at a small corpus on disk, with a scattered document."""
    write(tmp_path / "corpus/a.parquet", biography("a"))
    write(tmp_path / "corpus/b.parquet", biography("b", seq=[0, 1, 2, 4, 3]))
    places = r"(\w+://my-bucket|/data)(?=/corpus|/repaired)"
    return lambda arguments: [re.sub(places, str(tmp_path), argument) for argument in arguments]


class _Storage(BaseHTTPRequestHandler):
    """Enough of Cloud Storage to take uploads. As a proxy, it refuses."""

    def do_GET(self):
        self._answer(404 if "/o/" in self.path else 200)

    def do_POST(self):
        name = json.loads(self._body())["name"]
        self._answer(200, Location=f"{self.server.url}/upload?name={name}")

    def do_PUT(self):
        [name] = parse_qs(urlsplit(self.path).query)["name"]
        self.server.uploads[Path(name).name] = self._body()
        self._answer(200, {"crc32c": self.headers["X-Goog-Hash"].removeprefix("crc32c=")})

    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self._answer(403)

    def _body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def _answer(self, status, fields=None, **headers):
        body = json.dumps(fields or {}).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def outside():
    """Stands in for all that is outside this machine, for a process with its `environment`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Storage) as server:
        host = f"127.0.0.1:{server.server_port}"
        server.url, server.uploads, server.refused = f"http://{host}", {}, []
        proxies = {"http_proxy": server.url, "https_proxy": server.url, "no_proxy": "127.0.0.1"}
        server.environment = {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "STORAGE_EMULATOR_HOST": server.url,
            **dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"], host),
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
    assert server.refused == []


# The image


def test_what_the_image_fetches_is_all_that_a_run_needs(tmp_path, outside):
    [fetch] = re.findall(r"^RUN pronoun-repair (.*)", DOCKERFILE, re.MULTILINE)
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
    assert f"<version>{flink}</version>" in (ROOT / "beam_pipeline/flink/pom.xml").read_text()
    assert f"-flink{flink.rpartition('.')[0]}\n" in manifests


# Dataflow


def described(script, arguments, outside, folder):
    """The job and the graph that Dataflow would be sent."""
    offline = ["--no_auth", f"--dataflow_endpoint=http://localhost:{outside.server_port}"]
    template = folder / "template.json"
    command = [python_with("gcp"), *script, *arguments, f"--template_location={template}", *offline]
    output_of(command, **outside.environment)
    graph = beam_runner_api_pb2.Pipeline.FromString(outside.uploads["pipeline.pb"])
    return json.loads(template.read_text()), graph


def test_the_scheduled_template_describes_a_job_with_gpus(here, outside, tmp_path):
    launch = REQUEST["launchParameter"]
    parameters = launch["parameters"] | {"cast": "", "options": "--prune --min-confidence 0.9"}
    arguments = [
        *here(f"--{name}={value}" for name, value in parameters.items()),
        # What Dataflow adds.
        *("--runner=DataflowRunner", "--project=my-project", "--region=us-central1"),
        f"--job_name={launch['jobName']}",
        f"--temp_location={launch['environment']['tempLocation']}",
        f"--machine_type={launch['environment']['machineType']}",
        '--labels={"goog-dataflow-provided-template-type": "flex"}',
    ]
    job, graph = described([DEPLOY / "dataflow/launcher.py"], arguments, outside, tmp_path)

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
