"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys
from collections import Counter

import pytest

from pronoun_repair.engine.packs import code

from support import LAYERS, ROOT

MODULES = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
# It only gives the command's entry point its other public name.
EXEMPT = "beam_pipeline/cli.py"
# Engine modules that load, count or forward, and so decide no result.
NO_EFFECT = """repairer counting lm_filter judges/protocol packs/code packs/device packs/encoders
    packs/cache packs/imports packs/spacy_model judges/chat/asker judges/chat/batch
    judges/chat/cache judges/chat/server""".split()


def imported_layers(module):
    for node in ast.walk(ast.parse((ROOT / module).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            yield [*module.parts[: -node.level], *(node.module or "").split(".")][0]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            assert "pronoun_repair" not in ast.unparse(node), f"{module}: use a relative import"


def test_imports_point_one_way():
    upwards = {
        (module.as_posix(), layer)
        for module in MODULES
        for layer in imported_layers(module)
        if LAYERS.index(layer) > LAYERS.index(module.parts[0])
    }
    assert upwards == {(EXEMPT, "cli")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("packages", "libraries"),
    [
        ("engine.repairer subtitles training evaluation wmt16 review", {"apache_beam"}),
        ("engine.judges.classifiers", {"apache_beam", "spacy"}),
    ],
)
def test_a_part_does_without_libraries(packages, libraries):
    names = [".".join(module.with_suffix("").parts) for module in MODULES]
    wanted = [name for name in names if name.startswith(tuple(packages.split()))]
    script = "".join(f"import pronoun_repair.{name}\n" for name in wanted)
    command = [sys.executable, "-P", "-c", f"{script}import sys; print(*sys.modules)"]
    assert not libraries & set(subprocess.check_output(command, text=True).split())


def test_only_the_command_line_prints():
    printing = [m for m in MODULES if re.search(r"\bprint\(", (ROOT / m).read_text("utf-8"))]
    assert {module.parts[0] for module in printing} == {"cli"}


def test_no_folder_is_crowded():
    folders = Counter(module.parent for module in MODULES if module.stem != "__init__")
    assert max(folders.values()) <= 21


def test_the_code_fingerprints_cover_the_engine():
    globs = [
        glob
        for name, value in vars(code).items()
        if name.isupper() and isinstance(value, tuple)
        for glob in value
    ]
    covered = {path for glob in globs for path in ROOT.glob(glob)}
    left_out = {
        path.relative_to(ROOT / "engine").with_suffix("").as_posix()
        for path in (ROOT / "engine").rglob("*.py")
        if path not in covered and path.stem != "__init__" and path.parent.name != "drafting"
    }
    assert left_out == set(NO_EFFECT)


def test_links_in_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("engine/packs/*/*.md")]
    for page in pages:
        for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page}: {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page}: {name}#{anchor}"
