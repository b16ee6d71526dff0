"""The real `openai` client against a scripted server."""

import socket
import threading
import time

import pytest

from pronoun_repair.engine import Repairer
from pronoun_repair.schemas.errors import InputError, JudgeError

from support.chat_server import ChatServer, Reply, completion, swapping
from support.corpus import REFERENCES, SOURCES, TRANSLATIONS

SECRET = "sk-not-a-real-key"
NOTHING = {"changes": [], "flags": []}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)


def repaired(server, **settings):
    lines = Repairer(**server.settings | settings).repair(SOURCES, TRANSLATIONS)
    return [line.repaired for line in lines]


def error(status, message="no", **fields):
    return Reply(status, {"error": {"message": message, **fields}})


def change(**fields):
    return {"changes": [{"slot": 1, "who": "x", "person": "she", "confidence": 0.9} | fields]}


def long_document(count):
    """Each line is a passage of its own."""
    return [f"{n}番に行った。" * 270 for n in range(count)], ["He went." + " Go on." * 200] * count


def test_an_edit_has_the_judges_confidence_and_words():
    with ChatServer() as server:
        lines = Repairer(**server.settings).repair(SOURCES, TRANSLATIONS)
    assert [line.repaired for line in lines] == REFERENCES
    assert [(edit.confidence, edit.note) for edit in lines[1].edits] == [(0.95, "the painter")]
    assert server.keys == [f"Bearer {SECRET}"]
    assert server.requests[0].keys() == {"model", "messages", "response_format"}


def test_options_add_and_remove_fields():
    with ChatServer() as server:
        repaired(server, judge_options={"temperature": 0, "response_format": None})
    assert server.requests[0].keys() == {"model", "messages", "temperature"}


def test_a_passing_failure_is_tried_again():
    with ChatServer(script=[error(429), error(500), error(503), Reply(None)]) as server:
        assert repaired(server, judge_timeout=1) == REFERENCES


@pytest.mark.parametrize(
    ("reply", "requests", "said"),
    [
        (error(401, f"Incorrect key: {SECRET}"), 1, r"401 \(Incorrect key: \[key\]\).*API_KEY"),
        (error(404), 1, "404.*model's name"),
        (error(429), 2, "429.*quota"),
        (error(500, "out of memory"), 2, "500.*out of memory"),
        (error(400, "the prompt is too long"), 3, "400.*too long"),
        (error(400, "filtered", code="content_filter"), 6, "refused the text"),
        (Reply(307, b"", (("location", "/elsewhere"),)), 1, "307"),
        (Reply(200, b"<html>Sign in</html>"), 2, "not a chat completion"),
        (Reply(200, {"choices": []}), 2, "not a chat completion"),
        (Reply(200, completion(None, refusal="I won't")), 2, "refused .I won't"),
        (Reply(200, completion(NOTHING, "length")), 2, "cut off"),
        (Reply(200, completion("")), 2, "no JSON"),
        (Reply(200, completion('<think>Maybe {"changes": []}')), 2, "no JSON"),
        (Reply(200, completion(f"No JSON for {SECRET}")), 2, r"no JSON.*\[key\]"),
        ({}, 2, "changes: Field required"),
        (change(slot=99), 2, "slot 99"),
        (change(person="Haruko"), 2, "person"),
        (change(confidence=90), 2, "confidence"),
        ({"changes": change()["changes"] + change(person="I")["changes"]}, 2, "two persons"),
        (NOTHING | {"flags": [{"line": 0, "problem": "", "wording": "x"}]}, 2, "line 0"),
    ],
)
def test_a_failure_names_its_cause_and_is_not_kept(tmp_path, reply, requests, said):
    with ChatServer(lambda _: reply) as server:
        with pytest.raises(JudgeError, match=said) as caught:
            repaired(server, judge_retries=1, judge_cache=tmp_path)
        assert SECRET not in str(caught.value) and len(server.requests) == requests
        server.answer = swapping(He="she")
        assert repaired(server, judge_cache=tmp_path) == REFERENCES


