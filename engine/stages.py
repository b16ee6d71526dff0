"""The two stages of a repair: a judge gives verdicts, and the editor turns them into edits."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

from ..schemas.cast import Cast
from ..schemas.errors import ModelError
from ..schemas.messages import notify
from ..schemas.records import Excerpt, RepairedLine
from ..schemas.settings import Settings
from .editing.flags import with_flag
from .editing.lm_policy import usable_policy
from .judges.cascade.judge import PackJudge
from .judges.chat.cache import AnswerCache, local_cache
from .judges.chat.judge import ChatJudge
from .judges.classifiers.loading import Host, here
from .judges.protocol import EditPolicy, Judge, Judgement
from .packs.code import EDITING, code_digest
from .packs.pack import Pack, file_digest
from .packs.spacy_model import ensure_parser, import_spacy
from .source_check import check_source, garbled_lines, stray_lines

if TYPE_CHECKING:
    from .editing.editor import Editor

# Their releases may parse or inflect a line differently.
_LIBRARIES = ("spacy", "lemminflect")


class Engine:
    """Loads each model when a line first needs it. Threads may share one.

    `host` is for a pack. `answers` is for a language model, in place of `settings.judge_cache`.
    """

    def __init__(
        self,
        settings: Settings,
        cast: Cast | None = None,
        host: Host = here,
        answers: AnswerCache | None = None,
    ) -> None:
        self._settings, self._cast = settings, cast
        self.judge: Judge = (
            ChatJudge(settings, cast, answers or local_cache(settings.judge_cache))
            if settings.judge
            else PackJudge(Pack.open(settings), host)
        )
        self._met_stray_line = False
        self._policy = usable_policy(self.judge.policy, settings)
        self._editor: Editor | None = None
        self._editing = threading.Lock()

    def repair(self, excerpts: Sequence[Excerpt]) -> list[list[RepairedLine]]:
        """For each excerpt, one result for each of its own lines."""
        return list(map(self.edit, excerpts, self.judge.judge(excerpts)))

    def edit(self, excerpt: Excerpt, judgement: Judgement) -> list[RepairedLine]:
        stray = stray_lines(excerpt, judgement.verdicts, self.judge.source_language)
        if stray and not self._met_stray_line:
            self._met_stray_line = True
            notify("Lines in another language than the pack's are skipped. --judge reads any.")
        unread = dict.fromkeys(stray, "other_language")
        unread |= dict.fromkeys(garbled_lines(excerpt, judgement.verdicts), "garbled")
        skipped = judgement.skipped | unread
        verdicts = [
            [] if index in unread else judgement.verdicts.get(index, [])
            for index in range(len(excerpt.with_context))
        ]
        with self._editing:
            self._editor = self._editor or load_editor(
                self._policy, self._settings.spacy_model, self._cast
            )
            results = self._editor.edit(excerpt, verdicts)
        for number, result in enumerate(results):
            index = len(excerpt.before) + number
            if index in skipped and not result.edits:
                results[number] = replace(result, skip_reason=skipped[index])
            elif flag := judgement.flags.get(index):
                results[number] = with_flag(result, excerpt.lines[number], flag)
        return results

    def check_source(self, texts: Iterable[str | None], name: str) -> None:
        """Refuses a sample of the source called `name` if the judge can't read its language."""
        check_source(texts, self.judge.source_language, name)

    def prepare(self) -> None:
        """Fetches the models that are missing, so that workers don't race to."""
        self.judge.prepare()
        ensure_parser(self._settings.spacy_model)

    def fingerprint(self) -> dict[str, str]:
        """By name, the models and the code that results depend on. It loads no model."""
        parts, libraries = {}, list[str](_LIBRARIES)
        if lm := self._policy.lm:
            if not lm.is_file():
                raise ModelError(f"The language model {lm} is not a file. Check the path.")
            parts["lm"] = file_digest(lm)
            libraries.append("kenlm")
        return {
            **self.judge.fingerprint(),
            **parts,
            "parser": file_digest(ensure_parser(self._settings.spacy_model)),
            "code": code_digest(*EDITING),
            "libraries": ", ".join(f"{name} {version(name)}" for name in libraries),
        }


def load_editor(
    policy: EditPolicy, spacy_model: str | None = None, cast: Cast | None = None
) -> "Editor":
    import_spacy(spacy_model)
    from .editing.editor import Editor
    from .editing.lm_filter import LmFilter

    return Editor(
        spacy_model=spacy_model,
        min_confidence=policy.min_confidence,
        lm_filter=policy.lm and LmFilter(policy.lm, policy.lm_threshold, neutral=policy.lm_neutral),
        cast=cast,
        joint=policy.joint,
    )
