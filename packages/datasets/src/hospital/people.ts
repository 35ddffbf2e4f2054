import { badData, distinct, getOrInsert, idKey } from "@surgkit/base/internal";
import type { LoaderContext } from "../loaders/loader.js";
import type { Row } from "../tables/row.js";
import { personIn } from "./values.js";

export const describeUnnamed = (operations: readonly string[], of: number): string =>
  `No patient is named for ${operations.length} of ${of} operations, such as ${operations[0]!}. A split takes each for a different patient.`;

type Roles = Partial<Record<"patient" | "surgeon", string>>;

/** Who each operation's patient and surgeon are. People name them on one of its rows, or on all, in any spelling. */
export class People {
  readonly #patients = new Map<string, { id: string; where: string; file: string }>();
  readonly #surgeons = new Map<string, string>();
  readonly #keys = new Map<string, string>();

  /** `known` is what an import recorded. */
  note(operation: string, row: Row, columns: Roles, known: Roles = {}): void {
    this.#notePatient(operation, known.patient, row, "in operations.csv");
    this.#notePatient(operation, personIn(row, columns.patient), row);
    const surgeon = known.surgeon ?? personIn(row, columns.surgeon);
    if (surgeon !== undefined && !this.#surgeons.has(this.#keyOf(operation)))
      this.#surgeons.set(this.#keyOf(operation), surgeon);
  }

  /** A row's own surgeon comes first, since two may share an operation. */
  of(site: string, operation: string, row?: Row, columns: Roles = {}): Roles {
    const patient = this.#patients.get(this.#keyOf(operation))?.id;
    const surgeon = (row && personIn(row, columns.surgeon)) ?? this.#surgeons.get(this.#keyOf(operation));
    return { patient: patient && `${site}/${patient}`, surgeon: surgeon && `${site}/${surgeon}` };
  }

  report(labelled: readonly { operation: string }[], context: LoaderContext): void {
    const operations = distinct(labelled.map(({ operation }) => operation));
    const unknown = operations.filter((operation) => !this.#patients.has(this.#keyOf(operation)));
    if (unknown.length === 0 || context.splitting === false) return;
    context.warn(describeUnnamed(unknown, operations.length));
  }

  /** Kept, since it is asked for several times on each row. */
  #keyOf(operation: string): string {
    return getOrInsert(this.#keys, operation, () => idKey(operation));
  }

  #notePatient(operation: string, id: string | undefined, row: Row, source?: string): void {
    const earlier = this.#patients.get(this.#keyOf(operation));
    if (id === undefined || (earlier && idKey(earlier.id) === idKey(id))) return;
    if (earlier) {
      const where = earlier.file === row.origin.file ? earlier.where : `in ${earlier.file}`;
      throw badData(row.origin, `The patient of ${operation} is not the one ${where}.`, "Correct one of them.");
    }
    this.#patients.set(this.#keyOf(operation), {
      id,
      where: source ?? `on line ${row.origin.line}`,
      file: row.origin.file,
    });
  }
}
