"""Converts a small Llama-style model from Hugging Face's files to GGUF, without torch.

Usage: to_gguf.py MODEL_FOLDER OUTPUT.gguf
"""

# numpy and gguf are installed for this script alone, and not beside the linters.
# mypy: disable-error-code="import-not-found"

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import gguf
import numpy as np
from numpy.typing import NDArray

Weights: TypeAlias = NDArray[np.float32]


def read_tensors(path: Path) -> Iterator[tuple[str, Weights]]:
    """Reads a safetensors file: the length of a JSON index, the index, then the data."""
    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
        index.pop("__metadata__", None)
        for name, entry in index.items():
            if entry["dtype"] != "BF16":
                sys.exit(f"{name} is {entry['dtype']}; only BF16 is supported")
            start, end = entry["data_offsets"]
            file.seek(data_start + start)
            # numpy has no bfloat16, which is the upper half of a float32.
            halves = np.zeros(((end - start) // 2, 2), dtype="<u2")
            halves[:, 1] = np.frombuffer(file.read(end - start), dtype="<u2")
            yield name, halves.view(np.float32).reshape(entry["shape"])


def interleave_heads(weights: Weights, head_size: int) -> Weights:
    """Hugging Face rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    rows = np.arange(len(weights))
    within = rows % head_size
    return weights[rows - within + within // 2 + within % 2 * (head_size // 2)]


def describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    for add, key in (
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
    ):
        add(config[key])


def describe_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens])
    writer.add_add_bos_token(False)
    # The merges, the special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def convert(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source, weights in read_tensors(folder / "model.safetensors"):
        name = names.get_name(source, try_suffixes=[".weight"])
        if name is None:
            sys.exit(f"{source} is no tensor of a Llama model")
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            weights = interleave_heads(weights, config["hidden_size"] // config["num_attention_heads"])
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
