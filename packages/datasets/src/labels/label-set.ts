import { basename, dirname, isAbsolute, resolve } from "node:path";
import { append, distinct, idKey, invalidArgument, some } from "@surgkit/base/internal";
import type { Labels, TaskClasses, Timeline } from "@surgkit/timeline/format";
import { identifyRecording } from "@surgkit/video";
import { withoutExtension } from "../hospital/archive.js";
import { withoutSite } from "../loaders/operations.js";
import type { Footage } from "../records/record.js";

/** What people have said of one recording. An operation with several recordings, each on its own clock, has several. */
export interface LabelledOperation {
  /** The dataset's id, as splits and the check for seen operations use it, such as `hospital/case3`. */
  operation: string;
  /** As its recording or its file of features is named, such as `video01`, `VID70` or `case3`. */
  name: string;
  patient?: string;
  surgeon?: string;
  /** Only where the recording exists. */
  footage?: Footage;
  /** Its recording is known for certain, so no other file is taken for it by a like name. */
  pinned?: boolean;
  labels: Labels;
}

/** The labels of any number of sources, merged by operation. */
export interface LabelSet {
  tasks: Record<string, TaskClasses>;
  operations: LabelledOperation[];
  /** What the user should be told, such as time that was left unlabelled because sources contradict each other. */
  warnings: string[];
}

const DERIVED_FILE = /\.(npy|safetensors|json|csv|tsv|txt|vtt)$/i;

/** The number of a name such as `VID70`, `video70` or `070`, which the copies of one dataset write in all these ways. */
const numberOf = (name: string): string | undefined => /^(?:vid-|video-)?(\d+)$/.exec(idKey(name))?.[1];

const folderOf = ({ path }: Footage): string => basename(dirname(path));

/** Then its file's name alone does not tell it from another case's, since recorders number each case's files alike. */
function isNamedByFolder({ operation, name, footage }: LabelledOperation): boolean {
  const key = idKey(withoutSite(operation));
  return footage !== undefined && key === idKey(folderOf(footage)) && key !== idKey(name);
}

type Index = Map<string, LabelledOperation[]>;

/** Kept, since a job looks up each of thousands of operations. */
const indexes = new WeakMap<readonly LabelledOperation[], { count: number; index: Index }>();

function indexOf(operations: readonly LabelledOperation[]): Index {
  const known = indexes.get(operations);
  if (known?.count === operations.length) return known.index;
  const index: Index = new Map();
  for (const own of operations) {
    const { operation, name, footage } = own;
    const keys = [`id ${operation}`, `name ${name}`];
    if (footage)
      keys.push(
        `path ${footage.path}`,
        `key ${idKey(`${folderOf(footage)}/${withoutExtension(basename(footage.path))}`)}`,
      );
    else keys.push(`folder ${idKey(withoutSite(operation))}`);
    if (operation.includes("/")) keys.push(`site ${operation.split("/")[0]!}`);
    for (const other of [name, withoutSite(operation)]) {
      const number = numberOf(other);
      keys.push(`key ${idKey(other)}`, ...(number === undefined ? [] : [`number ${number}`]));
    }
    for (const key of distinct(keys)) append(index, key, own);
  }
  indexes.set(operations, { count: operations.length, index });
  return index;
}

/**
 * The operation that a prediction, a recording or a file of features is of, by its id, its path or its name. `video41`,
 * `Video_41`, `video41.mp4` and `VID41` are one name. A case's folder may stand for its recording. It throws only where several operations could be meant.
 */
export function findLabelled({ operations }: LabelSet, name: string): LabelledOperation | undefined {
  const parts = withoutExtension(name).replace(DERIVED_FILE, "").split(/[\\/]/).filter(Boolean);
  const index = indexOf(operations);
  // The longest ending first, since recorders give the same name to a file in each case's folder.
  const endings = parts.map((_, i) => `key ${idKey(parts.slice(i).join("/"))}`);
  const number = `number ${numberOf(parts.at(-1) ?? "") ?? ""}`;
  const folder = DERIVED_FILE.test(name) ? undefined : parts.at(-2);
  const site = parts.length > 1 && index.has(`site ${parts[0]!}`) ? `${parts[0]!}/` : "";
  const isElsewhere = (own: LabelledOperation): boolean => {
    if (own.pinned) return isAbsolute(name);
    const key = idKey(withoutSite(own.operation));
    return folder !== undefined && isNamedByFolder(own) && !parts.slice(-2).map(idKey).includes(key);
  };
  for (const [i, key] of [
    `id ${name}`,
    `path ${resolve(name)}`,
    `name ${parts.join("/")}`,
    ...endings,
    number,
    ...(folder === undefined ? [] : [`folder ${idKey(folder)}`]),
  ].entries()) {
    const matches = (index.get(key) ?? []).filter(
      (own) => i < 2 || (own.operation.startsWith(site) && !isElsewhere(own)),
    );
    if (matches.length === 1) return matches[0];
    if (matches.length === 0) continue;
    const ids = distinct(matches.map(({ operation }) => operation));
    const choices = ids.length === matches.length ? ids : matches.map((own) => own.name);
    throw invalidArgument(
      `${JSON.stringify(name)} could be any of ${some(choices)}. Name it in full, or give the labels of one alone.`,
    );
  }
  return undefined;
}

/** The operation that a timeline is of. Where its name is only a recorder's, the footage must be the same too. */
export async function findLabelledFor(
  labels: LabelSet,
  { operation, footage }: Pick<Timeline, "operation" | "footage">,
): Promise<LabelledOperation | undefined> {
  const own = findLabelled(labels, operation);
  if (!own?.footage || !footage || !isNamedByFolder(own) || idKey(operation) !== idKey(own.name)) return own;
  const { sourceIds } = await identifyRecording(own.footage.path, { prefix: own.footage.prefix });
  return footage.origins.some(({ id }) => sourceIds.includes(id)) ? own : undefined;
}
