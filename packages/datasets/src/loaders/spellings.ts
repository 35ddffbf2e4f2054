import { getOrInsert, idKey } from "@surgkit/base/internal";
import { describeDoubts, describeVariants } from "../records/ids.js";
import type { Dataset } from "../records/record.js";
import { nameKey } from "../tables/cells.js";

/** Gives each id one spelling, the first. */
export class IdSpellings {
  /** From each spelling that was met to the one that stands for it. */
  readonly #met = new Map<string, string>();
  readonly #byKey = new Map<string, string>();

  spell(id: string): string {
    return getOrInsert(this.#met, id, () => getOrInsert(this.#byKey, idKey(id), () => id));
  }

  /** `kind` is what they name, such as `patient`. */
  warnings(kind: string): string[] {
    const merged = describeVariants(this.#met.keys(), (list) => `These spellings are read as one ${kind}: ${list}.`);
    return [...merged, ...describeDoubts(`${kind}s`, this.#met.values())];
  }
}

/** Warnings about operations and classes, which keep their spellings, since split files and reviews name them. */
export function describeSpellings(operations: ReadonlySet<string>, classes: Dataset["classes"]): string[] {
  const tied = (list: string): string =>
    `These operations' names differ only in spelling, so a split takes them for one: ${list}.`;
  const apart = Object.entries(classes).flatMap(([task, names]) =>
    describeVariants(
      names,
      (list) => `Classes of ${task} that differ only in case or punctuation are counted apart: ${list}.`,
      nameKey,
    ),
  );
  return [...describeVariants(operations, tied), ...describeDoubts("operations", operations), ...apart];
}
