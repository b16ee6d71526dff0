"""The path of docs/subtitling/guide.md, from the command to a delivered file."""

import shlex

import pytest
from selenium.webdriver import Keys

from pronoun_repair.cli.main import main
from pronoun_repair.engine.slots import find_slots
from pronoun_repair.schemas.persons import PERSONS

from support import drama
from support.reviews import csv_rows, page_data

pytestmark = pytest.mark.slow


def words(text):
    return text.replace("<i>", "").replace("</i>", "").split()


def choose_persons(page, right):
    """Gives each pronoun of the current line the person that it has in `right`."""
    for number, slot in enumerate(find_slots(right)):
        if find_slots(page.wording())[number].person != slot.person:
            steps = number - int(page.find(".cursor").get_attribute("data-pronoun"))
            page.press(Keys.RIGHT * steps, Keys.LEFT * -steps, str(PERSONS.index(slot.person) + 1))


def test_a_reviewer_mends_every_error_by_keyboard_across_a_reload(page, judge, tmp_path):
    judge.answer, output, sheet = drama.answer, tmp_path / "drama.srt", tmp_path / "changes.csv"
    flags = ["--output", output, "--report", "--changes", sheet, *judge.flags]
    assert main(["subtitles", *map(str, [*drama.FILES, *flags])]) == 0
    lines = page_data(tmp_path / "drama.report.html")["lines"]
    right = [" ".join(drama.ROWS[n - 1]["reference"] for n, *_ in line["cues"]) for line in lines]
    page.open(tmp_path / "drama.report.html")
    page.hold(Keys.CONTROL, "f")
    page.press(Keys.TAB * 3, "Ana", Keys.ENTER)

    # First the suggestions. Each key goes on to the next.
    total = len(drama.OPINIONS) + 2
    for left in range(total, 0, -1):
        assert page.text("#left") == f"{left} of {total} suggestions left"
        page.press("r" if lines[page.index]["cues"][0][0] == drama.MISTAKE else "a")
    assert page.text("#left") == f"0 of {total} suggestions left"

    # Then line by line, for what the judge missed.
    page.press(Keys.HOME)
    retyped = 0
    missed = [
        number
        for number, line in enumerate(lines)
        if "marks" not in line and words(line["translation"]) != words(right[number])
    ]
    for number in missed:
        if number == missed[len(missed) // 2]:
            page.reload()
        page.press(Keys.DOWN * (number - page.index))
        if len(find_slots(page.wording())) == len(find_slots(right[number])):
            choose_persons(page, right[number])
        else:
            page.retype(right[number])
            retyped += 1
        assert page.wording() == right[number]
    assert len(missed) > 20 and retyped == 1

    file = page.save()
    _, *command, name = shlex.split(page.text("#message code"))
    assert name == file.name and main([*command, str(file)]) == 0
    cues = (path.read_text("utf-8").strip().split("\n\n") for path in (drama.FILES[1], output))
    for row, before, after in zip(drama.ROWS, *cues, strict=True):
        assert words(after) == [*before.split()[:4], *row["reference"].split()]
        assert after == before or row["reference"] != row["translation"]
    changed = [str(row["seq"]) for row in drama.ROWS if row["reference"] != row["translation"]]
    assert [(row[1], row[-1]) for row in csv_rows(sheet)[1:]] == [(n, "Ana") for n in changed]
    page.reload()
    assert not page.text("#pending") and not page.text("#message")
