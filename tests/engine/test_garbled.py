import json
from urllib.parse import quote

import pytest

from pronoun_repair.engine import Repairer
from pronoun_repair.engine.garbled import check_legible, damage
from pronoun_repair.schemas.errors import InputError

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS


def misread(right, wrong):
    return lambda text: text.encode(right).decode(wrong, "replace")


@pytest.mark.parametrize(
    ("garble", "cause"),
    [
        *[(misread("utf-8", wrong), "mojibake") for wrong in ("latin-1", "cp1252", "mac_roman")],
        *[(misread("utf-8", wrong), "mojibake") for wrong in ("cp932", "gbk")],
        *[(misread("cp932", wrong), "mojibake") for wrong in ("cp1252", "gbk")],
        *[(misread("euc_jp", wrong), "mojibake") for wrong in ("cp1252", "cp932")],
        (misread("cp932", "utf-8"), "replacement characters"),
        (lambda text: "?" * len(text), "question marks"),
        (misread("iso2022_jp", "ascii"), "escape codes"),
        (lambda text: json.dumps(text)[1:-1], "escape codes"),
        (lambda text: str(text.encode()), "escape codes"),
        (lambda text: text.encode("ascii", "xmlcharrefreplace").decode(), "escape codes"),
        (quote, "escape codes"),
    ],
)
def test_a_garbled_source_is_refused_with_its_cause(garble, cause):
    with pytest.raises(InputError, match=f"a.csv is .*{cause}"):
        check_legible(map(garble, SOURCES), "a.csv")


@pytest.mark.parametrize(
    "line",
    [
        *["戦国時代の本願寺", "ｶﾀｶﾅﾀﾞｹﾃﾞｽ", "アルカリ乾電池 単3", "え????", "???", "♪～ ♪～ ……"],
        *["请尽快安排补回给我", "서울에서 태어났다", "«Да» — нет…", "Größe: 5 × 3 €", "100%20"],
    ],
)
def test_an_odd_line_is_sound(line):
    assert damage(line) is None


def test_one_garbled_line_is_skipped(tiny_pack):
    sources = [*SOURCES[:3], misread("utf-8", "cp1252")(SOURCES[3]), SOURCES[4]]
    lines = Repairer(tiny_pack).repair(sources, TRANSLATIONS)
    assert lines[1].repaired == REFERENCES[1]
    assert (lines[3].repaired, lines[3].skip_reason) == (TRANSLATIONS[3], "garbled")
