import pytest

from pronoun_repair.training.build import build_pack
from pronoun_repair.training.lm.build import build_lm
from pronoun_repair.training.options import options_for

from support.corpus import documents, write_documents


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    """A training file, a dev file and a language model of the invented corpus."""
    folder = tmp_path_factory.mktemp("corpus")
    build_lm([row["reference"] for row in documents(90)], folder / "english.arpa", order=3)
    return (
        write_documents(folder / "train.parquet", 90),
        write_documents(folder / "dev.parquet", 60, seed=1),
        folder / "english.arpa",
    )


@pytest.fixture(scope="session")
def tiny_pack(tmp_path_factory, tiny_corpus):
    """A real linear pack, which repairs corpus.BIOGRAPHY."""
    folder = tmp_path_factory.mktemp("tiny")
    train, dev, lm = tiny_corpus
    options = options_for("linear", source_language="ja", lm=lm, min_confidence=0.6)
    build_pack([train], [dev], folder / "pack", folder / "work", options)
    return folder / "pack"


@pytest.fixture(scope="session")
def roberta(tmp_path_factory):
    from support.encoders import tiny_roberta

    return tiny_roberta(tmp_path_factory.mktemp("roberta"))
