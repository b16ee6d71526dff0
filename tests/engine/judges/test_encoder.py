import pytest
import torch
from transformers import AutoModelForMaskedLM

from pronoun_repair.engine.judges.classifiers import int8
from pronoun_repair.engine.judges.classifiers.adapter import Adapter
from pronoun_repair.engine.judges.classifiers.attention import OneByOne, Padded
from pronoun_repair.engine.judges.classifiers.backbone import Backbone
from pronoun_repair.engine.judges.classifiers.devices import within_memory
from pronoun_repair.engine.judges.classifiers.prompts import Prompter
from pronoun_repair.engine.judges.windows import cut_windows
from pronoun_repair.engine.packs.encoders import ensure_encoder
from pronoun_repair.schemas.errors import ModelError
from pronoun_repair.schemas.pack import Encoder
from pronoun_repair.schemas.records import Excerpt, Line
from pronoun_repair.training.states import StateCache

from support.corpus import SOURCES, TRANSLATIONS

CPU = torch.device("cpu")
needs_int8 = pytest.mark.skipif(not int8.available(), reason="needs an x86 processor")


@pytest.fixture(scope="module")
def prompts(roberta):
    windows = cut_windows(Excerpt(list(map(Line, SOURCES, TRANSLATIONS))), 3, 0)
    return [Prompter(roberta).prompt(window) for window in windows.values()]


def scores(roberta, backbone, prompts, **keywords):
    adapter = Adapter(backbone, Prompter(roberta).form_ids(), 2, 4).eval()
    return adapter(backbone.states([p.ids for p in prompts], 2), prompts, **keywords).detach()


def test_an_untrained_adapter_is_the_encoders_own_masked_word_head(roberta, prompts):
    model, forms = AutoModelForMaskedLM.from_pretrained(roberta), Prompter(roberta).form_ids()
    logits = torch.cat([model(torch.tensor([p.ids])).logits[0, p.masks] for p in prompts])
    expected = torch.stack([logits[:, ids].logsumexp(1) for ids in forms], 1).log_softmax(1)
    assert torch.allclose(scores(roberta, Backbone(roberta, CPU), prompts), expected, atol=1e-4)


def test_the_padded_attention_of_a_gpu_gives_the_same(roberta, prompts):
    qkv = torch.randn(12, 3, 2, 8, generator=torch.manual_seed(0))
    alone, together = OneByOne([3, 7, 2]).attend(qkv), Padded([3, 7, 2], CPU).attend(qkv)
    assert torch.allclose(alone, together, atol=1e-5)
    backbone = Backbone(roberta, CPU)
    padded = scores(
        roberta, backbone, prompts, attention=Padded([len(p.ids) for p in prompts], CPU)
    )
    assert torch.allclose(scores(roberta, backbone, prompts), padded, atol=1e-4)


@needs_int8
def test_int8_is_close_and_does_not_depend_on_the_batch(roberta, prompts):
    sequences, plain = [p.ids for p in prompts], Backbone(roberta, CPU)
    quantised = Backbone(roberta, CPU, plain.measure(sequences))
    [together] = quantised.states(sequences, 1)
    assert torch.equal(together, torch.cat([quantised.states([s], 1)[0] for s in sequences]))
    assert 0 < (together - plain.states(sequences, 1)[0]).abs().mean() < 0.05


@needs_int8
@pytest.mark.parametrize("rows", [1, 16, 255, 256, 257, 700])
def test_an_int8_row_is_the_same_in_any_block(rows):
    torch.manual_seed(rows)
    weight, bias, x = torch.randn(24, 32), torch.randn(24), torch.randn(rows, 32)
    layer = int8.Int8Linear(weight.clone(), bias, torch.stack([torch.zeros(32), torch.ones(32)]))
    assert torch.equal(layer(x), torch.cat([layer(row) for row in x.split(1)]))
    assert torch.allclose(layer(x), x @ weight.T + bias, atol=0.5)


def test_cached_states_are_the_encoders_own(roberta, prompts, tmp_path):
    backbone = Backbone(roberta, CPU)
    cache = StateCache(tmp_path, backbone, 2)
    cache.fill(prompts)
    fresh = backbone.states([p.ids for p in prompts], 2)
    assert torch.allclose(torch.stack(cache.states(prompts)), torch.stack(fresh), atol=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_processor(roberta, prompts):
    on_gpu = scores(roberta, Backbone(roberta, torch.device("cuda")), prompts).cpu()
    assert torch.allclose(on_gpu, scores(roberta, Backbone(roberta, CPU), prompts), atol=0.1)


def test_a_batch_that_outgrows_the_device_is_halved():
    def score(batch, room=2):
        if len(batch) > room:
            raise torch.OutOfMemoryError
        return [-item for item in batch]

    assert within_memory(score)(range(7)) == [0, -1, -2, -3, -4, -5, -6]
    with pytest.raises(ModelError, match="no room for one line"):
        within_memory(lambda batch: score(batch, 0))(range(7))


def test_being_offline_is_explained(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"can't be downloaded.*--encoder"):
        ensure_encoder(Encoder(name="someone/never-fetched"))


def test_an_incomplete_encoder_folder_is_explained(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(ModelError, match=r"lacks tokenizer.json, model.safetensors"):
        ensure_encoder(Encoder(name=str(tmp_path)))
