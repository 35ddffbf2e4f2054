// Against transformers, on checkpoints that it wrote. Both engines run this.
import { scope, valueAndGrad } from "@surgkit/core";
import { chain } from "@surgkit/core/internal";
import { train } from "@surgkit/core/training";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { loadNetwork } from "../src/checkpoint/load.js";
import { hasDecoder } from "../src/checkpoint/source.js";
import { parameterGroups } from "../src/training/groups.js";
import { LabelLoss } from "../src/training/labels.js";
import { fixture, furthest, pattern, readJson, readTensors, tinyModel } from "./support.js";
import { openSource } from "../src/checkpoint/open.js";

const TOLERANCE = 1e-4;
const peer = readJson(fixture("training.json"));
const CLASSES = { names: ["a", "b", "c"], multiLabel: false };
const ORIGINAL = {
  encoder: { width: 16, layers: 2, heads: 2, mlpWidth: 24 },
  decoder: { width: 8, layers: 2, heads: 2, mlpWidth: 12 },
  imageSize: 16,
  patchSize: 4,
};
const masks = peer.visibleCells.map((cells) => {
  const tokens = (visible) => [...Array(32).keys()].filter((token) => cells.includes(token % 16) === visible);
  return { visible: tokens(true), hidden: tokens(false) };
});

export function testVideoMaeParity(engine) {
  const scratch = scratchFolders();
  const clips = () => engine.tensor(pattern(2 * 4 * 16 * 16 * 3), [2, 4, 16, 16, 3]);
  const logitsOf = (network, recompute) =>
    network.logits(
      chain(
        clips(),
        network.embedding(() => ({ recompute })),
      ),
    );
  const LOSSES = {
    pretrained: (network, recompute) => network.reconstructionLoss(clips(), masks, recompute),
    classifier(network, recompute) {
      const loss = new LabelLoss(CLASSES);
      return loss.of(
        logitsOf(network, recompute),
        ["c", "a"].map((label) => loss.targetsOf({ labels: [label] }, peer.smoothing)),
      );
    },
  };

  async function load(name) {
    const source = await openSource({
      model: tinyModel(name),
      frames: 4,
      architecture: name.endsWith(".pth") ? ORIGINAL : null,
    });
    return loadNetwork(source, hasDecoder(source) ? { pretrain: true } : {}, { engine });
  }

  function expectSame(ours, recorded, kind) {
    const theirs = [...recorded]
      .filter(([name]) => name.startsWith(kind))
      .map(([name, values]) => [name.split(" ")[1], values]);
    expect([...ours.keys()].sort()).toEqual(theirs.map(([name]) => name).sort());
    for (const [name, values] of theirs) {
      // In proportion where they are small, or zeros would pass.
      expect(furthest(ours.get(name), values), name).toBeLessThan(
        TOLERANCE * Math.min(1, 10 * Math.max(...values.map(Math.abs))),
      );
    }
  }

  describe("VideoMAE", () => {
    test.each([
      ["pretrained", "outputs", "pretrained"],
      ["renamed", "outputs", "pretrained"],
      ["pretrained.pth", "outputs", "pretrained.pth"],
      ["classifier", "outputs", "classifier"],
      ["classifier.pth", "outputs", "classifier.pth"],
      ["pretrained-v1", "others", "pretrained-v1"],
      ["classifier-v1", "others", "classifier-v1"],
    ])("%s gives transformers' logits", async (name, file, key) => {
      using network = await load(name);
      const ours = scope(() =>
        (key.startsWith("classifier") ? logitsOf(network) : network.reconstruct(clips(), masks).predicted).toArray(),
      );
      expect(furthest(ours, (await readTensors(engine, fixture(`${file}.safetensors`))).get(key))).toBeLessThan(
        TOLERANCE,
      );
    });

    test("the loss for several labels is binary cross-entropy", async () => {
      using network = await load("classifier");
      const loss = new LabelLoss({ ...CLASSES, multiLabel: true });
      const targets = [["a", "c"], []].map((labels) => loss.targetsOf({ labels }, 0));
      const theirs = (await readTensors(engine, fixture("outputs.safetensors"))).get("several labels");
      expect(scope(() => loss.of(logitsOf(network), targets).item())).toBeCloseTo(theirs[0], 4);
    });

    test.each(
      Object.keys(LOSSES).flatMap((name) => [
        [name, false],
        [name, true],
      ]),
    )("every gradient of %s is PyTorch's, with checkpointing %s", async (name, recompute) => {
      using network = await load(name);
      const entries = network.parameters.entries();
      const ours = scope(() => {
        const { gradients } = valueAndGrad(
          () => LOSSES[name](network, recompute),
          entries.map(([, parameter]) => parameter),
        );
        return new Map(entries.map(([own], i) => [own, gradients[i].toArray()]));
      });
      expectSame(ours, await readTensors(engine, fixture(`${name}.safetensors`)), "gradient");
    });

    test.each(Object.keys(LOSSES))("20 steps on %s give PyTorch's losses and weights", async (name) => {
      using network = await load(name);
      const { curves, weights } = await train({
        engine,
        folder: scratch(),
        settings: {},
        operations: [],
        groups: parameterGroups(network, { ...peer, layerDecay: name === "classifier" ? peer.layerDecay : 1 }),
        stages: [{ name, batches: peer.steps }],
        optimizer: { warmUp: peer.warmUp, betas: peer.betas },
        batch: () => null,
        loss: () => ({ loss: LOSSES[name](network, false) }),
      });
      const theirs = await readTensors(engine, fixture(`${name}.safetensors`));
      expect(
        furthest(
          curves.steps.map(({ loss }) => loss),
          theirs.get("losses"),
        ),
      ).toBeLessThan(TOLERANCE);
      expectSame(await readTensors(engine, weights.latest), theirs, "weight");
    });

    test("an inflated ViT gives the image model's tokens in each slice of a still clip", async () => {
      const theirs = (await readTensors(engine, fixture("outputs.safetensors"))).get("vit");
      expect(furthest(await tokensOfStill(engine, tinyModel("vit"), 16), [...theirs, ...theirs])).toBeLessThan(
        TOLERANCE,
      );
    });
  });
}

/** Of four equal frames. */
export async function tokensOfStill(engine, model, side) {
  using network = await loadNetwork(await openSource({ model, frames: 4 }), {}, { engine });
  return scope(() => {
    const still = engine.tensor(pattern(3 * side ** 2), [1, 1, side, side, 3]).broadcastTo([1, 4, side, side, 3]);
    return chain(still, network.embedding().slice(0, -1)).toArray();
  });
}
