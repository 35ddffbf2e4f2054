// Finds what a dataset says of a recording, whether that is given as its file or as its manifest.
import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument, some } from "@surgkit/base/internal";
import { listSources, openRecording, type OpenOptions, type Span } from "@surgkit/video";
import { parseManifest, readManifestText } from "@surgkit/video/internal";
import type { DataRecord, Dataset } from "../records/record.js";
import { accountsOf, statedMultiLabel } from "./accounts.js";

/** A recording's true labels, and how to open it so that they fit its clock. */
export interface RecordingReference extends Pick<OpenOptions, "fps" | "prefix"> {
  /** What to open: the dataset's manifest for a file that it lists, since that may mask it. */
  video: string;
  operation: string;
  reference: { span: Span; labels: string[] }[];
}

/** A recording's files, each with the pause before it. Equal layouts have one clock. */
type Layout = { file: string; gap: number }[];

const realPath = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

async function layoutOf(path: string): Promise<Layout> {
  const sources = existsSync(path) ? await listSources(path) : [path];
  const listed = sources.includes(path) ? undefined : parseManifest(path, await readManifestText(path)).files;
  return sources.map((file, i) => ({ file: realPath(file), gap: listed?.[i]?.gap ?? 0 }));
}

const overlap = (a: Layout, b: Layout): boolean => a.some(({ file }) => b.some((other) => other.file === file));
/** As a copy in another folder would have it too. */
const byName = (layout: Layout): Layout => layout.map(({ file, gap }) => ({ file: basename(file), gap }));

async function recordsOf(
  dataset: Dataset,
  video: string,
  operation: string | undefined,
  task: TaskOptions,
): Promise<{ records: DataRecord[]; video: string }> {
  const [layout, wanted] = [await layoutOf(video), realPath(video)];
  const [layouts, operations] = [new Map<string, Layout>(), new Set<string>()];
  const found: DataRecord[] = [];
  for await (const record of dataset.records({ ...task, splitting: false })) {
    const { path } = record.footage;
    operations.add(record.operation);
    if (operation !== undefined && record.operation !== operation) continue;
    if (!layouts.has(path)) layouts.set(path, await layoutOf(path));
    if (operation !== undefined || overlap(layouts.get(path)!, layout)) found.push(record);
  }
  // Several manifests may take their frames from one folder, and an operation may have several recordings.
  const exact = new Set([...layouts.keys()].filter((path) => realPath(path) === wanted));
  const records = exact.size > 0 ? found.filter(({ footage }) => exact.has(footage.path)) : found;
  const { size } = new Set(records.map((record) => `${record.operation}\0${record.footage.path}`));
  if (size !== 1) {
    const problem = `${dataset.path} labels ${size === 0 ? "no recording" : "several recordings"} as ${operation ?? video}.`;
    throw invalidArgument(
      `${problem} Give the recording by its path in the dataset, or name one of ${some([...operations])} with --operation.`,
    );
  }
  const { path } = records[0]!.footage;
  const labelled = layouts.get(path)!;
  if (overlap(byName(labelled), byName(layout)) && !isDeepStrictEqual(byName(labelled), byName(layout))) {
    throw invalidArgument(
      `The labels of ${records[0]!.operation} are timed by ${path}, which has other files or gaps than ${video}. Classify that instead.`,
    );
  }
  return {
    records,
    video: exact.size === 0 && isDeepStrictEqual(labelled, layout) && !/\.json$/i.test(video) ? path : video,
  };
}

/** Finds one `task`'s labels of a recording in a dataset: by `operation` if that is given, and otherwise by its files. */
export async function findReference(
  dataset: Dataset,
  path: string,
  { operation, task, ...options }: OpenOptions & { operation?: string; task: string },
): Promise<RecordingReference> {
  const { records, video } = await recordsOf(dataset, path, operation, options);
  const { kind, fps, prefix } = records[0]!.footage;
  const opening = kind === "frames" ? { fps: options.fps ?? fps, prefix } : {};
  const accounts = await accountsOf(records, () => openRecording(video, { ...options, ...opening }));
  const account = accounts.get(task);
  if (!account) {
    throw invalidArgument(
      `${dataset.path} has no labels of ${task} for ${video}. Choose from ${[...accounts.keys()].join(", ")} with --task.`,
    );
  }
  const { spans } = account.resolve(statedMultiLabel(dataset, task) ?? account.needsSeveral);
  const reference = spans.map(({ span, labels }) => ({ span, labels: [...labels] }));
  return { video, operation: records[0]!.operation, reference, ...opening };
}
