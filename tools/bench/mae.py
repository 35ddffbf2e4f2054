"""VideoMAE-Base in transformers, on tensors that are already in memory. Prints the seconds of each step or pass."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from transformers import VideoMAEConfig, VideoMAEForPreTraining, VideoMAEForVideoClassification


def pretraining_step(job: dict[str, Any]) -> Callable[[], Any]:
    model = VideoMAEForPreTraining(VideoMAEConfig(use_mean_pooling=False)).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, betas=(0.9, 0.95), fused=True)
    pixels = torch.randn(job["clips"], 16, 3, 224, 224)
    hidden = torch.stack([(torch.randperm(196) < 176).repeat(8) for _ in pixels])

    def step() -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=job["dtype"] == "bfloat16"):
            loss = model(pixels, hidden).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def classifier_pass(job: dict[str, Any]) -> Callable[[], Any]:
    dtype = getattr(torch, job["dtype"])
    model = VideoMAEForVideoClassification.from_pretrained(job["model"], torch_dtype=dtype)
    pixels = torch.randn(1, 16, 3, 224, 224, dtype=dtype)
    return torch.inference_mode()(lambda: model(pixels).logits.softmax(-1))


def main() -> None:
    job = json.loads(sys.argv[1])
    if "save" in job:
        VideoMAEForVideoClassification(VideoMAEConfig(num_labels=7)).save_pretrained(job["save"])
        return
    work, seconds = classifier_pass(job) if "model" in job else pretraining_step(job), []
    for _ in range(job["runs"]):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
