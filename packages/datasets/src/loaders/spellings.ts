import { groupBy, idKey } from "@surgkit/base/internal";
import { describeDoubts, listSpellings, variantSpellings } from "../records/ids.js";
import type { DataRecord, Dataset } from "../records/record.js";
import { nameKey } from "../tables/cells.js";
import { getOrInsert } from "../tables/maps.js";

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
    const variants = variantSpellings(this.#met.keys());
    const merged = variants.length > 0 ? [`These spellings are read as one ${kind}: ${listSpellings(variants)}.`] : [];
    return [...merged, ...describeDoubts(`${kind}s`, this.#met.values())];
  }
}

function describeClassVariants(classes: Dataset["classes"]): string[] {
  return Object.entries(classes).flatMap(([task, names]) => {
    const variants = [...groupBy(names, nameKey).values()].filter(({ length }) => length > 1);
    return variants.length > 0
      ? `Classes of ${task} that differ only in case or punctuation are counted apart: ${listSpellings(variants)}.`
      : [];
  });
}

/** Finds the names that one reading of a dataset spells in several ways. */
export class Spellings {
  readonly #people = { patient: new IdSpellings(), surgeon: new IdSpellings() };
  readonly #operations = new Set<string>();

  /** An operation keeps its spelling, since split files and reviews name it. */
  unify(record: DataRecord): void {
    this.#operations.add(record.operation);
    if (record.patient) record.patient = this.#people.patient.spell(record.patient);
    if (record.surgeon) record.surgeon = this.#people.surgeon.spell(record.surgeon);
  }

  warnings(classes: Dataset["classes"]): string[] {
    const people = Object.entries(this.#people).flatMap(([kind, names]) => names.warnings(kind));
    const variants = variantSpellings(this.#operations);
    const tied = `These operations' names differ only in spelling, so a split takes them for one: ${listSpellings(variants)}.`;
    return [
      ...people,
      ...(variants.length > 0 ? [tied] : []),
      ...describeDoubts("operations", this.#operations),
      ...describeClassVariants(classes),
    ];
  }
}
