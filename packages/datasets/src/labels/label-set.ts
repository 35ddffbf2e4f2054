import { resolve } from "node:path";
import { distinct, idKey, invalidArgument, some } from "@surgkit/base/internal";
import type { Labels, TaskClasses } from "@surgkit/timeline/format";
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

/**
 * The operation that a prediction, a recording or a file of features is of, by its id, its path or its name. `video41`,
 * `Video_41`, `video41.mp4` and `VID41` are one name. It throws only where several operations could be meant.
 */
export function findLabelled({ operations }: LabelSet, name: string): LabelledOperation | undefined {
  const parts = withoutExtension(name).replace(DERIVED_FILE, "").split(/[\\/]/).filter(Boolean);
  const site = `${parts[0]}/`;
  const ofSite = parts.length > 1 ? operations.filter(({ operation }) => operation.startsWith(site)) : [];
  // The longest ending first, since recorders give the same name to a file in each case's folder.
  const endings = parts.map((_, i) => idKey(parts.slice(i).join("/")));
  const [path, number] = [resolve(name), numberOf(parts.at(-1) ?? "")];
  const namesOf = (own: LabelledOperation): string[] => [own.name, withoutSite(own.operation)];
  const tests: ((own: LabelledOperation) => boolean)[] = [
    ({ operation }) => operation === name,
    ({ footage }) => footage?.path === path,
    (own) => own.name === parts.join("/"),
    ...endings.map((key) => (own: LabelledOperation) => namesOf(own).some((other) => idKey(other) === key)),
    (own) => number !== undefined && namesOf(own).some((other) => numberOf(other) === number),
  ];
  for (const [i, test] of tests.entries()) {
    const matches = (i > 1 && ofSite.length > 0 ? ofSite : operations).filter(test);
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
