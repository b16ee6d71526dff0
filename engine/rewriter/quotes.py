"""Who is speaking at each word. "I" means someone else in another voice."""

from collections.abc import Sequence

from .plain import Plain
from .syntax import Voice, Word

_CLOSERS = {'"': '"”', "“": '”"', "「": "」", "『": "』", "«": "»", "'": "'’", "‘": "’'"}
_DASHES = ("-", "–", "—", ">>")


def mark_voices(words: Sequence[Word], plain: Plain) -> None:
    quotes = [(0, False)] * len(words)
    number, previous = 0, None
    for first, last in _quotations(words, plain):
        inner = words[first + 1] if first + 1 < len(words) else words[first]
        # In '"I came," he said, "and I saw"' one speaker goes on.
        resumes = (
            previous is not None
            and "," in (words[previous].prev.text, words[previous].next.text)
            and first > previous + 2
            and all(word.text not in ".!?" for word in words[previous + 1 : first - 1])
        )
        number += not resumes
        introduced = first < 0 or words[first].prev.is_break
        direct = resumes or introduced or inner.text[0].isupper()
        for index in range(first + 1, last):
            quotes[index] = (number, direct)
        previous = last if last < len(words) else None

    turn = 0
    for word, (quote, direct) in zip(words, quotes, strict=True):
        if word.text in _DASHES and word.prev and not quote and _opens_turn(word, words, plain):
            turn += 1
        word.voice = Voice(turn, quote, direct)


def _opens_turn(dash: Word, words: Sequence[Word], plain: Plain) -> bool:
    gap = plain.source(dash.prev.end - 1, dash.start + 1)
    on_new_line = "\n" in gap or "\\N" in gap
    return (
        on_new_line
        or dash.prev.text in (".", "!", "?")
        or (words[0].text in _DASHES and dash.next.text[:1].isupper())
    )


def _quotations(words: Sequence[Word], plain: Plain) -> list[tuple[int, int]]:
    """The indices of each pair of marks, outer pairs first. One may lie beyond the text's edge."""
    pairs: list[tuple[int, int]] = []
    opened: list[Word] = []
    for word in words:
        if len(word.text) != 1 or word.text not in "\"“”「」『』«»'‘’":
            continue
        at = plain.origin(word.start)
        before, after = plain.original[max(at - 1, 0) : at], plain.original[at + 1 : at + 2]
        single = word.text in "'‘’"
        if opened and word.text in _CLOSERS[opened[-1].text]:
            if single and (before.isspace() or _is_apostrophe(word, words)):
                continue
            pairs.append((opened.pop().index, word.index))
        elif single:
            if word.text != "’" and not before.isalnum() and after.isalpha():
                closers = (later for later in words[word.index + 1 :] if later.text in "'’")
                if not word.prev or any(not _is_apostrophe(c, words) for c in closers):
                    opened.append(word)
        elif (
            word.text in "“「『«"
            or (word.text == '"' and word.next and not after.isspace() and not before.isalnum())
            or (word.text == '"' and (not before or before.isspace()) and word.next)
        ):
            opened.append(word)
        elif not pairs and not opened and not before.isdigit():
            pairs.append((-1, word.index))
    pairs.extend((word.index, len(words)) for word in opened)
    return sorted(pairs)


def _is_apostrophe(mark: Word, words: Sequence[Word]) -> bool:
    """As in "the boys' room", given a later mark that can close the quotation."""
    later = any(word.text in ("'", "’") for word in words[mark.index + 1 :])
    return later and mark.tag == "POS" and mark.prev.low.endswith("s")
