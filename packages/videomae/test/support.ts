import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scope } from "@surgkit/core";
import { loadTensor, readSafetensors } from "@surgkit/core/weights";
import { createEngine, setup } from "@surgkit/engine-torch";
import { encodeImage } from "@surgkit/video";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);
export const tinyModel = (name) => fixture(`models/${name}`);
export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

export async function readyEngine(dtype = "float32") {
  const device = process.env.SURGKIT_TEST_DEVICE;
  await setup({ device });
  return createEngine({ device, dtype });
}

export async function readTensors(engine, file) {
  const entries = [...(await readSafetensors(file))];
  return new Map(entries.map(([name, entry]) => [name, scope(() => loadTensor(engine, entry).toArray())]));
}

export const furthest = (ours, theirs) =>
  ours.length === theirs.length ? theirs.reduce((most, value, i) => Math.max(most, Math.abs(value - ours[i])), 0) : NaN;

/** As `pixels` in fixtures/make_tiny.py. */
export const pattern = (count) => new Uint8Array(count).map((_, i) => (Math.floor((i * i) / 7) + 31 * i) % 256);

export const TINY = { model: tinyModel("pretrained"), frames: 4, batchSize: 4, clipsAtOnce: 2, epochs: 2 };

export const COLOURS = ["red", "green", "blue"];

/** Noise in which one channel is bright. */
export function drawFrame(colour, seed) {
  const channel = COLOURS.indexOf(colour);
  const data = new Uint8Array(24 * 16 * 3).map(
    (_, i) => ((i * i + 17 * seed * i) % 61) + (i % 3 === channel ? 180 : 0),
  );
  return { width: 24, height: 16, data };
}

/** A folder with a frame for each of `colours`, and a gap for each null. */
export function writeFrames(folder, colours, seed = 0) {
  mkdirSync(folder, { recursive: true });
  for (const [i, colour] of colours.entries()) {
    if (colour) writeFileSync(join(folder, `${i}.png`), encodeImage(drawFrame(colour, seed + i), "png"));
  }
  return folder;
}

/** Six clips of eight frames, two of each colour. */
export function drawnClips(folder, operation) {
  return [...COLOURS, ...COLOURS].map((colour, i) => ({
    id: `${operation}/${i}`,
    video: writeFrames(join(folder, `${operation}-${i}`), Array(8).fill(colour), operation.charCodeAt(0) + i),
    operation,
    task: "colour",
    labels: [colour],
    dataset: "drawn",
    licence: "CC0-1.0",
  }));
}
