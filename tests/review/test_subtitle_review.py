"""Decisions on subtitles, through the command. test_page.py has those made in a browser."""

import json
import random
import shlex
import shutil
from pathlib import Path

import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.engine.stages import Engine
from pronoun_repair.review.lines import CUE_BREAK

from support import ROOT
from support.chat_server import swapping
from support.reviews import csv_rows, decisions_text, page_data
from support.subtitle_files import ass, save, saved, srt, timed, vtt

SCENE = [
    ("（千夏）母は市場へ行った。", "Mom went to the market."),
    ("昼には戻る。", "He is back by noon."),
    ("（修）知ってます。", "I know."),
    ("（千夏）傘を忘れたの。", "He forgot the <i>umbrella</i>."),
    ("（修）知ってます。", "I know."),
    ("（千夏）雨がやむのを", "So we will wait"),
    ("待つしかないね。", "until the rain stops."),
    ("（修）はい。", "All right."),
]
SOURCES, TEXTS = map(list, zip(*SCENE, strict=True))
REPAIRED = [text.replace("He ", "She ") for text in TEXTS]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, judge):
    """Repairs ja.srt and en.srt into out.srt. Gives the status and all that was printed."""
    monkeypatch.chdir(tmp_path)
    judge.answer = swapping(He="she")
    save("ja.srt", srt(timed(SOURCES)))
    save("en.srt", srt(timed(TEXTS)))

    def run(*flags, files=("ja.srt", "en.srt"), output="out.srt"):
        status = main(["subtitles", *files, "--output", output, *judge.flags, *flags])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def data(run):
    assert run("--report")[0] == 0
    return page_data(Path("out.report.html"))


def decide(data, wordings, name="d.json", **options):
    """`wordings` are by the number of the page's line. Returns the flags that apply them."""
    choices = [(data["lines"][number], text) for number, text in wordings.items()]
    save(name, decisions_text(data, choices, **options))
    return "--decisions", name


def file_with(changes, texts=REPAIRED, write=srt):
    return write(timed(changes.get(number, text) for number, text in enumerate(texts)))


def test_the_pages_command_applies_decisions_from_anywhere_without_a_judge(run, monkeypatch):
    run("--report", "my page.html", "--offset", "-0.5", "--changes", "list.csv")
    data, home = page_data(Path("my page.html")), Path.cwd()
    decide(data, {1: TEXTS[1], 4: "You know."}, by="Ana")
    monkeypatch.delattr(Engine, "repair")
    monkeypatch.chdir(home.parent)
    assert main([*shlex.split(data["command"])[1:], "--decisions", "d.json"]) == 0
    assert saved(home / "out.srt") == file_with({1: TEXTS[1], 4: "You know."})
    assert page_data(home / "my page.html")["lines"][4]["decision"]["by"] == "Ana"
    assert csv_rows(home / "list.csv") == [
        ["file", "cue", "time", "source", "before", "after", "decided by"],
        [
            *("en.srt", "4", "0:00:13", "傘を忘れたの。"),
            *("He forgot the umbrella.", "She forgot the umbrella.", "pronoun-repair"),
        ],
        ["en.srt", "5", "0:00:17", "知ってます。", "I know.", "You know.", "Ana"],
    ]


@pytest.mark.parametrize("write", [srt, vtt, ass])
def test_retyped_words_keep_their_cues_tags_and_line_ends(run, write):
    save("en.srt", write(timed(TEXTS)).replace("\n", "\r\n"), "utf-8-sig")
    run("--report")
    data = page_data(Path("out.report.html"))
    tagged = data["lines"][3]["translation"].replace("He forgot the", "Mom left\nher")
    run(*decide(data, {3: tagged, 5: f"Now Mom & I wait{CUE_BREAK}for the sun."}))
    ampersand = "&amp;" if write is vtt else "&"
    changes = {3: "Mom left\nher <i>umbrella</i>.", 5: f"Now Mom {ampersand} I wait"}
    expected = file_with(changes | {6: "for the sun."}, write=write)
    assert saved(encoding="utf-8-sig") == expected.replace("\n", "\r\n")


def test_any_retyping_reads_back_as_it_was_typed(run, data):
    rng = random.Random(0)
    for day in range(1, 9):
        wordings = {}
        for number, line in enumerate(data["lines"]):
            parts = line["translation"].split(CUE_BREAK)
            words = [[*part.split(), "café", "it's", "𠮷", "so,"] for part in parts]
            wordings[number] = [" ".join(rng.sample(some, rng.randint(1, 4))) for some in words]
        run(*decide(data, {n: CUE_BREAK.join(parts) for n, parts in wordings.items()}, day=day))
        plain = saved().replace("<i>", "").replace("</i>", "")
        assert plain == srt(timed(part for parts in wordings.values() for part in parts))


@pytest.mark.parametrize(
    ("text", "message"),
    [("𠮷 knows.", "which has no '𠮷'"), ("So.\n00:01:00,000 --> 00:01:01,000", "a cue's timing")],
)
def test_wording_that_the_file_cannot_hold_is_refused(run, text, message):
    save("en.srt", file_with({7: "That’s Hara’s café."}, TEXTS), "cp1252")
    run("--report")
    before = Path("out.srt").read_bytes()
    status, said = run(*decide(page_data(Path("out.report.html")), {2: text}))
    assert status == 1 and message in said and Path("out.srt").read_bytes() == before


