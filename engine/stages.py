"""The two stages of a repair: a judge gives verdicts, and the editor turns them into edits."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

from ..schemas.cast import Cast
from ..schemas.errors import ModelError
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Settings
from .editing.lm_policy import usable_policy
from .judges.cascade.judge import PackJudge
from .judges.classifiers.loading import Host, here
from .judges.protocol import EditPolicy, Judge, Judgement
from .packs.code import EDITING, code_digest
from .packs.pack import Pack, file_digest
from .packs.spacy_model import ensure_parser

if TYPE_CHECKING:
    from .editing.editor import Editor

# Their releases may parse or inflect a line differently.
_LIBRARIES = ("spacy", "lemminflect")


class Engine:
    """Loads each model when a line first needs it. Threads may share one."""

    def __init__(self, settings: Settings, cast: Cast | None = None, host: Host = here) -> None:
        self._settings, self._cast = settings, cast
        self.judge: Judge = PackJudge(Pack.open(settings), host)
        self._policy = usable_policy(self.judge.policy, settings)
        self._editor: Editor | None = None
        self._editing = threading.Lock()

    def repair(self, excerpts: Sequence[Excerpt]) -> list[list[RepairedLine]]:
        """For each excerpt, one result for each of its own lines."""
        return list(map(self.edit, excerpts, self.judge.judge(excerpts)))

    def edit(self, excerpt: Excerpt, judgement: Judgement) -> list[RepairedLine]:
        verdicts = [judgement.verdicts.get(n, []) for n in range(len(excerpt.with_context))]
        with self._editing:
            self._editor = self._editor or load_editor(
                self._policy, self._settings.spacy_model, self._cast
            )
            lines = self._editor.edit(excerpt, verdicts)
        return [
            replace(line, skip_reason=judgement.skipped[index])
            if index in judgement.skipped and not line.edits
            else line
            for index, line in enumerate(lines, len(excerpt.before))
        ]

    def prepare(self) -> None:
        """Fetches the models that are missing, so that workers don't race to."""
        self.judge.prepare()
        ensure_parser(self._settings.spacy_model)

    def fingerprint(self, machine: str | None = None) -> dict[str, str]:
        """By name, the models and the code that results depend on. It loads no model.

        `machine` is the architecture of the processor that repairs, if that is not this one.
        """
        parts, libraries = {}, list(_LIBRARIES)
        if lm := self._policy.lm:
            if not lm.is_file():
                raise ModelError(f"The language model {lm} is not a file. Check the path.")
            parts["lm"] = file_digest(lm)
            libraries.append("kenlm")
        return {
            **self.judge.fingerprint(machine),
            **parts,
            "parser": file_digest(ensure_parser(self._settings.spacy_model)),
            "code": code_digest(*EDITING),
            "libraries": ", ".join(f"{name} {version(name)}" for name in libraries),
        }


def load_editor(
    policy: EditPolicy, spacy_model: str | None = None, cast: Cast | None = None
) -> "Editor":
    from .editing.editor import Editor
    from .editing.lm_filter import LmFilter

    return Editor(
        spacy_model=spacy_model,
        min_confidence=policy.min_confidence,
        lm_filter=policy.lm and LmFilter(policy.lm, policy.lm_threshold, neutral=policy.lm_neutral),
        cast=cast,
    )
