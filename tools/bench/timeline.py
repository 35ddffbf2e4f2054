"""The peer of timeline.ts: the same network and updates in PyTorch. Prints its time and held-out accuracy."""

import json
import math
import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

CHANNELS, CLASSES, DROPOUT, RATE, PACE = 32, 7, 0.3, 6e-3, 1.5


class Network(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.input = nn.Linear(width, CHANNELS)
        self.dilated = nn.ModuleList(
            nn.Conv1d(CHANNELS, CHANNELS, 3, padding=2**i, dilation=2**i) for i in range(layers)
        )
        self.mix = nn.ModuleList(nn.Conv1d(CHANNELS, CHANNELS, 1) for _ in range(layers))
        self.output = nn.Conv1d(CHANNELS, CLASSES, 1)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, steps: Tensor) -> Tensor:
        kept = self.dropout(torch.ones(steps.shape[1]))
        x = nn.functional.linear(steps, self.input.weight * kept, self.input.bias).T[None]
        for dilated, mix in zip(self.dilated, self.mix):
            x = x + self.dropout(mix(dilated(x).relu()))
        return self.output(x)[0].T


def main(folder: str, train: int, test: int, layers: int, updates: int) -> None:
    torch.manual_seed(0)
    features = [torch.from_numpy(np.load(Path(folder, f"x{i}.npy"))) for i in range(train + test)]
    phases = [torch.from_numpy(np.load(Path(folder, f"y{i}.npy")))[:, 0].long() for i in range(train + test)]
    width = features[0].shape[1]
    network = Network(width, layers)
    others = [weight for weight in network.parameters() if weight is not network.input.weight]
    groups = [{"params": others}, {"params": [network.input.weight], "lr": RATE * math.sqrt(CHANNELS / width)}]
    optimizer = torch.optim.AdamW(groups, lr=RATE, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, updates)

    started = time.perf_counter()
    sample = torch.cat([x[::8] for x in features[:train]])
    mean, deviation = sample.mean(0), sample.std(0)
    for x in features:
        x.sub_(mean).div_(deviation)
    for _ in range(updates // train):
        for i in torch.randperm(train).tolist():
            stride = PACE ** (2 * torch.rand(()).item() - 1)
            steps = torch.arange(0, len(phases[i]) - 1, stride)[:4096].round().long()
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(features[i].index_select(0, steps)), phases[i][steps]).backward()
            optimizer.step()
            schedule.step()
    seconds = time.perf_counter() - started

    network.eval()
    with torch.no_grad():
        right = [(network(x).argmax(1) == y).float().mean().item() for x, y in zip(features[train:], phases[train:])]
    print(json.dumps({"seconds": seconds, "accuracy": 100 * sum(right) / len(right)}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
