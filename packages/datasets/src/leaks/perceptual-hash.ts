// A perceptual hash for endoscopic frames. The usual 64 bits of a whole frame mostly describe the scope's black
// surround and the light's fall-off, which all operations share. These are 256, from inside the lit area alone.
import type { RgbImage } from "@surgkit/video";

/** 32-bit words in a hash. */
export const HASH_WORDS = 8;

/** The side of the thumbnail in which the lit area is found. */
const SIDE = 128;
/** Cosine frequencies along each axis, from the second on: the first two are lighting. */
const [FREQUENCIES, LOWEST] = [16, 1];
/** Of the lit area's side: the square that fits inside a round field of view. */
const INNER = 0.7;
/** In grey levels. Where most coefficients are fainter, their signs are the encoder's noise. */
const FAINTEST = 0.03;

/** Which source pixels make up each of the thumbnail's, along one axis. */
function cellsOf(length: number): { start: number; end: number }[] {
  return Array.from({ length: SIDE }, (_, cell) => {
    const start = Math.min(length - 1, Math.round((cell * length) / SIDE));
    return { start, end: Math.max(start + 1, Math.round(((cell + 1) * length) / SIDE)) };
  });
}

function thumbnail({ width, height, data }: RgbImage): Float32Array {
  const grey = new Float32Array(SIDE * SIDE);
  const columns = cellsOf(width);
  const step = Math.ceil(height / 540);
  let cell = 0;
  for (const { start: top, end: bottom } of cellsOf(height)) {
    for (const { start, end } of columns) {
      let [sum, count] = [0, 0];
      for (let y = top; y < bottom; y += step) {
        const stop = (y * width + end) * 3;
        for (let at = (y * width + start) * 3; at < stop; at += 3 * step, count++) {
          sum += 77 * data[at]! + 150 * data[at + 1]! + 29 * data[at + 2]!;
        }
      }
      grey[cell++] = sum / (256 * count);
    }
  }
  return grey;
}

/** Where the picture starts and ends along one axis, to a fraction of a cell, so that black bars do not count. */
function litRange(profile: Float32Array): [number, number] {
  const level = Math.max(...profile) / 6;
  const [first, last] = [
    profile.findIndex((value) => value >= level),
    profile.findLastIndex((value) => value >= level),
  ];
  const spill = (inner: number, outer: number | undefined): number =>
    outer === undefined ? 0 : (inner - level) / (inner - outer) - 0.5;
  return [first - spill(profile[first]!, profile[first - 1]), last + 1 + spill(profile[last]!, profile[last + 1])];
}

/** Cosines over the middle of a range, tapered so that its edges add nothing: [FREQUENCIES, SIDE]. */
function basisOver([from, to]: [number, number]): Float32Array {
  const length = (to - from) * INNER;
  const start = (from + to - length) / 2;
  const basis = new Float32Array(FREQUENCIES * SIDE);
  for (let cell = Math.ceil(start - 0.5); cell + 0.5 < start + length; cell++) {
    const angle = (Math.PI * (cell + 0.5 - start)) / length;
    const weight = Math.min(1, 4 * Math.sin(angle)) / length;
    for (let k = 0; k < FREQUENCIES; k++) basis[k * SIDE + cell] = weight * Math.cos((k + LOWEST) * angle);
  }
  // Blind to overall brightness, which the taper would let in.
  for (let k = 0; k < FREQUENCIES; k++) {
    const row = basis.subarray(k * SIDE, (k + 1) * SIDE);
    const [first, end] = [Math.ceil(start - 0.5), Math.ceil(start + length - 0.5)];
    const mean = row.reduce((sum, value) => sum + value, 0) / (end - first);
    for (let cell = first; cell < end; cell++) row[cell]! -= mean;
  }
  return basis;
}

/** `basis` times each row of `rows`, transposed, so that a second call transforms the other axis. */
function transform(rows: Float32Array, basis: Float32Array): Float32Array {
  const count = rows.length / SIDE;
  const result = new Float32Array(FREQUENCIES * count);
  for (let k = 0; k < FREQUENCIES; k++) {
    for (let row = 0; row < count; row++) {
      let sum = 0;
      for (let i = 0; i < SIDE; i++) sum += rows[row * SIDE + i]! * basis[k * SIDE + i]!;
      result[k * count + row] = sum;
    }
  }
  return result;
}

/** The signs of a frame's cosine coefficients. Undefined for one with too little in it to be told from others. */
export function perceptualHash(image: RgbImage): Int32Array | undefined {
  const grey = thumbnail(image);
  const [across, down] = [new Float32Array(SIDE), new Float32Array(SIDE)];
  for (let cell = 0; cell < grey.length; cell++) {
    across[cell % SIDE]! += grey[cell]!;
    down[Math.floor(cell / SIDE)]! += grey[cell]!;
  }
  const ranges = [litRange(across), litRange(down)] as const;
  // A caption on a black screen is not a picture.
  if (ranges.some(([from, to]) => to - from < SIDE / 4)) return undefined;
  const coefficients = transform(transform(grey, basisOver(ranges[0])), basisOver(ranges[1]));
  const hash = new Int32Array(HASH_WORDS);
  let faint = 0;
  for (const [bit, value] of coefficients.entries()) {
    if (value > 0) hash[bit >> 5]! |= 1 << (bit & 31);
    if (Math.abs(value) < FAINTEST) faint++;
  }
  return faint > coefficients.length / 2 ? undefined : hash;
}

/** How many bits differ between hash `i` of `a` and hash `j` of `b`. */
export function hammingDistance(a: Int32Array, i: number, b: Int32Array, j: number): number {
  let bits = 0;
  for (let word = 0; word < HASH_WORDS; word++) {
    let x = a[i * HASH_WORDS + word]! ^ b[j * HASH_WORDS + word]!;
    x -= (x >>> 1) & 0x55555555;
    x = (x & 0x33333333) + ((x >>> 2) & 0x33333333);
    bits += Math.imul((x + (x >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return bits;
}
