import { scope } from "@surgkit/core";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { drawAugmentation } from "../src/data/augment.js";
import { fixedAreas } from "../src/data/framing.js";
import { autoContrast, enhance, equalize, mirror, rotate, warp } from "../src/data/image-operations.js";
import { ClipOrder } from "../src/data/order.js";
import { readViews } from "../src/data/read-views.js";
import { geometryOf, originalConfig } from "../src/model/config.js";
import { tubeMask } from "../src/model/mask.js";
import { randomStream } from "../src/random.js";
import { dropPaths, mixBatch } from "../src/training/regularise.js";
import { drawFrame, fixture, furthest, pattern, readTensors, readyEngine, writeFrames } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const keyOf = (seed) => ({ seed, purpose: "test" });

test("a tube mask hides the same 176 patches in each of Base's 8 slices", () => {
  const config = originalConfig(geometryOf("base"));
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const { visible, hidden } = tubeMask(config, 0.9, keyOf(seed));
      expect([visible.length, hidden.length, new Set(visible.map((token) => token % 196)).size]).toEqual([
        160, 1408, 20,
      ]);
      expect(visible).not.toEqual(tubeMask(config, 0.9, keyOf(seed + 1)).visible);
    }),
    { numRuns: 20 },
  );
});

describe("the order of clips", () => {
  const clipsOf = (sizes) =>
    sizes.flatMap((size, s) => Array.from({ length: size }, (_, i) => ({ id: `${s}/${i}`, dataset: `${s}` })));
  const sizes = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 4 });

  test("has each clip once in an epoch, wherever it is looked up from", () => {
    fc.assert(
      fc.property(sizes, fc.nat(5), (sizes, epoch) => {
        const clips = clipsOf(sizes);
        const [order, draws] = [new ClipOrder(clips, null, keyOf(1)), clips.map((_, i) => epoch * clips.length + i)];
        const drawn = draws.map((draw) => order.at(draw));
        expect(new Set(drawn)).toEqual(new Set(clips));
        expect(draws.map((draw) => new ClipOrder(clips, null, keyOf(1)).at(draw))).toEqual(drawn);
      }),
    );
  });

  test("gives sources their weights, and a source's clips equal turns", () => {
    const order = new ClipOrder(clipsOf([30, 6, 4]), { 0: 1, 1: 3, 2: 0 }, keyOf(1));
    const drawn = Array.from({ length: 120 }, (_, draw) => order.at(draw).id);
    const turns = (source) =>
      new Set(
        clipsOf([30, 6, 4])
          .filter(({ dataset }) => dataset === source)
          .map(({ id }) => drawn.filter((own) => own === id).length),
      );
    expect(["0", "1", "2"].map(turns)).toEqual([new Set([1]), new Set([15]), new Set([0])]);
  });
});

describe("views", () => {
  const video = writeFrames(scratch(), Array(10).fill("red"));
  const viewConfig = { frames: 2, stride: 4, frameSeconds: null, side: 16, framing: "crop" };
  /** The frames of each window, told by the square at their left, which is not resized. */
  async function framesOf(changes, clip) {
    const lefts = Array.from({ length: 10 }, (_, i) =>
      drawFrame("red", i)
        .data.filter((_, at) => at % 72 < 48)
        .join(),
    );
    const views = await readViews(
      { video, viewConfig: { ...viewConfig, ...changes }, clip, views: { segments: 3, crops: 3 } },
      new AbortController().signal,
    );
    return views.map(([left]) => [0, 768].map((at) => lefts.indexOf(left.subarray(at, at + 768).join())));
  }

  test.each([
    [
      "by stride",
      {},
      {},
      [
        [0, 4],
        [3, 7],
        [5, 9],
      ],
    ],
    [
      "by real time",
      { frameSeconds: 1 },
      { frameSeconds: 0.5 },
      [
        [0, 2],
        [4, 6],
        [7, 9],
      ],
    ],
    ["before the padding", {}, { padding: 7 }, [[0, 2]]],
  ])("take frames %s", async (_, changes, clip, frames) => {
    expect(await framesOf(changes, clip)).toEqual(frames);
  });

  test("are cropped along the long edge", () => {
    expect(fixedAreas({ width: 100, height: 200 }, "crop", 3).map(({ x, y }) => [x, y])).toEqual([
      [0, 0],
      [0, 0.25],
      [0, 0.5],
    ]);
  });
});

describe("augmentation", () => {
  const image = { width: 24, height: 20, data: pattern(24 * 20 * 3).map((value) => (value >> 1) + 40) };
  const OURS = {
    autoContrast,
    equalize,
    mirror,
    ...Object.fromEntries(
      ["colour", "contrast", "brightness", "sharpness"].map((name) => [name, (own) => enhance(own, name, 1.6)]),
    ),
    rotate: (own) => rotate(own, 20),
    warp: (own) => warp(own, [1, 0.2, 3, -0.1, 1, 0]),
  };

  test.each(Object.keys(OURS))("%s is Pillow's, to a level", async (name) => {
    const theirs = (await readTensors(engine, fixture("others.safetensors"))).get(name);
    expect(furthest(OURS[name](image), theirs)).toBeLessThanOrEqual(1);
  });

  test("does the same to every frame of a clip, of any shape", () => {
    const augmentation = fc.record({
      crop: fc.constantFrom("none", "scales", "random"),
      operations: fc.nat(6),
      magnitude: fc.nat(10),
      flip: fc.boolean(),
    });
    const side = fc.integer({ min: 1, max: 40 });
    fc.assert(
      fc.property(
        augmentation,
        side,
        side,
        fc.constantFrom("crop", "whole"),
        fc.nat(),
        (own, width, height, framing, seed) => {
          const frame = { width, height, data: pattern(3 * width * height) };
          const edit = drawAugmentation(
            { ...own, erase: 0 },
            { size: frame, framing, side: 8 },
            randomStream(keyOf(seed)),
          );
          expect(edit(frame)).toHaveLength(192);
          expect(edit(frame)).toEqual(edit(frame));
        },
      ),
    );
  });

  test("mixup and cutmix give a clip's label the share of the pixels that stay its own", () => {
    const shares = new Set();
    fc.assert(
      fc.property(fc.constantFrom([0.8, 0], [0, 1], [0.8, 1]), fc.nat(), ([mixup, cutmix], seed) =>
        scope(() => {
          const plain = engine.tensor([1, 0], [2, 1, 1, 1, 1]).broadcastTo([2, 2, 8, 8, 3]);
          const { pixels, targets } = mixBatch(plain, [[1], [0]], { mixup, cutmix }, keyOf(seed));
          expect(furthest(pixels.reshape([2, -1]).mean(1).toArray(), targets.flat())).toBeLessThan(1e-5);
          shares.add(targets[0][0]);
        }),
      ),
    );
    expect(shares.size).toBeGreaterThan(10);
  });

  test("drop path spares the first block, drops the last at its rate, and keeps the mean", () => {
    const scalesAt = dropPaths(
      Array.from({ length: 4000 }, (_, sample) => ({ keyFor: (purpose) => ({ seed: 0, purpose, sample }) })),
      3,
      0.2,
    );
    expect(new Set(scalesAt(0).flat())).toEqual(new Set([1]));
    expect(new Set(scalesAt(2).flat())).toEqual(new Set([0, 1.25]));
    expect(
      scalesAt(2)
        .flat()
        .reduce((sum, scale) => sum + scale) / 8000,
    ).toBeCloseTo(1, 1);
  });
});
