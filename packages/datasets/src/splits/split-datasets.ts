import type { TaskOptions } from "@surgkit/base";
import { byCodeUnit, checkChoice, checkInteger, invalidArgument, some } from "@surgkit/base/internal";
import { findOperation } from "../loaders/operations.js";
import type { Dataset, Part } from "../records/record.js";
import { certainGroups, groupUnits, sidesOfGroup, type Group } from "./groups.js";
import { sidesOf, type SplitPlan } from "./split-file.js";
import { assignGroups, assignParts, describeFewToTrain, type Ratios } from "./split-groups.js";
import { LabelCounts, survey, unitsOf, type Survey } from "./survey.js";

export interface SplitOptions extends TaskOptions {
  /** The default is 70:10:20. With `test`, the default puts the rest in train, and a ratio for test is refused. */
  ratios?: Ratios;
  /** This many folds, in place of `ratios`. */
  folds?: number;
  /** A patient's operations always stay together. `surgeon` keeps each surgeon's together too. */
  by?: "patient" | "surgeon";
  /** The operations to test on, by id or by their source's name for them. */
  test?: readonly string[];
  /** Keeps the sources' own split. Operations that they give no side are split by `ratios`. */
  official?: boolean;
  /** The default is 0. */
  seed?: number;
}

/** What one side of a split holds. */
export interface SideBalance {
  /** Such as `train` or `fold 2`. */
  name: string;
  operations: number;
  records: number;
  /** Records by task and class. Every class that any side has is listed. */
  labels: Record<string, Record<string, number>>;
}

export interface SplitResult {
  plan: SplitPlan;
  sides: SideBalance[];
  warnings: string[];
}

const listed = (groups: readonly Group[]): string[] => groups.flatMap(({ operations }) => operations).sort(byCodeUnit);

function checkOptions({ ratios, folds, by = "patient", test, official }: SplitOptions): void {
  checkChoice("by", by, ["patient", "surgeon"]);
  if (folds !== undefined) checkInteger("The number of folds", folds, 2, 1000);
  if (folds && ratios) throw invalidArgument("Folds are equal in size. Give folds or ratios, not both.");
  if (official && (folds || test)) throw invalidArgument("The sources' own split has its own test set, and no folds.");
  if (test && ratios?.test) throw invalidArgument("The test operations are named, so give 0 as the ratio for test.");
}

function namedTest(
  groups: readonly Group[],
  operations: Survey,
  names: readonly string[],
  warnings: string[],
): Map<Group, Part> {
  const named = new Set(names.map((name) => (operations.has(name) ? name : findOperation(name, operations.keys()))));
  const tested = groups.filter((group) => group.operations.some((operation) => named.has(operation)));
  const related = listed(tested).filter((operation) => !named.has(operation));
  if (related.length > 0) warnings.push(`Also in test, for sharing a patient or surgeon with it: ${some(related)}.`);
  return new Map(tested.map((group) => [group, "test"]));
}

/** Where sources disagree, the side that is further from training wins, so that no test set leaks into it. */
function officialParts(groups: readonly Group[], operations: Survey, warnings: string[]): Map<Group, Part> {
  const fixed = new Map<Group, Part>();
  const conflicting: Group[] = [];
  for (const group of groups) {
    const [part, another] = sidesOfGroup(group, (operation) => [...operations.get(operation)!.parts]);
    if (part) fixed.set(group, part);
    if (another) conflicting.push(group);
  }
  if (fixed.size === 0)
    throw invalidArgument("These datasets have no split of their own. Give ratios or folds instead.");
  if (conflicting.length > 0) {
    warnings.push(
      `The sources put these operations, or their patient or surgeon, on two sides: ${some(listed(conflicting))}. ` +
        "Each was kept in test, or else in val, so this split differs from the published one.",
    );
  }
  const free = listed(groups.filter((group) => !fixed.has(group)));
  if (free.length > 0) warnings.push(`The sources give no side to ${some(free)}, so they were split by ratio.`);
  return fixed;
}

