"""A small chat model behind llama.cpp's real server, on loopback."""

import json
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import gguf
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from support.runs import wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def fetched(name):
    """By name, since a mirror of the hub may not list a model's files."""
    return Path(hf_hub_download(MODEL, name))


def write_gguf(path):
    """The model is published only as safetensors, and conda-forge's llama.cpp has no converter."""
    names = ["config.json", "tokenizer.json", "tokenizer_config.json"]
    config, tokenizer, chat = (json.loads(fetched(name).read_bytes()) for name in names)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    renamed = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(fetched("model.safetensors")).items():
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring dimensions, where transformers rotates a head's halves.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).flatten(0, 2)
        array = (tensor.half() if tensor.ndim == 2 else tensor.float()).numpy()
        writer.add_tensor(renamed.get_name(name, try_suffixes=[".weight"]), array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@contextmanager
def llama_server(folder, key):
    """Gives the server's URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --api-key {key} --ctx-size 2048 --parallel 1 -t 1"
    command = ["llama-server", "--model", write_gguf(folder / "model.gguf"), *flags.split()]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):

        def is_up():
            assert server.poll() is None, (folder / "log").read_text()
            with suppress(OSError):
                build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health").close()
                return True

        try:
            wait_until(is_up)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
