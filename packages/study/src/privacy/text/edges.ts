import type { RgbImage, Size } from "@surgkit/video";

/** For each pixel, half the step in brightness from its left neighbour to its right one. */
export interface Edges extends Size {
  steps: Int8Array;
}

/** Green counts most, since tissue has little of it and the usual colours of text have much. */
const brightness = (data: Uint8Array, at: number): number => 3 * data[at]! + 12 * data[at + 1]! + data[at + 2]!;

/** Of the image at one `shrink`th of its size. */
export function edgesOf(image: RgbImage, shrink: number): Edges {
  const [width, height] = [Math.floor(image.width / shrink), Math.floor(image.height / shrink)];
  const [steps, row, { data }] = [new Int8Array(width * height), new Int32Array(width), image];
  for (let y = 0; y < height; y++) {
    // Strokes are upright, so the middle row can stand for those that shrink into one.
    let at = (y * shrink + (shrink >> 1)) * image.width * 3;
    if (shrink === 1) for (let x = 0; x < width; x++, at += 3) row[x] = brightness(data, at);
    else {
      for (let x = 0; x < width; x++) {
        let sum = 0;
        for (let i = 0; i < shrink; i++, at += 3) sum += brightness(data, at);
        row[x] = sum / shrink;
      }
    }
    for (let x = 1, to = y * width + 1; x < width - 1; x++) steps[to++] = (row[x + 1]! - row[x - 1]!) >> 5;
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
  readonly #sums: Int32Array;

  constructor(private readonly size: Size) {
    this.#sums = new Int32Array(size.width * size.height);
  }

  add({ steps }: Edges): void {
    const sums = this.#sums;
    for (let i = 0; i < sums.length; i++) sums[i]! += steps[i]!;
  }

  over(count: number): Edges {
    const [sums, steps] = [this.#sums, new Int8Array(this.#sums.length)];
    for (let i = 0; i < sums.length; i++) steps[i] = sums[i]! / count;
    return { width: this.size.width, height: this.size.height, steps };
  }
}
