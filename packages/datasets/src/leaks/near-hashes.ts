// Finds near hashes without comparing all pairs, by bit sampling (Indyk and Motwani, 1998).
import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskOptions } from "@surgkit/base";
import { shuffled } from "@surgkit/base/internal";
import { hammingDistance, HASH_WORDS } from "./perceptual-hash.js";

/** Of 256 bits. Unrelated frames differ in about 128, and a re-encoded one in about 10. */
export const MAX_DISTANCE = 48;

/** Each round buckets the hashes by another sample of their bits. A copy need agree on only one sample. */
const ROUNDS = 40;
/** Bounds the work where thousands of frames are nearly alike. */
const MAX_CANDIDATES = 32;

function maskOf(round: number, bits: number): Int32Array {
  const mask = new Int32Array(HASH_WORDS);
  const all = Array.from({ length: HASH_WORDS * 32 }, (_, bit) => bit);
  for (const bit of shuffled(all, { seed: 0, purpose: "audit", step: round }).slice(0, bits)) {
    mask[bit >> 5]! |= 1 << (bit & 31);
  }
  return mask;
}

function fillBuckets(buckets: Int32Array, hashes: Int32Array, mask: Int32Array, bits: number): void {
  for (let index = 0; index < buckets.length; index++) {
    let mixed = 0;
    for (let word = 0; word < HASH_WORDS; word++) {
      mixed = Math.imul(mixed ^ (mixed >>> 15) ^ (hashes[index * HASH_WORDS + word]! & mask[word]!), 0x9e3779b1);
    }
    buckets[index] = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> (32 - bits);
  }
}

/** Turns each hash's bucket into the next hash in that bucket. `heads` gets the first of each. */
function chain(buckets: Int32Array, heads: Int32Array): void {
  heads.fill(-1);
  for (let index = 0; index < buckets.length; index++) {
    const bucket = buckets[index]!;
    buckets[index] = heads[bucket]!;
    heads[bucket] = index;
  }
}

/** For each of `queries`, the index of a hash in `known` that is within `MAX_DISTANCE` of it, or -1. */
export async function findNearHashes(
  known: Int32Array,
  queries: Int32Array,
  task: TaskOptions = {},
): Promise<Int32Array> {
  const count = known.length / HASH_WORDS;
  const found = new Int32Array(queries.length / HASH_WORDS).fill(-1);
  // About one hash to a bucket, which is what keeps the work linear.
  const bits = Math.max(4, Math.ceil(Math.log2(count + 1)));
  const [heads, next] = [new Int32Array(2 ** bits), new Int32Array(count)];
  const [candidates, open] = [new Int32Array(found.length), new Int32Array(found.length)];
  for (let round = 0; round < ROUNDS; round++) {
    const mask = maskOf(round, bits);
    fillBuckets(next, known, mask, bits);
    chain(next, heads);
    fillBuckets(candidates, queries, mask, bits);
    for (let query = 0; query < found.length; query++) {
      open[query] = query;
      candidates[query] = found[query]! < 0 ? heads[candidates[query]!]! : -1;
    }
    // All queries take one step at a time, so that the processor can wait for many of their scattered reads at once.
    for (let tried = 0, left = found.length; left > 0 && tried < MAX_CANDIDATES; tried++) {
      let kept = 0;
      for (let i = 0; i < left; i++) {
        open[kept] = open[i]!;
        candidates[kept] = candidates[i]!;
        if (candidates[i]! >= 0) kept++;
      }
      left = kept;
      for (let i = 0; i < left; i++) {
        const near = hammingDistance(known, candidates[i]!, queries, open[i]!) <= MAX_DISTANCE;
        if (near) found[open[i]!] = candidates[i]!;
        candidates[i] = near ? -1 : next[candidates[i]!]!;
      }
    }
    task.onProgress?.({ stage: "Comparing looks", done: round + 1, total: ROUNDS });
    await nextTurn();
    task.signal?.throwIfAborted();
  }
  return found;
}
