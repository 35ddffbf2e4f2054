// How one operation is recognised without its name: by its footage's ids, and by keyed hashes.
import { digestJson, distinct, groupBy, idKey, revealName, type PseudonymKey } from "@surgkit/base/internal";
import { z } from "zod";

const strings = z.array(z.string());

export const storedOperationSchema = z.object({
  /** A pseudonym, and the name of the key that made it. */
  name: z.string(),
  pseudonyms: z.string(),
  /** The keys under which its name can be compared. */
  keys: strings,
  /** Of its name, of that name's last part, and of where its files were. */
  hashes: strings,
  sourceIds: strings,
  /** It was given as a pseudonym whose key was not available. */
  opaque: z.boolean().optional(),
});
export type StoredOperation = z.infer<typeof storedOperationSchema>;

/** In memory, where its name may be the real one. `pathDigests` are digests of its files' paths. */
export type Operation = Omit<StoredOperation, "pseudonyms"> & { pseudonyms?: string; pathDigests: string[] };

/** The clip builder's dataset for recordings that are in none. It names their operations by their paths. */
export const UNLABELLED = "unlabelled";

type NameForm = "unlabelled" | "bare" | "inDataset";

/**
 * The forms of name that may mean the same operation when their last parts are equal. Two datasets may each have an `A`
 * of their own, and recorders use the same file names in every folder.
 */
const COMPARABLE_FORMS: Record<NameForm, NameForm[]> = {
  unlabelled: ["bare", "inDataset"],
  bare: ["unlabelled", "bare", "inDataset"],
  inDataset: ["unlabelled", "bare"],
};

export const sortedSet = (values: Iterable<string>): string[] => distinct(values).sort();

/** A recording's name, less the ending of a video or a manifest. */
export const stemOf = (name: string): string => name.replace(/(\.surgkit)?\.[a-z][a-z\d]{1,3}$/i, "");

/** As adapters of version 1 hold it. A path can be guessed from this, so it is only ever written under a key. */
export const digestPath = (path: string): string => digestJson(path).slice(0, 16);

const formOf = (name: string): NameForm =>
  name.startsWith(`${UNLABELLED}/`) ? "unlabelled" : name.includes("/") ? "inDataset" : "bare";

function lastPartHash(key: PseudonymKey, name: string, form: NameForm): string {
  const last = name.split("/").at(-1)!;
  return key.sign(`short ${form}`, formOf(name) === "unlabelled" ? stemOf(last) : last);
}

/** The pseudonym that a builder gives the name, so that its sets compare with plain names. */
export const fullNameHash = (key: PseudonymKey, name: string): string => key.pseudonymOf("operation", name);

/** With its real name, if one of `keys` knows it. */
export function withRealName(operation: Operation, keys: readonly PseudonymKey[]): Operation {
  const name = revealName(keys, operation.pseudonyms, operation.name);
  return name === undefined ? operation : { ...operation, name, pseudonyms: undefined, opaque: undefined };
}

/** With every hash that `keys` can make: those that a model stores, or those to look up in a model. */
export function withHashes(given: Operation, keys: readonly PseudonymKey[], use: "stored" | "query"): Operation {
  const operation = withRealName(given, keys);
  const { name, pseudonyms, pathDigests } = operation;
  const forms = use === "stored" ? [formOf(name)] : COMPARABLE_FORMS[formOf(name)];
  const ofName = (key: PseudonymKey): string[] => [
    fullNameHash(key, name),
    key.sign("any spelling", idKey(name)),
    ...forms.map((form) => lastPartHash(key, name, form)),
  ];
  return {
    ...operation,
    keys: sortedSet([...operation.keys, ...(pseudonyms === undefined ? keys.map((key) => key.name) : [pseudonyms])]),
    hashes: sortedSet([
      ...operation.hashes,
      ...(pseudonyms === undefined ? keys.flatMap(ofName) : [name]),
      ...keys.flatMap((key) => pathDigests.map((digest) => key.sign("place", digest))),
    ]),
  };
}

/** One for each name, with all that is known of it. */
export function mergeByName(operations: readonly Operation[]): Operation[] {
  const groups = groupBy(operations, identityOf);
  return [...groups.values()].map((own) => {
    const all = (field: "keys" | "hashes" | "sourceIds" | "pathDigests"): string[] =>
      sortedSet(own.flatMap((operation) => operation[field]));
    const opaque = own.every((operation) => operation.opaque) || undefined;
    return {
      ...own[0]!,
      keys: all("keys"),
      hashes: all("hashes"),
      sourceIds: all("sourceIds"),
      pathDigests: all("pathDigests"),
      opaque,
    };
  });
}

export const identityOf = ({ name, pseudonyms }: Pick<Operation, "name" | "pseudonyms">): string =>
  JSON.stringify([name, pseudonyms]);
