"""Learning from finished runs."""

import json
import re

import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.engine import Repairer
from pronoun_repair.schemas.records import FLAGGED, Edit, Splice
from pronoun_repair.training.runs import labels_of

from support.chat_server import ChatServer, swapping
from support.runs import run_command, write

pytestmark = pytest.mark.slow

LINE = "I lost my key, and you laughed."
KEPT = {0: ("I",), 7: ("I",), 19: ("you",)}
CHANGED = {0: ("she",), 7: ("she",)}
SPLICES = (Splice(0, 1, "She"), Splice(7, 9, "her"))


def edit(outcome, reason, splices=SPLICES):
    return Edit(0, 9, "I lost my", "She lost her", "I", "she", 0.9, outcome, reason, splices)


@pytest.mark.parametrize(
    ("edits", "judged", "labels"),
    [
        ([], True, KEPT),
        ([edit("applied", "model")], True, KEPT | CHANGED),
        ([edit("dropped", "low_confidence")], True, {19: ("you",)}),
        ([edit("dropped", "idiom", ())], True, KEPT | {0: ("she",)}),
        ([edit("dropped", "rejected:model")], True, KEPT),
        ([Edit(0, 31, LINE, "Lost it?", None, None, 1, "dropped", FLAGGED)], True, {}),
        ([edit("applied", "model")], False, {}),
        ([edit("applied", "confirmed:model")], False, CHANGED),
        ([edit("applied", "accepted:low_confidence")], False, CHANGED),
        ([edit("dropped", "rejected:model")], False, {0: ("I",), 7: ("I",)}),
    ],
)
def test_what_an_edit_teaches(edits, judged, labels):
    assert labels_of(LINE, edits, judged) == labels


def shop_rows(count):
    """A shop's "I" should be "we", as nothing in the tiny pack's corpus shows."""
    lines = [("{}個を発送します。", "I will ship {} items."), ("{}個ですか？", "Do you want {}?")]
    return [
        {"doc_id": f"order {n}", "source": source.format(n), "translation": english.format(n)}
        for n in range(count)
        for source, english in lines
    ]


def shipping(pack):
    [line] = Repairer(pack).repair(["500個を発送します。"], ["I will ship 500 items."])
    return line.repaired


def test_a_pack_learns_what_a_judge_decided(tiny_pack, tiny_corpus, tmp_path, capsys):
    with ChatServer(swapping(I="we")) as server:
        lines = write(tmp_path / "shop.parquet", shop_rows(90))
        assert run_command(capsys, tmp_path / "run", lines, *server.flags).succeeded
    command = [tmp_path / "run", "--base", tiny_pack, "--output", tmp_path / "pack"]
    assert main(["train", "pack", *map(str, command)]) == 0
    assert shipping(tiny_pack) == "I will ship 500 items."
    assert shipping(tmp_path / "pack") == "We will ship 500 items."
    data = json.loads((tmp_path / "pack" / "pack.json").read_bytes())["data"]
    assert [entry["file"] for entry in data] == ["train.parquet", "dev.parquet", "run"]


def test_a_run_that_nobody_judged_is_refused(tiny_pack, tmp_path, capsys):
    lines = write(tmp_path / "shop.parquet", shop_rows(2))
    assert run_command(capsys, tmp_path / "run", lines, "--model", tiny_pack).succeeded
    command = [tmp_path / "run", "--base", tiny_pack, "--output", tmp_path / "pack"]
    assert main(["train", "pack", *map(str, command)]) == 1
    assert re.search("nothing to learn from.*--judge", capsys.readouterr().err)
    assert not (tmp_path / "pack").exists()
