import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { fileError } from "@surgkit/base/internal";
import { timelineOf, type Recording } from "../recording.js";

/** Changes when a recording's files are saved again, or its timing, exclusions, masks or crop change. It reads no pixel. */
export async function fingerprintOf(recording: Recording): Promise<string> {
  const hash = createHash("sha256");
  for (const { source, place, allowed, masks, crop } of timelineOf(recording).parts) {
    hash.update(JSON.stringify([place, source.duration, allowed, masks, crop]));
    for (const path of source.names?.map((name) => join(source.path, name)) ?? [source.path]) {
      const { size, mtimeMs } = await stat(path).catch((error: unknown) => {
        throw fileError(error, "read", path);
      });
      hash.update(`${size} ${Math.floor(mtimeMs / 1000)},`);
    }
  }
  return hash.digest("hex");
}
