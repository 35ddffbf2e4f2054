import { groupBy } from "@surgkit/base/internal";
import { describeDoubts, idKey, listSpellings, twinIds } from "../records/ids.js";
import type { DataRecord, Dataset } from "../records/record.js";
import { nameKey } from "../tables/cells.js";

/** Gives each id one spelling, the first. */
export class Names {
  /** From each spelling that was met to the one that stands for it. */
  readonly #met = new Map<string, string>();
  readonly #byKey = new Map<string, string>();

  spell(id: string): string {
    let spelling = this.#met.get(id);
    if (spelling !== undefined) return spelling;
    spelling = this.#byKey.get(idKey(id)) ?? id;
    this.#byKey.set(idKey(id), spelling);
    this.#met.set(id, spelling);
    return spelling;
  }

  /** `kind` is what they name, such as `patient`. */
  warnings(kind: string): string[] {
    const twins = twinIds(this.#met.keys());
    const merged = twins.length > 0 ? [`These spellings are read as one ${kind}: ${listSpellings(twins)}.`] : [];
    return [...merged, ...describeDoubts(`${kind}s`, this.#met.values())];
  }
}

function twinClasses(classes: Dataset["classes"]): string[] {
  return Object.entries(classes).flatMap(([task, names]) => {
    const twins = [...groupBy(names, nameKey).values()].filter(({ length }) => length > 1);
    return twins.length > 0
      ? `Classes of ${task} that differ only in case or punctuation are counted apart: ${listSpellings(twins)}.`
      : [];
  });
}

/** Watches one reading of a dataset for names that are spelt in several ways. */
export class Spellings {
  readonly #people = { patient: new Names(), surgeon: new Names() };
  readonly #operations = new Set<string>();

  /** An operation keeps its spelling, since split files and reviews name it. */
  unify(record: DataRecord): void {
    this.#operations.add(record.operation);
    if (record.patient) record.patient = this.#people.patient.spell(record.patient);
    if (record.surgeon) record.surgeon = this.#people.surgeon.spell(record.surgeon);
  }

  warnings(classes: Dataset["classes"]): string[] {
    const people = Object.entries(this.#people).flatMap(([kind, names]) => names.warnings(kind));
    const twins = twinIds(this.#operations);
    const tied = `These operations' names differ only in spelling, so a split takes them for one: ${listSpellings(twins)}.`;
    return [
      ...people,
      ...(twins.length > 0 ? [tied] : []),
      ...describeDoubts("operations", this.#operations),
      ...twinClasses(classes),
    ];
  }
}
