"""Assembles Flink and Beam's job server from their Maven artifacts, once."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ....schemas.errors import PronounRepairError
from ....schemas.messages import notify

_HERE = Path(__file__).parent
_POM = _HERE / "pom.xml"
_SOURCES = sorted(_HERE.glob("*.java"))
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_NEEDS = (
    "Flink needs a JDK, 17 or later, and Maven. On Debian or Ubuntu: "
    "apt-get install default-jdk-headless maven"
)


def java(name: str = "java") -> str:
    """The path of one of the JDK's programs."""
    home = os.environ.get("JAVA_HOME")
    return _found(str(Path(home, "bin", name)) if home else name)


def ensure_jars() -> str:
    """Returns the class path."""
    sources = hashlib.sha256(b"".join(path.read_bytes() for path in [_POM, *_SOURCES]))
    folder = user_cache_path("pronoun-repair") / "flink" / sources.hexdigest()[:16]
    if not folder.is_dir():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():
                    _assemble(folder)
        except OSError as error:
            raise PronounRepairError(
                f"Can't store Flink in {folder.parent}: {error}. Make room, or make it writable."
            ) from error
    return _class_path(folder)


def _assemble(folder: Path) -> None:
    maven, compiler = _found("mvn"), java("javac")
    notify(f"Fetching Flink with Maven into {folder} (once).")
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-") as scratch:
        new = Path(scratch, "flink")
        pom = shutil.copy(_POM, scratch)
        _step(
            [maven, "--batch-mode", "--quiet", "--file", pom, _COPY, f"-DoutputDirectory={new}"],
            "Check the network, and the mirror and proxy in Maven's settings.xml.",
        )
        path = ["-cp", _class_path(new)]
        _step([compiler, "--release", "17", "-proc:none", *path, "-d", new, *_SOURCES], _NEEDS)
        _step([java(), *path, "Loopback", new], _NEEDS)
        new.rename(folder)


def _class_path(folder: Path) -> str:
    return f"{folder}{os.pathsep}{folder / '*'}"


def _found(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise PronounRepairError(f"{program} was not found. {_NEEDS}")


def _step(command: list[str | Path], cure: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = (done.stdout + done.stderr).strip().splitlines()[:3]
        raise PronounRepairError(
            "\n".join([f"Can't set up Flink: {command[0]} failed.", *said, cure])
        )
