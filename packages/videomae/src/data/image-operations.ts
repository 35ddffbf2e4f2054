// RandAugment's operations, as Pillow defines them. Each returns new pixels.
import type { RgbImage } from "@surgkit/video";

const GREY = 128;
const byte = (value: number): number => (value <= 0 ? 0 : value >= 255 ? 255 : Math.trunc(value));

type Curve = (value: number) => number;

function mapChannels({ data }: RgbImage, curveFor: (histogram: Int32Array) => Curve): Uint8Array {
  const result = new Uint8Array(data.length);
  for (let channel = 0; channel < 3; channel++) {
    const histogram = new Int32Array(256);
    for (let i = channel; i < data.length; i += 3) histogram[data[i]!]!++;
    const curve = curveFor(histogram);
    const table = new Uint8Array(256).map((_, value) => byte(curve(value)));
    for (let i = channel; i < data.length; i += 3) result[i] = table[data[i]!]!;
  }
  return result;
}

export const applyCurve = (image: RgbImage, curve: Curve): Uint8Array => mapChannels(image, () => curve);

export function autoContrast(image: RgbImage): Uint8Array {
  return mapChannels(image, (histogram) => {
    const [low, high] = [histogram.findIndex(Boolean), histogram.findLastIndex(Boolean)];
    const scale = 255 / (high - low);
    return (value) => (high > low ? value * scale - low * scale : value);
  });
}

export function equalize(image: RgbImage): Uint8Array {
  return mapChannels(image, (histogram) => {
    const step = Math.floor((image.data.length / 3 - histogram.findLast(Boolean)!) / 255);
    let passed = step >> 1;
    const before = histogram.map((count) => (passed += count) - count);
    return (value) => (step === 0 ? value : before[value]! / step);
  });
}

function greyOf({ data }: RgbImage): Uint8Array {
  const grey = new Uint8Array(data.length);
  for (let i = 0; i < data.length; i += 3) {
    grey[i] =
      grey[i + 1] =
      grey[i + 2] =
        (19_595 * data[i]! + 38_470 * data[i + 1]! + 7471 * data[i + 2]! + 0x8000) >> 16;
  }
  return grey;
}

function blurred({ data, width, height }: RgbImage): Uint8Array {
  const [result, row] = [Uint8Array.from(data), 3 * width];
  const three = (i: number): number => data[i - 3]! + data[i]! + data[i + 3]!;
  for (let y = 1; y < height - 1; y++) {
    for (let i = y * row + 3; i < (y + 1) * row - 3; i++) {
      result[i] = (three(i - row) + three(i) + three(i + row) + 4 * data[i]!) / 13 + 0.5;
    }
  }
  return result;
}

/** The image with none of a quality. */
const WITHOUT = {
  brightness: ({ data }: RgbImage) => new Uint8Array(data.length),
  colour: greyOf,
  contrast(image: RgbImage) {
    const grey = greyOf(image);
    return grey.fill(grey.reduce((sum, value) => sum + value, 0) / grey.length + 0.5);
  },
  sharpness: blurred,
};

/** A `factor` of 0 takes the quality away, and 1 changes nothing. */
export function enhance(image: RgbImage, quality: keyof typeof WITHOUT, factor: number): Uint8Array {
  return WITHOUT[quality](image).map((without, i) => byte(without + factor * (image.data[i]! - without)));
}

/** The pixel at (x, y) is read, bilinearly, from (ax + by + c, dx + ey + f). What lies outside is grey. */
export function warp({ data, width, height }: RgbImage, matrix: readonly number[]): Uint8Array {
  const [a, b, c, d, e, f] = matrix as [number, number, number, number, number, number];
  const result = new Uint8Array(data.length).fill(GREY);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const [x, y] = [(pixel % width) + 0.5, Math.floor(pixel / width) + 0.5];
    const [u, v] = [a * x + b * y + c, d * x + e * y + f];
    if (u < 0 || v < 0 || u >= width || v >= height) continue;
    const [column, row] = [Math.floor(u - 0.5), Math.floor(v - 0.5)];
    const [across, down] = [u - 0.5 - column, v - 0.5 - row];
    const [left, right] = [3 * Math.max(column, 0), 3 * Math.min(column + 1, width - 1)];
    const [top, bottom] = [3 * width * Math.max(row, 0), 3 * width * Math.min(row + 1, height - 1)];
    for (let channel = 0; channel < 3; channel++) {
      const [above, under] = [top + channel, bottom + channel];
      const upper = data[above + left]! + across * (data[above + right]! - data[above + left]!);
      const lower = data[under + left]! + across * (data[under + right]! - data[under + left]!);
      result[3 * pixel + channel] = upper + down * (lower - upper);
    }
  }
  return result;
}

/** Anticlockwise, about the middle. */
export function rotate(image: RgbImage, degrees: number): Uint8Array {
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
  const [x, y] = [image.width / 2, image.height / 2];
  return warp(image, [cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y]);
}

export function mirror(image: RgbImage): Uint8Array {
  return warp(image, [-1, 0, image.width, 0, 1, 0]);
}
