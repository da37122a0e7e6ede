"""Converts a Hugging Face model folder (safetensors) to a GGUF file, a few rows at a time and with no torch."""

import json
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from filelock import FileLock

from core.domain.messages import Json
from core.models.local.cache import QUANTIZATION_BY_SIZE
from core.models.local.families import Family, recognise, rope_theta

ITEM_SIZES = {"BF16": 2, "F16": 2, "F32": 4}  # bytes, by the type's name in both safetensors and GGUF
ROWS_AT_ONCE = 1024
BLOCK_SIZE = 32  # Q8_0 and Q4_0 store a row in blocks of this many weights

# Called with the bytes of weights converted so far, and their total.
OnProgress = Callable[[int, int], None]


def convert(folder: Path, target: Path, on_progress: OnProgress) -> bool:
    """Write `target`, and delete older conversions beside it. Return False if the model is of no known family.

    `target` appears only when it is complete. A second process waits for the first, and then finds it there.
    """
    if not (folder / "tokenizer.json").exists():
        return False
    config = json.loads((folder / "config.json").read_bytes())
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    family = recognise(config, tokenizer)
    if family is None:
        return False
    tensors = _read_tensors(folder)
    names = _gguf_names(family, config, tensors)
    if names is None:
        return False

    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name("partial")
    with FileLock(target.with_name("lock")):
        if target.exists():
            return True
        writer = gguf.GGUFWriter(partial, family.architecture)
        try:
            _add_dimensions(writer, config)
            _add_tokenizer(writer, folder, family, tokenizer, config["vocab_size"])
            _write_tensors(writer, config, {names[name]: tensor for name, tensor in tensors.items()}, on_progress)
            writer.close()
            _publish(partial, target)
        finally:
            partial.unlink(missing_ok=True)  # frees the space, in case a full disk was the fault
    return True


def _publish(partial: Path, target: Path) -> None:
    with partial.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could leave a file with the final name and no data
    for older in target.parent.glob("*.gguf"):
        older.unlink()
    partial.replace(target)


def _read_tensors(folder: Path) -> dict[str, Any]:
    """Return each tensor's type, shape and place in its file. No weights are read yet."""
    index = folder / "model.safetensors.index.json"
    files = sorted(folder.glob("*.safetensors"))
    if index.exists():
        files = [folder / name for name in sorted(set(json.loads(index.read_bytes())["weight_map"].values()))]
    tensors = {}
    for file in files:
        tensors.update(gguf.utility.SafetensorsLocal(file).tensors)
    return tensors


def _gguf_names(family: Family, config: Json, tensors: dict[str, Any]) -> dict[str, str] | None:
    """Return llama.cpp's name for each tensor, or None if any tensor has an unknown name or type."""
    architecture = gguf.MODEL_ARCH[family.architecture.upper()]
    known = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    names = {}
    for name, tensor in tensors.items():
        gguf_name = known.get_name(name, (".weight",))
        if gguf_name is None or not name.endswith(".weight") or tensor.dtype not in ITEM_SIZES:
            return None
        names[name] = gguf_name
    return names or None


def _add_dimensions(writer: Any, config: Json) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(rope_theta(config))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: Any, folder: Path, family: Family, tokenizer: Json, vocabulary_size: int) -> None:
    tokens = [f"[PAD{number}]" for number in range(vocabulary_size)]
    types = [gguf.TokenType.UNUSED] * vocabulary_size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = text
        types[number] = gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        types[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False  # a chat template writes this token itself if the model needs it
    special.add_to_gguf(writer)


def _write_tensors(writer: Any, config: Json, tensors: dict[str, Any], on_progress: OnProgress) -> None:
    parameters = sum(math.prod(tensor.shape) for tensor in tensors.values())
    quantization = next(name for limit, name in QUANTIZATION_BY_SIZE if parameters < limit)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)

    # Declaring every tensor first lets each be written as soon as it is converted.
    types = {name: _stored_type(name, tensor.shape, quantization) for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, types[name]))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=types[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    done = 0
    total = sum(tensor.data_range.size for tensor in tensors.values())
    for name, tensor in tensors.items():
        rows = _quantize(tensor, types[name])
        if name.endswith("attn_q.weight"):
            rows = _permute(rows, config["num_attention_heads"])
        elif name.endswith("attn_k.weight"):
            rows = _permute(rows, config["num_key_value_heads"])
        writer.write_tensor_data(rows)
        done += tensor.data_range.size
        on_progress(done, total)


def _stored_type(name: str, shape: tuple[int, ...], quantization: str) -> Any:
    if len(shape) == 1:
        return gguf.GGMLQuantizationType.F32
    if shape[-1] % BLOCK_SIZE:
        return gguf.GGMLQuantizationType.F16
    if name in ("token_embd.weight", "output.weight"):  # these lose the most at 4 bits
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType[quantization]


def _quantize(tensor: Any, stored_type: Any) -> Any:
    source_type = gguf.GGMLQuantizationType[tensor.dtype]
    rows = np.asarray(tensor.mmap_bytes()).reshape(-1, tensor.shape[-1] * ITEM_SIZES[tensor.dtype])
    chunks = []
    for start in range(0, len(rows), ROWS_AT_ONCE):
        weights = gguf.dequantize(rows[start : start + ROWS_AT_ONCE], source_type)
        chunks.append(gguf.quantize(weights, stored_type))
    return np.concatenate(chunks)


def _permute(rows: Any, heads: int) -> Any:
    """Reorder each head's rows from two halves to alternating pairs, as llama.cpp's rotary embedding expects."""
    halves = rows.reshape(heads, 2, len(rows) // heads // 2, -1)
    return np.swapaxes(halves, 1, 2).reshape(rows.shape)
