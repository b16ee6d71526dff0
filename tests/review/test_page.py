"""The page in Chromium and Firefox, with real keys and clicks."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from pronoun_repair.cli.main import main

from support.browser import eventually
from support.chat_server import swapping
from support.reviews import MARKUP, finish_run, repaired, report
from support.subtitle_files import save, saved, srt, timed

pytestmark = pytest.mark.slow

SCENE = [
    ("（千夏）春子は市場へ行った。", "Haruko went to the market."),
    ("昼には戻る。", "He is back by noon."),
    ("（修）𠮷田に傘を貸した？", "𠮷! Did I lend you my umbrella?"),
    ("（千夏）雨がやむのを", "So we"),
    ("待っている。", "are waiting for the sun."),
    *((f"{n}番です。", f"Number {n}.") for n in range(60)),
    ("（修）忘れたんだ。", "He forgot."),
    ("（修）鍵をなくした。", "They lost the key."),
]
SOURCES, TEXTS = zip(*SCENE, strict=True)
FORGOT, LOST = 64, 65
COMMAND = ["subtitles", "ja.srt", "it's en.srt", "--output", "out.srt"]


def answer(body):
    changes = swapping(He="she")(body)["changes"] + swapping(0.55, They="I")(body)["changes"]
    return {"changes": changes}


@pytest.fixture
def repair(page, judge, tmp_path, monkeypatch):
    """Runs the command with these flags, and opens its page."""
    judge.answer = answer
    monkeypatch.chdir(tmp_path)
    save("ja.srt", srt(timed(SOURCES)))
    save("it's en.srt", srt(timed(TEXTS)))

    def run(*flags, name="out.report.html"):
        assert main([*COMMAND, "--report", name, *judge.flags, *flags]) == 0
        page.open(name)
        return page

    return run


@pytest.fixture
def scene(repair):
    return repair()


def apply(*flags):
    assert main([*COMMAND, *map(str, flags)]) == 0


def left(page):
    return int(page.text("#left").split()[0])


def decisions(path):
    files = json.loads(path.read_text("utf-8"))["files"]
    return [decision["text"] for file in files for decision in file["decisions"]]


def test_suggestions_are_marked_counted_and_visited_in_turn(scene):
    assert scene.text("#left") == "3 of 3 suggestions left"
    assert scene.texts("[aria-current] :is(.place, .source, del, ins, .note)") == [
        *("0:00:05", "昼には戻る。", "He", "She", "the painter")
    ]
    assert scene.text("[data-index='0'] .speaker") == "千夏"
    scene.press("nn")
    assert scene.text(".doubted") == "They" and scene.wording() == "They lost the key."
    scene.press("a")
    assert (scene.index, left(scene)) == (1, 2)
    scene.press("r")
    assert (scene.index, scene.wording()) == (FORGOT, "She forgot.")
    scene.press("r")
    assert left(scene) == 0 and "No suggestion is left" in scene.text("#message")
    # The word that stays is not struck out.
    assert scene.wording() == "He forgot." and not scene.texts("[aria-current] del")
    assert scene.wording(LOST) == "I lost the key."


def test_one_key_changes_a_pronoun_and_its_verbs_follow(scene):
    scene.press("7")
    assert scene.wording() == "They are back by noon."
    scene.press(Keys.RIGHT, "2")
    assert scene.wording() == "𠮷! Did you lend you your umbrella?"
    scene.press(Keys.RIGHT, "1")
    assert scene.wording() == "𠮷! Did you lend me your umbrella?"
    scene.press(Keys.DOWN, "4")
    assert scene.wording() == "So she is waiting for the sun."
    apply("--decisions", scene.save())
    mended = ["They are back by noon.", "𠮷! Did you lend me your umbrella?", "So she"]
    texts = [TEXTS[0], *mended, "is waiting for the sun.", *TEXTS[5:-2], "She forgot.", TEXTS[-1]]
    assert saved() == srt(timed(texts))


def test_a_line_is_retyped_and_its_pronoun_can_still_be_changed(scene):
    scene.press("e", " Not this.", Keys.ESCAPE)
    assert scene.wording() == "She is back by noon." and left(scene) == 3
    scene.retype(" ")
    assert "can’t be empty" in scene.text("#message")
    scene.press("Sure, she is back early.", Keys.ENTER, "1")
    assert scene.wording() == "Sure, I am back early."
    scene.press("jje", " all", Keys.TAB, Keys.END, " Ah.", Keys.ENTER)
    assert decisions(scene.save())[1] == "So we all\u2029are waiting for the sun. Ah."


def test_the_filter_row_takes_typing_and_lets_tab_pass(scene):
    scene.press("/", "number 4")
    assert scene.text("#matching") == "11 of 66 lines"
    stops = []
    for _ in range(5):
        scene.press(Keys.TAB)
        stops.append(scene.run("return document.activeElement.id || document.activeElement.name"))
    assert stops == ["show", "open-more", "clear", "name", "transcript"]
    for query, index in ("鍵", LOST), ("she forgot", FORGOT), ("so we are", 3), ("0:00:09", 2):
        scene.press("/", query, Keys.ENTER)
        assert (scene.text("#matching"), scene.index) == ("1 of 66 lines", index)
    scene.press(Keys.ESCAPE)
    assert (scene.text("#matching"), scene.index) == ("66 lines", 2)
    assert left(scene) == 3 and not scene.text("#pending")


def test_no_key_decides_a_line_that_is_off_the_screen(scene):
    for move in (lambda: scene.press(Keys.PAGE_DOWN * 3)), (lambda: scene.press("n")), scene.reload:
        move()
        assert scene.is_uncovered("[aria-current] .words")
    assert scene.index == FORGOT
    scene.run("document.getElementById('transcript').scrollTop = 0")
    scene.press("r")
    assert left(scene) == 3 and scene.is_uncovered("[aria-current] .words")
    scene.press("r")
    assert left(scene) == 2 and scene.wording(FORGOT) == "He forgot."


def test_a_double_click_rejects_once_and_undo_outlasts_a_reload(scene):
    ActionChains(scene.driver, 0).double_click(scene.find("[data-action=reject]")).perform()
    assert left(scene) == 2 and scene.wording(1) == "He is back by noon."
    scene.press("7")
    scene.reload()
    scene.press("z")
    assert scene.wording(1) == "He is back by noon."
    scene.hold(Keys.CONTROL, "z")
    assert left(scene) == 3 and not scene.text("#pending")


def test_the_bars_and_the_line_stay_in_view_at_any_width(scene):
    scene.press("a")
    scene.save()
    for width in 480, 600, 740, 900:
        scene.resize(width, 700)
        scene.press("kj")
        scene.save()
        for selector in "#left", "#save", "#pending", "[aria-current] .words", ".persons":
            assert scene.is_uncovered(selector), (width, selector)
        assert scene.find("#pending").size["height"] < 40
        assert scene.run("return document.documentElement.scrollWidth <= innerWidth")


def test_the_page_urges_only_what_is_not_applied(scene):
    scene.press("r")
    assert scene.text("#pending") == "1 decision to save"
    file = scene.save()
    # No page can tell whether a download went through.
    assert "saved" not in scene.text("footer").lower() and "No download?" in scene.text("footer")
    file.unlink()
    scene.reload()
    assert "1 decision not applied" in scene.text("#pending")
    file = scene.save()
    assert decisions(file) == [TEXTS[1]]
    for flags, wording in (("--decisions", file), TEXTS[1]), (["--reset"], "She is back by noon."):
        apply(*flags)
        scene.reload()
        scene.press(Keys.HOME)
        assert not scene.text("#pending") and scene.wording(1) == wording
    assert left(scene) == 3


def test_the_command_on_the_page_works_when_pasted(repair, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", [str(Path(sys.executable).with_name("pronoun-repair"))])
    page = repair()
    page.press("r")
    page.save()
    # A new terminal: another folder, and no environment on its PATH.
    save("user-dirs.dirs", f'XDG_DOWNLOAD_DIR="{page.downloads}"')
    terminal = os.environ | {"PATH": os.defpath, "XDG_CONFIG_HOME": str(tmp_path)}
    subprocess.run(page.text("#message code"), shell=True, check=True, cwd="/", env=terminal)
    assert TEXTS[1] in saved()


def test_a_file_holds_only_what_its_reviewer_changed(repair):
    page = repair()
    page.press("r")
    apply("--decisions", page.save().rename("earlier.json"))
    # The second reviewer's page shows that decision, which the first then changes.
    repair(name="second.html").press("r")
    second = page.save().rename("second.json")
    assert decisions(second) == ["He forgot."]
    page.open("out.report.html")
    page.press(Keys.HOME, "j7")
    page.find("#decisions-file").send_keys(str(second.absolute()))
    eventually(lambda: "Loaded 1 decision" in page.text("#message"))
    first = page.save()
    assert left(page) == 1 and decisions(first) == ["They are back by noon."]
    apply("--decisions", first)
    apply("--decisions", second)
    assert "They are back by noon." in saved() and "He forgot." in saved()


def test_work_that_is_not_saved_outlasts_a_new_repair_of_changed_text(repair):
    repair().press("rr")
    save("ja.srt", srt(timed(["おはよう。", *SOURCES])))
    save("it's en.srt", srt(timed(["Morning.", "Haruko is out.", *TEXTS[1:]])))
    page = repair()
    assert left(page) == 1 and decisions(page.save()) == [TEXTS[1], "He forgot."]


def test_the_cast_names_its_person_and_a_suggestion_against_it_can_be_accepted(repair):
    save("cast.csv", "en,ja,pronouns\nHaruko,春子,he\nAki,亜紀,she\n")
    japanese = saved("ja.srt").replace("昼には", "春子は昼には").replace("忘れた", "亜紀は忘れた")
    save("ja.srt", japanese)
    page = repair("--cast", "cast.csv")
    assert page.wording() == "He is back by noon."
    assert page.text(".note") == "Haruko" and "cast file gives" in page.text(".marks")
    page.press("a")
    assert page.wording() == "She forgot." and "Aki" in page.text(".marks")
    apply("--decisions", page.save())
    assert "She is back by noon." in saved()


def test_a_correction_made_in_another_editor_is_on_the_page_and_can_be_changed(repair):
    repair()
    save("out.srt", saved().replace("She is back by noon", "She is back by ten"))
    page = repair()
    page.press("/", "by ten", Keys.ENTER)
    assert "corrected by hand" in page.text(".panel") and left(page) == 2
    page.press("6")
    apply("--decisions", page.save())
    assert "We are back by ten." in saved()


def test_a_video_plays_the_current_cue_and_stops(scene):
    # No driver can work the system's file dialog, so the test only sees that it is asked for.
    scene.run("document.getElementById('video-file').onclick = () => !(window.asked = true)")
    scene.press("v")
    assert scene.run("return window.asked")
    scene.find("#video-file").send_keys(str(Path(__file__).with_name("grey.webm")))

    def video(name):
        return scene.run(f"return document.querySelector('video').{name}")

    eventually(lambda: video("readyState") and video("currentTime") == 5)
    eventually(lambda: scene.text("#caption") == "She is back by noon.")
    video("playbackRate = 4")
    scene.press("j ")
    eventually(lambda: video("paused") and video("currentTime") > 11.9)
    assert video("currentTime") < 15
    scene.find("#video-file").send_keys(os.path.abspath("ja.srt"))
    eventually(lambda: "can’t play ja.srt" in scene.text("#message"))


def test_saving_needs_no_storage(scene):
    scene.run("Storage.prototype.setItem = () => { throw new Error('refused') }")
    scene.press("rr")
    assert "keeps no copy" in scene.text("#pending")
    assert decisions(scene.save()) == [TEXTS[1], "He forgot."]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_pack):
    return finish_run(tmp_path_factory.mktemp("reviewed"), tiny_pack) / "out"


def test_a_run_is_reviewed_by_its_charts_and_its_text_is_never_markup(finished, page, capsys):
    assert report(capsys, finished, "--reset").status == 0
    page.open(finished / "_report.html")
    page.press("/", "onerror", Keys.ENTER)
    assert page.wording() == MARKUP + "." and MARKUP in page.text("#lines h2")
    assert not page.texts("img, i") and "taken" not in page.driver.title

    page.press("/", "painting from", Keys.ENTER)
    while page.wording() != "She learned painting from":
        page.press("j")
    page.press("r")
    assert page.text("#pending") == "2 decisions to save"
    page.find("#open-summary").click()
    page.find("[title='he to she: 43 edits']").click()
    assert page.text("#matching").startswith("44 of")
    page.find("#reject-all").click()
    assert page.text("#pending") == "44 decisions to save"
    page.press("z")
    run = report(capsys, finished, "--decisions", page.save())
    assert repaired(run, "split")[1:] == ["He learned painting from", "his mother."]
    assert run.succeeded and run.stats["decisions"] == 1


def test_a_sample_says_so_on_the_first_screen(finished, page, capsys, tmp_path):
    assert report(capsys, finished, "--sample", 20, "--output", tmp_path / "some.html").status == 0
    page.open(tmp_path / "some.html")
    assert "of the run's 36 documents" in page.text(".notice") and page.is_uncovered(".notice")
