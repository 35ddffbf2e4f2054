// What a model has seen, and the one refusal to score it on that.
import { SurgkitError } from "@surgkit/base";
import { badData, distinct, groupBy, keysAtHand, some, type FileFormat, type Origin } from "@surgkit/base/internal";
import { z } from "zod";
import { FETCH_AGAIN } from "../weights/json.js";
import { digestPath, fullNameHash, identityOf, mergeByName, sortedSet, withHashes, withRealName } from "./operation.js";
import { storedOperationSchema, type Operation, type StoredOperation } from "./operation.js";

export type Side = "trained" | "validated";
const SIDES: readonly Side[] = ["trained", "validated"];

const bySide = <T>(make: (side: Side) => T): Record<Side, T> => ({
  trained: make("trained"),
  validated: make("validated"),
});

/** Footage that a model is trained or scored on. */
export interface OperationFootage {
  operation: string;
  /** Names the key that made `operation`, where that is a pseudonym. */
  pseudonyms?: string;
  /** The `sourceIds` of its recording. */
  sourceIds?: readonly string[];
  /** The real paths of its files, by which it is still known after they are encoded again. */
  files?: readonly string[];
  /** Its path as it was given, which stands in for the name of training examples that have none. */
  video?: string;
}

export interface SeenOptions {
  /** Scores even operations that the model has, or may have, been trained on. Notices then say so. */
  allowSeen?: boolean;
  /** A key file besides the user's own: that of whoever trained the model, or that of a set's pseudonyms. */
  key?: string;
}

/** Its notices name nobody, since reports repeat them. */
export interface SeenCheck {
  /** For each item of footage, whether the model was trained or validated on its operation. */
  sides: (Side | undefined)[];
  /** What could not be compared. */
  doubts: string[];
  /** The doubts, and how many of the operations the model has seen. */
  notices: string[];
}

/** What a model's files hold. None of it gives a name away without the key. */
export interface SeenRecord {
  /** Pseudonyms. */
  operations: Record<Side, string[]>;
  seen: Record<Side, StoredOperation[]>;
}

/** The fields of a `SeenRecord`, and those that version 1 had instead of `seen`: its names are the real ones. */
export interface StoredSeen {
  operations: Record<Side, string[]>;
  seen?: SeenRecord["seen"];
  /** For each name that is a pseudonym, the name of its key. */
  pseudonyms?: Record<string, string>;
  /** Digests of the files' paths. */
  sources?: Record<Side, string[]>;
}

const sides = <T extends z.ZodType>(item: T): z.ZodObject<Record<Side, z.ZodArray<T>>> =>
  z.object(bySide(() => z.array(item)));

/** For the schema of a model's record. */
export const SEEN_FIELDS = {
  operations: sides(z.string()),
  seen: sides(storedOperationSchema).optional(),
  pseudonyms: z.record(z.string(), z.string()).optional(),
  sources: sides(z.string()).optional(),
};

/** Parses a model's record, whose schema has `SEEN_FIELDS`. Only version 1 may lack `seen`. */
export function parseModelRecord<T extends StoredSeen>(format: FileFormat<T>, value: unknown, origin: Origin): T {
  const record = format.parse(value, origin);
  if (record.seen || format.versionOf(value, origin) === 1) return record;
  throw badData({ ...origin, code: "BAD_CHECKPOINT" }, "It does not say what the model has seen.", FETCH_AGAIN);
}

function operationOf({ operation: name, pseudonyms, sourceIds = [], files = [] }: OperationFootage): Operation {
  const opaque = pseudonyms !== undefined || undefined;
  const pathDigests = files.map(digestPath);
  return { name, pseudonyms, opaque, keys: [], hashes: [], sourceIds: [...sourceIds], pathDigests };
}

const namesOf = (operations: readonly Operation[]): string[] => sortedSet(operations.map(({ name }) => name));

