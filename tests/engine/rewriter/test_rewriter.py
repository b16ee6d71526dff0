import csv
import re
from itertools import pairwise, permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.engine import rewrite
from pronoun_repair.engine.markup import MARKUP
from pronoun_repair.engine.rewriter import Declined, Rewriter
from pronoun_repair.schemas.errors import InputError
from pronoun_repair.schemas.persons import FORMS, PERSONS
from pronoun_repair.schemas.records import spliced

with (Path(__file__).parent / "rewrites.tsv").open(encoding="utf-8", newline="") as file:
    CASES = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


@pytest.fixture(scope="module")
def rewriter():
    return Rewriter()


@pytest.mark.parametrize(("old", "new", "text", "expected"), CASES, ids=[c[2] for c in CASES])
def test_case(old, new, text, expected):
    assert rewrite(text, old, new) == expected


def sentences_about(person, plural_you=False):
    subject, obj, determiner, _, reflexive = FORMS[person]
    kind = 0 if person == "I" else 1 if person in ("he", "she", "it") else 2
    be, short = (("am", "'m"), ("is", "'s"), ("are", "'re"))[kind]
    was = "were" if kind == 2 else "was"
    has, does, s = ("has", "does", "s") if kind == 1 else ("have", "do", "")
    if person == "you" and plural_you:
        reflexive = "yourselves"
    return [
        f"Now {subject} know{s} {determiner} way and {does}n't need a map.",
        f"{has.capitalize()} {subject} hurt {reflexive}?",
        f"Today {subject}{short} hungry, but {subject} {be} not eating.",
        f"Ken fed {obj} when {subject} {was} ill.",
        f"{determiner.capitalize()} legs are long.",
    ]


@pytest.mark.parametrize(("old", "new"), list(permutations(PERSONS, 2)))
def test_each_of_the_42_changes(old, new):
    expected = sentences_about(new, plural_you=old in ("we", "they"))
    assert [rewrite(text, old, new) for text in sentences_about(old)] == expected


@pytest.mark.parametrize(
    ("text", "old", "new", "reason"),
    [
        ("We miss you.", "we", "you", "merges_referents"),
        ("Call him tomorrow.", "he", "you", "merges_referents"),
        ("He and I agree.", "he", "I", "merges_referents"),
        ("They are sisters.", "they", "she", "number_clash"),
        ("Neither of us smokes.", "we", "I", "number_clash"),
        ("Aki taught herself.", "she", "you", "bound_elsewhere"),
        ("Aki and I enjoyed ourselves.", "I", "she", "bound_elsewhere"),
        ("The blue one is ours.", "we", "it", "no_such_form"),
        ("Hey, you!", "you", "he", "no_verb"),
        ("I have sent my resume and cover letter.", "I", "he", "unclear_agreement"),
        ("He wal<b>ks</b> home.", "he", "they", "markup_in_word"),
    ],
)
def test_declines_with_a_reason(rewriter, text, old, new, reason):
    reading = rewriter.read(text)
    with pytest.raises(Declined, match=reason):
        reading.change(reading.referent(reading.first_mention(old)), new)
    assert rewrite(text, old, new) == text


def test_persons_are_named_in_any_case_and_checked():
    assert rewrite("I sing.", "i", "SHE") == "She sings."
    with pytest.raises(InputError, match="'him' is not a person"):
        rewrite("I sing.", "him", "she")


PIECES = [form for forms in FORMS.values() for form in forms] + re.split(
    r"\|",
    "HE|It|'s|’re|'m|n't|is|are|was|do|has|likes|like|put|and|or|who|to|go|gone|Ken|,|.|?|-|\"|“|”"
    "|'|<i>|</i>|{\\an8}|\\N|\n|\t|\u200b|\ud800|é|彼|😀|...| | | | | | | | | | ",
)
TEXTS = st.one_of(
    st.text(max_size=40),
    st.lists(st.sampled_from(PIECES), max_size=20).map("".join),
    st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join),
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(TEXTS)
def test_any_text_is_safe_and_only_words_change(rewriter, text):
    reading = rewriter.read(text)
    for mention in reading.mentions:
        for new in set(PERSONS) - {mention.person}:
            try:
                splices = reading.change(reading.referent(mention), new)
            except Declined:
                continue
            assert splices
            assert all(one.end <= other.start for one, other in pairwise(splices))
            for splice in splices:
                assert re.fullmatch(r" ?[\w'’‘`´ʼ＇]+", text[splice.start : splice.end])
            assert MARKUP.findall(spliced(text, splices)) == MARKUP.findall(text)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.sampled_from([case for case in CASES if "<" not in case[2]]), st.data())
def test_markup_between_words_changes_nothing(case, data):
    old, new, text, expected = case
    at = data.draw(st.sampled_from([0, *(gap.start() for gap in re.finditer("(?<=,) |$", text))]))
    result = rewrite(f"{text[:at]}<u>{text[at:]}</u>", old, new)
    assert re.sub("</?u>", "", result) == expected


@pytest.mark.parametrize("link", [", ", " and "])
def test_every_one_of_a_thousand_coordinated_verbs_agrees(link):
    text = f"He {link.join(['sings', 'eats'] * 500)} and dances."
    assert rewrite(text, "he", "they") == f"They {link.join(['sing', 'eat'] * 500)} and dance."


def test_every_one_of_a_thousand_possessives_follows_its_subject():
    text = f"He took {', '.join(['his hat'] * 1000)}."
    assert rewrite(text, "he", "she") == text.replace("He", "She").replace("his", "her")
