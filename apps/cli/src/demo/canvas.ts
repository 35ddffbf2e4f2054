// A picture as an endoscope lights it, on which everything is painted as a rounded, shaded rod.
import type { RgbImage } from "@surgkit/video";

export type Point = readonly [x: number, y: number];
export type Colour = readonly [red: number, green: number, blue: number];

const [WIDTH, HEIGHT] = [480, 270];

const clamp = (value: number): number => (value < 0 ? 0 : value > 1 ? 1 : value);

/** Brightest in the middle, and black outside the scope's circle. */
const LIGHT = Float32Array.from({ length: WIDTH * HEIGHT }, (_, i) => {
  const distance = Math.hypot((i % WIDTH) - WIDTH / 2, Math.floor(i / WIDTH) - HEIGHT / 2) / (WIDTH / 2);
  return (1.08 - 0.5 * distance ** 2) * clamp((0.98 - distance) * 50);
});

export class Canvas implements RgbImage {
  readonly width = WIDTH;
  readonly height = HEIGHT;
  readonly data: Uint8Array;
  readonly #pixels: Uint8ClampedArray;

  /** Black, or a copy of `under`. */
  constructor(under?: Canvas) {
    this.data = under?.data.slice() ?? new Uint8Array(3 * WIDTH * HEIGHT);
    this.#pixels = new Uint8ClampedArray(this.data.buffer);
  }

  /** Its radius goes from the first of `radii` to the second. With both ends at one point, it is a ball. */
  rod([x0, y0]: Point, [x1, y1]: Point, radii: number | readonly [number, number], colour: Colour, opacity = 1): void {
    const [first, last] = typeof radii === "number" ? [radii, radii] : radii;
    const [dx, dy, reach, pixels] = [x1 - x0, y1 - y0, Math.max(first, last) + 1, this.#pixels];
    const squaredLength = dx * dx + dy * dy || 1;
    const [top, bottom] = [Math.max(0, Math.min(y0, y1) - reach), Math.min(HEIGHT, Math.max(y0, y1) + reach)];
    for (let y = Math.floor(top); y < bottom; y++) {
      // Only the part of the axis that passes near this row can reach it.
      const ends = dy === 0 ? [x0, x1] : [-reach, reach].map((offset) => x0 + dx * clamp((y + offset - y0) / dy));
      const left = Math.max(0, Math.min(...ends) - reach);
      const right = Math.min(WIDTH, Math.max(...ends) + reach);
      for (let x = Math.floor(left); x < right; x++) {
        const along = clamp(((x - x0) * dx + (y - y0) * dy) / squaredLength);
        const radius = first + along * (last - first);
        const u = (x - x0 - along * dx) / radius;
        const v = (y - y0 - along * dy) / radius;
        const squared = u * u + v * v;
        if (squared >= 1) continue;
        // The surface faces (u, v, height), and the light comes from the upper left.
        const facing = clamp(0.87 * Math.sqrt(1 - squared) - 0.25 * u - 0.42 * v);
        const glint = facing > 0.97 ? 60_000 * (facing - 0.97) * (facing - 0.97) : 0;
        const cover = opacity * clamp(((1 - squared) * radius) / 2.5);
        const light = LIGHT[y * WIDTH + x]!;
        for (let channel = 0, i = 3 * (y * WIDTH + x); channel < 3; channel++, i++)
          pixels[i]! += cover * (light * (colour[channel]! * (0.5 + 0.55 * facing) + glint) - pixels[i]!);
      }
    }
  }
}
