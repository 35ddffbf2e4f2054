import { SurgkitError } from "@surgkit/base";
import { countEach, groupBy, invalidArgument, some } from "@surgkit/base/internal";
import { splitUnitsOf } from "../building/source.js";
import { findOperation } from "../loaders/operations.js";
import { footageKey } from "../records/footage.js";
import type { Part } from "../records/record.js";
import {
  certainGroups,
  describeParted,
  groupUnits,
  partsByOperation,
  sidesOfGroup,
  type Group,
  type SplitUnit,
} from "../splits/groups.js";
import { assignAvailable, describeFewToTrain } from "../splits/split-groups.js";
import type { Settings } from "./options.js";
import { sourcesOf, type Segment } from "./segment.js";
import type { QuestionSource } from "./source.js";

/** SurgTEMP 4.2 splits CholecT50 afresh, 7:1:2, and keeps the other sources' own sides. */
const RATIOS = { train: 7, val: 1, test: 2 };
const SPLIT_AFRESH = ["cholect50", "cholect45"];

function unitsOf(segments: readonly Segment[]): SplitUnit[] {
  return [...groupBy(segments, ({ source }) => source.name).values()].flatMap((own) => {
    const { source } = own[0]!;
    const classes = own.flatMap(({ drafts }) =>
      drafts.flatMap(({ label }) => label?.values.map((value) => `${label.finding}: ${value}`) ?? []),
    );
    const counts = Object.fromEntries(countEach(classes));
    return [{ operation: source.operation, counts }, ...splitUnitsOf(source, [footageKey(source.footage)])];
  });
}

function checkOneSide(group: Group, partOf: (operation: string) => Part | undefined): Part | undefined {
  const sides = sidesOfGroup(group, (operation) => [partOf(operation)]);
  if (sides.length < 2) return sides[0];
  const problem = `${some(group.operations)} share a patient or their footage, but are in ${sides.join(" and ")}.`;
  throw new SurgkitError("DATA_LEAK", `${problem} Put them on one side, or remove the copy.`);
}

function namedSides({ test = [], val = [] }: Settings, operations: readonly string[]): Map<string, Part> {
  const named = new Map<string, Part>(test.map((name) => [findOperation(name, operations), "test"]));
  for (const name of val) {
    const operation = findOperation(name, operations);
    if (named.get(operation) === "test") throw invalidArgument(`${name} is named for test and for val. Choose one.`);
    named.set(operation, "val");
  }
  return named;
}

function planSides(
  groups: readonly Group[],
  sources: readonly QuestionSource[],
  options: Settings,
  warnings: string[],
): Map<Group, Part> {
  const byOperation = groupBy(sources, ({ operation }) => operation);
  const named = namedSides(options, [...byOperation.keys()]);
  const official = (operation: string): (Part | undefined)[] =>
    byOperation.get(operation)!.map(({ dataset, part }) => (SPLIT_AFRESH.includes(dataset.name) ? undefined : part));
  const parts = new Map<Group, Part>();
  const moved: string[] = [];
  for (const group of groups) {
    const own = sidesOfGroup(group, official);
    const part = checkOneSide(group, (operation) => named.get(operation)) ?? own[0];
    if (own.some((side) => side !== part)) moved.push(...group.operations);
    if (part ?? named.size > 0) parts.set(group, part ?? "train");
  }
  if (moved.length > 0)
    warnings.push(`To stay on one side, these left the side that a source gives them: ${some(moved)}.`);
  const free = groups.filter((group) => !parts.has(group));
  const sides = new Map([...parts, ...assignAvailable(free, RATIOS, options.seed).parts]);
  const trained = [...sides].flatMap(([group, part]) => (part === "train" ? group.operations : []));
  if (free.length > 0) warnings.push(...describeFewToTrain(trained.length, byOperation.size));
  return sides;
}

/** Each operation's side. One that several datasets hold has one side in all of them. */
export function chooseSides(segments: readonly Segment[], options: Settings, warnings: string[]): Map<string, Part> {
  const { split } = options;
  const units = unitsOf(segments);
  const groups = groupUnits(units, "patient");
  if (!split) return partsByOperation(groups, planSides(groups, sourcesOf(segments), options, warnings));
  for (const group of certainGroups(units, "patient")) checkOneSide(group, (operation) => split.partOf(operation));
  warnings.push(...describeParted(groups, (operation) => split.partOf(operation)));
  const operations = groups.flatMap((group) => group.operations);
  const unlisted = operations.filter((operation) => !split.partOf(operation));
  if (unlisted.length === operations.length) {
    throw invalidArgument(`The split lists none of ${some(operations)}. Make it from the same datasets.`);
  }
  if (unlisted.length > 0) warnings.push(`Left out, since the split does not list them: ${some(unlisted)}.`);
  return new Map(operations.filter((name) => split.partOf(name)).map((name) => [name, split.partOf(name)!]));
}
