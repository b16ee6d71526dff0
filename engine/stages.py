"""The three stages of a repair: window, classify, edit."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..schemas.cast import Cast
from ..schemas.errors import ModelError, PronounRepairError
from ..schemas.records import Excerpt, RepairedLine, SkipReason, Verdict
from ..schemas.settings import Settings
from .classifiers.loading import Host, here
from .judge import Judge
from .pack import Pack
from .passages import lines_to_judge
from .windows import Text, Window, cut_windows

if TYPE_CHECKING:
    from .editing import Editor

_log = logging.getLogger(__name__)
# Tells a bad line from a broken model: this window must always score.
_CANARY = Window(Text("1", "He left."))


@dataclass(frozen=True)
class Windowed:
    """Here and in Scored, keys are indices into `excerpt.with_context`."""

    excerpt: Excerpt
    windows: dict[int, Window]


@dataclass(frozen=True)
class Scored:
    excerpt: Excerpt
    verdicts: dict[int, list[Verdict] | SkipReason]


class Engine:
    """Loads each model when a line first needs it. Threads may share one."""

    def __init__(self, settings: Settings, cast: Cast | None = None, host: Host = here) -> None:
        self._pack, self._cast, self._host = Pack.open(settings), cast, host
        self._judge: Judge | None = None
        self._editor: Editor | None = None
        self._judging, self._editing = threading.Lock(), threading.Lock()

    def repair(self, excerpts: Sequence[Excerpt]) -> list[list[RepairedLine]]:
        windowed = [self.window(excerpt) for excerpt in excerpts]
        return [self.edit(scored) for scored in self.classify(windowed)]

    def window(self, excerpt: Excerpt) -> Windowed:
        return Windowed(excerpt, cut_windows(excerpt, *self._pack.context, lines_to_judge(excerpt)))

    def classify(self, batch: Sequence[Windowed]) -> list[Scored]:
        windows = [window for windowed in batch for window in windowed.windows.values()]
        results = iter(self._verdicts(windows) if windows else ())
        return [Scored(w.excerpt, {index: next(results) for index in w.windows}) for w in batch]

    def _verdicts(self, windows: Sequence[Window]) -> list[list[Verdict] | SkipReason]:
        with self._judging:
            self._judge = self._judge or Judge.load(self._pack, self._host)
            return _isolating(self._judge, windows)

    def edit(self, scored: Scored) -> list[RepairedLine]:
        excerpt = scored.excerpt
        results = [scored.verdicts.get(index, []) for index in range(len(excerpt.with_context))]
        with self._editing:
            self._editor = self._editor or load_editor(self._pack, self._cast)
            lines = self._editor.edit(excerpt, [[] if isinstance(r, str) else r for r in results])
        return [
            replace(line, skip_reason=result)
            if isinstance(result, str) and not line.edits
            else line
            for line, result in zip(lines, results[len(excerpt.before) :], strict=False)
        ]


def _isolating(judge: Judge, windows: Sequence[Window]) -> list[list[Verdict] | SkipReason]:
    """Halves a batch that fails until the line at fault stands alone."""
    try:
        return ["too_long" if found is None else found for found in judge.judge(windows)]
    except PronounRepairError:
        raise
    except Exception:
        if len(windows) > 1:
            half = len(windows) // 2
            return _isolating(judge, windows[:half]) + _isolating(judge, windows[half:])
        _log.debug("A line can't be classified", exc_info=True)
    try:
        judge.check(_CANARY)
    except Exception as error:
        raise ModelError(
            f"The classifier fails on every line ({error!r}). Check the pack and the device."
        ) from error
    return ["error"]


def load_editor(pack: Pack, cast: Cast | None = None) -> "Editor":
    from .editing import Editor
    from .lm_filter import LmFilter

    neutral = pack.manifest.lm is None or pack.manifest.lm.neutral
    return Editor(
        spacy_model=pack.settings.spacy_model,
        min_confidence=pack.min_confidence,
        lm_filter=pack.lm_path and LmFilter(pack.lm_path, pack.lm_threshold, neutral=neutral),
        cast=cast,
    )
