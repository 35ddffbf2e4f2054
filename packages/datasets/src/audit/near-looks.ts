// Finds near hashes without comparing all pairs, by bit sampling (Indyk and Motwani, 1998).
import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskOptions } from "@surgkit/base";
import { shuffled } from "@surgkit/base/internal";
import { distance, WORDS } from "./look.js";

/** Of 256 bits. Unrelated frames differ in about 128, and a re-encoded one in about 10. */
export const MAX_DISTANCE = 48;

/** Each round files the looks under another sample of their bits. A copy need agree on only one sample. */
const ROUNDS = 40;
/** Bounds the work where thousands of frames are nearly alike. */
const MAX_CANDIDATES = 32;

function maskOf(round: number, bits: number): Int32Array {
  const mask = new Int32Array(WORDS);
  const all = Array.from({ length: WORDS * 32 }, (_, bit) => bit);
  for (const bit of shuffled(all, { seed: 0, purpose: "audit", step: round }).slice(0, bits)) {
    mask[bit >> 5]! |= 1 << (bit & 31);
  }
  return mask;
}

function bucketOf(looks: Int32Array, index: number, mask: Int32Array, bits: number): number {
  let mixed = 0;
  for (let word = 0; word < WORDS; word++) {
    mixed = Math.imul(mixed ^ (mixed >>> 15) ^ (looks[index * WORDS + word]! & mask[word]!), 0x9e3779b1);
  }
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> (32 - bits);
}

/** For each of `queries`, the index of a look in `known` that is within `MAX_DISTANCE` of it, or -1. */
export async function findNear(known: Int32Array, queries: Int32Array, task: TaskOptions = {}): Promise<Int32Array> {
  const count = known.length / WORDS;
  const found = new Int32Array(queries.length / WORDS).fill(-1);
  // About one look to a bucket, which is what keeps the work linear.
  const bits = Math.max(4, Math.ceil(Math.log2(count + 1)));
  const [heads, next] = [new Int32Array(2 ** bits), new Int32Array(count)];
  for (let round = 0; round < ROUNDS; round++) {
    const mask = maskOf(round, bits);
    heads.fill(-1);
    for (let look = 0; look < count; look++) {
      const bucket = bucketOf(known, look, mask, bits);
      next[look] = heads[bucket]!;
      heads[bucket] = look;
    }
    for (let query = 0; query < found.length; query++) {
      let look = found[query]! < 0 ? heads[bucketOf(queries, query, mask, bits)]! : -1;
      for (let tried = 0; look >= 0 && tried < MAX_CANDIDATES; tried++, look = next[look]!) {
        if (distance(known, look, queries, query) > MAX_DISTANCE) continue;
        found[query] = look;
        break;
      }
    }
    task.onProgress?.({ stage: "Comparing looks", done: round + 1, total: ROUNDS });
    await nextTurn();
    task.signal?.throwIfAborted();
  }
  return found;
}
