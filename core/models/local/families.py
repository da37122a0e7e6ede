"""Recognises the models that the converter is known to convert correctly.

A model type is not enough: "llama" covers many tokenizers and position encodings, and llama.cpp gives wrong answers
rather than an error if it is told the wrong one.
"""

from dataclasses import dataclass
from typing import Any

from core.domain.messages import Json

LLAMA3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# The converter handles only these values. A setting that is absent has this value.
PLAIN_SETTINGS = {
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_scaling": None,
    "rope_interleaved": False,
    "partial_rotary_factor": 1,
    "use_sliding_window": False,
    "quantization_config": None,
}
DIMENSIONS = (
    "max_position_embeddings",
    "hidden_size",
    "num_hidden_layers",
    "intermediate_size",
    "num_attention_heads",
    "num_key_value_heads",
    "rms_norm_eps",
    "vocab_size",
)


@dataclass(frozen=True)
class Family:
    architecture: str  # llama.cpp's name, which for these is also the `model_type` in config.json
    pre_tokenizer: str  # llama.cpp's name for the two fields below
    pre_tokenizer_steps: tuple[Json, ...]  # as in tokenizer.json
    ignore_merges: bool
    no_rope_interval: int | None = None  # llama.cpp leaves out the rotary embedding in every nth layer


FAMILIES = (
    Family(
        architecture="llama",
        pre_tokenizer="smollm",
        pre_tokenizer_steps=(
            {"type": "Digits", "individual_digits": True},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True},
        ),
        ignore_merges=False,
    ),
    Family(
        architecture="smollm3",
        pre_tokenizer="llama-bpe",
        pre_tokenizer_steps=(
            {"type": "Split", "pattern": {"Regex": LLAMA3_PATTERN}, "behavior": "Isolated", "invert": False},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ),
        ignore_merges=True,
        no_rope_interval=4,
    ),
)


def recognise(config: Json, tokenizer: Json) -> Family | None:
    """Return the family of a model, given its config.json and tokenizer.json, or None if it is not a known one."""
    for family in FAMILIES:
        if _config_matches(family, config) and _tokenizer_matches(family, tokenizer):
            return family
    return None


def rope_theta(config: Json) -> Any:
    """Return the base of the rotary embedding, which transformers 5 moved into `rope_parameters`."""
    return (config.get("rope_parameters") or config).get("rope_theta")


def _config_matches(family: Family, config: Json) -> bool:
    if config.get("model_type") != family.architecture:
        return False
    if not all(config.get(name) for name in DIMENSIONS):
        return False
    if any(config.get(name, plain) != plain for name, plain in PLAIN_SETTINGS.items()):
        return False
    if config.get("head_dim") not in (None, config["hidden_size"] // config["num_attention_heads"]):
        return False
    return _rope_matches(family, config)


def _rope_matches(family: Family, config: Json) -> bool:
    theta = rope_theta(config)
    if not theta or config.get("rope_parameters") not in (None, {"rope_type": "default", "rope_theta": theta}):
        return False
    if family.no_rope_interval is None:
        return True
    layers = range(1, config["num_hidden_layers"] + 1)
    uses_rope = [int(layer % family.no_rope_interval != 0) for layer in layers]
    return config.get("no_rope_layers") == uses_rope


def _tokenizer_matches(family: Family, tokenizer: Json) -> bool:
    model = tokenizer.get("model") or {}
    if model.get("type") != "BPE" or model.get("byte_fallback") or tokenizer.get("normalizer"):
        return False
    if bool(model.get("ignore_merges")) != family.ignore_merges:
        return False
    steps = []
    for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", []):
        steps.append({name: value for name, value in step.items() if name != "trim_offsets"})  # changes no token
    return tuple(steps) == family.pre_tokenizer_steps
