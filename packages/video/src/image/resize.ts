import { checkChoice, checkInteger } from "@surgkit/base/internal";
import { blankImage, checkImage, MAX_SIDE, type RgbImage, type Size } from "./image.js";

export interface ResizeOptions {
  width: number;
  height: number;
  filter: "bicubic" | "lanczos" | "bilinear";
}

/** One resizing, or else those to apply in turn to a frame of a given size. */
export type Resizing = ResizeOptions | ((size: Size) => readonly ResizeOptions[]);

interface Kernel {
  radius: number;
  /** Defined for distances from 0 up to the radius. */
  weight: (distance: number) => number;
}

const sinc = (x: number): number => (x === 0 ? 1 : Math.sin(x * Math.PI) / (x * Math.PI));

const KERNELS: Record<ResizeOptions["filter"], Kernel> = {
  bilinear: { radius: 1, weight: (x) => 1 - x },
  // Keys' cubic with a = -0.5.
  bicubic: { radius: 2, weight: (x) => (x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * -0.5) },
  lanczos: { radius: 3, weight: (x) => sinc(x) * sinc(x / 3) },
};

// Pillow's fixed point: 8 bits of a 32-bit sum hold the sample, and 2 are headroom for overshoot and sign.
const FRACTION_BITS = 22;
const HALF = 1 << (FRACTION_BITS - 1);

/** Output pixel i mixes the inputs from `first[i]` on, by `weights[offsets[i]]` up to `weights[offsets[i + 1]]`. */
export interface Taps {
  first: Int32Array;
  offsets: Int32Array;
  weights: Int32Array;
}

function planTaps(from: number, to: number, { radius, weight }: Kernel): Taps {
  const scale = from / to;
  // Widening the kernel when shrinking is what prevents aliasing.
  const widening = Math.max(scale, 1);
  const [reach, narrowing] = [radius * widening, 1 / widening];
  const [first, offsets] = [new Int32Array(to), new Int32Array(to + 1)];
  const weights: number[] = [];
  for (let i = 0; i < to; i++) {
    const centre = (i + 0.5) * scale;
    const start = Math.max(0, Math.trunc(centre - reach + 0.5));
    const end = Math.min(from, Math.trunc(centre + reach + 0.5));
    const exact: number[] = [];
    for (let input = start; input < end; input++) {
      const distance = Math.abs((input - centre + 0.5) * narrowing);
      exact.push(distance < radius ? weight(distance) : 0);
    }
    const total = exact.reduce((sum, value) => sum + value);
    for (const value of exact) {
      weights.push(Math.trunc((value / total) * 2 ** FRACTION_BITS + (value < 0 ? -0.5 : 0.5)));
    }
    first[i] = start;
    offsets[i + 1] = weights.length;
  }
  return { first, offsets, weights: Int32Array.from(weights) };
}

function toByte(sum: number): number {
  const value = sum >> FRACTION_BITS;
  return value < 0 ? 0 : value > 255 ? 255 : value;
}

/** Resamples each row and writes it as a column, so that a second call does the other axis and turns it back. */
function resampleRows(pixels: Int32Array, rows: number, { first, offsets, weights }: Taps): Int32Array {
  const [from, to] = [pixels.length / rows, first.length];
  const result = new Int32Array(rows * to);
  for (let row = 0; row < rows; row++) {
    for (let i = 0; i < to; i++) {
      let red = HALF;
      let green = HALF;
      let blue = HALF;
      const end = offsets[i + 1]!;
      for (let tap = offsets[i]!, input = row * from + first[i]!; tap < end; tap++, input++) {
        const pixel = pixels[input]!;
        const weight = weights[tap]!;
        red = (red + Math.imul(pixel & 255, weight)) | 0;
        green = (green + Math.imul((pixel >> 8) & 255, weight)) | 0;
        blue = (blue + Math.imul(pixel >> 16, weight)) | 0;
      }
      result[i * rows + row] = toByte(red) | (toByte(green) << 8) | (toByte(blue) << 16);
    }
  }
  return result;
}

function transpose(pixels: Int32Array, rows: number): Int32Array {
  const columns = pixels.length / rows;
  const result = new Int32Array(pixels.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) result[column * rows + row] = pixels[row * columns + column]!;
  }
  return result;
}

/** One word a pixel, so that the inner loop has one load for three channels. */
function pack(data: Uint8Array): Int32Array {
  const pixels = new Int32Array(data.length / 3);
  for (let i = 0; i < pixels.length; i++) pixels[i] = data[3 * i]! | (data[3 * i + 1]! << 8) | (data[3 * i + 2]! << 16);
  return pixels;
}

function unpack(pixels: Int32Array, data: Uint8Array): void {
  for (let i = 0; i < pixels.length; i++) {
    const pixel = pixels[i]!;
    data[3 * i] = pixel;
    data[3 * i + 1] = pixel >> 8;
    data[3 * i + 2] = pixel >> 16;
  }
}

function checkOptions({ width, height, filter }: ResizeOptions): void {
  checkInteger("resize: width", width, 1, MAX_SIDE);
  checkInteger("resize: height", height, 1, MAX_SIDE);
  checkChoice("resize: filter", filter, Object.keys(KERNELS));
}

export function resizesFor({ width, height }: Size, resizing: Resizing | undefined): readonly ResizeOptions[] {
  const resizes = typeof resizing === "function" ? resizing({ width, height }) : resizing ? [resizing] : [];
  resizes.forEach(checkOptions);
  return resizes;
}

/** Each pass rounds to bytes, so their order matters. Pillow 13 does the columns first when they shrink far more. */
const goesDownFirst = (from: Size, to: Size): boolean =>
  from.height - to.height > Math.max(0, 2 * (from.width - to.width));

/** The passes with which the reader's threads give the same bytes as `resize`. */
export function planResampling(from: Size, to: ResizeOptions): (Taps & { isAcross: boolean })[] {
  const axes = goesDownFirst(from, to) ? (["height", "width"] as const) : (["width", "height"] as const);
  return axes
    .filter((axis) => from[axis] !== to[axis])
    .map((axis) => ({ ...planTaps(from[axis], to[axis], KERNELS[to.filter]), isAcross: axis === "width" }));
}

/** Stretches `image` to a new size, giving the same bytes as Pillow's `Image.resize`. */
export function resize(image: RgbImage, { width, height, filter }: ResizeOptions): RgbImage {
  checkImage("resize", image);
  checkOptions({ width, height, filter });
  const kernel = KERNELS[filter];
  const [across, down] = [planTaps(image.width, width, kernel), planTaps(image.height, height, kernel)];
  const pixels = pack(image.data);
  const resized = blankImage({ width, height });
  if (goesDownFirst(image, resized)) {
    const rows = resampleRows(transpose(pixels, image.height), image.width, down);
    unpack(transpose(resampleRows(rows, height, across), width), resized.data);
  } else {
    unpack(resampleRows(resampleRows(pixels, image.height, across), width, down), resized.data);
  }
  return resized;
}
