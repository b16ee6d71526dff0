"""Reading text inputs, without a model. test_export.py runs them from end to end."""

import csv
import gzip
import io
import json
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from pronoun_repair.corpus import rows as source
from pronoun_repair.corpus.columns import check_columns
from pronoun_repair.corpus.formats import reader, text
from pronoun_repair.corpus.inputs import find_inputs
from pronoun_repair.corpus.writers import write_spliced
from pronoun_repair.schemas.columns import Reading
from pronoun_repair.schemas.errors import InputError

from support.runs import biography, write

HEADER = ["doc_id", "seq", "source", "translation"]
CELLS = [
    ["007", "1", "京都で生まれた。", "He was born in Kyoto, Japan."],
    ["007", "2", "彼は「はい」と言った。", 'He said "yes".'],
    ["NA", "10", "何もない。", "null"],
]
ROWS = [dict(zip(HEADER, cells, strict=True)) for cells in CELLS]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
PLAIN_TSV = "".join("\t".join(cells) + "\n" for cells in [HEADER, *CELLS])


def sheet(rows=(HEADER, *CELLS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


CSV = sheet()


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def opened(*arguments, **options):
    """The first input, its columns and the notes."""
    found = find_inputs(arguments, "/no-such-output", Reading(**options))
    file, schema = found.open(next(iter(found.paths)))
    columns = check_columns({file.path: schema}, found.reading.columns)
    return file, columns, "\n".join(found.notes(columns, [file]))


def rows_of(file, ranges=None):
    batches = source.read_batches(file, None, ranges)
    return [row for _, batch in batches for row in batch.to_pylist()]


SAVINGS = {
    "clean.csv": CSV,
    "excel.csv": "\ufeff" + sheet(lineterminator="\r\n"),
    "mac.csv": sheet(lineterminator="\r"),
    "unended.CSV": CSV.rstrip(),
    "semicolons.csv": sheet(delimiter=";"),
    "stated.csv": "sep=^\n" + sheet(delimiter="^"),
    "quoted.csv": sheet(quoting=csv.QUOTE_ALL),
    "headings.csv": CSV.replace(",".join(HEADER), "Doc ID,SEQ ,Source,Translation"),
    "padded.csv": "".join(
        " , ".join(sheet([[c]])[:-1] for c in r) + "\n" for r in [HEADER, *CELLS]
    ),
    "titled.csv": '5" reels; source and translation\n,,,\n\n' + CSV,
    "gaps.csv": sheet([["", *row, "", ""] for row in [HEADER, [""] * 4, *CELLS, [" "] * 4]]) + "\n",
    "joined.csv": sheet([HEADER, CELLS[0], HEADER, *CELLS[1:]]),
    "joined-boms.csv": "".join(
        "\ufeff" + sheet([HEADER, row], quoting=csv.QUOTE_ALL) + "\x1a" for row in CELLS
    ),
    "joined-orders.csv": sheet([HEADER, CELLS[0], HEADER[::-1], CELLS[1][::-1], HEADER, CELLS[2]]),
    "joined-spellings.tsv": PLAIN_TSV.replace("NA", "\ufeffDoc ID\tSeq\tSource\tTRANSLATION\t\nNA"),
    "joined-stated.csv": "".join(
        "\ufeffsep=;\n" + sheet([HEADER, r], delimiter=";") for r in CELLS
    ),
    "joined.jsonl": JSONL.replace("{", "\ufeff{"),
    "japanese.csv": CSV.encode("cp932"),
    "euc.csv": CSV.encode("euc-jp"),
    "jis.csv": CSV.encode("iso-2022-jp"),
    "wide.csv": ("\ufeff" + CSV).encode("utf-32-be"),
    "unicode.txt": sheet(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "big-endian.tsv": ("\ufeff" + PLAIN_TSV).encode("utf-16-be"),
    "plain.tsv": PLAIN_TSV,
    "packed.tsv.gz": gzip.compress(PLAIN_TSV.encode()),
    "no-suffix": CSV,
    "clean.jsonl": JSONL,
    "windows.json": "\ufeff" + JSONL.replace("\n", "\r\n\r\n").replace("source", "Source"),
    "escaped.ndjson": "\n".join(map(json.dumps, ROWS)),
    "powershell.jsonl": JSONL.encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_every_way_of_saving_gives_the_same_rows_and_takes_an_edit_in_place(name):
    file, *_ = opened(save(name, SAVINGS[name]))
    assert rows_of(file) == ROWS

    out, encoding = io.BytesIO(), file.text.format.text.encoding
    write_spliced(out, file.text.format, "translation", [None, 'She said "yes".'])
    with text.open_bytes(name) as original:
        old, new = ("He said".encode(encoding), "She said".encode(encoding))
        assert out.getvalue() == original.read().replace(old, new)


TEXTS = st.text("aé \"',;\t\r\n\\/\u2028😀", max_size=6)


@settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(
    lines=st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=7),
    kind=st.sampled_from([",", ";", "\t", "json", "ascii"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    start=st.integers(0, 6),
)
def test_any_text_is_read_from_any_row_and_replaced(monkeypatch, lines, kind, encoding, start):
    def saved(rows):
        if len(kind) == 1:
            cells = [rows[0], *(row.values() for row in rows)]
            return sheet(cells, delimiter=kind, lineterminator="\r\n").encode(encoding)
        dumped = (json.dumps(row, ensure_ascii=kind == "ascii") for row in rows)
        return "\n".join(dumped).encode(encoding)

    monkeypatch.setattr(reader, "_STEP_ROWS", 2)
    rows = [{"source": f"あ{a}", "translation": b, "note": c} for a, b, c in lines]
    file, *_ = opened(save("a", saved(rows)), tsv_quotes="csv")
    assert rows_of(file, [range(start, len(rows))]) == rows[start:]

    with open("b", "wb") as out:
        write_spliced(out, file.text.format, "translation", [row["note"] for row in rows])
    expected = [row | {"translation": row["note"]} for row in rows]
    assert rows_of(opened("b", tsv_quotes="csv")[0]) == expected


@pytest.mark.parametrize(
    ("saved", "read", "guessed"),
    [
        (['"Go," he said.', "No."], None, False),
        (['"Go on.', 'Now."'], None, False),
        (['"Never closed.', "No."], None, False),
        (['"Go."', 'He said "no".'], None, False),
        (["A stray\rreturn."], None, False),
        (['"Go."', "No, thanks."], None, True),
        (['"Go, now."', "No."], ["Go, now.", "No."], True),
        (['"""Go."""', "No, thanks."], ['"Go."', "No, thanks."], False),
        (['"Go\non."', "No."], ["Go\non.", "No."], False),
    ],
)
def test_quotes_in_a_tsv(saved, read, guessed):
    data = "source\ttranslation\n" + "".join(f"あ\t{line}\n" for line in saved)
    file, _, notes = opened(save("a.tsv", data))
    assert [row["translation"] for row in rows_of(file)] == (read or saved)
    assert ("--tsv-quotes" in notes) == guessed
    if guessed:
        other, *_ = opened("a.tsv", tsv_quotes="text" if read else "csv")
        assert rows_of(other) != rows_of(file)
        assert source.content_fingerprint(other) != source.content_fingerprint(file)


@pytest.mark.parametrize("end", ["", "\t", "\t\t\t"])
def test_a_quotation_over_tsv_rows_of_any_length(end):
    lines = ['"He was born.', "He lived.", 'He died."', "The end."]
    data = "source\ttranslation\tnote\n" + "".join(f"あ\t{line}{end}\n" for line in lines)
    assert [row["translation"] for row in rows_of(opened(save("a.tsv", data))[0])] == lines


@pytest.mark.parametrize(
    ("saved", "read"),
    [
        ('"Yes" he said.', '"Yes" he said.'),
        ('"Yes" he said "no"  ', '"Yes" he said "no"'),
        ('"Yes, he said." ', "Yes, he said."),
        ('"""Yes"" he\nsaid."', '"Yes" he\nsaid.'),
    ],
)
def test_a_quote_after_a_comma_and_a_space(saved, read):
    data = f'note, source, translation\n"a" b, あ, {saved}\n'
    file, *_ = opened(save("a.csv", data))
    assert rows_of(file) == [{"note": '"a" b', "source": "あ", "translation": read}]
    out = io.BytesIO()
    write_spliced(out, file.text.format, "translation", [read.replace("he", "she")])
    assert out.getvalue().decode() == data.replace("he", "she")


def test_a_worker_that_starts_after_a_second_header_follows_it(monkeypatch):
    monkeypatch.setattr(reader, "_STEP_ROWS", 2)
    file, *_ = opened(save("a.csv", CSV + sheet(row[::-1] for row in [HEADER, *CELLS])))
    assert rows_of(file, [range(4, 6)]) == ROWS[1:]


def test_language_codes_in_a_row_are_not_a_header():
    save("a.csv", "from,to,ja,en\nja,en,あ,Ah\nja,en,OK,OK\n")
    assert opened("a.csv", columns={"source": "ja", "translation": "en"})[0].rows == 2


def test_joined_aligned_files():
    save("a.ja", "\ufeffあ\n" * 2)
    save("a.ids", "\ufeff7\n" * 2)
    file, *_ = opened(save("a.en", "\ufeffHe\n" * 2), "a.ja", "a.ids")
    assert rows_of(file) == [{"doc_id": "7", "source": "あ", "translation": "He"}] * 2
    out = io.BytesIO()
    write_spliced(out, file.text.format, "translation", ["She"] * 2)
    assert out.getvalue().decode() == "\ufeffShe\n" * 2


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", CSV + "a,1,あ,Yes, he is.\n", "line 5: the row has 5 cells and the header has 4"),
        ("a.csv", "source,translation,note\nあ,Yes, he is.,\n", "line 2: the row has 4 cells"),
        ("a.csv", CSV + 'a,1,あ,"Open\na,2,い,No.\n', "line 5: a cell starts with a quote"),
        ("a.csv", CSV + 'a,1,あ,"Go.\na,2,い,Now."\n', "line 5: a quote opens in this row"),
        ("a.csv", 'source, translation\nあ, "Go.\nい, No.\n', "line 2: a cell starts with a quote"),
        ("a.csv", 'source, translation\nあ, "Go," he said.\n', "line 2: the row has 3 cells"),
        ("a.tsv", 'source\ttranslation\nあ\t"Go.\nい\nう\tNow."\n', "line 2: .*--tsv-quotes"),
        ("a.csv", CSV + "source,translation\nあ,Ah\n", "line 5: a second header has other columns"),
        ("a.csv", CSV + sheet(delimiter=";"), "line 5: a second header .* another separator"),
        ("a.csv", CSV.rstrip() + "\ufeff" + CSV, "line 4: a second header follows the row"),
        ("a.csv", "Title\nja;en\nあ;Ah\n", "seems to be 'ja', 'en'.*--source-column and --transl"),
        ("a.csv", CSV.replace("doc_id", "source"), "2 columns named"),
        ("a.csv", CSV.replace("source,translation", "translation,source"), "Swap the two"),
        ("a.csv", CSV.encode("utf-16")[:-1], "--encoding"),
        ("a.csv", CSV.encode() + b"a,4,\xff,No.\n", "line 5: .*--encoding"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "cut short"),
        ("a.jsonl", json.dumps(ROWS), "line 1: this is not a JSON object"),
        ("a.jsonl", JSONL + '{"source": "', "line 4: this is not JSON"),
        ("a.jsonl", JSONL + '{"source": "\\ud83d"}', "line 4: .* half of a character"),
        ("a.jsonl", JSONL + '{"translation": {"en": "a"}}', "translation needs strings"),
        (
            "a.jsonl",
            '{"translation": {"de": "a", "en": "a"}}',
            "no column 'source'.*translation.de",
        ),
        ("a.xlsx", b"PK\x03\x04", "Save the sheet as CSV"),
        ("a.en", "Hello.\n", "--source-file"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(name, data, message):
    with pytest.raises(InputError, match=message) as error:
        opened(save(name, data))
    assert name in str(error.value)


def test_flags_name_an_encoding_and_columns():
    save("a.csv", CSV.replace("source,translation", "原文,MT Output").encode("euc-jp"))
    file, columns, _ = opened(
        "a.csv", encoding="euc-jp", columns={"source": "原文", "translation": "mt_output"}
    )
    assert source.read_rows(file, columns, [range(1)])[0].line.source == CELLS[0][2]


@pytest.mark.parametrize("encoding", ["cp932", "euc-jp"])
def test_a_table_with_little_japanese(encoding):
    rows = [["はい", "Yes, that is what he told me when we met at the station."]] * 3
    file, *_ = opened(save("a.csv", sheet([HEADER[2:], *rows]).encode(encoding)))
    assert [list(row.values()) for row in rows_of(file)] == rows


def test_a_gzip_past_the_limit(monkeypatch):
    monkeypatch.setattr(text, "MAX_GZIP_BYTES", 10)
    with pytest.raises(InputError, match=r"over the limit.*Unpack it"):
        opened(save("a.csv.gz", gzip.compress(CSV.encode())))


def test_blank_and_padded_ids():
    save("a.csv", "doc_id,source,translation\na,あ,Ah\na ,あ,Ah\n,あ,Ah\n")
    file, columns, notes = opened("a.csv")
    rows = source.read_rows(file, columns, [range(3)])
    assert [row.doc_id for row in rows.values()] == ["a", "a", None]
    assert "no document id in 1 of its rows" in notes


def test_json_values_keep_their_types_unless_those_clash():
    save(
        "a.jsonl",
        '{"source": "あ", "translation": 2001, "n": 1, "id": 1, "day": "2024-01-02", "e": {}}\n'
        '{"source": NaN, "translation": "Ah", "n": 0.5, "id": "x", "m": {"a": [1, null]}}\n',
    )
    assert pa.Table.from_pylist(rows_of(opened("a.jsonl")[0])).to_pydict() == {
        "source": ["あ", None],
        "translation": ["2001", "Ah"],
        "n": [1, 0.5],
        "id": ["1", "x"],
        "day": ["2024-01-02", None],
        "e": ["{}", None],
        "m": [None, {"a": [1, None]}],
    }


def test_a_worker_starts_near_its_rows():
    save("a.csv", sheet([HEADER, *(["a", n, "あ", f"Line\n{n}"] for n in range(12_000))]))
    adapter = TypeAdapter(source.InputFile)
    file = adapter.validate_json(adapter.dump_json(opened("a.csv")[0]))
    ranges = [range(2), range(11_000, 11_002)]
    expected = rows_of(file, ranges)
    assert [row["seq"] for row in expected] == ["0", "1", "11000", "11001"]

    # Rows that are far from the ranges are never parsed.
    save("a.csv", Path("a.csv").read_bytes().replace(b'5000"', b"5000,"))
    assert [row for _, b in file.text.batches(None, ranges) for row in b.to_pylist()] == expected
    with pytest.raises(source.UnreadableError, match="changed during the run"):
        rows_of(file)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ("7\n8\n", "7"),
        ("news\tasahi.1\n" * 2, "asahi.1"),
        ("en/1.xml\tja/2.xml\t1\t1\n" * 2, "en/1.xml"),
    ],
)
def test_aligned_files_pair_by_name(ids, expected):
    save("in/c.en-ja.ja.gz", gzip.compress("あ\u2028い\n\n\n".encode()))
    save("in/c.en-ja.en", '\ufeff"Ah,\rha\r\nNA')
    save("in/c.en-ja.ids", ids)
    save("in/README", "A corpus.")
    file, *_ = opened("in")
    first, second = rows_of(file)
    assert first == {"doc_id": expected, "source": "あ\u2028い", "translation": '"Ah,\rha'}
    assert (second["source"], second["translation"]) == ("", "NA")


def test_unequal_line_counts():
    with pytest.raises(InputError, match=r"3 in \S*hyp.en, 1,200 in \S*src.ja"):
        opened(save("src.ja", "あ\n" * 1200), save("hyp.en", "Ah\n" * 3))


def test_a_partner_counts_in_the_fingerprint():
    fingerprints = {
        source.content_fingerprint(
            opened(save("mt.txt", "Ah\n"), aligned={"source": save("x.txt", line)})[0]
        )
        for line in ("あ\n", "い\n")
    }
    assert len(fingerprints) == 2


@pytest.mark.parametrize(
    ("data", "shards"),
    [
        ([], None),
        (["a.csv", "x/b.tsv.gz"], ["a.parquet", "x/b.parquet"]),
        (["a.csv", "a.txt"], ["a.csv.parquet", "a.txt.parquet"]),
        (["a.csv", "b.parquet"], ["b.parquet"]),
    ],
)
def test_what_a_folder_gives(data, shards):
    save("in/README.txt", "Has source, translation and more.\n")
    save("in/cast.csv", "en,ja,pronouns\nAki,亜紀,she\n")
    save("in/MANIFEST.tsv", "file\tsource\na.csv\tthe studio\n")
    save("in/info.json", '{"features": {"translation": {"languages": ["en", "ja"]}}}')
    for name in data:
        write(Path("in", name), biography()) if "parquet" in name else save(f"in/{name}", CSV)
    if shards is None:
        with pytest.raises(InputError, match="has no column 'translation'"):
            opened("in")
    else:
        assert list(find_inputs(["in"], "/no-such-output").paths) == shards
        assert "Passing over" in opened("in")[2]


def test_a_misspelt_header_in_a_folder_is_not_passed_over():
    save("in/a.csv", CSV.replace("translation", "translaton"))
    save("in/b.csv", CSV)
    with pytest.raises(InputError, match=r"a\.csv has no column 'translation'"):
        opened("in")
