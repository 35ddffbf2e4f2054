import { SurgkitError } from "@surgkit/base";
import { splitUnitsOf } from "../building/source.js";
import type { Part } from "../records/record.js";
import {
  certainGroups,
  describeParted,
  groupUnits,
  partsByOperation,
  type Group,
  type SplitUnit,
} from "../splits/groups.js";
import { assignAvailable, describeFewToTrain } from "../splits/split-groups.js";
import type { BuildContext } from "./options.js";
import { planClips, type ClipSource } from "./plan.js";

export interface Sides {
  /** Lacks the operations that have no labels, or that a given split does not list. */
  parts: Map<string, Part>;
  /** In val or test, or tied to such an operation. Pretraining must not see them. */
  heldOut: Set<string>;
}

function unitsOf(source: ClipSource): SplitUnit[] {
  const { dataset, operation, files, segments } = source;
  const labelled = segments.flatMap((segment) => {
    const { labelRule, labels } = segment;
    if (!labelRule) return [];
    const names = (labels.length > 0 ? labels : [""]).map((label) => JSON.stringify([dataset, labelRule.task, label]));
    return { operation, counts: Object.fromEntries(names.map((name) => [name, planClips(segment).length])) };
  });
  return [...labelled, ...splitUnitsOf(source, files)];
}

function makeSplit(groups: readonly Group[], { strategy, seed, warnings }: BuildContext): Map<string, Part> {
  const labelled = groups.filter(({ counts }) => counts.size > 0);
  const { parts, unfilled } = assignAvailable(labelled, strategy.ratios, seed);
  if (unfilled.length > 0)
    warnings.add(`There are too few labelled operations or patients to fill ${unfilled.join(" and ")}.`);
  const sides = partsByOperation(labelled, parts);
  const trained = [...sides.values()].filter((part) => part === "train").length;
  for (const text of describeFewToTrain(trained, sides.size)) warnings.add(text);
  return sides;
}

function checkTogether({ operations }: Group, parts: ReadonlyMap<string, Part>): void {
  const [first, ...rest] = operations.filter((operation) => parts.has(operation));
  const stray = rest.find((operation) => parts.get(operation) !== parts.get(first!));
  if (stray === undefined) return;
  throw new SurgkitError(
    "DATA_LEAK",
    `The split has ${first!} in ${parts.get(first!)!} and ${stray} in ${parts.get(stray)!}, but they share a patient ` +
      "or their footage. Move them together, or remove the copy.",
  );
}

/** Follows the given split, or makes one by operation that shares out each class as evenly as it can. */
export function chooseSides(sources: readonly ClipSource[], context: BuildContext): Sides {
  const units = sources.flatMap(unitsOf);
  const [groups, certain] = [groupUnits(units, "patient"), certainGroups(units, "patient")];
  const { split } = context;
  const parts = split ? new Map<string, Part>() : makeSplit(groups, context);
  for (const { operation } of sources) {
    const part = split?.partOf(operation);
    if (part) parts.set(operation, part);
  }
  for (const group of certain) checkTogether(group, parts);
  for (const text of describeParted(groups, (operation) => parts.get(operation))) context.warnings.add(text);
  const heldIn = (all: readonly Group[]): string[] =>
    all.flatMap(({ operations }) =>
      operations.some((name) => (parts.get(name) ?? "train") !== "train") ? operations : [],
    );
  return { parts, heldOut: new Set([...heldIn(certain), ...heldIn(groups).filter((name) => !parts.has(name))]) };
}
