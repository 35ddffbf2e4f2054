"""Reads evenly spaced frames of a video as RGB, with decord or PyAV. Prints how many it read."""

import sys
from collections.abc import Iterator

import numpy as np


def with_decord(path: str, count: int) -> Iterator[np.ndarray]:
    import decord

    reader = decord.VideoReader(path)
    for index in np.linspace(0, len(reader) - 1, count, dtype=int):
        yield reader[index].asnumpy()


def with_pyav(path: str, count: int) -> Iterator[np.ndarray]:
    import av

    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        for index in np.linspace(0, stream.frames - 1, count, dtype=int):
            stamp = stream.start_time + int(index) * stream.duration // stream.frames
            container.seek(stamp, stream=stream)
            yield next(frame for frame in container.decode(stream) if frame.pts >= stamp).to_ndarray(format="rgb24")


if __name__ == "__main__":
    read = {"decord": with_decord, "av": with_pyav}[sys.argv[1]]
    print(sum(1 for _ in read(sys.argv[2], int(sys.argv[3]))))
