"""Writes a model with random weights, small enough to convert and serve in a moment."""

import json
import struct

import gguf
import numpy as np

from core.models.local.families import FAMILIES

WIDTH, HEADS, KV_HEADS, LAYERS = 64, 2, 1, 4
SPECIAL = ["<|im_start|>", "<|im_end|>"]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
TOKENS = [*gguf.vocab.bytes_to_unicode().values(), "ab", *SPECIAL]


def write_model(folder, *, model_type="llama", dtype="F32", seed=0, **config):
    """Write the model's folder and return its weights. It writes letters, and never ends a reply by itself."""
    folder.mkdir(parents=True, exist_ok=True)
    family = next((family for family in FAMILIES if family.architecture == model_type), FAMILIES[0])
    files = {
        "config.json": {
            "model_type": model_type,
            "max_position_embeddings": 16384,
            "hidden_size": WIDTH,
            "intermediate_size": WIDTH,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": HEADS,
            "num_key_value_heads": KV_HEADS,
            "rms_norm_eps": 1e-5,
            "rope_theta": 10000,
            "no_rope_layers": [1, 1, 1, 0],
            "vocab_size": len(TOKENS),
            **config,
        },
        "tokenizer.json": {
            "added_tokens": [{"id": TOKENS.index(text), "content": text, "special": True} for text in SPECIAL],
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": family.pre_tokenizer_steps},
            "model": {
                "type": "BPE",
                "ignore_merges": family.ignore_merges,
                "vocab": {text: number for number, text in enumerate(TOKENS)},
                "merges": ["a b"],
            },
        },
        "tokenizer_config.json": {"bos_token": SPECIAL[0], "eos_token": SPECIAL[1], "chat_template": TEMPLATE},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    weights = _random_weights(seed)
    _write_safetensors(folder / "model.safetensors", weights, dtype)
    return weights


def _random_weights(seed):
    random = np.random.default_rng(seed)
    kv_width = WIDTH // HEADS * KV_HEADS

    def matrix(rows):
        return random.normal(0, 0.15, (rows, WIDTH)).astype(np.float32)

    ones = np.ones(WIDTH, np.float32)
    is_letter = np.array([token.isascii() and token.isalpha() for token in TOKENS], np.float32)
    weights = {
        "model.embed_tokens.weight": matrix(len(TOKENS)),
        "model.norm.weight": ones,
        "lm_head.weight": matrix(len(TOKENS)) * is_letter[:, None],
    }
    for layer in range(LAYERS):
        parts = {
            "input_layernorm": ones,
            "post_attention_layernorm": ones,
            "self_attn.q_proj": matrix(WIDTH),
            "self_attn.k_proj": matrix(kv_width),
            "self_attn.v_proj": matrix(kv_width),
            "self_attn.o_proj": matrix(WIDTH),
            "mlp.gate_proj": matrix(WIDTH),
            "mlp.up_proj": matrix(WIDTH),
            "mlp.down_proj": matrix(WIDTH),
        }
        weights |= {f"model.layers.{layer}.{name}.weight": values for name, values in parts.items()}
    return weights


def _write_safetensors(path, weights, dtype):
    header, data = {}, b""
    for name, values in weights.items():
        stored = gguf.quantize(values, gguf.GGMLQuantizationType[dtype]).tobytes()
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [len(data), len(data) + len(stored)]}
        data += stored
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
