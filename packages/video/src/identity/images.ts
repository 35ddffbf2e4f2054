import { createHash } from "node:crypto";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { readBytes } from "../folder/read-image.js";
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
