"""job.ts in PyTorch with transformers and peft, on the same frames and as many tokens."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from PIL import Image
from temp import eager, shortcut
from torch.nn.functional import cross_entropy, interpolate
from transformers import LlavaOnevisionForConditionalGeneration, VideoMAEConfig, VideoMAEForPreTraining

ANSWER_TOKENS = 32
job: dict[str, Any] = json.loads(sys.argv[1])
device, dtype = torch.device(job["device"]), getattr(torch, job["dtype"])
seconds: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(stage: str, count: int = 1) -> Iterator[None]:
    start = time.perf_counter()
    yield
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    seconds[stage].append((time.perf_counter() - start) / count)


def time_temp() -> None:
    shapes = [(job["frames"], 14, 14), (24,), (), ()]
    inputs = [torch.randn(*shape, 3584, device=device, dtype=dtype, requires_grad=True) for shape in shapes]
    top_k = min(10, job["frames"])
    for _ in range(job["runs"]):
        with timed("forward"), torch.no_grad():
            eager(*inputs, top_k)
        with timed("forward and backward"):
            torch.autograd.grad(eager(*inputs, top_k).sum(), inputs)


def load_llava() -> Any:
    return LlavaOnevisionForConditionalGeneration.from_pretrained(f"{job['folder']}/model", torch_dtype=dtype).to(
        device, dtype
    )


def read_frames() -> torch.Tensor:
    images = (Image.open(f"{job['folder']}/frames/{frame}.png") for frame in range(job["frames"]))
    resized = np.stack([np.asarray(image.resize((384, 384), Image.Resampling.BICUBIC)) for image in images])
    return (torch.from_numpy(resized).to(device).permute(0, 3, 1, 2) / 127.5 - 1).to(dtype)


def encode(base: Any, pixels: torch.Tensor) -> torch.Tensor:
    grids = base.model.multi_modal_projector(base.model.vision_tower(pixels).last_hidden_state)
    return interpolate(grids.unflatten(1, (27, 27)).permute(0, 3, 1, 2), 14, mode="bilinear").permute(0, 2, 3, 1)


def embeddings(base: Any, visual: torch.Tensor, tokens: int) -> torch.Tensor:
    newline, embed = base.model.image_newline, base.get_input_embeddings()
    memory = shortcut(visual, embed.weight[:8], newline, newline, min(10, len(visual)))
    return torch.cat([memory, embed(torch.arange(tokens - len(memory), device=device) % 300)])[None]


@torch.inference_mode()
def answer() -> None:
    base = load_llava()

    def choose(inputs: torch.Tensor, cache: Any) -> tuple[torch.Tensor, Any]:
        output = base.model.language_model(inputs_embeds=inputs, past_key_values=cache, use_cache=True)
        chosen = base.lm_head(output.last_hidden_state[0, -1]).argmax().item()
        return base.get_input_embeddings().weight[chosen][None, None], output.past_key_values

    for tokens in job["tokens"]:
        with timed("reading and encoding frames"):
            visual = encode(base, read_frames())
        with timed("memory and prompt"):
            state = choose(embeddings(base, visual, tokens), None)
        with timed("each token", ANSWER_TOKENS - 1):
            for _ in range(ANSWER_TOKENS - 1):
                state = choose(*state)


def train_adapter() -> None:
    base = load_llava()
    base.gradient_checkpointing_enable({"use_reentrant": False})
    get_peft_model(
        base, LoraConfig(r=64, lora_alpha=16, target_modules=r".*\.layers\.\d+\.\w+\.(\w+_proj|fc\d)")
    ).train()
    base.model.multi_modal_projector.requires_grad_(True)
    trained = [weight for weight in base.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, fused=True)
    for tokens in job["tokens"]:
        with timed("reading frames"):
            pixels = read_frames()
        with timed("step"):
            # As transformers' Trainer does. Otherwise peft would run LoRA's products in float32.
            with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
                inputs = embeddings(base, encode(base, pixels), tokens - 1).to(dtype)
                hidden = base.model.language_model(inputs_embeds=inputs, use_cache=False).last_hidden_state
                logits = base.lm_head(hidden[0, -ANSWER_TOKENS:]).float()
            cross_entropy(logits, torch.arange(ANSWER_TOKENS, device=device)).backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            optimizer.zero_grad()


def pretrain() -> None:
    model = VideoMAEForPreTraining(VideoMAEConfig(use_mean_pooling=False)).to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    clips = torch.randint(256, (job["clips"], 16, 3, 224, 224), dtype=torch.uint8)
    hidden = torch.stack([(torch.randperm(196) < 176).repeat(8) for _ in clips])
    for _ in range(job["runs"]):
        with timed("step"):
            with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
                loss = model(clips.to(device) / 127.5 - 1, hidden.to(device)).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()


def main() -> None:
    # The peer at its best: cuDNN's attention is reported to plan anew for each length, so for each token of an answer.
    torch.backends.cuda.enable_cudnn_sdp(job["kind"] != "answer")
    {"temp": time_temp, "answer": answer, "paper": train_adapter, "pretrain": pretrain}[job["kind"]]()
    result = {"seconds": {stage: median(times[1:]) for stage, times in seconds.items()}, "tokens": job["tokens"]}
    if device.type == "cuda":
        result["gpuBytes"] = torch.cuda.max_memory_allocated(device)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
