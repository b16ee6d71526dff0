"""The lines on edits that the summaries of `run` and `subtitles` share."""

from collections import Counter

from ..schemas.messages import counted
from ..schemas.run_folder import Counts

_MOST_KINDS = 6


def applied_edits(counts: Counts) -> str:
    """Such as "3 edits (he to she 2, I to you 1)"."""
    pairs = counts.pronouns.items()
    return by_kind(
        Counter({f"{old} to {new}": n for old, news in pairs for new, n in news.items()}), "edit"
    )


def by_kind(kinds: Counter[str], noun: str) -> str:
    """The total, and in brackets the commonest kinds."""
    items = [f"{name} {number:,}" for name, number in kinds.most_common(_MOST_KINDS)]
    items += ["..."] * (len(kinds) > _MOST_KINDS)
    return counted(kinds.total(), noun) + (f" ({', '.join(items)})" if kinds else "")
