"""How the rewriter says no."""

from typing import Literal

Reason = Literal[
    "not_referring",
    "no_verb",
    "unclear_agreement",
    "merges_referents",
    "number_clash",
    "gender_clash",
    "thing_clash",
    "bound_elsewhere",
    "no_such_form",
    "markup_in_word",
]


class Declined(Exception):
    """The change can't be made with a surely grammatical result."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason: Reason = reason
