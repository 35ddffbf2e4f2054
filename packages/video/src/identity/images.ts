import { createHash } from "node:crypto";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import { readPngOrigins } from "../derived/embedded.js";
import type { Origin } from "../derived/origin.js";
import { withBytes } from "../file/bytes.js";
import { readBytes } from "../folder/read-image.js";
import { united } from "../ranges.js";
import { idOf } from "./picture-digest.js";

export async function digestImage(path: string): Promise<Buffer> {
  const bytes = await readBytes(path);
  return createHash("sha256").update(bytes).digest();
}

/** Of the images in this order, whatever their names. One that is no image, such as a broken link, is refused only when it is read. */
export function idOfImages(folder: string, names: readonly string[]): Promise<string> {
  return idOf(names.length, 1, (start) =>
    digestImage(join(folder, names[start]!)).catch((error: unknown) => {
      if (error instanceof SurgkitError && error.code !== "READ_FAILED") return Buffer.alloc(0);
      throw error;
    }),
  );
}

/** What exported frames were made from. Any other folder costs a look at its first image alone. */
export async function originsOfImages(folder: string, names: readonly string[]): Promise<Origin[]> {
  const origins: Origin[] = [];
  for (const path of names.map((name) => join(folder, name))) {
    origins.push(...(await withBytes(path, (file) => readPngOrigins(path, file))));
    if (origins.length === 0) break;
  }
  return [...groupBy(origins, ({ id, series, hidden }) => JSON.stringify([id, series, hidden])).values()].map(
    (same) => ({
      ...same[0]!,
      pictures: united(same.flatMap(({ pictures }) => pictures)),
    }),
  );
}
