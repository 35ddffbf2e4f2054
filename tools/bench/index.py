"""A vector for each second of a video, by PyAV and transformers. Saves them, and prints how many there are."""

import json
import sys
from itertools import islice

import av
import numpy as np
import torch
from frames import by_decoding, by_seeking
from transformers import SiglipVisionModel

BATCH = 8


@torch.inference_mode()
def main() -> None:
    job = json.loads(sys.argv[1])
    dtype = getattr(torch, job["dtype"])
    model = SiglipVisionModel.from_pretrained(job["model"], torch_dtype=dtype)
    read = {"decoding": by_decoding, "seeking": by_seeking}[job["reading"]]
    vectors: list[np.ndarray] = []
    with av.open(job["video"]) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        frames = read(container, stream, job["seconds"])
        while batch := list(islice(frames, BATCH)):
            pixels = torch.from_numpy(np.stack(batch)).permute(0, 3, 1, 2) / 127.5 - 1
            vectors.append(model(pixels.to(dtype)).pooler_output.float().numpy())
    track = np.concatenate(vectors)
    np.save(job["out"], track)
    print(len(track))


if __name__ == "__main__":
    main()
