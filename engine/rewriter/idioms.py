"""Words that look like pronouns and refer to nobody: "World War I", "the US", "thank you"."""

import re

from .lexicon import ARTICLES, DETERMINERS, FINITE_AUXILIARIES, word_set
from .syntax import Word

_NUMBERED = word_set(
    """war part chapter volume vol vol. book act scene type phase class level stage grade article
    section title appendix annex schedule division category group mark model series table figure
    plan tier vitamin letter"""
)
_MONARCHS = word_set(
    """elizabeth charles james george henry edward richard william mary napoleon francis louis
    alexander nicholas peter paul frederick wilhelm constantine darius philip ferdinand leopold"""
)
_RANKS = word_set("king queen emperor empress pope tsar czar sultan prince pharaoh")
_STYLES = word_set("majesty highness excellency holiness eminence honor honour lordship ladyship")
_OATHS = word_set("god gosh goodness word lord")
_PAIRS = re.compile(
    r"(he|she|him|her|his|hers|himself|herself) (or|/) (?!\1\b)(he|she|him|her|his|hers|\w+self)$"
)


def is_fixed(word: Word) -> bool:
    if _is_part_of_name(word):
        return True
    if _PAIRS.match(word.ahead(3)) or _PAIRS.match(word.prev.prev.ahead(3)):
        return True
    match word.low:
        case "i":
            agrees = word.next.low == "see" and word.next.next.is_break and _opens(word)
            return agrees or _is_numeral(word) or _is_filler(word, ("mean",))
        case "you":
            return _is_formula(word) or _is_filler(word, ("know", "see"))
        case "me":
            return (
                _opens(word.prev)
                and word.prev.low in ("excuse", "pardon", "dear")
                and word.next.is_break
            )
        case "my":
            oath = word.next.low in _OATHS and word.next.next.is_break and _opens(word)
            return oath or word.next.is_break or word.prev.ahead(3) in ("oh my god", "oh my gosh")
        case "mine":
            modified = word.prev.low in DETERMINERS or word.prev.dep in ("compound", "amod")
            return modified or word.prev.tag in ("TO", "MD") or word.dep == "compound"
        case "yours":
            closing = ("truly", "sincerely", "faithfully")
            return word.prev.low in closing or word.next.low in closing
        case "us":
            return word.prev.low in ARTICLES or word.next.text == "$"
    return False


def _is_part_of_name(word: Word) -> bool:
    if word.next.low in _STYLES and word.next.text[0].isupper() and not word.shouted:
        return word.low in ("his", "her", "your", "their")
    if word.text in ("US", "IT"):
        if word.shouted:
            return word.prev.low in ARTICLES or word.dep in ("compound", "nmod")
        return True
    if word.next.touches_previous and word.next.text in ("-", "/", "&", "_"):
        after = word.next.next
        if after.touches_previous and not after.is_break and after.low != word.low:
            return True
    if word.touches_previous and word.prev.text in ("-", "/", "&", "_", "#", "@"):
        before = word.prev.prev
        if word.prev.text in "#@" or (word.prev.touches_previous and not before.is_break):
            return not word.low.startswith(before.low)
    # The tokenizer cuts "id" and "wed" as it does "I'd" and "we'd".
    if word.next.low == "d" and word.next.touches_previous:
        return word.next.past_adverbs().tag != "VB" or word.prev.low in DETERMINERS
    return _is_in_title(word)


def _is_in_title(word: Word) -> bool:
    """Capitalised in mid-sentence, beside another capital, in a line that is not a headline."""
    if word.low == "i" or word.shouted or not word.text.istitle() or word.prev.is_break:
        return False
    others = [*word.preceding(), *word.following()]
    headline = not any(other.text.islower() and len(other.text) > 3 for other in others)
    named = word.next.text.istitle() or (word.prev.text.istitle() and bool(word.prev.prev))
    return named and not headline and not word.next.is_verb and word.next.low != "i"


def _is_numeral(word: Word) -> bool:
    before, after = word.prev, word.next
    if after.is_clitic and after.low != "'s":
        return False
    if after.low in ("'s", ")") or before.low in ARTICLES:
        return True
    if after.text == "." and (not before or after.next.text[:1].islower()):
        return True
    if after.low in ("and", "or", ",") and after.next.text == "II":
        return True
    speaks = after.low in ("am", "have", "do") or word.past_adverbs().tag == "VBP"
    if speaks or before.is_break:
        return False
    if before.low in _NUMBERED:
        clause_follows = word.past_adverbs().is_verb and before.prev.low in DETERMINERS
        return before.prev.low == "world" or not (
            clause_follows or (before.text.islower() and word.past_adverbs().is_verb)
        )
    if not before.text[0].isupper():
        return False
    if before.prev.low in _RANKS or (before.low in _MONARCHS and word.dep != "nsubj"):
        return True
    if before.low in _MONARCHS and not before.prev:
        return True
    has_verb = word.past_adverbs().is_verb or after.low in FINITE_AUXILIARIES
    return before.tag == "NNP" and not has_verb and word.dep not in ("nsubj", "nsubjpass")


def _is_filler(word: Word, verbs: tuple[str, ...]) -> bool:
    verb = word.next
    if verb.low not in verbs:
        return False
    if word.low == "you" and verb.next.low == "what" and verb.next.next.is_break:
        return _opens(word)
    if not verb.next.is_break:
        # Unpunctuated speech: "I mean I like it", "it's you know fine".
        restarts = verb.next.low == word.low == "i" and _opens(word)
        return restarts or verb.dep in ("parataxis", "intj")
    if word.prev.text == "," or verb.dep in ("parataxis", "intj"):
        return True
    return _opens(word) and verb.next.text in (",", "...", "…", "-", "--", "—")


def _is_formula(word: Word) -> bool:
    verb = word.prev
    if word.next.ahead(2) in ("'re welcome", "are welcome"):
        return word.next.next.next.is_break
    if verb.low in ("thank", "thanks"):
        doer = verb.before_adverbs()
        return not (doer.low in ("i", "we", "they", "to") or doer.tag == "MD" or doer.is_clitic)
    if verb.low in ("bless", "mind", "damn", "screw"):
        return _opens(verb) or verb.prev.low == "god"
    return verb.low == "see" and _opens(verb)


def _opens(word: Word) -> bool:
    return word.prev.is_break or word.prev.low in ("oh", "well", "and", "but", "so", "ok", "okay")
