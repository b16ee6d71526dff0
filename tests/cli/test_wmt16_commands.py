import json
import re
import shutil
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.engine.packs.pack import Pack
from pronoun_repair.schemas.errors import ModelError
from pronoun_repair.schemas.settings import Settings
from pronoun_repair.wmt16.score import score_files
from pronoun_repair.wmt16.task_file import read_task_file, write_task_file

from support.german import write_german
from support.optional import needs_kenlm

pytestmark = [pytest.mark.slow, needs_kenlm]


def wmt16(*arguments):
    return main(["wmt16", *map(str, arguments)])


def build(folder, direction):
    """Leaves train.data and test.data in the folder."""
    train = write_german(folder / "train.parquet", 80)
    test = write_german(folder / "test.parquet", 30, seed=1)
    flags = "--direction", direction, "--output"
    assert wmt16("build", train, *flags, folder / "train.data") == 0
    assert wmt16("build", test, "--align-with", train, *flags, folder / "test.data") == 0
    return folder


def train(folder, name, *flags, direction="en-de"):
    arguments = "--direction", direction, "--output", folder / name
    assert wmt16("train", folder / "train.data", *arguments, *flags) == 0
    return folder / name


def macro_recall(pack):
    gold, output = pack.parent / "test.data", pack.with_suffix(".data")
    assert wmt16("predict", gold, "--model", pack, "--output", output) == 0
    return score_files(gold, output).macro_recall


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return build(tmp_path_factory.mktemp("en-de"), "en-de")


@pytest.fixture(scope="module")
def pack(task):
    return train(task, "weighted")


def test_build_keeps_every_line_and_finds_every_pronoun(task):
    lines = read_task_file(task / "test.data")
    rows = pq.read_table(task / "test.parquet").to_pylist()
    assert [line.doc_id for line in lines] == [row["doc_id"] for row in rows]
    pronouns = [
        re.findall(r"\b(?:er|sie|es)\b", row["source"].lower())
        if re.search("It|they", row["reference"])
        else []
        for row in rows
    ]
    assert [list(line.classes) for line in lines] == pronouns


def test_the_linear_system_finds_the_gender_that_the_baseline_cannot(task, pack):
    assert macro_recall(pack) > 0.9
    assert macro_recall(train(task, "baseline", "--baseline")) < 0.7


@pytest.fixture(scope="module")
def german_task(tmp_path_factory):
    return build(tmp_path_factory.mktemp("de-en"), "de-en")


def test_german_to_english_unweighted_with_a_dev_file_and_an_encoder(german_task, roberta):
    flags = "--unweighted", "--dev", german_task / "train.data", "--encoder", roberta
    pack = train(german_task, "linear", *flags, "--encoder-examples", 20, direction="de-en")
    assert json.loads((pack / "pack.json").read_text())["training"]["weighting"] == 0
    assert macro_recall(pack) > 0.8


def test_an_encoder_fills_the_gaps_without_a_language_model(german_task, roberta):
    pack = train(german_task, "alone", "--baseline", "--encoder", roberta, direction="de-en")
    assert not (pack / "target.arpa").exists()
    # Its weights are random, so all there is to expect is a class for each placeholder.
    assert macro_recall(pack) < 0.8


@pytest.mark.parametrize("columns", [(), ("anything", "at", "all")])
def test_predict_ignores_the_first_two_columns(task, pack, tmp_path, columns):
    lines = read_task_file(task / "test.data")
    hidden = [replace(line, classes=columns, removed=columns) for line in lines]
    write_task_file(tmp_path / "hidden.data", hidden)
    for name, path in (("a", task / "test.data"), ("b", tmp_path / "hidden.data")):
        assert wmt16("predict", path, "--model", pack, "--output", tmp_path / name) == 0
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert [
        replace(x, classes=columns, removed=columns) for x in read_task_file(tmp_path / "a")
    ] == hidden


def test_each_kind_of_pack_is_refused_by_the_other_command(task, pack, tiny_pack, capsys):
    with pytest.raises(ModelError, match="is a pack for `pronoun-repair wmt16 predict`"):
        Pack.open(Settings(model=str(pack)))
    assert wmt16("predict", task / "test.data", "--model", tiny_pack, "--output", task / "x") == 1
    assert "is a pack for `pronoun-repair run`" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["pack.json", "linear.safetensors", "target.arpa"])
def test_a_damaged_pack_is_named(task, pack, tmp_path, capsys, name):
    copy = shutil.copytree(pack, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:90])
    assert wmt16("predict", task / "test.data", "--model", copy, "--output", tmp_path / "x") == 1
    assert str(copy) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (
            "train {task}/train.data --direction de-en --output new",
            "line 2: .* none of the classes",
        ),
        ("train {task}/train.data --direction en-de --output {pack}", "is not empty"),
        ("train one.data --direction de-en --output new", "too few placeholders"),
        ("predict one.data --model {pack} --output new", "it is not en-de"),
        ("predict one.data --model {pack} --output one.data", "is one of the inputs"),
        ("predict one.data --model nowhere --output new", "is not a model pack"),
        ("predict missing.data --model {pack} --output new", "Can't read missing.data"),
        ("build swapped.parquet --direction de-en --output new", "`source` is German"),
    ],
)
def test_bad_input_is_refused(task, pack, tmp_path, monkeypatch, capsys, command, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.data").write_text("he\the|PRON\tEr lacht\tREPLACE_0 laugh|VERB\t0-0 1-1\n")
    pq.write_table(
        pa.table({"source": ["He laughs."], "reference": ["Er lacht."]}), "swapped.parquet"
    )
    assert wmt16(*(word.format(task=task, pack=pack) for word in command.split())) == 1
    assert re.search(cause, capsys.readouterr().err)
    assert not (tmp_path / "new").exists()
