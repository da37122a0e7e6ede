"""Converts a Hugging Face model folder (safetensors) to a GGUF file, with no torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}


def convert(folder: Path, target: Path, quantization: str, on_progress: Callable[[int], None]) -> None:
    """Write `target`, reporting the bytes of weights read as it goes."""
    config = json.loads((folder / "config.json").read_bytes())
    architecture = ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture], use_temp_file=True)
    _add_dimensions(writer, config)
    _add_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, weights, size in _tensors(folder):
        if name.endswith("q_proj.weight"):
            weights = _permute(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = _permute(weights, config["num_key_value_heads"])
        kind = gguf.GGMLQuantizationType[quantization]
        if weights.ndim == 1:
            kind = gguf.GGMLQuantizationType.F32
        elif "embed_tokens" in name or "lm_head" in name:
            kind = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), gguf.quantize(weights, kind), raw_dtype=kind)
        on_progress(size)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    types = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], types[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        types[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def _tensors(folder: Path) -> Iterator[tuple[str, Any, int]]:
    for path in sorted(folder.glob("*.safetensors")):
        with gguf.utility.SafetensorsLocal(path) as tensors:
            for name, tensor in tensors.items():
                data = tensor.mmap_bytes()
                assert tensor.dtype == "BF16"
                weights = gguf.dequantize(data, gguf.GGMLQuantizationType.BF16)
                yield name, weights.reshape(tensor.shape), len(data)


def _permute(weights: Any, heads: int) -> Any:
    """Reorder each head's rows from two halves to alternating pairs, as llama.cpp's rotary embedding expects."""
    halves = weights.reshape(heads, 2, weights.shape[0] // heads // 2, *weights.shape[1:])
    return np.swapaxes(halves, 1, 2).reshape(weights.shape)
