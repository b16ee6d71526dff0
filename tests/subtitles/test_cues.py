import pytest

from pronoun_repair.schemas.errors import InputError
from pronoun_repair.subtitles.cues import parse

FIRST = "1\n00:00:01,000 --> 00:00:02,000\nHe came."
BOTH = [(1000, 2000, "He came."), (63_500, 64_250, "He left.")]


def cues(text):
    found = parse(text, "f")[1]
    assert all(text[cue.at :].startswith(cue.text) for cue in found)
    return [(cue.start, cue.end, cue.text.strip()) for cue in found]


@pytest.mark.parametrize("head", ["", "WEBVTT\n\n"])
@pytest.mark.parametrize(
    "timing",
    [
        "00：01：03,500 --> 00：01：04,250",
        "００：０１：０３，５００ －－＞ ００：０１：０４，２５０",
        "00:01:03、500-> 00:01:04、250",
        "00:01:03,500 --&gt; 00:01:04,250",
        "00:01:03,500 --&amp;gt; 00:01:04,250",
        "00:01:03,500 → 00:01:04,250",
        "00:01:03,500 - -> 00:01:04,250",
        "00:01:03,500 ー> 00:01:04,250",
        "00: 01: 03,500 -> 00: 01: 04,250",
        "00:01:03, 500 --> 00:01:04, 250",
        "00:01:03,500 --> 00:01:04 ,250",
        "00:01:03,500\xa0-->\u300000:01:04,250",
        "\u200e00:01:03,500 \u200f--> 00:01:04,250\u202c",
        "01:03.500 --&gt; 01:04.250 align: start line:0",
    ],
)
def test_a_timing_that_a_translator_damaged_is_read(head, timing):
    assert cues(f"{head}{FIRST}\n\n2\n{timing}\nHe left.\n") == BOTH


@pytest.mark.parametrize("head", ["", "WEBVTT\n\n"])
@pytest.mark.parametrize(
    "second",
    [
        "\n\n2 {}\nHe left.",
        "\n\n2\n{} He left.",
        "\n\n2\n{}He left.",
        "\n\n2 {} line:0 He left.",
        " {}\nHe left.",
        " 2 {} He left.",
        "\n\n\ufeff2\n{}\nHe left.\n\0\0\0",
        "\n\n2\n{}\nHe left.\0",
    ],
)
def test_a_timing_may_share_its_row(head, second):
    assert cues(head + FIRST + second.format("00:01:03,500 --> 00:01:04,250")) == BOTH


@pytest.mark.parametrize(
    "timing",
    [
        "00:01:03,500 00:01:04,250",
        "00:01:03,500 to 00:01:04,250",
        "00:01:03,500 --> 00:0l:04,250",
        "OO:O1:O3,5OO → 00:01:04,250",
        "00:01:03,500 -->",
        "1 minute 3.5 seconds",
    ],
)
def test_a_timing_past_mending_is_refused_with_its_line(timing):
    with pytest.raises(InputError, match=r"f, line 6: .* can't be read as a cue"):
        parse(f"{FIRST}\n\n2\n{timing}\nHe left.\n", "f")


@pytest.mark.parametrize(
    "text",
    [
        "Open 10:00 → 11:30",
        "9:00 - 17:00",
        "His time was 1:02.50, hers 1:01.75.",
        "<00:00:01.200>He <00:00:01.600>came.",
        "Tokyo --> Osaka",
        "Count:\n2\n3",
    ],
)
def test_times_and_arrows_in_speech_are_text(text):
    assert cues(FIRST.replace("He came.", text)) == [(1000, 2000, text)]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("He came.\n  \nHe sat.\n\n", "He came.\n  \nHe sat."),
        ("He came.\n  \nHe sat.\n \nintro\n", "He came.\n  \nHe sat."),
        ("He came.\n \nNOTE He is Ken\n\n", "He came."),
        ("\nHe came.\n\nHe sat.\n\n2\n\n", "He came.\n\nHe sat."),
        ("\nHe came.\n\nNOTE\nHe is Ken\n\nintro\n", "He came."),
        ("\nintro\n", ""),
        ("He came.\n\nNo player shows this.\n\n", "He came."),
    ],
)
def test_where_a_webvtt_cue_ends(body, text):
    found = cues(f"WEBVTT\n\n00:01.000 --> 00:02.000\n{body}01:03.500 --> 01:04.250\nHe left.")
    assert found == [(1000, 2000, text), BOTH[1]]


def test_damaged_times_in_ass():
    text = (
        "[Events]\nDialogue：0,0：00：01.00,0: 00: 02.00,Default,,0,0,0,,注：He came.\n"
        "Dialogue: 0,0:01:03.50,0:01:04.25,Default,,0,0,0,,He left.\0\0"
    )
    assert cues(text) == [(1000, 2000, "注：He came."), BOTH[1]]


@pytest.mark.parametrize("joint", ["\nDialog", " Dialogue"])
def test_an_ass_event_that_would_be_lost_is_refused(joint):
    event = ": 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,He came."
    with pytest.raises(InputError, match=r"f, line [23]"):
        parse(f"[Events]\nDialogue{event}{joint}{event}", "f")
