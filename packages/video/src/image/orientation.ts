import { blankImage, type RgbImage, type Size } from "./image.js";

/** Any quarter turn or mirroring: rows and columns are swapped first, then the result is flipped. */
export interface Orientation {
  transpose: boolean;
  flipX: boolean;
  flipY: boolean;
}

/** From EXIF's Orientation tag, 1 to 8. Any other value means upright. */
export function exifOrientation(tag = 1): Orientation {
  return {
    transpose: [5, 6, 7, 8].includes(tag),
    flipX: [2, 3, 6, 7].includes(tag),
    flipY: [3, 4, 7, 8].includes(tag),
  };
}

/** From a display matrix, which shows the stored point (x, y) at (ax + cy, bx + dy). None, if it is slanted. */
export function matrixOrientation(a: number, b: number, c: number, d: number): Orientation | undefined {
  const [straight, crossed] = [Math.abs(a) + Math.abs(d), Math.abs(b) + Math.abs(c)];
  // Writers that compute a quarter turn with sines leave a little rounding error.
  if (crossed <= straight / 1000) return { transpose: false, flipX: a < 0, flipY: d < 0 };
  if (straight <= crossed / 1000) return { transpose: true, flipX: c < 0, flipY: b < 0 };
  return undefined;
}

export function orientedSize({ width, height }: Size, { transpose }: Orientation): Size {
  return transpose ? { width: height, height: width } : { width, height };
}

export function orient(image: RgbImage, orientation: Orientation): RgbImage {
  const { transpose, flipX, flipY } = orientation;
  if (!transpose && !flipX && !flipY) return image;
  const oriented = blankImage(orientedSize(image, orientation));
  const { width, height, data } = oriented;
  const [xStride, yStride] = transpose ? [image.width * 3, 3] : [3, image.width * 3];
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++, to += 3) {
      const from = (flipX ? width - 1 - x : x) * xStride + (flipY ? height - 1 - y : y) * yStride;
      data[to] = image.data[from]!;
      data[to + 1] = image.data[from + 1]!;
      data[to + 2] = image.data[from + 2]!;
    }
  }
  return oriented;
}
