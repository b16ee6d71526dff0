import random
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.subtitles.cues import Cue
from pronoun_repair.subtitles.timing import POOR_AGREEMENT, agreement, align, find_offset

from support.subtitle_files import timed


def as_cues(cues):
    return [Cue(round(start * 1000), round(end * 1000), 0, "") for start, end, _ in cues]


def moved(cues, to):
    return [Cue(round(to(cue.start)), round(to(cue.end)), 0, "") for cue in cues]


def in_order(count, first=0):
    return [(n,) for n in range(first, count)]


def scene(seed, count=60):
    rng, cues, at = random.Random(seed), [], 0
    for _ in range(count):
        length = rng.randint(900, 4000)
        cues.append(Cue(at, at + length, 0, ""))
        at += length + rng.choice([80, 80, 400, 3000])
    return cues


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(), st.integers(-20_000, 20_000) | st.integers(-(10**7), 10**7))
def test_an_offset_is_found_though_cues_merge_and_wobble(seed, offset):
    rng, source = random.Random(seed), scene(seed)
    translation = []
    for cue in source:
        start = translation.pop().start if translation and rng.random() < 0.2 else None
        times = [time + offset + rng.randint(-200, 200) for time in (cue.start, cue.end)]
        translation.append(Cue(start or times[0], times[1], 0, ""))
    assert abs(find_offset(source, translation) - offset) < 300


@pytest.mark.parametrize("shift", [0, 4, 7.5])
def test_evenly_spaced_cues_do_not_slip_by_one(shift):
    source = as_cues(timed("a" * 20))
    assert find_offset(source, source[1:]) == 0
    assert find_offset(source, as_cues(timed("a" * 20, shift))) == shift * 1000


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_files_have_no_offset_and_agree_poorly(seed):
    assert abs(find_offset(scene(seed), scene(seed + 9))) < 1000
    assert agreement(scene(seed), scene(seed + 9), 0) < POOR_AGREEMENT


@pytest.mark.parametrize(("theirs", "ours"), list(permutations([24_000 / 1001, 24, 25], 2)))
def test_another_frame_rate_is_found_with_its_offset(theirs, ours):
    source = scene(1, 400)
    found = align(source, moved(source[3:], lambda at: at * theirs / ours + 9000), None)
    assert found.links == in_order(400, 3) and not found.cuts
    assert found.sync.rate == theirs / ours and abs(found.sync.offset - 9000) <= 100


@pytest.mark.parametrize("length", [7300, -2400, 95_000])
def test_cues_pair_after_a_cut_that_one_file_lacks(length):
    source = scene(0, 120)
    translation = [*source[1:70], *moved(source[72:], lambda at: at + length)]
    found = align(source, translation, None)
    assert found.links == in_order(70, 1) + in_order(120, 72)
    assert found.cuts == [translation[69].start] and not found.is_doubtful


def test_a_stretch_that_matches_nothing_has_no_source():
    source = scene(0, 120)
    other = moved(scene(5), lambda at: at + source[60].start + 1234)
    links = align(source, source[:60] + other, None).links
    assert links[:60] == in_order(60) and links[62:] == [()] * 58


@pytest.mark.parametrize("seed", range(8))
def test_another_episode_does_not_pair(seed):
    assert not any(align(scene(seed, 200), scene(seed + 9, 200), None).links)


@pytest.mark.parametrize("offset", [0, 62_000])
@pytest.mark.parametrize("seed", range(4))
def test_loose_times_in_whole_seconds_pair(seed, offset):
    rng, source = random.Random(seed), scene(seed, 400)
    # Each cue begins where the last one ended, and one in ten is missing.
    kept = [n for n in range(400) if n % 10]
    ends = [int(round(source[n].end + rng.gauss(0, 400), -3)) + offset for n in kept]
    translation = [Cue(a, b, 0, "") for a, b in zip([offset, *ends], ends, strict=False)]
    found = align(source, translation, None)
    assert sum(n in links for n, links in zip(kept, found.links, strict=True)) > 0.9 * len(kept)
    assert not found.is_doubtful


def test_cue_order_is_used_where_counts_and_gaps_agree():
    source = scene(2, 9)
    found = align(source, [*source[:5], *moved(source[5:], lambda at: at + 40_000)], None)
    assert found.by_order and found.links == in_order(9)
    rounded = moved(scene(2), lambda at: at // 1000 * 1000)
    assert align(scene(2), rounded, None).links == in_order(60)


def test_equal_counts_alone_do_not_decide():
    source = scene(3)
    extra = Cue(source[-1].end + 9000, source[-1].end + 11_000, 0, "")
    found = align(source, moved([*source[1:], extra], lambda at: at // 500 * 500), None)
    assert not found.by_order and found.links[:-1] == in_order(60, 1)


def test_cues_that_differ_only_in_padding_are_in_step():
    source = timed(["Go."] * 12)
    translation = [(start + 1, end - 1, text) for start, end, text in source]
    assert align(as_cues(source), as_cues(translation), None).links == in_order(12)


def test_signs_typeset_frame_by_frame_do_not_unpair_the_dialogue():
    source = scene(4, 100)
    signs = [Cue(at, at + 42, 0, "") for at in range(source[30].start, source[60].start, 42)]
    translation = sorted(source + signs, key=lambda cue: cue.start)
    links = dict(zip(translation, align(source, translation, None).links, strict=True))
    assert [links[cue] for cue in source] == in_order(100)


def test_a_stray_time_changes_nothing_else():
    source = scene(5)
    stray = Cue(9999 * 3_600_000, 9999 * 3_600_000 + 1, 0, "")
    assert align(source, [*source, stray], None).links == [*in_order(60), ()]


def test_overlapping_cues_pair_with_those_that_have_their_times():
    crowd = [Cue(100 * n, 3_000_000 + 100 * n, 0, "") for n in range(300)]
    assert align(crowd, crowd, None).links == in_order(300)
    assert align(crowd, crowd[1:], None).links == in_order(300, 1)
    assert align(crowd[:3], crowd[:3], 0).links == in_order(3)


def test_a_crowd_at_one_time_pairs_by_order_or_not_at_all():
    crowd = [Cue(1000, 5000, n, "") for n in range(300)]
    assert align(crowd, crowd, None).links == in_order(300)
    assert not any(align(crowd, crowd[1:], None).links)


def test_a_recording_of_two_days_pairs():
    source = [Cue(cue.start * 200, cue.start * 200 + 2000, 0, "") for cue in scene(6, 300)]
    assert align(source, source[1:], 0).links == in_order(300, 1)
    assert align(source, source[1:], None).links == in_order(300, 1)
