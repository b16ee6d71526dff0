import pickle

import pytest

from pronoun_repair.schemas.cast import Cast, parse_cast, read_cast
from pronoun_repair.schemas.errors import InputError

TOML = """version = 1

[[people]]
en = ["Hikaru Mori", "Hikaru"]
ja = ["森光", "ヒカル"]
pronouns = "they/them"

[[people]]
en = "Aki"
ja = "亜紀"
pronouns = "she"

[[people]]
en = "Aki"
pronouns = "he"
doc_id = 7
"""
CSV = """en,ja,pronouns,doc_id
Hikaru Mori|Hikaru,森光|ヒカル,they/them,
Aki,亜紀,she,
Aki,,he,7
"""
CAST = parse_cast(TOML.encode(), "cast.toml")


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", ", "),
        CSV.replace(" ", "\xa0"),
        CSV.replace("\n", ",remarks\n"),
        "Our cast,,,\n\n" + CSV + ",,,\n",
        CSV.replace("en,ja,pronouns,doc_id", "EN,JA,Pronouns,Doc ID").replace("she", "She/Her"),
    ],
)
def test_csv_as_spreadsheets_save_it_equals_toml(text):
    assert parse_cast(text.encode(), "Cast.CSV") == CAST


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_csv_in_the_encodings_of_excel(encoding):
    assert parse_cast(CSV.encode(encoding), "cast.csv") == CAST


def test_a_documents_own_entry_replaces_the_general_one():
    assert [member.person for member in CAST.members_of("7")] == ["he", "they"]
    assert [member.person for member in CAST.members_of("8")] == ["they", "she"]


def test_the_digest_follows_what_applies_to_a_document():
    general = Cast(CAST.members[1::-1])
    assert CAST.digest("8") == general.digest("8") == pickle.loads(pickle.dumps(CAST)).digest(None)
    assert CAST.digest("7") != general.digest("7")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("c.json", b"{}", "TOML or CSV"),
        ("c.csv", CSV.encode() + b"\x81", "Save it again as UTF-8"),
        ("c.csv", b"Aki,she\n", "'pronouns' column"),
        ("c.csv", b"name,pronouns\nAki,she\n", "line 1: no column holds names"),
        ("c.csv", b"en,pronouns,document\nAki,she,7\n", "Call it doc_id"),
        ("c.csv", b"en,en,pronouns\nAki,Mori,she\n", "'en' is there twice"),
        ("c.csv", b"en,pronouns\nAki,Mori,she\n", "line 2: more cells"),
        ("c.csv", b"en,pronouns\nAki,she/they\n", "line 2: pronouns is 'she/they'"),
        ("c.csv", b"en,pronouns\n,she\n", "no name"),
        ("c.csv", b"en,pronouns\nAki,she\nAki,he\n", "line 3: Aki is declared as 'he'"),
        ("c.csv", b"en,pronouns\n", "declares nobody"),
        ("c.toml", b"version = 3", "Upgrade"),
        ("c.toml", b"[[people]\n", "not valid TOML"),
        ("c.toml", b"[[person]]\n", "unknown key 'person'"),
        ("c.toml", b"[[people]]\nname = 'Aki'", "person 1: unknown key 'name'"),
        ("c.toml", b"[[people]]\nen = 3\npronouns = 'he'", "en is 3"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(name, data, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        parse_cast(data, name)


def test_reading_a_path(tmp_path):
    (tmp_path / "cast.toml").write_text(TOML, encoding="utf-8")
    assert read_cast(tmp_path / "cast.toml") == CAST
    with pytest.raises(InputError, match=r"missing\.toml: can't read"):
        read_cast(tmp_path / "missing.toml")
