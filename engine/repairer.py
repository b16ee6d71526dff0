"""The repair on lists of strings, without Beam."""

import os
from collections.abc import Sequence
from typing import Any

from ..schemas.cast import Cast, as_cast
from ..schemas.cells import label, to_line
from ..schemas.errors import InputError
from ..schemas.records import RepairedLine
from ..schemas.settings import Settings
from .excerpts import whole
from .stages import Engine


class Repairer:
    """Repairs one document at a time. Keep it: the models load once, on first use.

    `model` is a bundled pack's name or a folder, and `cast` a cast file. The other keywords are
    the settings of `pronoun-repair run`, such as `min_confidence=0.9`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        cast: Cast | str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        self._engine = Engine(Settings(model=os.fspath(model), **settings), as_cast(cast))

    def repair(
        self,
        sources: Sequence[str | None],
        translations: Sequence[str | None],
        speakers: Sequence[str | None] | None = None,
        doc_id: str | None = None,
    ) -> list[RepairedLine]:
        """One result for each line of a document, given in order. `doc_id` selects its cast."""
        speakers = [None] * len(sources) if speakers is None else speakers
        columns = {"sources": sources, "translations": translations, "speakers": speakers}
        for name, column in columns.items():
            if isinstance(column, str) or not all(isinstance(x, str | None) for x in column):
                raise InputError(f"{name} must be a list with one string, or None, for each line.")
            if len(column) != len(sources):
                raise InputError(
                    f"There are {len(sources)} sources but {len(column)} {name}. "
                    "Give one of each for every line."
                )
        self._engine.check_source(sources, "The source")
        lines = list(map(to_line, sources, translations, speakers))
        return self._engine.repair([whole(lines, label(doc_id))])[0]
