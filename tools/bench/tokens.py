"""Prints transformers' milliseconds for each token after a prompt, and writes the same language model for llama.cpp."""

import json
import sys
import time
from typing import Any

import gguf
import torch
from transformers import SmolVLMForConditionalGeneration


def write_gguf(model: Any, path: str) -> None:
    """Without a tokenizer, and with rotary pairs left in transformers' order: neither changes the time."""
    config, writer = model.config.text_config, gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    weights = {f"model.{name}": value for name, value in model.model.text_model.state_dict().items()}
    for name, value in (weights | {"lm_head.weight": model.lm_head.weight}).items():
        halved = value.ndim > 1 and value.dtype == torch.bfloat16
        kind = gguf.GGMLQuantizationType.BF16 if halved else gguf.GGMLQuantizationType.F32
        data = gguf.quantize(value.detach().float().numpy(), kind)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class Clock:
    """A streamer, which is given the prompt and then each token."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def put(self, _: torch.Tensor) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        pass


@torch.inference_mode()
def main() -> None:
    job = json.loads(sys.argv[1])
    model = SmolVLMForConditionalGeneration.from_pretrained(job["model"], torch_dtype=getattr(torch, job["dtype"]))
    ids, tokens, clock = torch.randint(100, 40_000, (1, job["prompt"])), job["tokens"], Clock()
    model.generate(
        input_ids=ids, min_new_tokens=tokens, max_new_tokens=tokens, do_sample=False, use_cache=True, streamer=clock
    )
    write_gguf(model, job["gguf"])
    print(1000 * (clock.times[-1] - clock.times[1]) / (tokens - 1))


if __name__ == "__main__":
    main()
