"""When a stream's lines may go, and with what context."""

import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.engine.excerpts import narrow, whole
from pronoun_repair.schemas.errors import InputError
from pronoun_repair.schemas.records import Line
from pronoun_repair.schemas.settings import OPENING_LINES, Margins
from pronoun_repair.transforms import document_buffer
from pronoun_repair.transforms.document_buffer import DocumentBuffer, Waiting

MARGINS = Margins(3, 2, OPENING_LINES)


def line(seq):
    return Line(f"行{seq}", f"Line {seq}.")


def add(buffer, seq, deadline=100):
    return buffer.add(seq, line(seq), Waiting({"seq": seq}, deadline, 0.0))


def seqs(releases):
    return [waiting.row["seq"] for release in releases for waiting in release.rows]


def filled(count):
    buffer = DocumentBuffer("a", MARGINS, 0)
    for seq in range(count):
        add(buffer, seq)
    return buffer


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sets(st.integers(0, 40), max_size=4), st.integers(1, 40), st.randoms(), st.booleans())
def test_in_any_order_each_line_goes_once_with_its_batch_context(missing, count, rng, nearly):
    present = [seq for seq in range(count) if seq not in missing]
    order = sorted(present, key=lambda seq: seq * nearly + 6 * rng.random())
    buffer, releases = DocumentBuffer("a", MARGINS, 0), []
    for seq in order:
        assert not buffer.is_too_late(seq, line(seq))
        releases += add(buffer, seq)
        buffer = DocumentBuffer.from_bytes(buffer.to_bytes())
        assert buffer.is_repeat(seq, line(seq), {"seq": seq})
    releases += buffer.release_due(100)

    assert sorted(seqs(releases)) == present
    document = whole([line(seq) for seq in present], "a")
    for release in releases:
        start = present.index(release.rows[0].row["seq"])
        assert release.excerpt == narrow(document, start, start + len(release.rows), MARGINS)


def test_a_line_goes_as_soon_as_its_context_has_come():
    buffer = DocumentBuffer("a", MARGINS, 0)
    assert [seqs(add(buffer, seq)) for seq in range(7)] == [*[[]] * 5, [0, 1, 2, 3], [4]]
    assert seqs(buffer.release_due(99)) == []
    assert seqs(buffer.release_due(100)) == [5, 6]


def test_only_the_lines_near_a_gap_wait_for_it():
    buffer = filled(10)
    released = [seq for later in range(11, 20) for seq in seqs(add(buffer, later))]
    assert released == [14, 15, 16, 17]
    assert seqs(add(buffer, 10)) == [8, 9, 10, 11, 12, 13]


def test_the_state_does_not_grow_with_the_document():
    assert len(filled(6000).to_bytes()) < 1.02 * len(filled(1200).to_bytes())


def test_lines_that_can_never_complete_are_bounded_too(monkeypatch):
    monkeypatch.setattr(document_buffer, "MAX_HELD_LINES", 50)
    buffer, released, sizes = DocumentBuffer("a", MARGINS, 0), [], []
    order = [10.0 * n + random.Random(n).random() for n in range(2400)]
    for seq in order:
        released += seqs(add(buffer, seq) + buffer.release_overflow())
        sizes.append(len(buffer.to_bytes()))
    assert released + seqs(buffer.release_due(100)) == order
    assert max(sizes) < 1.05 * max(sizes[:1200])


def test_state_of_another_format_is_refused():
    with pytest.raises(InputError, match="format version 2"):
        DocumentBuffer.from_bytes(pickle.dumps((2, "a")))
