import { createHash } from "node:crypto";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import { readPngOrigins } from "../derived/embedded.js";
import type { Origin } from "../derived/origin.js";
import { readBytes } from "../folder/read-image.js";
import { united } from "../ranges.js";
import { idOf } from "./picture-digest.js";

/** An image's name, and the start of its digest. */
export type ImageSample = [name: string, digest: string];

export async function digestImage(path: string): Promise<Buffer> {
  const bytes = await readBytes(path);
  return createHash("sha256").update(bytes).digest();
}

/** A file that is no image, such as a broken link, is refused only when its frame is read. */
const sampleAt = (path: string): Promise<Buffer> =>
  digestImage(path).catch((error: unknown) => {
    if (error instanceof SurgkitError && error.code !== "READ_FAILED") return Buffer.alloc(0);
    throw error;
  });

/** The id of the images in this order, whatever their names, and those that it was taken from. */
export async function identifyImages(
  folder: string,
  names: readonly string[],
): Promise<{ id: string; samples: ImageSample[] }> {
  const samples: ImageSample[] = [];
  const id = await idOf(names.length, 1, async (start) => {
    const digest = await sampleAt(join(folder, names[start]!));
    samples.push([names[start]!, digest.toString("hex", 0, 8)]);
    return digest;
  });
  return { id, samples };
}

/** Of those that are still there. Blank frames are alike in any folder, so one is not enough. */
export async function holdsMostOf(folder: string, samples: readonly ImageSample[]): Promise<boolean> {
  let lead = 0;
  for (const [name, digest] of samples) {
    const now = (await sampleAt(join(folder, name)).catch(() => undefined))?.toString("hex", 0, 8);
    if (now) lead += now === digest ? 1 : -1;
  }
  return lead > 0;
}

/** What exported frames were made from. Any other folder costs a look at its samples alone. */
export async function originsOfImages(
  folder: string,
  names: readonly string[],
  samples: readonly ImageSample[],
): Promise<Origin[]> {
  async function originsOf(some: readonly string[]): Promise<Origin[]> {
    const origins: Origin[] = [];
    for (const path of some.filter((name) => /\.png$/i.test(name)).map((name) => join(folder, name)))
      origins.push(...(await readPngOrigins(path)));
    return origins;
  }
  if ((await originsOf(samples.flatMap(([name, digest]) => (digest ? name : [])))).length === 0) return [];
  const groups = groupBy(await originsOf(names), ({ id, series, hidden }) => JSON.stringify([id, series, hidden]));
  return [...groups.values()].map((same) => ({
    ...same[0]!,
    pictures: united(same.flatMap(({ pictures }) => pictures)),
  }));
}
