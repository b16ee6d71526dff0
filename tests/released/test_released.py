"""What earlier releases stored still opens, and what they offered is still there.

The folder 8b82916 holds files as that release wrote them, with the pack's weights gzipped. Never
write them again with later code.
"""

import gzip
import json
import pkgutil
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from pronoun_repair.beam_pipeline.cli import main
from pronoun_repair.engine import Repairer
from pronoun_repair.schemas.cast import Member, read_cast

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS

SAMPLES = Path(__file__).parent / "8b82916"
FLAGS = json.loads((SAMPLES / "flags.json").read_text())
IMPORTS = """beam_pipeline.cli:main engine:Repairer engine:rewrite engine.lm_filter:LmFilter
    evaluation.classification:classification_metrics evaluation.evaluate:ScoredLine
    evaluation.evaluate:evaluate evaluation.repair_score:repair_score training.lm:build_lm
    transforms:RepairPronouns""".split()


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples"))
    packed = Path("pack/linear.safetensors.gz")
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()


def repaired():
    return pq.read_table("run")["repaired"].to_pylist()


@pytest.mark.parametrize("name", IMPORTS)
def test_a_released_name_imports(name):
    assert callable(pkgutil.resolve_name(f"pronoun_repair.{name}"))


@pytest.mark.parametrize("command", FLAGS)
def test_a_released_command_has_its_flags(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert set(FLAGS[command].split()) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))


def test_a_pack_repairs():
    lines = Repairer("pack").repair(SOURCES, TRANSLATIONS)
    assert [line.repaired for line in lines] == REFERENCES


@pytest.mark.parametrize("name", ["cast.toml", "cast.csv"])
def test_a_cast_is_read(name):
    assert read_cast(name).members == (
        Member(("Haruko Morita", "Haruko"), ("森田春子",), "she", "declared"),
        Member(("Ken",), ("健",), "he"),
    )


def test_a_run_folder_exports_with_its_decisions():
    assert main(["export", "run", "--output", "again.csv"]) == 0
    assert Path("again.csv").read_text("utf-8-sig") == Path("exported.csv").read_text("utf-8")


def test_a_run_folder_is_scored(capsys):
    assert main(["evaluate", "run", "--reference-column", "repaired", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["better"] == 3


def test_a_runs_decisions_are_taken_back_and_applied_again(capsys):
    reviewed = repaired()
    assert main(["report", "run"]) == 0
    assert "3 edits applied and 2 dropped, 3 of them as a reviewer" in capsys.readouterr().out
    assert main(["report", "run", "--reset"]) == 0
    assert repaired() == [
        *REFERENCES * 2,
        REFERENCES[0],
        "She learned painting from",
        "her mother.",
    ]
    assert main(["report", "run", "--decisions", "run.decisions.json"]) == 0
    assert repaired() == reviewed


def test_a_run_folder_takes_another_run():
    assert main("run lines.csv --output run --model pack --cast cast.toml".split()) == 0
    assert repaired()[5:10] == REFERENCES


def test_subtitle_decisions_apply():
    command = "subtitles film.ja.srt film.en.srt --model pack --output again.srt"
    assert main([*command.split(), "--decisions", "film.decisions.json"]) == 0
    assert Path("again.srt").read_bytes() == Path("film.reviewed.srt").read_bytes()
