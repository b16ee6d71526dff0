"""The shipped pack on the real encoder, which the first run downloads."""

import pyarrow.parquet as pq
import pytest

from pronoun_repair.engine import Repairer
from pronoun_repair.engine.packs.pack import BUNDLED
from pronoun_repair.evaluation.drama import Drama

from support import ROOT

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples" / "data"
PROFESSIONS = {
    "看護師": "a nurse",
    "保育士": "a nursery teacher",
    "秘書": "a secretary",
    "客室乗務員": "a flight attendant",
    "武将": "a warlord",
    "大工": "a carpenter",
    "プロ野球選手": "a professional baseball player",
}


@pytest.fixture(scope="module")
def repairer():
    return Repairer(device="cpu")


def repair_example(repairer, name):
    table = pq.read_table(EXAMPLES / f"{name}.parquet").to_pydict()
    lines = repairer.repair(table["source"], table["translation"], table["speaker"])
    pairs = zip(lines, table["translation"], strict=True)
    return lines, [line.repaired for line, before in pairs if line.repaired != before]


def test_the_biography(repairer):
    assert repair_example(repairer, "biography")[1] == [
        "She was born in Kanazawa, the eldest daughter of a sake merchant.",
        "At eighteen she moved to Kyoto and studied pottery.",
        "In 1985 she opened her own kiln and trained many pupils.",
        "She died of pneumonia in March 2022.",
        "She was 74 years old.",
    ]


def test_the_dialogue(repairer):
    lines, _ = repair_example(repairer, "dialogue")
    # Neither is sure, so either may be only a suggestion.
    proposed = [(edit.before, edit.after) for line in lines for edit in line.edits]
    assert proposed == [("I", "you"), ("He plans", "I plan")]


def test_a_quarter_of_the_drama_is_mended_with_little_harm(repairer):
    drama = Drama()
    sources, translations, speakers = zip(
        *((line.source, line.translation, line.speaker) for line in drama.excerpt.lines),
        strict=True,
    )
    score = drama.score(repairer.repair(sources, translations, speakers))
    assert score.fixed >= score.wrong / 4
    assert score.spoiled <= 1


def test_the_fast_pack_repairs_the_biography_too(repairer):
    fast = Repairer("fast", device="cpu")
    assert repair_example(fast, "biography")[1] == repair_example(repairer, "biography")[1]


def test_the_readmes_example(repairer):
    lines = repairer.repair(
        ["森田春子は日本の女性画家。", "京都で生まれた。"],
        ["Haruko Morita is a Japanese woman painter.", "He was born in Kyoto."],
    )
    assert lines[1].repaired == "She was born in Kyoto."


def test_the_batch_does_not_move_a_confidence(repairer):
    together, alone = (
        [edit.confidence for line in repair_example(one, "biography")[0] for edit in line.edits]
        for one in (repairer, Repairer(device="cpu", batch_tokens=1))
    )
    assert together == pytest.approx(alone, abs=0.001)


@pytest.mark.parametrize("pronoun", ["He", "She"])
@pytest.mark.parametrize(("japanese", "english"), PROFESSIONS.items())
def test_a_profession_alone_never_flips_a_gender(repairer, pronoun, japanese, english):
    lines = repairer.repair(
        [f"佐藤は{japanese}である。", "東京で生まれた。", f"{japanese}として働いた。"],
        [f"Sato is {english}.", f"{pronoun} was born in Tokyo.", f"{pronoun} worked as {english}."],
    )
    assert not [edit for line in lines for edit in line.edits if edit.to_person in ("he", "she")]


def test_a_line_too_long_for_the_encoder_passes_through(repairer):
    [line] = repairer.repair(["彼女は" + "鬱で、" * 600], ["He is tired."])
    assert (line.repaired, line.skip_reason) == ("He is tired.", "too_long")


def test_bundled_packs_stay_small_and_hold_no_pickles():
    files = [file for pack in BUNDLED.glob("*/pack.json") for file in pack.parent.iterdir()]
    assert sum(file.stat().st_size for file in files) < 50_000_000
    assert {file.suffix for file in files} <= {".json", ".safetensors", ".gz", ".md"}
