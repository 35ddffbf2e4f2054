"""Reads frames of a video as RGB with PyAV, with its threads on. Prints how many it read."""

import sys
from collections.abc import Iterator

import av
import numpy as np

SIDE = 224


def spread(container: av.container.InputContainer, stream: av.VideoStream, count: int) -> Iterator[np.ndarray]:
    for index in np.linspace(0, stream.frames - 1, count, dtype=int):
        stamp = stream.start_time + int(index) * stream.duration // stream.frames
        container.seek(stamp, stream=stream)
        yield next(frame for frame in container.decode(stream) if frame.pts >= stamp).to_ndarray(format="rgb24")


def small(frame: av.VideoFrame) -> np.ndarray:
    return frame.to_ndarray(width=SIDE, height=SIDE, format="rgb24", interpolation="BICUBIC")


def by_decoding(container: av.container.InputContainer, stream: av.VideoStream, count: int) -> Iterator[np.ndarray]:
    """The first frame of each second, from one pass over all the frames."""
    frames = container.decode(stream)
    for second in range(count):
        stamp = stream.start_time + second / stream.time_base
        yield small(next(frame for frame in frames if frame.pts >= stamp))


def by_seeking(container: av.container.InputContainer, stream: av.VideoStream, count: int) -> Iterator[np.ndarray]:
    """The same frames, with a seek for each."""
    for second in range(count):
        stamp = stream.start_time + int(second / stream.time_base)
        container.seek(stamp, stream=stream)
        yield small(next(frame for frame in container.decode(stream) if frame.pts >= stamp))


if __name__ == "__main__":
    read = {"spread": spread, "decoding": by_decoding, "seeking": by_seeking}[sys.argv[1]]
    with av.open(sys.argv[2]) as opened:
        video = opened.streams.video[0]
        video.thread_type = "AUTO"
        print(sum(1 for _ in read(opened, video, int(sys.argv[3]))))
