import { checkInteger, invalidArgument } from "@surgkit/base/internal";

export interface Size {
  width: number;
  height: number;
}

/** Rows from the top, three bytes a pixel (red, green, blue), with no padding. */
export interface RgbImage {
  width: number;
  height: number;
  data: Uint8Array;
}

/** Pixels from the top left corner. */
export interface Rectangle extends Size {
  x: number;
  y: number;
}

export const MAX_SIDE = 8192;

export const IMAGE_EXTENSION = /\.(png|jpe?g|bmp|tiff?|webp)$/i;

export function formatSize({ width, height }: Size): string {
  return `${width}x${height}`;
}

export function sameSize(a: Size, b: Size): boolean {
  return a.width === b.width && a.height === b.height;
}

export function isTooLarge({ width, height }: Size): boolean {
  return Math.max(width, height) > MAX_SIDE;
}

export function blankImage({ width, height }: Size): RgbImage {
  return { width, height, data: new Uint8Array(width * height * 3) };
}

export function checkImage(operation: string, image: RgbImage): void {
  checkInteger(`${operation}: the image's width`, image.width, 1, MAX_SIDE);
  checkInteger(`${operation}: the image's height`, image.height, 1, MAX_SIDE);
  const expected = image.width * image.height * 3;
  if (image.data.length === expected && image.data.byteLength === expected) return;
  throw invalidArgument(
    `${operation}: a ${formatSize(image)} image needs a Uint8Array of ${expected} bytes, not ${image.data.byteLength}. ` +
      "Pass packed RGB, without alpha.",
  );
}

export function crop(image: RgbImage, area: Rectangle): RgbImage {
  const cropped = blankImage(area);
  for (let row = 0; row < area.height; row++) {
    const start = ((area.y + row) * image.width + area.x) * 3;
    cropped.data.set(image.data.subarray(start, start + area.width * 3), row * area.width * 3);
  }
  return cropped;
}

export function paintBlack(image: RgbImage, area: Rectangle): void {
  for (let row = area.y; row < area.y + area.height; row++) {
    const start = (row * image.width + area.x) * 3;
    image.data.fill(0, start, start + area.width * 3);
  }
}
