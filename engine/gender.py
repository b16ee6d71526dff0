"""English words that state a gender, as a profession does not."""

import re
from functools import lru_cache

from ..schemas.persons import Person

OTHER_GENDER: dict[Person, Person] = {"he": "she", "she": "he"}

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
# Those that state none.
PEOPLE_NOUNS = frozenset(
    """person child baby kid friend teacher student pupil doctor nurse boss colleague manager
    president officer driver owner master servant guy stranger neighbor neighbour cousin partner
    customer client guest author writer leader emperor priest someone somebody lawyer captain
    chief director assistant secretary professor coach player soldier waiter clerk rival enemy
    dog cat""".split()
)
# These are evidence of a gender, but too loose to forbid a pronoun.
_MALE_HINTS = "men male masculine emperor duke baron businessman nobleman schoolboy guy"
_FEMALE_HINTS = """women female feminine miss duchess countess baroness dowager hostess priestess
    abbess maid maiden businesswoman chairwoman spokeswoman noblewoman schoolgirl pregnant"""

_GENDER_OF: dict[str, Person] = {
    **{word: "he" for word in (*MALE_NOUNS, *_MALE_HINTS.split())},
    **{word: "she" for word in (*FEMALE_NOUNS, *_FEMALE_HINTS.split())},
}
_SAID = re.compile(
    r"\b(?:s?he|I) (?:also |later )?(?:was|is|became) (?:born )?(?:as )?(?:an?|the) "
    r"((?:(?!of |to |who )\w+\b(?!['’]) ?){1,3})",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def stated_genders(text: str) -> tuple[Person, ...]:
    """The person, he or she, of each such word in `text`."""
    words = re.findall(r"[a-z]+", text.lower())
    stems = (word if word in _GENDER_OF else word.removesuffix("s") for word in words)
    return tuple[Person, ...](_GENDER_OF[stem] for stem in stems if stem in _GENDER_OF)


@lru_cache(maxsize=4096)
def predicated(text: str) -> tuple[Person, ...]:
    """The gender in each "was the eldest son" or "became a nun" that is said of a pronoun."""
    return tuple[Person, ...](p for said in _SAID.findall(text) for p in stated_genders(said)[-1:])
