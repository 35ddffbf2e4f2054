import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createEngine, setup as setupEngine } from "@surgkit/engine-torch";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import { encodeImage } from "@surgkit/video";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);
export const tinyModel = (name) => fixture(`models/${name}`);
export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

export async function readyEngine(dtype = "float32") {
  await setupEngine();
  await setupKernels();
  return createEngine({ dtype });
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