function planFor(groups: readonly Group[], fixed: ReadonlyMap<Group, Part>, options: SplitOptions): SplitPlan {
  const { folds, test, official, seed = 0, ratios = test ? { train: 1 } : { train: 70, val: 10, test: 20 } } = options;
  const free = groups.filter((group) => !fixed.has(group));
  if (free.length === 0 && !official) throw invalidArgument("No operation is left to train on. Name fewer for test.");
  if (folds) {
    const assigned = assignGroups(free, Array<number>(folds).fill(1), seed);
    return { seed, folds: assigned.map(listed), test: listed([...fixed.keys()]) };
  }
  const parts = new Map([...fixed, ...(free.length > 0 ? assignParts(free, ratios, seed) : [])]);
  const side = (part: Part): string[] => listed(groups.filter((group) => parts.get(group) === part));
  return { seed, train: side("train"), val: side("val"), test: side("test") };
}

function checkSurgeons(operations: Survey, warnings: string[]): void {
  const unknown = [...operations].filter(([, { surgeons }]) => surgeons.size === 0).map(([operation]) => operation);
  if (unknown.length === operations.size) throw invalidArgument("These datasets name no surgeons. Group by patient.");
  if (unknown.length > 0)
    warnings.push(`One surgeon may still be on two sides, since none is named for ${some(unknown)}.`);
}

function balanceOf(plan: SplitPlan, operations: Survey): SideBalance[] {
  const all = new LabelCounts();
  for (const { labels } of operations.values()) for (const [task, name] of labels.entries()) all.add(task, name);
  return sidesOf(plan).map(([name, listed]) => {
    const counts = new LabelCounts();
    for (const [task, label] of all.entries()) counts.add(task, label, 0);
    const own = listed.map((operation) => operations.get(operation)!);
    for (const { labels } of own) for (const entry of labels.entries()) counts.add(...entry);
    const labels = Object.fromEntries([...counts.byTask].map(([task, classes]) => [task, Object.fromEntries(classes)]));
    return { name, operations: listed.length, records: own.reduce((sum, { records }) => sum + records, 0), labels };
  });
}

function describeAbsentClasses({ name: side, labels }: SideBalance): string[] {
  return Object.entries(labels).flatMap(([task, classes]) => {
    const absent = Object.keys(classes).flatMap((name) => (classes[name] === 0 ? JSON.stringify(name) : []));
    return absent.length > 0 ? `In ${side}, ${task} has no ${some(absent, 4)}.` : [];
  });
}

/**
 * Plans one stratified split, or several folds, of the operations in `datasets`. An operation that two datasets hold
 * is one operation. The same seed gives the same plan, whatever the order of datasets and records.
 */
export async function splitDatasets(datasets: readonly Dataset[], options: SplitOptions = {}): Promise<SplitResult> {
  checkOptions(options);
  const { by = "patient", test = [], official, signal, onProgress } = options;
  const operations = await survey(datasets, { signal, onProgress });
  const warnings = datasets.flatMap((dataset) => dataset.warnings);
  if (by === "surgeon") checkSurgeons(operations, warnings);
  const units = unitsOf(operations);
  const groups = groupUnits(units, by);
  const fixed = official ? officialParts(groups, operations, warnings) : namedTest(groups, operations, test, warnings);
  const together = certainGroups(units, by)
    .map(({ operations }) => operations)
    .filter(({ length }) => length > 1);
  const plan = { ...planFor(groups, fixed, options), together };
  const sides = balanceOf(plan, operations);
  const folds = plan.folds?.map(({ length }) => length);
  const trained = folds ? folds.reduce((a, b) => a + b) - Math.max(...folds) : plan.train!.length;
  // Folds are already the remedy for having few, unless they too leave only one.
  if (!folds || trained === 1) warnings.push(...describeFewToTrain(trained, operations.size));
  return { plan, sides, warnings: [...warnings, ...sides.flatMap(describeAbsentClasses)] };
}
