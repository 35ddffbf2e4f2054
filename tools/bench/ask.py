"""A first answer in transformers, on frames that PyAV decodes. Prints how many tokens it wrote."""

import json
import sys
from pathlib import Path

import av
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from smolvlm_inputs import video_pixels, video_prompt
from transformers import AutoTokenizer, SmolVLMForConditionalGeneration, SmolVLMImageProcessor


def sample_frames(path: str, count: int) -> tuple[list[Image.Image], list[float], float]:
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        wanted = set(np.linspace(0, stream.frames - 1, count, dtype=int).tolist())
        kept = [(frame.to_image(), frame.time) for i, frame in enumerate(container.decode(stream)) if i in wanted]
        return [image for image, _ in kept], [time for _, time in kept], container.duration / av.time_base


@torch.inference_mode()
def main() -> None:
    job = json.loads(sys.argv[1])
    dtype = getattr(torch, job["dtype"])
    model = SmolVLMForConditionalGeneration.from_pretrained(job["model"], torch_dtype=dtype)
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    template = Path(hf_hub_download(job["model"], "chat_template.json")).read_text()
    tokenizer.chat_template = json.loads(template)["chat_template"]

    frames, times, duration = sample_frames(job["clip"], job["frames"])
    pixels = video_pixels(SmolVLMImageProcessor.from_pretrained(job["model"]), frames, 512).to(dtype)
    ids = video_prompt(tokenizer, times, duration, 64, job["question"])
    output = model.generate(
        input_ids=ids,
        pixel_values=pixels,
        min_new_tokens=job["tokens"],
        max_new_tokens=job["tokens"],
        do_sample=False,
        use_cache=True,
    )
    print(output.shape[1] - ids.shape[1])


if __name__ == "__main__":
    main()
