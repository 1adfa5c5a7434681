"""Turn SmolLM2's published weights into an 8-bit GGUF file, without torch."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy to read bfloat16)
import numpy as np
from safetensors import safe_open

from deep_researcher.errors import SettingsError
from deep_researcher.llm import hub

Q8 = gguf.GGMLQuantizationType.Q8_0
SMOLLM_VOCABULARY = 49152


def write_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def write_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], template: str) -> None:
    ids, special = tokenizer["model"]["vocab"], {added["id"] for added in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(
        [kinds.CONTROL if n in special else kinds.NORMAL for n in range(len(ids))]
    )
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


def convert(repo: str, folder: Path, say: hub.Say) -> None:
    def read(name: str) -> Any:
        return json.loads(hub.download(repo, name, say).read_bytes())

    config = read("config.json")
    if (config.get("model_type"), config.get("vocab_size")) != ("llama", SMOLLM_VOCABULARY):
        raise SettingsError(f"{repo} has no GGUF file. Name a repository that has one.")
    weights = hub.download(repo, "model.safetensors", say)
    say(f"Converting {repo}, once")
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama", use_temp_file=True)
    write_shape(writer, config)
    write_tokenizer(writer, read("tokenizer.json"), read("tokenizer_config.json")["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(weights, "numpy") as file:
        for key in file.keys():  # noqa: SIM118
            tensor, name = file.get_tensor(key).astype(np.float32), names.get_name(key, [".weight"])
            if key.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates adjacent pairs
                halves = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
            if tensor.ndim == 1:
                writer.add_tensor(str(name), tensor)
            else:
                writer.add_tensor(str(name), gguf.quantize(tensor, Q8), raw_dtype=Q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
