import { invalidArgument } from "@surgkit/base/internal";
import { byCodeUnit } from "../files/paths.js";
import { idKey } from "../ids.js";

/** What is known of one operation. Several units may describe the same one. */
export interface SplitUnit {
  operation: string;
  patient?: string;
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
}

class DisjointSets {
  readonly #parents = new Map<string, string>();

  root(name: string): string {
    let root = name;
    for (let parent = this.#parents.get(root); parent !== undefined; parent = this.#parents.get(root)) {
      // Pointing past the parent keeps paths short.
      const next = this.#parents.get(parent) ?? parent;
      this.#parents.set(root, next);
      root = next;
    }
    return root;
  }

  join(a: string, b: string): void {
    const [first, second] = [this.root(a), this.root(b)];
    if (first !== second) this.#parents.set(first, second);
  }
}

function merge(units: readonly SplitUnit[]): Group {
  const counts = new Map<string, number>();
  // Sorted, since even a sum of floats depends on its order.
  const entries = units.flatMap((unit) => Object.entries(unit.counts));
  for (const [name, count] of entries.sort((a, b) => byCodeUnit(a[0], b[0]) || a[1] - b[1])) {
    if (!(count >= 0 && Number.isFinite(count))) throw invalidArgument(`The count of ${name} cannot be ${count}.`);
    if (count > 0) counts.set(name, (counts.get(name) ?? 0) + count);
  }
  return { operations: [...new Set(units.map(({ operation }) => operation))].sort(byCodeUnit), counts };
}

/** Joins operations through their patients, and surgeons too if asked, however spelt. The result does not depend on the order. */
export function groupUnits(units: readonly SplitUnit[], by: "patient" | "surgeon"): Group[] {
  const sets = new DisjointSets();
  for (const { operation, patient, surgeon, footage } of units) {
    const own = `operation ${idKey(operation)}`;
    if (patient) sets.join(own, `patient ${idKey(patient)}`);
    if (surgeon && by === "surgeon") sets.join(own, `surgeon ${idKey(surgeon)}`);
    if (footage) sets.join(own, `footage ${footage}`);
  }
  const members = new Map<string, SplitUnit[]>();
  for (const unit of units) {
    const root = sets.root(`operation ${idKey(unit.operation)}`);
    if (!members.get(root)?.push(unit)) members.set(root, [unit]);
  }
  return [...members.values()].map(merge).sort((a, b) => byCodeUnit(a.operations[0]!, b.operations[0]!));
}
