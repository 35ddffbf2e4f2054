import { around, heightOf, type Line } from "./lines.js";
import type { Bounds } from "./strokes.js";

/** Padded text, with the first and last moment at which it was seen. */
export interface Sighting extends Bounds {
  first: number;
  last: number;
}

const areaOf = (bounds: Bounds): number => (bounds.right - bounds.left + 1) * heightOf(bounds);

/** Whether they touch, and one mask over both would hide little besides. */
export function belongTogether(a: Bounds, b: Bounds): boolean {
  const across = Math.min(a.right, b.right) - Math.max(a.left, b.left) + 1;
  const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) + 1;
  return across >= 0 && down >= 0 && areaOf(around(a, b)) <= 1.25 * (areaOf(a) + areaOf(b) - across * down);
}

function addJoined<T extends Bounds>(list: T[], added: T, join: (old: T, added: T) => T): void {
  const at = list.findIndex((other) => belongTogether(other, added));
  if (at < 0) list.push(added);
  else addJoined(list, join(list.splice(at, 1)[0]!, added), join);
}

const both = (a: Sighting, b: Sighting): Sighting => ({
  ...around(a, b),
  first: Math.min(a.first, b.first),
  last: Math.max(a.last, b.last),
});

export const addSighting = (sightings: Sighting[], added: Sighting): void => addJoined(sightings, added, both);

/** Room for accents, descenders, outlines and ringing, and at either end for letters that showed no stroke. */
function padded({ left, right, top, bottom }: Bounds, letter: number): Bounds {
  const [across, down] = [2 * letter + 4, Math.ceil(0.6 * letter) + 3];
  return { left: left - across, right: right + across, top: top - down, bottom: bottom + down };
}

/**
 * The lines of a run of frames. What was surely text at any moment is masked. What only may continue it must do so at a
 * third of those moments, or passing tissue would in time draw every mask across the whole picture.
 */
export class Tally {
  readonly #seen: (Sighting & { reaches: Map<number, Bounds> })[] = [];

  add(lines: readonly Line[], first: number, last: number): void {
    for (const line of lines) {
      const reaches = new Map([[last, padded(line.reach, heightOf(line))]]);
      addJoined(this.#seen, { ...padded(line, heightOf(line)), first, last, reaches }, (old, added) => {
        const [more, fewer] = [old.reaches, added.reaches].sort((a, b) => b.size - a.size);
        for (const [moment, reach] of fewer!) more!.set(moment, around(more!.get(moment) ?? reach, reach));
        return { ...both(old, added), reaches: more! };
      });
    }
  }

  get sightings(): Sighting[] {
    return this.#seen.map(({ reaches, first, last, ...sure }) => {
      const usual = (side: keyof Bounds, outwards: number): number =>
        [...reaches.values()].map((reach) => reach[side]).sort((a, b) => outwards * (b - a))[
          Math.floor(reaches.size / 3)
        ]!;
      const reach = {
        left: usual("left", -1),
        right: usual("right", 1),
        top: usual("top", -1),
        bottom: usual("bottom", 1),
      };
      return { ...around(sure, reach), first, last };
    });
  }
}
