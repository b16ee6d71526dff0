import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.schemas.decoding import decode
from pronoun_repair.schemas.errors import InputError
from pronoun_repair.schemas.records import Edit, RepairedLine, Splice
from pronoun_repair.subtitles.cues import parse
from pronoun_repair.subtitles.pairing import pair
from pronoun_repair.subtitles.splicing import Splicer
from pronoun_repair.subtitles.track import Track

from support.subtitle_files import ass, srt, timed, vtt


def track(data, encoding="utf-8"):
    return Track(decode(data.encode() if isinstance(data, str) else data, "f", encoding), "f")


def lines(source, translation):
    sentences, _ = pair(track(source), track(translation), 0)
    return [(s.line.source, s.line.translation, s.line.speaker) for s in sentences]


def replacing(file, words):
    """A splicer that replaces words wherever they are spoken, its sentences and their edits."""
    sentences, _ = pair(file, file, 0)
    results = []
    for sentence in sentences:
        found = re.finditer(rf"\b(?:{'|'.join(words)})\b", sentence.line.translation)
        splices = [Splice(*match.span(), words[match[0]]) for match in found]
        edits = [Edit(s.start, s.end, "", "", "he", "she", 1, "applied", "", (s,)) for s in splices]
        results.append(RepairedLine(None, tuple(edits)))
    return Splicer(file, sentences, results), sentences, results


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:01,500 --> 00:00:02,000\n2001\n\n2\n00:00:03,000 --> 00:00:04,000\n\n"
        "3\n00:00:05,000 --> 00:00:06,000\nHe left.",
        # No numbers, no blank lines, then nothing but blank lines.
        "0:0:1.5 --> 0:0:2\n2001\n\n0:0:3 --> 0:0:4\n\n0:0:5-->0:0:6  X1:40\nHe left.\n\n\n",
        "1\r0:0:1,5 -> 0:0:2\r2001\r2\r0:0:3 -> 0:0:4\r3 \r0:0:5 -> 0:0:6\rHe left.\r",
        "1\n\n0:0:1,5 --> 0:0:2\n\n2001\n\n2\n\n0:0:3 --> 0:0:4\n\n3\n\n"
        "0:0:5 --> 0:0:6\n\nHe left.",
        "WEBVTT\n\nSTYLE\n::cue {}\n\n00:01.500 --> 00:02.000\n2001\n \nintro\n"
        "00:03.000 --> 00:04.000\n\nNOTE He\n\n00:05.000 --> 00:06.000 align:start\n \nHe left.",
        "[Events]\nFormat: Marked, End, Start, Text\n"
        "Dialogue: Marked=0,0:00:02.00,0:00:01.50,2001\n"
        "Dialogue: 0,0:00:04.00,0:00:03.00,\nDialogue: 0,0:00:06.00,0:00:05.00,He left.",
    ],
)
def test_an_empty_cue_and_a_number_are_ordinary(text):
    cues = parse(text, "f")[1]
    assert [(cue.start, cue.end, cue.text) for cue in cues] == [
        (1500, 2000, "2001"),
        (3000, 4000, ""),
        (5000, 6000, "He left."),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n00:00:01,000 --> 00:0x\nHe left.", "f, line 2"),
        ("[Events]\nDialogue: 0,soon,later,,,,,,,He left.", "f, line 2"),
        ("{1}{25}He left.", "f has no timed cues"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, "f")


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        (
            "（健（けん））東京(とうきょう)へ\n行く➡",
            "{\\an8}KEN: [he sighs] <i>I go.</i>",
            [("東京へ行く。", "I go.", "健")],
        ),
        (
            "<ruby>東京<rt>とうきょう</rt></ruby>だ",
            "&lrm;<v Ken>It&#39;s R&amp;B &c;</v>",
            [("東京だ。", "It's R&B &c;", "Ken")],
        ),
        (
            "（健）行く？\n（亜紀）行く",
            "- Will you go?\n- I will.",
            [("行く？", "Will you go?", "健"), ("行く。", "I will.", "亜紀")],
        ),
        (
            "行く",
            "<v Ken>Go.</v> <v Aki>I will.</v>",
            [("行く。", "Go.", "Ken"), ("行く。", "I will.", "Aki")],
        ),
        (
            "行く？　行く",
            "-Go? -I will.",
            [("行く？", "Go?", "voice 1 at 0:00:01"), ("行く。", "I will.", "voice 2 at 0:00:01")],
        ),
        (
            "姉が来た",
            "Aki\n- who was ill - came.",
            [("姉が来た。", "Aki\n- who was ill - came.", None)],
        ),
        ("行く", "{\\p1}m 0 0 l 9 9{\\p0}{he says}I\\hgo.", [("行く。", "I go.", None)]),
        (
            "森 光は　京都へ移り\n学んだ",
            "He did.",
            [("森 光は、京都へ移り、学んだ。", "He did.", None)],
        ),
        ("（ドアの音）", "♪ [he shuts it] ♪", []),
    ],
)
def test_a_cue_gives_a_line_for_each_speaker(source, translation, expected):
    assert lines(srt(timed([source])), vtt(timed([translation]))) == expected


