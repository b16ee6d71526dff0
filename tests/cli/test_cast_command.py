"""`cast`, and the note on names that a cast lacks."""

import csv
import json
import random
import tomllib
from pathlib import Path

import pytest

from pronoun_repair.schemas.cast import read_cast

from support.chat_server import ChatServer, batch_results, text_of
from support.subtitle_files import srt, timed

SCENE = [
    ("健太", "俺が行くよ。", "I'll go."),
    ("美咲", "健太、待って。", "Wait, Kenta."),
    ("健太", "美咲は残れ。", "You stay, Misaki."),
    ("美咲", "あたしも行く。", "I'm going too."),
    ("健太", "佐藤さんは来るの？", "Is Mr. Sato coming?"),
    ("美咲", "佐藤さんは忙しいって。", "Mr. Sato says he is busy."),
    ("店員", "いらっしゃいませ。", "Welcome."),
    ("美咲", "健太は東京に行くの？", "Is Kenta going to Tokyo?"),
    ("健太", "佐藤さんと美咲に任せる。", "I'll leave it to Mr. Sato and Misaki."),
]
PEOPLE = {("Kenta", "健太"): "he", ("Misaki", "美咲"): "she", ("Sato", "佐藤"): None}


def table(rows=SCENE, name="scene.csv"):
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("speaker", "source", "translation"), *rows])
    return name


def episode():
    Path("ep.ja.srt").write_text(srt(timed([f"（{w}）{ja}" for w, ja, _ in SCENE])), "utf-8")
    Path("ep.en.srt").write_text(srt(timed([en for *_, en in SCENE])), "utf-8")
    return "ep.ja.srt", "ep.en.srt"


def people(path):
    return {(*member.en, *member.ja): member.person for member in read_cast(path).members}


@pytest.mark.parametrize("output", ["cast.toml", "cast.csv", "cast.tsv"])
def test_names_pair_and_a_translators_guess_shows_no_gender(command, output):
    command("cast", table(), "--output", output)
    assert people(output) == PEOPLE


def test_each_person_has_counts_and_evidence(command):
    command("cast", table(), "--output", "cast.toml")
    drafted = {p["en"]: p for p in tomllib.loads(Path("cast.toml").read_text("utf-8"))["people"]}
    assert (drafted["Kenta"]["speaks"], drafted["Kenta"]["named"]) == (4, 2)
    assert "俺" in drafted["Kenta"]["evidence"] and "あたし" in drafted["Misaki"]["evidence"]


def test_subtitles_in_any_order_or_as_a_folder(command):
    source, translation = episode()
    for inputs in [source, translation], [translation, source], ["."]:
        command("cast", *inputs, "--output", "cast.toml", "--force")
        assert people("cast.toml") == PEOPLE


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_lines_does_not_matter(command, seed):
    command("cast", table(random.Random(seed).sample(SCENE, len(SCENE))), "--output", "cast.toml")
    assert people("cast.toml") == PEOPLE


def test_quoted_speech_and_conflicting_evidence_leave_a_blank(command):
    rows = [*SCENE, ("佐藤", "「俺がやる」と言われた。", 'I was told, "I will do it."')]
    rows.append(("健太", "あたしに任せて。", "Leave it to me."))
    command("cast", table(rows), "--output", "cast.toml")
    assert people("cast.toml") == PEOPLE | {("Kenta", "健太"): None}


def test_a_users_cast_is_never_lost(command):
    own = 'people = [{en = "Kenta", ja = "健太", pronouns = "they"}]'
    Path("cast.toml").write_text(own, "utf-8")
    assert "--force" in command("cast", table(), "--output", "cast.toml", status=1)
    command("cast", "scene.csv", "--cast", "cast.toml", "--output", "more.toml")
    assert [en for en, _ in people("more.toml")] == ["Misaki", "Sato"]
    command("cast", "scene.csv", "--output", "cast.toml", "--force")
    assert Path("cast.toml.1.bak").read_text("utf-8") == own
    command("cast", "scene.csv", "--output", "scene.csv", "--force", status=1)


def test_a_text_without_names(command):
    said = command("cast", table([("", "雨だ。", "It's raining.")]), "--output", "c.toml", status=1)
    assert "No names" in said and not Path("c.toml").exists()


def test_a_judge_fills_only_the_blanks_and_is_paid_once(command):
    with ChatServer(lambda _: {"evidence": "=called a mother", "pronouns": "she"}) as server:
        for output in "cast.toml", "cast.csv":
            command("cast", table(), "--output", output, *server.flags)
            assert people(output) == PEOPLE | {("Sato", "佐藤"): "she"}
    [request] = server.requests
    assert "佐藤さんは忙しいって" in text_of(request) and "he is busy" not in text_of(request)


def test_a_judge_through_batch_files_may_not_know(command):
    arguments = "cast", table(), "--output", "cast.toml", "--judge", "m"
    command(*arguments, "--judge-requests", "in.jsonl")
    assert not Path("cast.toml").exists()
    results = batch_results(Path("in.jsonl"), lambda _: {"evidence": "", "pronouns": "unknown"})
    Path("out.jsonl").write_text("\n".join(map(json.dumps, results)))
    command(*arguments, "--judge-answers", "out.jsonl")
    assert people("cast.toml") == PEOPLE


@pytest.mark.parametrize("name", ["run", "subtitles"])
def test_frequent_names_that_the_cast_lacks_are_listed(command, tiny_pack, name):
    Path("cast.toml").write_text('people = [{en = "Kenta", ja = "健太", pronouns = "he"}]', "utf-8")
    inputs = [table(), "--workers", 1] if name == "run" else episode()
    command(name, *inputs, "--output", "out/", "--cast", "cast.toml", "--model", tiny_pack)
    [note] = [line for line in command.err.splitlines() if "The cast lacks" in line]
    assert "Misaki 美咲" in note and "Sato 佐藤" in note and "Kenta" not in note
