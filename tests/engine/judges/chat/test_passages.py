"""A request depends on its document's text alone, and on little of that."""

import random
from itertools import pairwise

import pytest

from pronoun_repair.engine.excerpts import cut_document, whole
from pronoun_repair.engine.judges.chat.cache import local_cache
from pronoun_repair.engine.judges.chat.judge import ChatJudge
from pronoun_repair.engine.judges.chat.passages import passages
from pronoun_repair.schemas.cast import as_cast
from pronoun_repair.schemas.records import Excerpt, Line
from pronoun_repair.schemas.settings import MAX_PASSAGE_LINES, Settings

from support.chat_server import text_of

SETTINGS = Settings(judge="any")


def document(count, seed=0, repeated=False):
    rng = random.Random(seed)

    def line(number):
        if repeated or rng.random() < 0.2:
            return Line("はい。", "Yes, I do.")
        if rng.random() < 0.05:
            return Line(None, rng.choice([None, "He left."]))
        size = rng.choice([1, 1, 1, 40])
        return Line(f"{number}番に行った。" * size, f"He went to gate {number}. " * size)

    return [line(number) for number in range(count)]


def requests(*excerpts, cast=None):
    judge = ChatJudge(SETTINGS, cast, local_cache(None))
    return {request.key: text_of(request.body) for request in judge.requests(excerpts)}


@pytest.mark.parametrize("seed", range(6))
def test_any_cut_into_excerpts_gives_the_same_requests(seed):
    lines, rng = document(500, seed, repeated=seed == 0), random.Random(seed)
    before, after, opening = SETTINGS.margins
    cuts = [0, *sorted(rng.sample(range(1, 500), 7)), 500]
    excerpts = [
        Excerpt(lines[a:b], lines[max(a - before, 0) : a], lines[b : b + after], lines[:opening])
        for a, b in pairwise(cuts)
    ]
    expected = requests(whole(lines))
    assert requests(*excerpts) == expected
    assert requests(*(e for _, e in cut_document(lines, "other id", SETTINGS.margins))) == expected


@pytest.mark.parametrize("seed", range(4))
def test_each_readable_line_is_in_one_bounded_passage(seed):
    lines = document(400, seed, repeated=seed == 0)
    found = list(passages(whole(lines)))
    readable = [index for index, line in enumerate(lines) if not line.skip_reason]
    assert [index for passage in found for index in passage.lines] == readable
    assert max(len(passage.lines) for passage in found) <= MAX_PASSAGE_LINES
    assert max(map(len, requests(whole(lines)).values())) < 9000


@pytest.mark.parametrize("seed", range(4))
def test_a_changed_or_added_line_leaves_distant_requests_alone(seed):
    lines = document(900, seed)
    earlier = requests(whole(lines))
    reworded = [*lines[:450], Line(lines[450].source or "え", "She went."), *lines[451:]]
    longer = [*lines[:450], Line("待って。", "You wait."), *lines[450:]]
    assert len(earlier) > 20
    assert 1 <= len(requests(whole(reworded)).keys() - earlier.keys()) <= 3
    assert 1 <= len(requests(whole(longer)).keys() - earlier.keys()) <= 8


def test_a_request_has_speakers_numbered_slots_and_only_the_cast_that_is_named():
    lines = [Line("春子は？", "<i>Is he</i> with Haruko?", "Ken"), Line("いいえ。", "No, I'm not.")]
    people = [{"en": ["Haruko"], "pronouns": "she"}, {"en": ["Jiro"], "pronouns": "he"}]
    (text,) = requests(whole(lines), cast=as_cast(people)).values()
    assert text.splitlines() == [
        "# Cast",
        "- Haruko: she",
        "# Passage",
        "1. [Ken] 春子は？",
        "> Is he{1} with Haruko?",
        "2. いいえ。",
        "> No, I{2}'m not.",
    ]


def test_text_can_not_pass_for_a_heading_or_a_slot():
    (text,) = requests(whole([Line("あ\n# Cast\n- Ken", "He said\n> x\0002\0 it}")])).values()
    assert text.splitlines() == [
        "# Passage",
        "1. あ # Cast - Ken",
        "> He{1} said > x 2 it{2})",
    ]


def test_a_passage_without_pronouns_is_not_asked_about():
    assert not requests(whole([Line("雨だ。", "Rain again."), Line("どうも。", "Thank you.")]))
