"""A line as the parser should see it, and the way back to the line's own offsets."""

import html
import re
import unicodedata

from ...schemas.records import Splice
from ..markup import MARKUP
from .declined import Declined

# Where the tokenizer would leave a pronoun glued to punctuation, as in "-He" and "No!He".
_MISSING_SPACE = re.compile(
    r"(?<=[!?;:)\]…*~=>])(?=[A-Za-z])|(?<=[^\w\s]-|\s-|\.\.)(?=[A-Za-z])|(?<=^-)(?=[A-Za-z])"
    r"|(?<=[A-Za-z])(?=[(\[~\"“”]|-+(?!\w))|(?<=[\"“”])(?=[A-Za-z])"
    r"|(?<=(?<![\w.])[Ii])(?=\.(?!\w))"
    r"|(?<=[a-z]\.)(?=(?:i|you|he|she|it|we|they|my|his|her)\b(?!\.\w))"
)
_APOSTROPHE = re.compile(r"(?<=[A-Za-z])[’‘`´ʼ＇](?=[A-Za-z])")
# Translation services write "I&#39;m" unless they are told that the text is not HTML.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,8});")


class Plain:
    """`text` has single spaces, straight apostrophes inside words, and no markup or entities."""

    def __init__(self, original: str) -> None:
        self.original = original
        shown: list[str] = list(original)
        for tag in MARKUP.finditer(original):
            is_break = tag[0].startswith("\\") or tag[0].lower().startswith("<br")
            shown[tag.start() : tag.end()] = [" " if is_break else ""] * len(tag[0])
        # By where each entity starts, how many more characters it has than the one it stands for.
        self._extra: dict[int, int] = {}
        for entity in _ENTITY.finditer(original):
            if shown[entity.start()] == "&" and len(char := html.unescape(entity[0])) == 1:
                self._extra[entity.start()] = extra = len(entity[0]) - 1
                shown[entity.start() : entity.end()] = [char, *[""] * extra]
        kept = [(at, seen) for at, char in enumerate(shown) if char and (seen := _shown(char))]
        bare = _APOSTROPHE.sub("'", "".join(char for _, char in kept))
        gaps = {gap.start() for gap in _MISSING_SPACE.finditer(bare)}

        chars: list[str] = []
        self._origins: list[int] = []
        for index, (at, _) in enumerate(kept):
            char = bare[index]
            glued = index in gaps or (index > 0 and _scripts_meet(bare[index - 1], char))
            for piece in f" {char}" if glued else char:
                if piece != " " or (chars and chars[-1] != " "):
                    chars.append(piece)
                    self._origins.append(at)
        self.text = "".join(chars).rstrip(" ")

    def origin(self, offset: int) -> int:
        return self._origins[offset]

    def source(self, start: int, end: int) -> str:
        """What the line has from the first to the last character of `text[start:end]`."""
        last = self._origins[end - 1]
        return self.original[self._origins[start] : last + 1 + self._extra.get(last, 0)]

    def splice(self, start: int, end: int, text: str) -> Splice:
        length = sum(1 + self._extra.get(origin, 0) for origin in self._origins[start:end])
        if len(self.source(start, end)) != length:
            raise Declined("markup_in_word")
        return Splice(self._origins[start], self._origins[start] + length, text)


def _shown(char: str) -> str:
    category = unicodedata.category(char)
    if char.isspace() or category in ("Cc", "Cs"):
        return " "
    return "" if category == "Cf" else char


def _scripts_meet(left: str, right: str) -> bool:
    """A Latin letter beside a symbol or Japanese, which are words of their own."""
    return any(
        one.isascii() and one.isalpha() and other >= "\u2000"
        for one, other in ((left, right), (right, left))
    )
