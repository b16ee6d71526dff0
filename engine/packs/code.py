"""Fingerprints our own source, which a clone can change without a new version number."""

import ast
import hashlib
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]

# The source that each part of a result depends on, as globs. A test checks that none is left out.
EDITING = (
    "engine/editing/*.py",
    "engine/rewriter/*.py",
    "engine/languages/*.py",
    "engine/languages/*.toml",
    *(
        f"engine/{name}.py"
        for name in """excerpts garbled gender markup sentences slots source_check speech
        stages""".split()
    ),
    *(f"schemas/{name}.py" for name in "cells persons records settings".split()),
)
PACK_JUDGE = (
    "engine/judges/cascade/*.py",
    "engine/judges/classifiers/*.py",
    "engine/judges/masking.py",
    "engine/judges/windows.py",
    "engine/packs/pack.py",
    "schemas/pack.py",
)
CHAT_JUDGE = tuple(
    f"engine/judges/chat/{name}.py" for name in "judge passages prompt request".split()
)
TEXT_READERS = (
    "corpus/formats/*.py",
    "corpus/rows.py",
    "corpus/seq.py",
    "schemas/decoding.py",
    "schemas/sheets.py",
)


@cache
def code_digest(*globs: str) -> str:
    """Changes with what the files do, and not with their comments, docstrings or layout."""
    whole = hashlib.sha256()
    for path in sorted({path for glob in globs for path in _ROOT.glob(glob)}):
        text = path.read_text("utf-8")
        whole.update((_without_prose(text) if path.suffix == ".py" else text).encode() + b"\0")
    return whole.hexdigest()[:16]


def _without_prose(source: str) -> str:
    def strip(node: ast.Module | ast.ClassDef | ast.FunctionDef) -> None:
        node.body = [
            statement
            for statement in node.body
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        ]
        for statement in node.body:
            if isinstance(statement, ast.ClassDef | ast.FunctionDef):
                strip(statement)

    tree = ast.parse(source)
    strip(tree)
    return ast.dump(tree)
