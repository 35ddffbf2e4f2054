"""For each line it is sent, times equations 7-19 in PyTorch, eager and compiled, and one read of their input."""

import json
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import normalize


def pyramid(visual: Tensor, beta: Tensor, grid: Tensor, frame: Tensor, top_k: int) -> Tensor:
    frames, rows, _, width = visual.shape
    gamma = beta.mean((1, 2))  # 9
    selected = gamma.topk(top_k).indices.sort().values  # 11

    scores = beta[selected]
    weights = scores.flatten().softmax(0).reshape(scores.shape) * scores.numel()  # 12
    patches = visual[selected] * weights[..., None]  # 13
    spatial = torch.cat([patches, grid.expand(top_k, rows, 1, width)], 2).reshape(-1, width)  # 14

    means = visual.mean((1, 2)) * (gamma.softmax(0) * frames)[:, None]  # 15-17
    temporal = torch.stack([means, frame.expand(frames, width)], 1).reshape(-1, width)[:-1]  # 18
    return torch.cat([spatial, temporal])  # 19


def eager(visual: Tensor, text: Tensor, grid: Tensor, frame: Tensor, top_k: int) -> Tensor:
    alpha = normalize(visual, dim=-1) @ normalize(text, dim=-1).T  # 7
    return pyramid(visual, alpha.mean(-1), grid, frame, top_k)  # 8


def shortcut(visual: Tensor, text: Tensor, grid: Tensor, frame: Tensor, top_k: int) -> Tensor:
    """The same, without the patch-by-token tensor."""
    query = normalize(text, dim=-1).mean(0)
    beta = (visual * query).sum(-1) / visual.square().sum(-1).sqrt().clamp_min(1e-12)
    return pyramid(visual, beta, grid, frame, top_k)


def milliseconds(work: Callable[[], Tensor], warm_ups: int, runs: int) -> list[float]:
    times: list[float] = []
    for _ in range(warm_ups + runs):
        start = time.perf_counter()
        work()
        times.append((time.perf_counter() - start) * 1000)
    return times[warm_ups:]


def main() -> None:
    size: dict[str, int] = json.loads(sys.argv[1])
    torch.set_num_threads(size["threads"])
    torch.manual_seed(0)
    width = size["width"]
    visual = torch.randn(size["frames"], size["side"], size["side"], width)
    text, grid, frame = torch.randn(size["textTokens"], width), torch.randn(width), torch.randn(width)
    leaves = [tensor.detach().requires_grad_() for tensor in (visual, text, grid, frame)]
    compiled = torch.compile(shortcut, fullgraph=True)
    for _ in sys.stdin:
        times = {
            "eager": milliseconds(lambda: eager(visual, text, grid, frame, size["topK"]), 1, 2),
            "compiled": milliseconds(
                lambda: torch.autograd.grad(compiled(*leaves, size["topK"]).sum(), leaves)[0], 1, 3
            ),
            "read": milliseconds(visual.sum, 3, 15),
        }
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    main()