function leakError(shared: readonly string[], remedy: string): SurgkitError {
  const problem = `The model is trained on ${some(shared, 5)}, so scores on ${shared.length > 1 ? "those operations" : "that operation"} would flatter it`;
  return new SurgkitError("DATA_LEAK", `${problem}. ${remedy}`);
}

/** Refuses to score on operations that the weights were trained on. `remedy` says how the user may insist. */
export function checkUnseen(trained: Iterable<string>, scored: Iterable<string>, remedy: string): void {
  const seen = new Set(trained);
  const shared = distinct(scored).filter((operation) => seen.has(operation));
  if (shared.length > 0) throw leakError(shared, remedy);
}

/**
 * Those of `scored` whose names cannot be compared with all of `known`. For `unchecked` ones, ids cannot settle it
 * either: there are none, or a set's pseudonyms hide what may well be the same operation, encoded again.
 */
function incomparable(
  known: readonly Operation[],
  scored: readonly Operation[],
): Record<"all" | "unchecked", Operation[]> {
  const lacksIds = ({ opaque, sourceIds }: Operation): boolean => opaque === true || sourceIds.length === 0;
  const kinds = [...groupBy(known, (one) => JSON.stringify([one.keys, lacksIds(one)])).values()].map(([one]) => one!);
  const withOtherKeys = ({ keys }: Operation): Operation[] =>
    kinds.filter((kind) => !kind.keys.some((key) => keys.includes(key)));
  const all = scored.filter((one) => withOtherKeys(one).length > 0);
  return { all, unchecked: all.filter((one) => lacksIds(one) || withOtherKeys(one).some(lacksIds)) };
}

/** The operations behind a model's weights, and those that it was validated on. */
export class SeenOperations {
  readonly #operations: Record<Side, Operation[]>;

  private constructor(operationsOn: (side: Side) => Operation[]) {
    this.#operations = bySide(operationsOn);
  }

  static nothing(): SeenOperations {
    return new SeenOperations(() => []);
  }

  /** From a model's record, of any version. */
  static async read({ operations, seen, pseudonyms = {}, sources }: StoredSeen): Promise<SeenOperations> {
    if (seen) {
      const keys = await keysAtHand();
      return new SeenOperations((side) => seen[side].map((one) => withRealName({ ...one, pathDigests: [] }, keys)));
    }
    const keyOf = new Map(Object.entries(pseudonyms));
    const migrated = (side: Side): Operation[] =>
      operations[side].map((operation, i) => ({
        ...operationOf({ operation, pseudonyms: keyOf.get(operation) }),
        // Version 1 does not say whose each file is, and any operation of the side serves to find it.
        pathDigests: (i === 0 && sources?.[side]) || [],
      }));
    return new SeenOperations(migrated);
  }

