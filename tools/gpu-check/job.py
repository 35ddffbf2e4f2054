"""job.ts in PyTorch with transformers and peft, on as many tokens, from pixels that are already on the device."""

import json
import sys
import time
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from temp import shortcut
from torch.nn.functional import cross_entropy, interpolate
from transformers import LlavaOnevisionForConditionalGeneration

ANSWER_TOKENS = 32


def embeddings(base: Any, pixels: torch.Tensor, tokens: int) -> torch.Tensor:
    parts, embed = base.model, base.get_input_embeddings()
    features = torch.cat([parts.vision_tower(some).last_hidden_state for some in pixels.split(8)])
    grids = parts.multi_modal_projector(features).unflatten(1, (27, 27)).permute(0, 3, 1, 2)
    visual = interpolate(grids, 14, mode="bilinear").permute(0, 2, 3, 1)
    memory = shortcut(visual, embed.weight[:8], parts.image_newline, parts.image_newline, min(10, len(pixels)))
    return torch.cat([memory, embed(torch.arange(tokens - len(memory), device=pixels.device) % 300)])[None]


@torch.inference_mode()
def answer(base: Any, pixels: torch.Tensor, tokens: int) -> None:
    inputs, cache = embeddings(base, pixels, tokens), None
    for _ in range(ANSWER_TOKENS):
        output = base.model.language_model(inputs_embeds=inputs, past_key_values=cache, use_cache=True)
        chosen = base.lm_head(output.last_hidden_state[0, -1]).argmax().item()
        inputs, cache = base.get_input_embeddings().weight[chosen][None, None], output.past_key_values


def step(base: Any, pixels: torch.Tensor, tokens: int, optimizer: torch.optim.Optimizer) -> None:
    hidden = base.model.language_model(inputs_embeds=embeddings(base, pixels, tokens - 1), use_cache=False)
    logits = base.lm_head(hidden.last_hidden_state[0, -ANSWER_TOKENS:]).float()
    cross_entropy(logits, torch.arange(ANSWER_TOKENS, device=pixels.device)).backward()
    norm = torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()
    # Reading a value waits for the device.
    norm.item()


def main() -> None:
    job = json.loads(sys.argv[1])
    dtype = getattr(torch, job["dtype"])
    base = LlavaOnevisionForConditionalGeneration.from_pretrained(f"{job['folder']}/model", torch_dtype=dtype).to(
        job["device"], dtype
    )
    arguments = [base, torch.randn(job["frames"], 3, 384, 384, dtype=dtype, device=job["device"]), job["tokens"]]
    if job["kind"] != "answer":
        base.gradient_checkpointing_enable({"use_reentrant": False})
        get_peft_model(
            base, LoraConfig(r=64, lora_alpha=16, target_modules=r".*\.layers\.\d+\.\w+\.(\w+_proj|fc\d)")
        ).train()
        base.model.multi_modal_projector.requires_grad_(True)
        arguments.append(
            torch.optim.AdamW([weight for weight in base.parameters() if weight.requires_grad], fused=True)
        )
    for _ in range(job["runs"]):
        start = time.perf_counter()
        (answer if job["kind"] == "answer" else step)(*arguments)
    result = {"seconds": time.perf_counter() - start, "tokens": job["tokens"]}
    if job["device"] != "cpu":
        result["gpuBytes"] = torch.cuda.max_memory_allocated(job["device"])
    print(json.dumps(result))


if __name__ == "__main__":
    main()
