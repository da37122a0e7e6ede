"""The converter, checked against a plain implementation of the model, and its cache."""

import json
from concurrent.futures import ThreadPoolExecutor

import gguf
import numpy as np
import pytest

from core.domain.messages import Message, Prompt
from core.models.local import convert as converter
from core.models.local.cache import converted_path
from core.models.local.convert import convert
from tests.core.models.local.tiny_model import HEADS, KV_HEADS, LAYERS, TOKENS, WIDTH, write_model


def ignore_progress(done, total):
    pass


def next_token_scores(weights, tokens, layers_without_rope):
    """One forward pass, as transformers defines it for Llama and SmolLM3."""
    size = WIDTH // HEADS
    angles = np.outer(range(len(tokens)), 10000.0 ** (-np.arange(0, size, 2) / size))
    cos, sin = np.cos(angles), np.sin(angles)
    future = np.triu(np.full((len(tokens), len(tokens)), -np.inf), 1)

    def norm(x):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5)

    def rotate(x):
        first, second = np.split(x, 2, -1)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], -1)

    def project(x, layer, name):
        return x @ weights[f"model.layers.{layer}.{name}_proj.weight"].T

    def heads(x, layer, name, count):
        return project(norm(x), layer, f"self_attn.{name}").reshape(len(tokens), count, size).swapaxes(0, 1)

    x = weights["model.embed_tokens.weight"][tokens]
    for layer in range(LAYERS):
        q, k, v = heads(x, layer, "q", HEADS), heads(x, layer, "k", KV_HEADS), heads(x, layer, "v", KV_HEADS)
        if layer not in layers_without_rope:
            q, k = rotate(q), rotate(k)
        attention = np.exp(q @ k.swapaxes(1, 2) / size**0.5 + future)
        attention /= attention.sum(-1, keepdims=True)
        x = x + project((attention @ v).swapaxes(0, 1).reshape(x.shape), layer, "self_attn.o")
        gate = project(norm(x), layer, "mlp.gate")
        x = x + project(gate / (1 + np.exp(-gate)) * project(norm(x), layer, "mlp.up"), layer, "mlp.down")
    return norm(x)[-1] @ weights["lm_head.weight"].T


@pytest.mark.parametrize(
    ("model_type", "dtype", "layers_without_rope"),
    [("llama", "BF16", []), ("llama", "F16", []), ("smollm3", "F32", [3])],
)
async def test_llama_cpp_computes_what_the_original_model_does(tmp_path, start, model_type, dtype, layers_without_rope):
    weights = write_model(tmp_path / "tiny", model_type=model_type, dtype=dtype)
    model = await start(tmp_path / "tiny")
    for word in ("one", "two", "three", "four", "five", "six", "seven", "eight"):
        reply = await model.complete("", Prompt((Message("user", word),), max_tokens=1))
        pieces = ["<|im_start|>", *f"userĊ{word}", "<|im_end|>", "Ċ", "<|im_start|>", *"assistantĊ"]  # Ċ is a newline
        scores = next_token_scores(weights, [TOKENS.index(piece) for piece in pieces], layers_without_rope)
        assert reply.input_tokens == len(pieces)
        assert scores[TOKENS.index(reply.text)] > scores.max() - 0.15  # quantization can swap two that are close


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "qwen3"},
        {"rope_scaling": {"rope_type": "llama3", "factor": 8}},
        {"rope_parameters": {"rope_type": "yarn", "rope_theta": 10000, "factor": 4}},
        {"attention_bias": True},
        {"hidden_act": "gelu"},
        {"head_dim": 128},
        {"model_type": "smollm3", "no_rope_layers": [1, 0, 1, 0]},
    ],
    ids=str,
)
def test_a_model_with_other_settings_is_not_converted(tmp_path, config):
    write_model(tmp_path / "other", **config)
    assert not convert(tmp_path / "other", tmp_path / "out" / "model.gguf", ignore_progress)
    assert not (tmp_path / "out").exists()


def test_a_llama_with_another_tokenizer_is_not_converted(tmp_path, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["pre_tokenizer"] = {"type": "Metaspace"}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert not convert(folder, tmp_path / "out" / "model.gguf", ignore_progress)


async def test_a_large_model_gets_4_bits_except_for_its_embeddings(tmp_path, folder, monkeypatch, start):
    monkeypatch.setattr(converter, "QUANTIZATION_BY_SIZE", ((1000, "Q8_0"), (float("inf"), "Q4_0")))
    convert(folder, tmp_path / "out" / "model.gguf", ignore_progress)
    types = {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(tmp_path / "out/model.gguf").tensors}
    names = ("token_embd.weight", "blk.0.attn_q.weight", "output_norm.weight")
    assert [types[name] for name in names] == ["Q8_0", "Q4_0", "F32"]
    model = await start(tmp_path / "out" / "model.gguf")
    assert (await model.complete("", Prompt((Message("user", "hi"),), max_tokens=5))).text.isalpha()


def test_an_interrupted_conversion_leaves_no_model_and_is_done_again(tmp_path, folder, gguf_file):
    def interrupt(done, total):
        raise OSError("No space left on device")

    target = tmp_path / "out" / "model.gguf"
    with pytest.raises(OSError, match="No space"):
        convert(folder, target, interrupt)
    assert not target.exists()
    target.with_name("partial").write_bytes(b"left by a process that was killed" * 100_000)
    convert(folder, target, ignore_progress)
    assert target.read_bytes() == gguf_file.read_bytes()


def test_of_two_conversions_at_once_only_one_does_the_work(tmp_path, folder, gguf_file):
    target = tmp_path / "out" / "model.gguf"
    finished = []
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(convert, folder, target, lambda done, total: finished.append(done == total)) for _ in "12"]
    assert [job.result() for job in jobs] == [True, True]
    assert finished.count(True) == 1
    assert target.read_bytes() == gguf_file.read_bytes()


async def test_a_conversion_is_reused_until_the_weights_change(folder, start, cache, caplog):
    await start(folder)
    await start(folder)
    first = list(cache.rglob("*.gguf"))
    assert caplog.text.count("Converting " + str(folder)) == 1

    write_model(folder, seed=1)
    await start(folder)
    assert list(cache.rglob("*.gguf")) == [converted_path(str(folder.resolve()), folder)] != first
