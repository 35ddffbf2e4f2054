// What the loaders of several public sources do alike.
import { distinct, groupBy } from "@surgkit/base/internal";
import { footageKey } from "../records/footage.js";
import { partSchema, type Box, type Part } from "../records/record.js";
import type { LoadedRecord } from "./loader.js";

export const partNamed = (name: string): Part | undefined => partSchema.safeParse(name.toLowerCase()).data;

/** The part of an item, where a source splits by number. */
export const partByNumber = (number: number, lastTrain: number, lastVal: number): Part =>
  number <= lastTrain ? "train" : number <= lastVal ? "val" : "test";

/** The numbers that any of the maps has, ascending. */
export const numbersIn = (...maps: ReadonlyMap<number, unknown>[]): number[] =>
  distinct(maps.flatMap((map) => [...map.keys()])).sort((a, b) => a - b);

/** From x, y, width and height in the pixels of a frame of `size`. */
export function boxFromPixels(label: string, pixels: readonly number[], size: { width: number; height: number }): Box {
  const [x, y, width, height] = pixels as [number, number, number, number];
  return { label, x: x / size.width, y: y / size.height, width: width / size.width, height: height / size.height };
}

/** Brings the records of each footage together, as a loader must. */
export const byFootage = (records: readonly LoadedRecord[]): LoadedRecord[][] => [
  ...groupBy(records, ({ footage }) => footageKey(footage)).values(),
];
