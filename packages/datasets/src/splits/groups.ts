import {
  byCodeUnit,
  DisjointSets,
  distinct,
  groupBy,
  idKey,
  increment,
  invalidArgument,
  some,
} from "@surgkit/base/internal";
import type { Part } from "../records/record.js";

/** What is known of one operation. Several units may describe the same one. */
export interface SplitUnit {
  operation: string;
  patient?: string;
  /** As a record's. */
  presumedPatient?: string;
  surgeon?: string;
  /** Anything that identifies its footage. Operations that share it stay together. */
  footage?: string;
  /** How much of each class it holds, in any unit. */
  counts: Readonly<Record<string, number>>;
}

/** Operations that must stay on one side. */
export interface Group {
  operations: string[];
  counts: Map<string, number>;
  /** Some are in it only for their names. */
  isPresumed?: boolean;
}

function merge(units: readonly SplitUnit[]): Group {
  const counts = new Map<string, number>();
  // Sorted, since even a sum of floats depends on its order.
  const entries = units.flatMap((unit) => Object.entries(unit.counts));
  for (const [name, count] of entries.sort((a, b) => byCodeUnit(a[0], b[0]) || a[1] - b[1])) {
    if (!(count >= 0 && Number.isFinite(count))) throw invalidArgument(`The count of ${name} cannot be ${count}.`);
    if (count > 0) increment(counts, name, count);
  }
  const operations = distinct(units.map(({ operation }) => operation)).sort(byCodeUnit);
  return {
    operations,
    counts,
    isPresumed: operations.length > 1 && units.some(({ presumedPatient }) => presumedPatient),
  };
}

/** Joins operations through their patients, and surgeons too if asked, however spelt. The result does not depend on the order. */
export function groupUnits(units: readonly SplitUnit[], by: "patient" | "surgeon"): Group[] {
  const sets = new DisjointSets();
  for (const { operation, presumedPatient, patient = presumedPatient, surgeon, footage } of units) {
    const own = `operation ${idKey(operation)}`;
    if (patient) sets.join(own, `patient ${idKey(patient)}`);
    if (surgeon && by === "surgeon") sets.join(own, `surgeon ${idKey(surgeon)}`);
    if (footage) sets.join(own, `footage ${footage}`);
  }
  const members = groupBy(units, ({ operation }) => sets.root(`operation ${idKey(operation)}`));
  return [...members.values()].map(merge).sort((a, b) => byCodeUnit(a.operations[0]!, b.operations[0]!));
}

/** The groups that no split may part, which leaves out what is only presumed from names. */
export const certainGroups = (units: readonly SplitUnit[], by: "patient" | "surgeon"): Group[] =>
  groupUnits(
    units.map((unit) => ({ ...unit, presumedPatient: undefined })),
    by,
  );

/** The sides that a group's operations are on, the furthest from training first. That one wins a conflict. */
export function sidesOfGroup({ operations }: Group, partsOf: (operation: string) => (Part | undefined)[]): Part[] {
  const parts = operations.flatMap(partsOf);
  return (["test", "val", "train"] as const).filter((part) => parts.includes(part));
}

/** Each operation's side, given its group's. */
export const partsByOperation = (groups: readonly Group[], parts: ReadonlyMap<Group, Part>): Map<string, Part> =>
  new Map(groups.flatMap((group) => group.operations.map((operation) => [operation, parts.get(group)!] as const)));

/** The warning about presumed groups that a given split parts, if it parts any. */
export function describeParted(groups: readonly Group[], partOf: (operation: string) => Part | undefined): string[] {
  const parted = groups
    .filter(
      ({ operations, isPresumed }) => isPresumed && new Set(operations.flatMap((name) => partOf(name) ?? [])).size > 1,
    )
    .map(({ operations }) => `(${some(operations, 3)})`);
  if (parted.length === 0) return [];
  return [
    `The given split is followed, but it parts clips whose names do not show that they are of different operations: ${some(parted, 3)}. ` +
      "If some are of one, say so in patients.csv, and split again.",
  ];
}
