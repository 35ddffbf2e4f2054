// What the rows of clip lists and question sets call people, operations and recordings.
import type { TaskOptions } from "@surgkit/base";
import {
  badData,
  distinct,
  idKey,
  invalidArgument,
  isInside,
  keysAtHand,
  PseudonymKey,
  revealName,
  some,
  userKeyFile,
} from "@surgkit/base/internal";
import { z } from "zod";
import type { DataRecord, Split } from "./record.js";

export const markersSchema = z.object({
  /** Names the key that made `operation` and the names of files, where those are pseudonyms. */
  pseudonyms: z.string().optional(),
  /** Names the key that made `patient` and `surgeon`, where those are pseudonyms. */
  peoplePseudonyms: z.string().optional(),
});

export interface PseudonymOptions {
  /**
   * Patients and surgeons always get pseudonyms. This gives them to operations and files too. `true` uses this user's
   * own key. A path names another key file, outside the output, which is made if it is absent.
   */
  pseudonyms?: boolean | string;
}

type People = Pick<DataRecord, "patient" | "surgeon">;
type Named = People & z.infer<typeof markersSchema> & { operation?: string; source?: string };

/** Replaces the names of people, and of operations and files if asked, with pseudonyms from one key. */
export class Pseudonymizer {
  private constructor(
    readonly key: PseudonymKey,
    /** Whether operations and files get pseudonyms, as well as people. */
    readonly hidesFiles: boolean,
  ) {}

  /** `out` is the folder that may be passed on. */
  static async open(out: string | undefined, options: PseudonymOptions & TaskOptions): Promise<Pseudonymizer> {
    const { pseudonyms = false, signal, onProgress } = options;
    if (pseudonyms === "") throw invalidArgument("The path of the key is empty. Name a file, or leave the path out.");
    const file = typeof pseudonyms === "string" ? pseudonyms : userKeyFile();
    if (out !== undefined && isInside(file, out))
      throw invalidArgument(`The key ${file} would be shared along with ${out}. Keep it outside that folder.`);
    return new Pseudonymizer(await PseudonymKey.open(file, { signal, onProgress }), pseudonyms !== false);
  }

  /** A row's `pseudonyms`. */
  get marker(): string | undefined {
    return this.hidesFiles ? this.key.name : undefined;
  }

  /** The name itself, unless files are hidden. */
  name(kind: string, name: string, unique = name): string {
    return this.hidesFiles ? this.key.hide(kind, name, unique) : name;
  }

  people({ patient, surgeon }: People): People & Pick<Named, "peoplePseudonyms"> {
    const hide = (kind: string, name: string): string => {
      // Lists of version 1 hashed the very spelling, and a person in one of those keeps that pseudonym.
      const isKnown = this.key.reveal(this.key.pseudonymOf(kind, name)) !== undefined;
      return this.key.hide(kind, name, isKnown ? name : idKey(name));
    };
    return {
      patient: patient && hide("patient", patient),
      surgeon: surgeon && hide("surgeon", surgeon),
      peoplePseudonyms: patient || surgeon ? this.key.name : undefined,
    };
  }

  /** Also finds an operation under its pseudonym, which is how a build's own `split.json` lists it. */
  matchPseudonyms(split: Split | undefined): Split | undefined {
    const pseudonymOf = (operation: string): string => this.key.pseudonymOf("operation", operation);
    return split && { partOf: (operation) => split.partOf(operation) ?? split.partOf(pseudonymOf(operation)) };
  }

  /** A warning, if people's pseudonyms are undone by the names beside them. */
  warnings(named: readonly (People & { operation: string; name: string })[]): string[] {
    const revealing = named.filter(({ operation, name, patient, surgeon }) =>
      [patient, surgeon].some((person) => {
        const id = idKey(person?.replace(/^[^/]*\//, "") ?? "");
        return id.length > 3 && `-${idKey(`${operation} / ${name}`)}-`.includes(`-${id}-`);
      }),
    );
    if (this.hidesFiles || revealing.length === 0) return [];
    const examples = some(distinct(revealing.map(({ operation }) => operation)), 3);
    return [`Operations or files are named after people (${examples}). To replace those names too, add --pseudonyms.`];
  }
}

/** The row with the real names that `keys` know, and without the markers that then no longer apply. */
export function reveal<Row extends Named>(row: Row, keys: readonly PseudonymKey[]): Row {
  const revealed = { ...row };
  const groups = [
    // In clip lists of version 1, one marker stands for all.
    ["peoplePseudonyms", row.peoplePseudonyms ?? row.pseudonyms, ["patient", "surgeon"]],
    ["pseudonyms", row.pseudonyms, ["operation", "source"]],
  ] as const;
  for (const [marker, keyName, fields] of groups) {
    if (!keys.some(({ name }) => name === keyName)) continue;
    const names = fields
      .filter((field) => row[field] !== undefined)
      .map((field) => [field, revealName(keys, keyName, row[field]!)] as const);
    if (names.some(([, name]) => name === undefined)) continue;
    Object.assign(revealed, Object.fromEntries(names));
    Reflect.deleteProperty(revealed, marker);
  }
  return revealed;
}

/** As `reveal`, but refuses rows whose operations the key does not know, since the wrong one was given. */
export async function revealAll<Row extends Named>(file: string, rows: Row[], key: string | true): Promise<Row[]> {
  const keys = await keysAtHand(key);
  const revealed = rows.map((row) => reveal(row, keys));
  if (revealed.every(({ pseudonyms }) => pseudonyms === undefined)) return revealed;
  const problem = `${key === true ? userKeyFile() : key} does not know its operations.`;
  throw badData({ file }, problem, "Give the key that it was built with.");
}
