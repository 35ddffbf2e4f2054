import { createHash } from "node:crypto";
import { checkInteger } from "./errors.js";

/** Names a stream of random numbers. Equal keys give equal numbers on every engine, device and rank. */
export interface RandomKey {
  seed: number;
  purpose: string;
  step?: number;
  sample?: number;
}

/** The high 32 bits of a 32 x 32-bit product, in halves because a double holds only 53 bits. */
function multiplyHigh(a: number, b: number): number {
  return Math.floor((a * (b >>> 16) + Math.floor((a * (b & 0xffff)) / 0x10000)) / 0x10000);
}

/** Philox4x32-10 (Salmon et al., 2011): turns `words`, a 128-bit counter, into 128 random bits in place. */
export function philox(words: Uint32Array, key0: number, key1: number): void {
  for (let round = 0; round < 10; round++) {
    const first = words[0]!;
    const third = words[2]!;
    words[0] = multiplyHigh(0xcd9e8d57, third) ^ words[1]! ^ (key0 + round * 0x9e3779b9);
    words[1] = Math.imul(0xcd9e8d57, third);
    words[2] = multiplyHigh(0xd2511f53, first) ^ words[3]! ^ (key1 + round * 0xbb67ae85);
    words[3] = Math.imul(0xd2511f53, first);
  }
}

/** Uniform in the open interval (0, 1), so that a logarithm of it, or of its logarithm, is finite. */
export function randomUniform({ seed, purpose, step = 0, sample = 0 }: RandomKey, count: number): Float64Array {
  checkInteger("seed", seed, 0);
  checkInteger("step", step, 0, 2 ** 32 - 1);
  checkInteger("sample", sample, 0, 2 ** 32 - 1);
  const key = createHash("sha256").update(`${seed}:${purpose}`).digest();
  const [key0, key1] = [key.readUInt32LE(0), key.readUInt32LE(4)];
  const values = new Float64Array(count);
  const words = new Uint32Array(4);
  for (let i = 0; i < count; i++) {
    if (i % 4 === 0) {
      words.set([i / 4, 0, step, sample]);
      philox(words, key0, key1);
    }
    values[i] = (words[i % 4]! + 0.5) / 2 ** 32;
  }
  return values;
}

/** Standard normal values, by the Box-Muller transform. */
export function randomNormal(key: RandomKey, count: number): Float32Array {
  const uniform = randomUniform(key, 2 * count);
  return new Float32Array(count).map(
    (_, i) => Math.sqrt(-2 * Math.log(uniform[2 * i]!)) * Math.cos(2 * Math.PI * uniform[2 * i + 1]!),
  );
}

/** A copy of `items` in a random order, by Fisher and Yates. */
export function shuffled<T>(items: Iterable<T>, key: RandomKey): T[] {
  const result = [...items];
  const draws = randomUniform(key, result.length);
  for (let i = result.length - 1; i > 0; i--) {
    const j = Math.floor(draws[i]! * (i + 1));
    [result[i], result[j]] = [result[j]!, result[i]!];
  }
  return result;
}
