import { invalidArgument, some } from "@surgkit/base/internal";
import type { Part } from "../records/record.js";
import { groupUnits, partsByOperation, type Group, type SplitUnit } from "./groups.js";
import { stratify } from "./stratify.js";

/** The relative numbers of operations on each side, such as `{ train: 8, test: 2 }`. */
export interface Ratios {
  train: number;
  val?: number;
  test?: number;
}

/** A class that few operations have goes first to train, then to test. */
const BY_PRIORITY = ["train", "test", "val"] as const;

export function assignGroups(groups: readonly Group[], weights: readonly number[], seed: number): Group[][] {
  if (groups.length >= weights.length) return stratify(groups, weights, seed);
  const presumed = groups.filter(({ isPresumed }) => isPresumed).flatMap(({ operations }) => operations);
  const remedy =
    presumed.length > 0
      ? `The names of ${some(presumed, 3)} do not show that they are of different operations. If they are, list each ` +
        'in patients.csv beside the class folders, under the columns "file" and "operation".'
      : "A patient's operations count as one. Ask for fewer parts, or add operations.";
  throw invalidArgument(
    `A split into ${weights.length} parts needs as many operations that can be parted, and there ` +
      `${groups.length === 1 ? "is 1" : `are ${groups.length}`}. ${remedy}`,
  );
}

export function assignParts(groups: readonly Group[], ratios: Ratios, seed: number): Map<Group, Part> {
  const { train, val = 0, test = 0 } = ratios;
  if (!(train > 0 && val >= 0 && test >= 0 && Number.isFinite(train + val + test))) {
    throw invalidArgument(
      `The ratios must be positive for train, and 0 or more for the rest, not ${train}:${val}:${test}.`,
    );
  }
  const parts = BY_PRIORITY.filter((part) => ratios[part]);
  const weights = parts.map((part) => ratios[part]!);
  return new Map(
    assignGroups(groups, weights, seed).flatMap((side, i) => side.map((group) => [group, parts[i]!] as const)),
  );
}

/** The warning about a split that holds out so many of few operations that a model has almost none to learn from. */
export function describeFewToTrain(trained: number, all: number): string[] {
  if (trained === 0 || trained > 2 || trained === all) return [];
  return [
    `Only ${trained} of the ${all} operations ${trained === 1 ? "is" : "are"} left to train on, which is too few to learn what varies between patients. ` +
      'Label more, or hold out one at a time with "data split --folds".',
  ];
}

/** As `assignParts`, but with too few groups it leaves sides `unfilled`: first val, and then test. */
export function assignAvailable(
  groups: readonly Group[],
  ratios: Ratios,
  seed: number,
): { parts: Map<Group, Part>; unfilled: Part[] } {
  if (groups.length === 0) return { parts: new Map(), unfilled: [] };
  const unfilled = BY_PRIORITY.filter((part) => part === "train" || ratios[part]).slice(groups.length);
  const reduced = { ...ratios, ...Object.fromEntries(unfilled.map((part) => [part, 0])) };
  return { parts: assignParts(groups, reduced, seed), unfilled };
}

/**
 * Gives each operation a side, so that no operation or patient is on two and each class is shared out as evenly as
 * that allows. The result depends on the seed, and not on the order of `units`.
 */
export function splitGroups(units: readonly SplitUnit[], options: { ratios: Ratios; seed: number }): Map<string, Part> {
  const groups = groupUnits(units, "patient");
  return partsByOperation(groups, assignParts(groups, options.ratios, options.seed));
}
