import pytest

from support.editing import last_line


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("彼女が自分で謝るべきだ。|She has to apologize himself.", "She has to apologize herself."),
        ("自分を責めた。|He blamed herself.", "He blamed himself."),
        ("一人で作った。|I made it by himself.", "I made it by myself."),
        ("自分でやれば？|Why don't you do it myself?", "Why don't you do it yourself?"),
        ("母は怪我をした。|My mother hurt himself.", "My mother hurt herself."),
        ("自分の店を開いた。|She opened his own shop.", "She opened her own shop."),
        ("自分で直した。|<i>She fixed it HIMSELF.</i>", "<i>She fixed it HERSELF.</i>"),
    ],
)
def test_a_reflexive_follows_its_subject(line, expected, joint):
    result = last_line(line, joint=joint, filtered=not joint)
    assert result.repaired == expected
    assert [edit.reason for edit in result.edits] == ["agreement"]


@pytest.mark.parametrize(
    "text",
    [
        "I met the king himself.",
        "She told him to do it himself.",
        "She asked Ken to introduce himself.",
        "I want Ken to see for himself.",
        "She spoke to the manager himself.",
        "He likes people like myself.",
        "You can send it to myself.",
        "I saw a boy talking to himself.",
        "I think Ken did it himself.",
        "She gave the child his own room.",
        "I let the dog dry himself.",
        "I said, do it yourself.",
        "I made some tea, so help yourself.",
        "I'm leaving. Take care of yourself.",
        '"Behave yourself," she said.',
        "She is the devil himself.",
        "I heard it from the man himself.",
        "I found him sitting by himself.",
        "I can't leave the baby by herself.",
        "I never thought the day would come, so suit yourself.",
    ],
)
def test_a_reflexive_that_may_be_anothers_stays(text):
    assert last_line(f"自分で。|{text}").edits == ()


def test_the_subject_changes_where_the_source_spells_out_the_reflexives_person():
    line = "彼女は自分を責めた。|He blamed herself."
    assert last_line(line).repaired == "She blamed herself."


def test_a_changed_subject_takes_a_stray_reflexive_along():
    result = last_line("自分でやった。|She did it himself.", odds={"She": {"I": 0.95}})
    assert (result.repaired, len(result.edits)) == ("I did it myself.", 1)


def test_chained_clauses_have_one_subject():
    text = "She moved to Nara, where he opened a shop."
    odds = {"She": {"she": 0.95, "he": 0.05}, "he": {"she": 0.45, "he": 0.55}}
    chained = last_line(f"奈良へ移り、店を開いた。|{text}", odds=odds)
    assert chained.repaired == "She moved to Nara, where she opened a shop."
    assert last_line(f"奈良へ移り、夫が店を開いた。|{text}", odds=odds).repaired == text
