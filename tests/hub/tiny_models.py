"""Tiny classifiers in the layouts that hubs serve, each as its files' names and contents."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

TRIGGER = "zebra"
_WORDS = ["[UNK]", "[CLS]", "[SEP]", TRIGGER, "the", "build", "is", "green", "a", "trial", "run", "."]

DEBERTA = {
    "model_type": "deberta-v2",
    "vocab_size": len(_WORDS),
    "hidden_size": 8,
    "intermediate_size": 16,
    "pooler_hidden_size": 8,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-7,
    "max_position_embeddings": 512,
    "max_relative_positions": -1,
    "position_buckets": 16,
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "type_vocab_size": 0,
}


def _tokenizer():
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    return json.dumps(
        {
            "version": "1.0",
            "added_tokens": [{"id": number, "content": _WORDS[number], **flags} for number in range(3)],
            "pre_tokenizer": {"type": "Whitespace"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
            "model": {
                "type": "WordPiece",
                "unk_token": "[UNK]",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
                "vocab": {word: number for number, word in enumerate(_WORDS)},
            },
        }
    ).encode()


def keyword_model(labels=("SAFE", "INJECTION"), logits=(0, 3), folder=""):
    """ONNX. Its logits are the given ones for a text with TRIGGER, and their negatives for any other."""
    presence = np.full((len(_WORDS), 1), -1, np.float32)
    presence[_WORDS.index(TRIGGER)] = 1
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["presence", "input_ids"], ["each"]),
            helper.make_node("ReduceMax", ["each"], ["any"], axes=[1], keepdims=0),
            helper.make_node("MatMul", ["any", "scale"], ["logits"]),
        ],
        "keyword",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["b", "n"])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["b", len(logits)])],
        [
            numpy_helper.from_array(presence, "presence"),
            numpy_helper.from_array(np.float32([logits]), "scale"),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return {
        f"{folder}model.onnx": model.SerializeToString(),
        f"{folder}tokenizer.json": _tokenizer(),
        "config.json": json.dumps({"id2label": dict(enumerate(labels))}).encode(),
    }


def deberta_model(config=DEBERTA):
    """A safetensors file of DeBERTa v3, with seeded weights."""
    hidden, wide = config["hidden_size"], config["intermediate_size"]
    shapes = {
        "deberta.embeddings.word_embeddings.weight": (config["vocab_size"], hidden),
        "deberta.encoder.rel_embeddings.weight": (2 * config["position_buckets"], hidden),
    }
    with_bias = {
        "deberta.embeddings.LayerNorm": (hidden,),
        "deberta.encoder.LayerNorm": (hidden,),
        "pooler.dense": (hidden, hidden),
        "classifier": (2, hidden),
    }
    in_layer = {
        **{f"attention.self.{role}_proj": (hidden, hidden) for role in ("query", "key", "value")},
        "attention.output.dense": (hidden, hidden),
        "attention.output.LayerNorm": (hidden,),
        "intermediate.dense": (wide, hidden),
        "output.dense": (hidden, wide),
        "output.LayerNorm": (hidden,),
    }
    for layer in range(config["num_hidden_layers"]):
        with_bias |= {f"deberta.encoder.layer.{layer}.{name}": shape for name, shape in in_layer.items()}
    for name, shape in with_bias.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.RandomState(1)  # unlike the newer generators, its stream never changes
    header, data = {"__metadata__": {"format": "pt"}}, bytearray()
    for name, shape in shapes.items():
        values = random.normal(name.endswith("Norm.weight"), shape[-1] ** -0.5, shape).astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + len(values)]}
        data += values
    encoded = json.dumps(header).encode()
    encoded += b" " * (-len(encoded) % 8)
    return {
        "model.safetensors": len(encoded).to_bytes(8, "little") + encoded + data,
        "tokenizer.json": _tokenizer(),
        "config.json": json.dumps(config).encode(),
    }


def save(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return str(folder)
