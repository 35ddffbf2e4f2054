// How one operation is recognised without its name: by its footage's ids, and by keyed hashes.
import { digestJson, groupBy, idKey, revealName, type PseudonymKey } from "@surgkit/base/internal";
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
  /** It was met as a pseudonym, of a key that was not at hand. */
  opaque: z.boolean().optional(),
});
export type StoredOperation = z.infer<typeof storedOperationSchema>;

/** In memory, where its name may be the real one. `places` are digests of its files' paths. */
export type Operation = Omit<StoredOperation, "pseudonyms"> & { pseudonyms?: string; places: string[] };

/** The clip builder's dataset for recordings that are in none. It names their operations by their paths. */
const UNLABELLED = "unlabelled/";

type Form = "unlabelled" | "bare" | "inDataset";

/**
 * The forms of name that may mean the same operation when their last parts are equal. Two datasets may each have an `A`
 * of their own, and recorders use the same file names in every folder.
 */
const RIVALS: Record<Form, Form[]> = {
  unlabelled: ["bare", "inDataset"],
  bare: ["unlabelled", "bare", "inDataset"],
  inDataset: ["unlabelled", "bare"],
};

export const distinct = (values: Iterable<string>): string[] => [...new Set(values)].sort();

/** A recording's name, less the ending of a video or a manifest. */
export const stemOf = (name: string): string => name.replace(/(\.surgkit)?\.[a-z][a-z\d]{1,3}$/i, "");

/** As adapters of version 1 hold it. A path can be guessed from this, so it is only ever written under a key. */
export const placeOf = (path: string): string => digestJson(path).slice(0, 16);

const formOf = (name: string): Form =>
  name.startsWith(UNLABELLED) ? "unlabelled" : name.includes("/") ? "inDataset" : "bare";

function shortHash(key: PseudonymKey, name: string, form: Form): string {
  const last = name.split("/").at(-1)!;
  return key.sign(`short ${form}`, formOf(name) === "unlabelled" ? stemOf(last) : last);
}

/** The pseudonym that a builder gives the name, so that its sets compare with plain names. */
export const wholeHash = (key: PseudonymKey, name: string): string => key.pseudonymOf("operation", name);

/** With its real name, if one of `keys` knows it. */
export function revealed(operation: Operation, keys: readonly PseudonymKey[]): Operation {
  const name = revealName(keys, operation.pseudonyms, operation.name);
  return name === undefined ? operation : { ...operation, name, pseudonyms: undefined, opaque: undefined };
}

/** With every hash that `keys` can make: those that a model keeps of it, or those that are sought in a model. */
export function hashed(given: Operation, keys: readonly PseudonymKey[], use: "kept" | "sought"): Operation {
  const operation = revealed(given, keys);
  const { name, pseudonyms, places } = operation;
  const forms = use === "kept" ? [formOf(name)] : RIVALS[formOf(name)];
  const ofName = (key: PseudonymKey): string[] => [
    wholeHash(key, name),
    key.sign("any spelling", idKey(name)),
    ...forms.map((form) => shortHash(key, name, form)),
  ];
  return {
    ...operation,
    keys: distinct([...operation.keys, ...(pseudonyms === undefined ? keys.map((key) => key.name) : [pseudonyms])]),
    hashes: distinct([
      ...operation.hashes,
      ...(pseudonyms === undefined ? keys.flatMap(ofName) : [name]),
      ...keys.flatMap((key) => places.map((place) => key.sign("place", place))),
    ]),
  };
}

/** One for each name, with all that is known of it. */
export function merged(operations: readonly Operation[]): Operation[] {
  const groups = groupBy(operations, identityOf);
  return [...groups.values()].map((own) => {
    const all = (field: "keys" | "hashes" | "sourceIds" | "places"): string[] =>
      distinct(own.flatMap((operation) => operation[field]));
    const opaque = own.every((operation) => operation.opaque) || undefined;
    return {
      ...own[0]!,
      keys: all("keys"),
      hashes: all("hashes"),
      sourceIds: all("sourceIds"),
      places: all("places"),
      opaque,
    };
  });
}

export const identityOf = ({ name, pseudonyms }: Pick<Operation, "name" | "pseudonyms">): string =>
  JSON.stringify([name, pseudonyms]);
