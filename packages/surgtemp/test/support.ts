import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createEngine, setup as setupEngine } from "@surgkit/engine-torch";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import { encodeImage } from "@surgkit/video";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);
export const tinyModel = (name) => fixture(`models/${name}`);
export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

export async function readyEngine(dtype = "float32") {
  const device = process.env.SURGKIT_TEST_DEVICE;
  await setupEngine({ device });
  await setupKernels({ device });
  return createEngine({ device, dtype });
}

/** The pixels of draw_frame in fixtures/reference.py. */
function drawFrame(number, width, height) {
  const data = new Uint8Array(width * height * 3).map((_, i) => {
    const [channel, x, y] = [i % 3, Math.floor(i / 3) % width, Math.floor(i / 3 / width)];
    const inside = (x - ((7 * number + 9) % width)) ** 2 + (y - (height >> 1)) ** 2 < Math.floor(height / 3) ** 2;
    return inside ? [230, 20, 30][channel] : (x * (3 + number) + y * 5 * channel + 40 * number) % 256;
  });
  return { width, height, data };
}

export function writeFrames(folder, numbers, [width, height] = [50, 37]) {
  for (const number of numbers)
    writeFileSync(join(folder, `${number}.png`), encodeImage(drawFrame(number, width, height), "png"));
  return folder;
}

/** A copy of a tiny model in `folder`, with its configuration changed by `edit`. */
export function editedModel(folder, name, edit = () => undefined) {
  cpSync(tinyModel(name), folder, { recursive: true });
  const config = readJson(join(folder, "config.json"));
  edit(config);
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  return folder;
}

export const TINY_TRAINING = {
  model: tinyModel("smolvlm"),
  frames: 4,
  topK: 2,
  lora: { rank: 2, alpha: 4 },
  batchSize: 2,
  balance: false,
  grounding: { weight: 0, steps: 0, frames: 4 },
};

/** Six questions, two at each level, about eight drawn frames in `folder`. Each operation has its own footage. */
export function drawnExamples(folder, operation) {
  const video = writeFrames(folder, [0, 1, 2, 3, 4, 5, 6, 7], [operation.charCodeAt(0) - 15, 37]);
  return ["perception", "assessment", "reasoning"].flatMap((level, i) =>
    [0, 4].map((from) => ({
      id: `${operation}/${level}/${from}`,
      video,
      operation,
      level,
      span: { from, to: from + 4 },
      question: ["Is the disc there?", "How good is it?", "Why?"][i],
      // The tiny model's frozen head cannot rank "N" first, whatever is trained.
      reference: from === 0 ? "Yes." : "Gone.",
      support: i === 0 ? { subject: "disc", spans: from === 0 ? [{ from: 1, to: 3 }] : [] } : undefined,
      provenance: { dataset: "drawn", licence: "CC0-1.0" },
    })),
  );
}
