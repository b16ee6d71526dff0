import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.cli.main import main
from pronoun_repair.schemas.errors import InputError
from pronoun_repair.wmt16.score import score_classes
from pronoun_repair.wmt16.task import TaskLine, lemma_and_tag
from pronoun_repair.wmt16.task_file import ids_path, read_task_file, write_task_file

PLAIN = "\t\tRain fell .\tLa pluie tombait .\t1-2 0-1 2-3\n"
GAPS = "{}\tElle NONE\tIt hid it .\tREPLACE_0 cachait REPLACE_2 .\t0-0 1-1 2-2 3-3\n"
GOLD = PLAIN + GAPS.format("elle OTHER") + GAPS.format("il OTHER")


def written(path, text):
    path.write_bytes(text.encode())
    return path


def test_a_file_and_its_ids_are_written_back_unchanged(tmp_path):
    written(tmp_path / "a.doc-ids", "7\n7\n8\n")
    lines = read_task_file(written(tmp_path / "a.data", GOLD))
    assert [(line.doc_id, line.gaps) for line in lines[:2]] == [("7", []), ("7", [(0, 0), (2, 2)])]
    write_task_file(tmp_path / "b.data", lines)
    assert (tmp_path / "b.data").read_bytes() == GOLD.encode()
    assert (tmp_path / "b.doc-ids").read_text() == "7\n7\n8\n"


@st.composite
def task_lines(draw):
    token = st.text(st.characters(codec="utf-8", exclude_characters=" \t\r\n"), min_size=1)
    source = draw(st.lists(token, min_size=1, max_size=4))
    place = st.integers(0, len(source) - 1)
    target = draw(st.lists(token | place, min_size=1, max_size=4))
    links = draw(st.lists(st.tuples(place, st.integers(0, len(target) - 1)), max_size=4))
    classes = tuple("es" for t in target if isinstance(t, int))
    tokens = tuple(f"REPLACE_{t}" if isinstance(t, int) else f"{t}|X" for t in target)
    return TaskLine(classes, classes, tuple(source), tokens, tuple(links), "talk")


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(task_lines(), min_size=1, max_size=3), st.sampled_from(["a.data", "a.data.gz"]))
def test_any_lines_survive_writing_and_reading(tmp_path_factory, lines, name):
    path = tmp_path_factory.mktemp("task") / name
    write_task_file(path, lines)
    assert read_task_file(path) == lines


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    saved = written(tmp_path / "a.data", "\ufeff" + GOLD.replace("\n", "\r\n") + "\r\n")
    assert read_task_file(saved) == read_task_file(written(tmp_path / "b.data", GOLD))


@pytest.mark.parametrize(
    ("name", "ids"),
    [("a.data", "a.doc-ids"), ("a.data.gz", "a.doc-ids.gz"), ("a.test", "a.test.doc-ids")],
)
def test_the_ids_lie_beside_the_file(name, ids):
    assert ids_path(Path("x") / name) == Path("x") / ids


def test_the_tag_follows_the_last_bar():
    assert [*map(lemma_and_tag, ["||.", "|", "mot"])] == [("|", "."), ("|", ""), ("mot", "")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("It rains\tIl pleut\t0-0", "5 tab-separated columns, found 3"),
        ("", "5 tab-separated columns, found 1"),
        ("il\til\tIt\tREPLACE_1\t0-0", "'REPLACE_1' names none of the 1 source tokens"),
        ("il\til\tIt\tREPLACE_x\t0-0", "'REPLACE_x' names none"),
        ("il\til\tIt\tREPLACE_0\t0:0", "alignment '0:0'"),
        ("il\til\tIt\tREPLACE_0\t0-1", "alignment '0-1'"),
        ("il ce\til\tIt\tREPLACE_0\t0-0", r"classes \(2\) is not that of placeholders \(1\)"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"a.data, line 2: .*{cause}"):
        read_task_file(written(tmp_path / "a.data", f"{PLAIN}{line}\n{PLAIN}"))


def test_too_few_ids_are_refused(tmp_path):
    written(tmp_path / "a.doc-ids", "7\n")
    with pytest.raises(InputError, match="1 document ids for the 3 lines"):
        read_task_file(written(tmp_path / "a.data", GOLD))


def score(tmp_path, predicted, *flags):
    files = written(tmp_path / "gold.data", GOLD), written(tmp_path / "guess.data", predicted)
    return main(["wmt16", "score", *map(str, files), *flags])


def test_the_score_averages_recall_over_the_gold_classes(tmp_path, capsys):
    predicted = PLAIN + GAPS.format("elle OTHER") + GAPS.format("ce il")
    assert score(tmp_path, predicted, "--json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["macro_recall"] == pytest.approx((1 + 0 + 0.5) / 3)
    assert (scores["accuracy"], scores["confusion"]["il"]["ce"]) == (0.5, 1)
    assert score(tmp_path, predicted) == 0
    assert capsys.readouterr().out.startswith("macro recall  50.00%")


@pytest.mark.parametrize(
    ("predicted", "cause"),
    [
        (PLAIN, "has 1 lines, the gold file 3"),
        (PLAIN * 3, "line 2: the source or the placeholders differ"),
        (PLAIN + GAPS.format("") * 2, "line 2: the number of classes"),
        ("", "is empty"),
    ],
)
def test_predictions_for_another_file_are_refused(tmp_path, capsys, predicted, cause):
    assert score(tmp_path, predicted) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("gold", "predicted", "classes"),
    [
        ("ça cela ca ç' ce OTHER", "cela ça cela cela c' NONE", ["ce", "cela", "OTHER"]),
        ("that this those NONE", "this that these OTHER", ["this", "these", "OTHER"]),
    ],
)
def test_labels_are_folded_as_the_official_scorer_does(gold, predicted, classes):
    scores = score_classes(gold.split(), predicted.split())
    assert (list(scores.classes), scores.macro_recall, scores.accuracy) == (classes, 1, 1)