def test_decisions_outlast_a_new_repair_until_they_are_reset(run, data, judge):
    run(*decide(data, {1: TEXTS[1], 2: "You know."}))
    judge.answer = swapping(He="they")
    assert "decided  2 lines" in run("--judge-option", "temperature=1")[1]
    they = {1: "They are back by noon.", 3: "They forgot the <i>umbrella</i>."}
    assert saved() == file_with(they | {1: TEXTS[1], 2: "You know."})
    assert run("--reset")[0] == 0
    assert saved() == file_with(they)


def test_decisions_outlast_changes_to_other_cues(run, data):
    flags = decide(data, {0: "Mom went out.", 4: "You know.", 5: f"So I wait{CUE_BREAK}for sun."})
    # A new first cue, a changed one, a sentence split in two, and all of it later.
    texts = ["Good morning.", "Mom is at the market.", *TEXTS[1:6], "Until it stops.", TEXTS[7]]
    save("ja.srt", srt(timed(["おはよう。", *SOURCES], -4 + 60)))
    save("en.srt", srt(timed(texts, -4 + 60)))
    status, said = run(*flags, output="new.srt")
    assert status == 0 and "left out 2 decisions" in said and TEXTS[0] in said
    expected = [*texts[:2], *REPAIRED[1:4], "You know.", *texts[6:]]
    assert saved("new.srt") == srt(timed(expected, -4 + 60))


def test_a_decision_on_one_cue_outlasts_a_change_to_the_rest_of_its_sentence(run, data):
    flags = decide(data, {5: f"So they will wait{CUE_BREAK}{TEXTS[6]}"})
    save("en.srt", file_with({6: "until it clears."}, TEXTS))
    assert "left out" not in run(*flags)[1]
    assert saved() == file_with({5: "So they will wait", 6: "until it clears."})


def test_one_changed_episode_does_not_hold_up_a_season(run):
    for number in 1, 2:
        save(f"ja/{number}.srt", saved("ja.srt"))
        save(f"en/{number}.srt", file_with({0: f"This is part {number}."}, TEXTS))
    season = {"files": ("ja", "en"), "output": "out"}
    run("--report", **season)
    flags = decide(page_data(Path("out/_report.html")), {2: "One knows.", 7 + 4: "Two knows."})
    save("en/2.srt", saved("en/2.srt").replace("All right.", "Fine."))
    status, said = run(*flags, **season)
    assert status == 0 and "2.srt has changed since it was repaired" in said
    assert saved("out/1.srt") == file_with({0: "This is part 1.", 2: "One knows."})
    assert saved("out/2.srt") == file_with({0: "This is part 2.", 4: "Two knows.", 7: "Fine."})


@pytest.mark.parametrize("order", [1, -1])
def test_two_reviewers_files_add_up_and_the_newer_decision_wins(run, data, order):
    ana = decide(data, {1: TEXTS[1], 2: "Ana knows."}, "ana.json", by="Ana", day=2)
    ben = decide(data, {2: "Ben knows.", 4: "Ben too."}, "ben.json", by="Ben", day=1)
    said = [run(*flags)[1] for flags in [ana, ben][::order]]
    assert saved() == file_with({1: TEXTS[1], 2: "Ana knows.", 4: "Ben too."})
    assert '"Ana knows." (Ana)' in said[1] and '"Ben knows." (Ben)' in said[1]


def test_a_file_for_other_text_is_refused(run, data):
    flags = decide(data, {2: "You know."})
    save("other.srt", srt(timed(f"Line {n}." for n in range(8))))
    status, said = run(*flags, files=("ja.srt", "other.srt"), output="2.srt")
    assert status == 1 and "other text" in said and not Path("2.srt").exists()
    save("d.json", json.dumps(data["format"] | {"files": []}))
    assert "run folder" in run(*flags)[1]


def test_a_version_1_file_outlasts_a_change_to_another_cue(run):
    for path in (ROOT / "tests/released/8b82916").glob("film.*"):
        shutil.copy(path, ".")
    save("film.en.srt", saved("film.en.srt").replace("highly", "much"))
    files = "film.ja.srt", "film.en.srt"
    assert run("--decisions", "film.decisions.json", files=files)[0] == 0
    assert saved() == saved("film.reviewed.srt").replace("highly", "much") != saved("film.en.srt")


@pytest.mark.parametrize("applies", [False, True])
def test_words_corrected_by_hand_are_carried_over_and_the_file_is_kept(run, data, applies):
    corrected = file_with({1: "Mom is back by noon."}).replace("00:00:29,000", "00:00:29,500")
    save("out.srt", corrected)
    changes = {4: "You know."} if applies else {}
    status, said = run("--changes", "list.csv", *(decide(data, changes) if applies else ()))
    assert status == 0 and "is kept as out.edited-1.srt" in said
    assert saved("out.edited-1.srt") == corrected
    assert saved() == file_with({1: "Mom is back by noon."} | changes)
    assert csv_rows("list.csv")[1][-2:] == ["Mom is back by noon.", "corrected by hand"]
    assert "warning" not in run()[1]
    assert saved() == file_with({1: "Mom is back by noon."} | changes)


def test_a_file_that_no_record_knows_is_kept(run):
    for number in 1, 2:
        save("out.srt", f"Work of day {number}.")
        assert f"is kept as out.edited-{number}.srt" in run()[1]
    assert [saved(f"out.edited-{n}.srt") for n in (1, 2)] == ["Work of day 1.", "Work of day 2."]
    assert saved() == file_with({})
