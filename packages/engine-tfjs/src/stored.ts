import { closeSync, openSync, readSync } from "node:fs";
import { SurgkitError } from "@surgkit/base";
import { fileError } from "@surgkit/base/internal";
import { BYTES_PER_ELEMENT, elementCount, type StoredTensor } from "@surgkit/core/experimental";
import { allocateOnHost } from "./host.js";
import { execute, TYPE_CODES, upload, type Value } from "./value.js";

/** Node reads less than 2 GiB in one call. */
const MOST_BYTES_PER_READ = 2 ** 30;

function readInto(target: Uint8Array, { path, offset }: StoredTensor): void {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    for (let done = 0; done < target.length;) {
      const read = readSync(file, target, done, Math.min(target.length - done, MOST_BYTES_PER_READ), offset + done);
      if (read === 0) throw new SurgkitError("BAD_CHECKPOINT", `${path} ends before a tensor does. Fetch it again.`);
      done += read;
    }
  } catch (error) {
    throw fileError(error, "read", path);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** A tensor from a file, in float32. */
export function readStored(stored: StoredTensor): Value {
  const { shape, dtype } = stored;
  const count = elementCount(shape);
  const bytes = count * BYTES_PER_ELEMENT[dtype];
  // The binding takes no 16-bit array, so such values travel in pairs, as the bits of whole numbers.
  const words = allocateOnHost({ shape: [Math.ceil(bytes / 4)], dtype: dtype === "float32" ? dtype : "int32" });
  readInto(new Uint8Array(words.buffer, 0, bytes), stored);
  if (dtype === "float32") return upload(words, shape);
  const pairs = execute("Bitcast", [upload(words)], { type: { type: TYPE_CODES[dtype] } });
  return pairs
    .cast("float32")
    .reshape([2 * words.length])
    .slice(0, 0, count)
    .reshape(shape);
}