  /** Real names where this user can know them, and otherwise pseudonyms. */
  get operations(): Record<Side, string[]> {
    return bySide((side) => namesOf(this.#operations[side]));
  }

  /** What the weights will have seen after these too. */
  with(more: Partial<Record<Side, readonly OperationFootage[]>>): SeenOperations {
    return new SeenOperations((side) => mergeByName(this.#operations[side].concat(more[side]?.map(operationOf) ?? [])));
  }

  /** For a model's files. The user's key keeps the way back to the names. */
  async toRecord(options: Pick<SeenOptions, "key"> = {}): Promise<SeenRecord> {
    if (this.#isEmpty()) return { operations: bySide(() => []), seen: bySide(() => []) };
    const keys = await keysAtHand(options.key, { make: true });
    const own = keys[0]!;
    const pseudonymised = (given: Operation): Operation => {
      const operation = withHashes(given, keys, "stored");
      if (operation.pseudonyms !== undefined) return operation;
      return { ...operation, name: own.hide("operation", operation.name), pseudonyms: own.name };
    };
    // Sorted anew, since the order of the real names would say something of them.
    const seen = bySide((side) =>
      mergeByName(this.#operations[side].map(pseudonymised))
        .map((operation) => storedOperationSchema.parse(operation))
        .sort((a, b) => (a.name < b.name ? -1 : 1)),
    );
    await own.save();
    return { operations: bySide((side) => seen[side].map(({ name }) => name)), seen };
  }

  /**
   * Finds whether the model has seen each item of `footage`. Unless `allowSeen`, it rejects with `DATA_LEAK` where the
   * model was trained on one, or where that cannot be told. `use` begins the remedy, as in "Validate on".
   */
  async check(footage: readonly OperationFootage[], options: SeenOptions = {}, use = "Score"): Promise<SeenCheck> {
    if (this.#isEmpty() || footage.length === 0) {
      return { sides: footage.map(() => undefined), doubts: [], notices: [] };
    }
    const keys = await keysAtHand(options.key, { make: true });
    const known = bySide((side) => this.#operations[side].map((operation) => withHashes(operation, keys, "stored")));
    const queries = footage.map((item) => ({
      ...operationOf(item),
      hashes: keys.flatMap((key) => (item.video === undefined ? [] : fullNameHash(key, item.video))),
    }));
    const scored = new Map(mergeByName(queries).map((one) => [identityOf(one), withHashes(one, keys, "query")]));
    const identifiersOf = ({ hashes, sourceIds }: Operation): string[] => [...hashes, ...sourceIds];
    const identifiers = bySide((side) => new Set(known[side].flatMap(identifiersOf)));
    const all = [...scored.values()];
    const sideOf = new Map(
      all.map((one) => [one, SIDES.find((side) => identifiersOf(one).some((id) => identifiers[side].has(id)))]),
    );
    const matches = bySide((side) => all.filter((one) => sideOf.get(one) === side));
    const namesNotCompared = incomparable([...known.trained, ...known.validated], all).all;
    const { unchecked } = incomparable(known.trained, all);

    if (!options.allowSeen) {
      const insist = "insist with --allow-seen (allowSeen, in a program).";
      const [leaked, names] = [namesOf(matches.trained), new Set(namesOf(known.trained))];
      const renamed = leaked.some((name) => !names.has(name)) ? "It has seen the footage under another name. " : "";
      if (leaked.length > 0) throw leakError(leaked, `${renamed}${use} other operations, or ${insist}`);
      if (unchecked.length > 0) {
        const problem = `Whether the model was trained on ${some(namesOf(unchecked), 5)} cannot be checked: the names are pseudonyms, and not all are from one key`;
        const remedy = `Give the key of the model or of the set with --key FILE, or ${insist}`;
        throw new SurgkitError("DATA_LEAK", `${problem}. ${remedy}`);
      }
    }
    const these = ({ length }: readonly unknown[]): string =>
      all.length === 1 ? "this operation" : `${length} of these ${all.length} operations`;
    const doubts = [
      unchecked.length > 0 &&
        `Whether the model was trained on ${these(unchecked)} cannot be checked: the names are pseudonyms, and not all are from one key.`,
      namesNotCompared.length > unchecked.length &&
        "The operations' names were not compared, since the model has them under another person's key. The footage was, but a copy that was encoded again would pass. Give that key with --key.",
      known.trained.some(({ sourceIds }) => sourceIds.length === 0) &&
        all.some(({ sourceIds }) => sourceIds.length > 0) &&
        "The model records no footage for some of its operations, as those of earlier releases do not, so a copy of one under another name would pass.",
    ].filter((doubt) => doubt !== false);
    const notices = [
      matches.trained.length > 0 &&
        `The model was trained on ${these(matches.trained)}, so it will do better here than on a new operation.`,
      matches.validated.length > 0 && `The model was validated on ${these(matches.validated)}, which may flatter it.`,
    ].filter((notice) => notice !== false);
    const sides = queries.map((one) => sideOf.get(scored.get(identityOf(one))!));
    return { sides, doubts, notices: [...notices, ...doubts] };
  }

  #isEmpty(): boolean {
    return SIDES.every((side) => this.#operations[side].length === 0);
  }
}
