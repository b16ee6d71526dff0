import shutil
import subprocess
import sys
import zipfile

import pytest

from support import LAYERS, ROOT

pytestmark = pytest.mark.slow


def test_the_wheel_holds_every_module_and_pack(tmp_path):
    source = tmp_path / "source"
    for folder in LAYERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    expected = {f"pronoun_repair/{f.relative_to(source).as_posix()}" for f in source.rglob("*.*")}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, source], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
