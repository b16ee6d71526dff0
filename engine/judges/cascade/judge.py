"""A pack as a Judge: cuts windows, runs the cascade on them, and isolates a line that fails."""

import logging
import threading
from collections.abc import Sequence

from ....schemas.errors import ModelError, PronounRepairError
from ....schemas.records import Excerpt, SkipReason, Verdict
from ....schemas.usage import Usage
from ...packs.code import PACK_JUDGE, code_digest
from ...packs.device import precision
from ...packs.encoders import encoder_fingerprint, ensure_encoder
from ...packs.pack import Pack, file_digest
from ...sentences import lines_to_judge
from ..classifiers.loading import Host, here
from ..protocol import EditPolicy, Judgement
from ..windows import Text, Window, cut_windows
from .cascade import Cascade

_log = logging.getLogger(__name__)
# Tells a bad line from a broken model: this window must always score.
_CANARY = Window(Text("1", "He left."))


class PackJudge:
    """`host` decides in which process the encoders live."""

    def __init__(self, pack: Pack, host: Host = here) -> None:
        self._pack, self._host = pack, host
        self._cascade: Cascade | None = None
        self._lock = threading.Lock()

    @property
    def policy(self) -> EditPolicy:
        pack = self._pack
        return EditPolicy(
            min_confidence=pack.min_confidence,
            lm=pack.lm_path,
            lm_threshold=pack.lm_threshold,
            lm_neutral=pack.manifest.lm is None or pack.manifest.lm.neutral,
        )

    @property
    def source_language(self) -> str:
        return self._pack.manifest.source_language

    def take_usage(self) -> Usage:
        return Usage()

    def judge(self, excerpts: Sequence[Excerpt]) -> list[Judgement]:
        windows = {
            (number, index): window
            for number, excerpt in enumerate(excerpts)
            for index, window in cut_windows(
                excerpt, *self._pack.context, lines_to_judge(excerpt)
            ).items()
        }
        judgements = [Judgement() for _ in excerpts]
        if not windows:
            return judgements
        with self._lock:
            self._cascade = self._cascade or Cascade.load(self._pack, self._host)
            results = _isolating(self._cascade, list(windows.values()))
        for (number, index), result in zip(windows, results, strict=True):
            if isinstance(result, str):
                judgements[number].skipped[index] = result
            else:
                judgements[number].verdicts[index] = result
        return judgements

    def fingerprint(self) -> dict[str, str]:
        pack = self._pack
        parts = {
            "pack": "-".join(map(file_digest, pack.folders)),
            "precision": precision(pack),
            "judge_code": code_digest(*PACK_JUDGE),
        }
        if pack.encoders:
            parts["encoder"] = ", ".join(map(encoder_fingerprint, pack.encoders))
        return parts

    def prepare(self) -> None:
        for encoder in self._pack.encoders:
            ensure_encoder(encoder)


def _isolating(cascade: Cascade, windows: Sequence[Window]) -> list[list[Verdict] | SkipReason]:
    """Halves a batch that fails until the line at fault stands alone."""
    try:
        return ["too_long" if found is None else found for found in cascade.judge(windows)]
    except PronounRepairError:
        raise
    except Exception:
        if len(windows) > 1:
            half = len(windows) // 2
            return _isolating(cascade, windows[:half]) + _isolating(cascade, windows[half:])
        _log.debug("A line can't be classified", exc_info=True)
    try:
        cascade.check(_CANARY)
    except Exception as error:
        raise ModelError(
            f"The classifier fails on every line ({error!r}). Check the pack and the device."
        ) from error
    return ["error"]
