// What the processes of a data-parallel run exchange. Alone, a process exchanges nothing.
import { deserialize, serialize } from "node:v8";
import type { Engine } from "../engine.js";
import { scope, unscoped } from "../scope.js";
import { Tensor } from "../tensor.js";

/** 25 MB: large enough to use a link's bandwidth, and small beside the gradients. */
const BUCKET_ELEMENTS = 6_250_000;

/** Every rank's value, in order. NaN and typed arrays arrive as they are. No rank goes on until all have come. */
export function gather<T>(engine: Engine, value: T): T[] {
  const { ranks } = engine.backend;
  if (!ranks) return [value];
  return ranks.gather(serialize(value).toString("base64")).map((text) => deserialize(Buffer.from(text, "base64")) as T);
}

/** Replaces each float32 tensor with its sum over the ranks. */
export function sumOverRanks(engine: Engine, tensors: Tensor[]): void {
  for (let first = 0, end = 0; first < tensors.length; first = end) {
    let size = 0;
    while (end < tensors.length && (end === first || size + tensors[end]!.size <= BUCKET_ELEMENTS))
      size += tensors[end++]!.size;
    const parts = tensors.slice(first, end);
    using bucket = new Tensor(engine, engine.backend.ranks!.sum(parts.map(({ handle }) => handle)), [size], "float32");
    let offset = 0;
    for (const [i, part] of parts.entries()) {
      using own = part;
      tensors[first + i] = unscoped(() =>
        scope(() => bucket.slice(0, offset, (offset += own.size)).reshape(own.shape)),
      );
    }
  }
}

/** What to tell a user whose steps, of `batches` each, do not share out evenly. */
export function idleNotices({ ranks }: Engine, batches: number, remedy: string): string[] {
  return batches % ranks === 0
    ? []
    : [`A step has ${batches} to share among ${ranks} ranks, so some will wait. ${remedy}`];
}
