"""What becomes of the perplexity filter where kenlm is not installed."""

import multiprocessing
from dataclasses import replace
from functools import cache

from ...schemas.errors import ModelError
from ...schemas.messages import notify
from ...schemas.settings import Settings
from ..judges.protocol import EditPolicy
from ..packs.pack import DEFAULT_LM_THRESHOLD
from .lm_file import INSTALL_KENLM, kenlm_module


def usable_policy(policy: EditPolicy, settings: Settings) -> EditPolicy:
    """The policy, less its filter if kenlm is missing.

    The default filter is a loose last check. A stricter one shapes the results, so it is refused.
    """
    if policy.lm is None or kenlm_module():
        return policy
    if settings.lm:
        who, other = "--lm", "leave the flag out"
    elif policy.lm_neutral and policy.lm_threshold >= DEFAULT_LM_THRESHOLD:
        _say_filter_is_off()
        return replace(policy, lm=None)
    elif policy.lm_neutral and settings.lm_threshold is not None:
        who, other = "--lm-threshold", "leave the flag out"
    else:
        who, other = f"The pack {settings.model}", "use a bundled pack"
    raise ModelError(
        f"{who} needs the perplexity filter, and kenlm is not installed. "
        f"{INSTALL_KENLM}, or {other}."
    )


@cache
def _say_filter_is_off() -> None:
    """Once, and not again from each worker process."""
    if multiprocessing.parent_process() is None:
        notify("note: The perplexity filter is off, since kenlm is not installed.")