def test_cues_that_merge_and_split_pair_by_time():
    source = [(0, 60, "看板"), (1, 2, "一。"), (2, 3, "二。"), (4, 8, "三。四。"), (9, 13, "五")]
    translation = [(1, 3, "A, B."), (4, 6, "C."), (6, 8, "D."), (9, 11, "And he"), (11, 13, "is.")]
    assert lines(ass(source[1:]), srt([*translation, (70, 72, "F.")])) == [
        ("一。二。", "A, B.", None),
        ("三。", "C.", None),
        ("四。", "D.", None),
        ("五。", "And he\nis.", None),
        (None, "F.", None),
    ]
    assert lines(ass(source), srt(translation))[0][0] == "一。二。"


def test_ass_events_are_read_by_time_name_and_style():
    source = ass([(1, 3, "京都で"), (1, 3, "きょうと", "Rubi"), (3, 5, "生まれた")])
    translation = ass(
        [
            (3, 5, "born in Kyoto.", "Main", "Aki"),
            (1, 3, "He was", "Main", "Aki"),
            (2, 2.5, "STATION", "Sign"),
        ]
    )
    assert lines(source, translation)[0] == ("京都で生まれた。", "He was\nborn in Kyoto.", "Aki")


# "§" marks a spoken "He". Every other "He" must stay.
WORDS = ["§ is", "<i>§</i>", "{\\i1}§", "[He sighs]", "{He}", "2001", "&amp;", "a, b.", "<c.He>"]
EXTRAS = {"cp1252": "é’", "cp932": "髙’", "utf-8": "😀\u2028", "utf-16-le": "😀", "utf-16-be": "あ"}
ROWS = st.lists(st.sampled_from([*WORDS, "¤"]), min_size=1, max_size=4).map(" ".join)
TEXTS = st.lists(
    st.tuples(st.sampled_from(["", "- ", "KEN: "]), ROWS).map("".join), max_size=3
).map("\n".join)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    cues=st.lists(st.tuples(st.integers(0, 9), st.integers(0, 20), TEXTS), min_size=1, max_size=6),
    write=st.sampled_from([srt, vtt, ass]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    encoding=st.sampled_from(list(EXTRAS)),
    bom=st.booleans(),
    ending=st.sampled_from(["", "\n", "\n\n \n"]),
)
def test_only_the_edited_bytes_change(cues, write, newline, encoding, bom, ending):
    def saved(word):
        text = (write(cues).rstrip("\n") + ending).replace("\n", newline)
        text = "\ufeff" * (bom and "utf" in encoding) + text.replace("§", word)
        data = text.replace("¤", EXTRAS[encoding]).encode(encoding)
        # CP932 has two spellings of 髙, and Python writes only the first.
        return data.replace(b"\xee\xe0", b"\xfb\xfc") if encoding == "cp932" else data

    file = track(saved("He"), encoding)
    assert len(file.cues) == len(cues)
    assert replacing(file, {"never": ""})[0].data() == saved("He")
    assert replacing(file, {"He": "They"})[0].data() == saved("They")


NOISE = ["0:0:1 --> 0:0:2", "\n", "\r", "WEBVTT", "<v ", "<rt>", ">", "{", "\\p1", "}", "(", ")"]
NOISE += ["He", " ", "-", ":", "&#10;", "&#0;", "\\N", "健", "7"]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(NOISE) | st.text(max_size=2), max_size=25).map("".join))
def test_any_text_comes_back_byte_for_byte(noise):
    text = f"0:0:1 --> 0:0:2\n{noise}"
    try:
        file = track(text)
    except InputError as error:
        assert "can't be read as a cue" in str(error)
    else:
        assert replacing(file, {"He": "He"})[0].data() == text.encode()


@pytest.mark.parametrize(
    ("before", "words", "after"),
    [
        ("{\\k9}He {\\k9}wal{\\k9}ks", {"walks": "walk"}, "{\\k9}He {\\k9}wal{\\k9}k"),
        ("<b>H</b>e", {"He": "She"}, "<b>Sh</b>e"),
        ("I&#39;m", {"I'm": "I've"}, "I&#39;ve"),
        ("He is &lsquo;Ken&rsquo;", {"He is": "I’m"}, "I'm &lsquo;Ken&rsquo;"),
    ],
)
def test_tags_and_entities_within_a_word_stay(before, words, after):
    file = track(srt(timed([before])), "ascii")
    assert replacing(file, words)[0].data().decode() == srt(timed([after]))


def test_layered_copies_of_an_event_change_together():
    cues = [(1, 3, "{\\bord4}He left."), (1, 3, "{\\bord0}He left.")]
    splicer, sentences, _ = replacing(track(ass(cues)), {"He": "She"})
    assert len(sentences) == 1
    assert splicer.data().decode() == ass(cues).replace("He left", "She left")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<i>He is here</i>\nand so is Ken.", [11]),
        ("He is her", [None]),
        ("He is here, and that was too long already", [None]),
        ("He and He", [11, 11]),
    ],
)
def test_an_edit_that_pushes_a_row_past_the_limit_is_told(text, expected):
    splicer, (sentence,), (result,) = replacing(track(srt(timed([text]))), {"He": "She"})
    assert [splicer.overflow(sentence, edit, 10) for edit in result.edits] == expected
