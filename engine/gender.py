"""English words that state a gender, as a profession does not."""

import re
from functools import lru_cache

from ..schemas.persons import Person

MALE_NOUNS = frozenset(
    """man boy gentleman father dad daddy son brother husband boyfriend uncle nephew grandfather
    grandpa grandson king prince lord widower groom bridegroom stepfather stepson monk mr mr.
    sir""".split()
)
FEMALE_NOUNS = frozenset(
    """woman girl lady mother mom mum mommy daughter sister wife girlfriend aunt niece grandmother
    grandma granddaughter queen princess empress widow bride stepmother stepdaughter nun actress
    waitress housewife heroine goddess mistress concubine mrs mrs. ms ms. madam""".split()
)
# These are evidence of a gender, but too loose to forbid a pronoun.
_MALE_HINTS = "men male masculine emperor duke baron businessman nobleman schoolboy guy"
_FEMALE_HINTS = """women female feminine miss duchess countess baroness dowager hostess priestess
    abbess maid maiden businesswoman chairwoman spokeswoman noblewoman schoolgirl pregnant"""

_GENDER_OF: dict[str, Person] = {
    **{word: "he" for word in (*MALE_NOUNS, *_MALE_HINTS.split())},
    **{word: "she" for word in (*FEMALE_NOUNS, *_FEMALE_HINTS.split())},
}


@lru_cache(maxsize=4096)
def stated_genders(text: str) -> tuple[Person, ...]:
    """The person, he or she, of each such word in `text`."""
    words = re.findall(r"[a-z]+", text.lower())
    stems = (word if word in _GENDER_OF else word.removesuffix("s") for word in words)
    return tuple[Person, ...](_GENDER_OF[stem] for stem in stems if stem in _GENDER_OF)
