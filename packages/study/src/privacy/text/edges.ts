import type { RgbImage, Size } from "@surgkit/video";

/** For each pixel, half the step in brightness from its left neighbour to its right one. */
export interface Edges extends Size {
  steps: Int8Array;
}

/** Green counts most, since tissue has little of it and the usual colours of text have much. */
const brightness = (data: Uint8Array, at: number): number => 3 * data[at]! + 12 * data[at + 1]! + data[at + 2]!;

/** Of the image at one `shrink`th of its size. */
export function edgesOf(image: RgbImage, shrink: number): Edges {
  const { data } = image;
  const width = Math.floor(image.width / shrink);
  const height = Math.floor(image.height / shrink);
  const steps = new Int8Array(width * height);
  // Strokes are upright, so the middle row can stand for those that shrink into one, and so can the middle two columns.
  const [near, far] = [3 * ((shrink - 1) >> 1), 3 * (shrink >> 1)];
  for (let y = 0; y < height; y++) {
    let at = (y * shrink + (shrink >> 1)) * image.width * 3;
    let before = 0;
    let here = 0;
    for (let x = 0; x < width; x++, at += 3 * shrink) {
      const after =
        near === far ? brightness(data, at + near) : (brightness(data, at + near) + brightness(data, at + far)) >> 1;
      if (x > 1) steps[y * width + x - 1] = (after - before) >> 5;
      before = here;
      here = after;
    }
  }
  return { width, height, steps };
}

/** What two frames have in common: the weaker step, where both go the same way. */
export function commonEdges(a: Edges, b: Edges): Edges {
  const [first, second, steps] = [a.steps, b.steps, new Int8Array(a.steps.length)];
  for (let i = 0; i < steps.length; i++) {
    // The median of the two and zero, without branches, which noise would make unpredictable.
    const gap = first[i]! - second[i]!;
    const below = gap & (gap >> 31);
    const low = second[i]! + below;
    const high = first[i]! - below;
    steps[i] = (low & ~(low >> 31)) + (high & (high >> 31));
  }
  return { ...a, steps };
}

/** Over many frames, moving tissue cancels out and even faint text remains. */
export class MeanEdges {
  #count = 0;
  /** Of the even frames and of the odd ones. A sliding highlight leaves a row of copies in each, but not the same row. */
  readonly #halves: (Size & { sums: Int32Array; count: number })[] = [];

  add({ width, height, steps }: Edges): void {
    const half = (this.#halves[this.#count++ % 2] ??= { width, height, sums: new Int32Array(steps.length), count: 0 });
    const { sums } = half;
    for (let i = 0; i < sums.length; i++) sums[i]! += steps[i]!;
    half.count++;
  }

  /** Of two frames or more. */
  get edges(): Edges {
    const [even, odd] = this.#halves.map(({ width, height, sums, count }) => {
      const steps = new Int8Array(sums.length);
      for (let i = 0; i < sums.length; i++) steps[i] = sums[i]! / count;
      return { width, height, steps };
    });
    return commonEdges(even!, odd!);
  }
}