def test_a_silent_and_a_dead_server():
    with ChatServer(lambda _: Reply(None)) as server, pytest.raises(JudgeError, match="in time"):
        repaired(server, judge_timeout=0.2, judge_retries=0)
    with socket.socket() as bound, pytest.raises(JudgeError, match="can't be reached"):
        bound.bind(("127.0.0.1", 0))
        repaired(server, judge_url=f"http://127.0.0.1:{bound.getsockname()[1]}", judge_retries=0)


@pytest.mark.parametrize(
    "wrap",
    [
        "```json\n{}\n```".format,
        "<think>Is it {{1}}?</think>\n{}".format,
        "It is {{1}}.</think>Here it is: {}".format,
        lambda text: [{"type": "thinking"}, {"type": "text", "text": text}],
    ],
)
def test_an_answer_may_be_wrapped(wrap):
    text = '{"changes": [{"slot": 1, "who": "", "person": "Her", "confidence": 1}]}'
    reply = Reply(200, {"choices": [{"message": {"content": wrap(text)}}]})
    with ChatServer(lambda _: reply) as server:
        assert repaired(server)[1] == REFERENCES[1]


@pytest.mark.parametrize("taken", ["json_object", None])
def test_a_server_that_refuses_schemas_is_asked_more_plainly_from_then_on(taken):
    def kind(body):
        return body.get("response_format", {}).get("type")

    with ChatServer(lambda body: NOTHING if kind(body) == taken else error(400)) as server:
        Repairer(**server.settings, judge_concurrency=1).repair(*long_document(3))
    refused = ["json_schema"] if taken else ["json_schema", "json_object"]
    assert list(map(kind, server.requests)) == [*refused, taken, taken, taken]


def test_requests_go_side_by_side_up_to_the_limit():
    together, active, counts = threading.Barrier(3, timeout=60), [], []

    def answer(body):
        active.append(body)
        together.wait()
        counts.append(len(active))
        time.sleep(0.02)
        active.pop()
        return NOTHING

    with ChatServer(answer) as server:
        Repairer(**server.settings, judge_concurrency=3).repair(*long_document(9))
    assert len(counts) == 9 and max(counts) == 3


def test_an_answer_is_paid_for_once_whatever_the_threshold(tmp_path):
    with ChatServer(swapping(0.8, He="she")) as server:
        assert repaired(server, judge_cache=tmp_path) == REFERENCES
        assert repaired(server, judge_cache=tmp_path, min_confidence=0.9) == TRANSLATIONS
        assert repaired(server, judge_cache=tmp_path, judge_url=None) == REFERENCES
        assert len(server.requests) == 1
        (stored,) = tmp_path.glob("v1/answers/*/*.json")
        stored.write_text('{"chan')
        assert repaired(server, judge_cache=tmp_path) == REFERENCES
        repaired(server, judge_cache=tmp_path, judge="another")
        assert len(server.requests) == 3


def test_an_unanswered_passage_may_be_skipped_and_is_marked():
    with ChatServer(lambda _: "No.") as server:
        repairer = Repairer(**server.settings, judge_skip_unanswered=True)
        assert repairer.repair(SOURCES, TRANSLATIONS)[1].skip_reason == "unanswered"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"judge_url": "http://127.0.0.1:1/v1"}, "--judge MODEL"),
        ({"judge": "m", "judge_url": "localhost:8000"}, "not a URL"),
        ({"judge": "m", "judge_url": f"http://me:{SECRET}@127.0.0.1/v1"}, "password"),
        ({"judge": "m", "judge_url": f"http://127.0.0.1/v1?key={SECRET}"}, "password"),
        ({"judge": "m", "model": "fast"}, "for a pack"),
        ({"judge": "m", "judge_options": {"stream": True}}, "can't set stream"),
    ],
)
def test_settings_that_are_refused(settings, said):
    with pytest.raises(InputError, match=said) as caught:
        Repairer(**settings)
    assert SECRET not in str(caught.value)
