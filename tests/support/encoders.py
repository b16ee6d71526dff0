"""Real transformers models with random weights, small enough to train in a test."""

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from pronoun_repair.schemas.persons import PERSON_OF

from support.corpus import documents

SHAPE = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}


def _tokenizer(folder, special):
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    text = [row[name] for row in documents(30) for name in ("source", "reference")]
    text += [f"{form} {form.capitalize()}" for form in PERSON_OF]
    trainer = trainers.BpeTrainer(special_tokens=[*special, "<unk>"], show_progress=False)
    tokenizer.train_from_iterator(text, trainer)
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    return tokenizer.get_vocab_size()


def tiny_roberta(folder):
    size = _tokenizer(folder, ["<s>", "<pad>", "</s>", "<mask>"])
    config = transformers.XLMRobertaConfig(
        vocab_size=size,
        intermediate_size=64,
        max_position_embeddings=514,
        initializer_range=0.2,
        **SHAPE,
    )
    transformers.XLMRobertaForMaskedLM(config).save_pretrained(folder)
    return folder


def tiny_bert(folder):
    size = _tokenizer(folder, ["[PAD]", "[CLS]", "[SEP]"])
    config = transformers.BertConfig(vocab_size=size, intermediate_size=64, **SHAPE)
    transformers.BertModel(config).save_pretrained(folder)
    return folder
