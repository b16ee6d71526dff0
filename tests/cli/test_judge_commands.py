"""`subtitles --judge`, `check-judge`, and `evaluate` by a key."""

import json
from pathlib import Path

import pytest

from pronoun_repair.engine.excerpts import whole
from pronoun_repair.engine.judges.chat.passages import passages
from pronoun_repair.engine.judges.chat.prompt import Question
from pronoun_repair.engine.markup import strip_markup
from pronoun_repair.evaluation import drama
from pronoun_repair.schemas.settings import Settings

from support import ROOT
from support.chat_server import ChatServer, batch_results, swapping, text_of
from support.corpus import REFERENCES, SOURCES, TRANSLATIONS
from support.runs import write
from support.subtitle_files import srt, timed

ROWS = [json.loads(line) for line in drama.PATH.read_text("utf-8").splitlines()]


def episode(sources=SOURCES, language="ja"):
    Path(f"ep.{language}.srt").write_text(srt(timed(sources)), "utf-8")
    Path("ep.en.srt").write_text(srt(timed(TRANSLATIONS)), "utf-8")
    return "subtitles", f"ep.{language}.srt", "ep.en.srt", "--output", "out/ep.srt"


@pytest.mark.parametrize(
    ("language", "sources"),
    [("ja", SOURCES), ("zh", ["他出生于北京。"] * 5), ("ko", ["서울에서 태어났다."] * 5)],
)
def test_subtitles_are_judged_once(command, language, sources):
    with ChatServer() as server:
        for _ in range(2):
            command(*episode(sources, language), *server.flags)
            assert Path("out/ep.srt").read_text("utf-8") == srt(timed(REFERENCES))
    assert len(server.requests) == 1


def test_a_pack_refuses_chinese_subtitles(command, tiny_pack):
    said = command(*episode(["他出生于北京。"] * 5, "zh"), "--model", tiny_pack, status=1)
    assert "Chinese" in said and "--judge" in said and not Path("out/ep.srt").exists()


def test_subtitles_through_batch_files(command):
    command(*episode(), "--judge", "m", "--judge-requests", "requests.jsonl")
    assert not Path("out/ep.srt").exists()
    (result,) = batch_results(Path("requests.jsonl"), swapping(He="she"))
    Path("results.jsonl").write_text(json.dumps(result) + "\r\n\r\n", "utf-8-sig")
    command(*episode(), "--judge", "m", "--judge-answers", "results.jsonl")
    assert Path("out/ep.srt").read_text("utf-8") == srt(timed(REFERENCES))


def knowing_the_key():
    answers = {}
    for passage in passages(whole(drama.Drama().excerpt.lines)):
        question = Question(passage, None, Settings(judge="scripted"))
        answers[text_of(question.request.body)] = [
            {"slot": number, "who": "", "person": entry["persons"][0], "confidence": 1}
            for number, (index, slot) in question.slots.items()
            for entry in ROWS[index]["key"]
            if (entry["start"], entry["label"]) == (slot.start, "wrong")
        ]
    return lambda body: {"changes": answers[text_of(body)]}


def test_check_judge_tells_a_good_judge_from_a_bad_one(command):
    with ChatServer(knowing_the_key()) as server:
        score = json.loads(command("check-judge", *server.flags, "--json"))
        assert (score["fixed"], score["spoiled"], score["net_fixed"]) == (40, 0, 1)
        assert "Good" in command("check-judge", *server.flags)
        server.answer = swapping(I="he")
        said = command("check-judge", *server.flags)
        assert "Too weak" in said and "A wrong edit" in said


def test_the_example_drama_is_the_keyed_one():
    cues = (ROOT / "examples/subtitles/drama.en.srt").read_text("utf-8").strip().split("\n\n")
    assert [strip_markup(cue.split("\n", 2)[2]).split() for cue in cues] == [
        row["translation"].split() for row in ROWS
    ]


def entry(start, label, *persons):
    return {"start": start, "label": label, "persons": list(persons)}


KEYED = [
    ("I left.", "She left.", [entry(0, "wrong", "he", "she")]),
    ("I lost my hat.", "He lost his hat.", [entry(0, "wrong", "he"), entry(7, "wrong", "he")]),
    ("I left.", "You left.", [entry(0, "wrong", "she")]),
    ("I left.", "He left.", [entry(0, "beyond")]),
    ("I left.", "I left.", [entry(0, "wrong", "she")]),
    ("I left.", "We left.", [entry(0, "either", "we")]),
    ("I left.", "He left.", []),
    ("I left.", "Left.", []),
]


def keyed_shard(rows, as_text=False):
    write(
        Path("run/a.parquet"),
        [
            {"doc_id": str(n), "translation": old, "repaired": new}
            | {"key": json.dumps(key) if as_text else key}
            for n, (old, new, key) in enumerate(rows)
        ],
    )


@pytest.mark.parametrize("flags", [[], ["--key-column", "key"]])
def test_evaluate_scores_by_a_key(command, flags):
    keyed_shard(KEYED, as_text=bool(flags))
    score = json.loads(command("evaluate", "run", "--json", *flags))
    names = "wrong fixed spoiled futile harmless right net_fixed".split()
    assert [score[name] for name in names] == [5, 3, 2, 2, 1, 0.429, 0.2]
    low, high = score["intervals"]["right"]
    assert low < 0.429 < high and "net_fixed" in command("evaluate", "run", *flags)


def test_a_key_that_misses_its_pronoun_is_refused(command):
    keyed_shard([("I left.", "I left.", [entry(1, "wrong", "he")])])
    assert "row 0 has the start 1" in command("evaluate", "run", status=1)
