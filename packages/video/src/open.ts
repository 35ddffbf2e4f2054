import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { formatSeconds, invalidArgument } from "@surgkit/base/internal";
import { checkClip } from "./derived/provenance.js";
import { formatSize } from "./image/image.js";
import { findSubject } from "./manifest/finder.js";
import { readManifest, type Manifest } from "./manifest/manifest.js";
import { Part, type AppliedManifest, type PositionedSource } from "./part.js";
import { startAfter } from "./pieces.js";
import { OpenedRecording, type Recording } from "./recording.js";
import { explainRemembered, rememberedRulesFor } from "./registry/apply.js";
import type { FootageRecord } from "./registry/record.js";
import { refresh } from "./registry/refresh.js";
import { footageId } from "./source.js";
import { isFolder, SourceOpener } from "./source-opener.js";
import { addSeconds, type Span } from "./time.js";

export interface OpenOptions extends TaskOptions {
  /** Frames a second of a folder's numbering. The default is its manifest's, or 1. */
  fps?: number;
  /** In a folder that operations share, what this one's file names start with. A whole name picks that one image. */
  prefix?: string;
  /** Seconds. Only frames from this time on are used. */
  from?: number;
  /** Seconds. Only frames before this time are used. */
  to?: number;
  /** Left out as well as what manifests exclude. */
  exclude?: readonly Span[];
}

/** The recording is sound, but none of its frames may be used. */
export class NothingAllowed extends SurgkitError {}

function checkSpan(name: string, { from, to }: Span): void {
  if (Number.isFinite(from) && from >= 0 && typeof to === "number" && to > from) return;
  throw invalidArgument(
    `${name} must be in seconds, start at 0 or later, and end after it starts, not ${from} to ${to}.`,
  );
}

function checkOptions(path: string, { fps, from = 0, to = Infinity, exclude = [] }: OpenOptions): void {
  if (!path || path.includes("\0")) throw invalidArgument(`${JSON.stringify(path)} is not the path of a recording.`);
  if (fps !== undefined && !(Number.isFinite(fps) && fps >= 1e-6 && fps <= 1e6)) {
    throw invalidArgument(`fps must be a number from 0.000001 to 1000000, not ${fps}.`);
  }
  checkSpan("The span to read", { from, to });
  for (const span of exclude) checkSpan("An excluded span", span);
}

export function checkStart({ path, duration }: Pick<Recording, "path" | "duration">, from: number): void {
  if (from < duration) return;
  throw invalidArgument(
    `${path} ends at ${formatSeconds(duration)}. Start before that, not at ${formatSeconds(from)}.`,
  );
}

function noticesAbout(path: string, parts: readonly Part[], duration: number, exclude: readonly Span[]): string[] {
  const sizes = new Set(parts.map(({ size }) => formatSize(size)));
  const late = exclude.filter(({ from }) => from >= duration);
  return [
    ...(sizes.size > 1 ? [`The files of ${path} differ in size: ${[...sizes].join(", ")}.`] : []),
    ...late.map(({ from }) => `The excluded span from ${formatSeconds(from)} starts after the end of ${path}.`),
  ];
}

export async function filesOf(
  path: string,
  prefix?: string,
): Promise<{ manifest?: Manifest; files: NonNullable<Manifest["files"]> }> {
  const isManifest = /\.json$/i.test(path) && !(await isFolder(path));
  const manifest = isManifest ? await readManifest(path) : undefined;
  if (prefix !== undefined && manifest?.files) {
    throw invalidArgument(`${path} lists its own files, so a prefix cannot be given. Put it beside a file's "path".`);
  }
  return { manifest, files: manifest?.files ?? [{ path: manifest ? await findSubject(path) : path, gap: 0, prefix }] };
}

/** The video files and frame folders that `openRecording` would read. None of them is opened. */
export async function listSources(path: string): Promise<string[]> {
  return (await filesOf(path)).files.map((file) => file.path);
}

const endOf = (part?: PositionedSource): number => (part ? addSeconds(part.place.start, part.source.duration) : 0);

type SourceWithRules = PositionedSource & { rules: AppliedManifest[] };

async function layOut(files: NonNullable<Manifest["files"]>, opener: SourceOpener): Promise<SourceWithRules[]> {
  const positioned: SourceWithRules[] = [];
  let firstIndex = 0;
  for (const [rank, file] of files.entries()) {
    const { source, rules } = await opener.open(file, rank);
    positioned.push({
      source,
      rules,
      place: { start: startAfter(endOf(positioned.at(-1)), file.gap, source), firstIndex },
    });
    firstIndex += (source.indices?.at(-1) ?? source.times.length - 1) + 1;
  }
  return positioned;
}

/** A recording's files on its clock, even where so much is hidden that it cannot be opened. */
export async function locateParts(
  path: string,
  task: TaskOptions,
): Promise<{ parts: PositionedSource[]; manifest?: Manifest }> {
  checkOptions(path, {});
  const { manifest, files } = await filesOf(path);
  return { parts: await layOut(files, new SourceOpener(task, manifest)), manifest };
}

/**
 * Opens a video file, a folder of numbered frames, or a manifest that lists one operation's files.
 * Every `*.surgkit.json` beside those files that is named after one, or lists one, is applied, and so is whatever a
 * manifest has hidden of the same footage under any other name.
 */
export function openRecording(path: string, options: OpenOptions = {}): Promise<Recording> {
  return open(path, options);
}

/**
 * The same for a pass over a whole archive that only asks what is hidden. A copy with no manifest is not added to its
 * footage's record, all of which every later opening of any copy would have to read.
 */
export const glanceAt = (path: string, options: OpenOptions = {}): Promise<Recording> => open(path, options, false);

async function open(path: string, options: OpenOptions, keepLocation?: false): Promise<Recording> {
  checkOptions(path, options);
  const { from = 0, to = Infinity, exclude = [], prefix, signal } = options;
  signal?.throwIfAborted();
  const { manifest, files } = await filesOf(path, prefix);

  const opener = new SourceOpener(options, manifest);
  const positioned = await layOut(files, opener);
  const [records, notices] = [new Map<string, FootageRecord>(), new Set<string>()];
  for (const [rank, { source, place }] of positioned.entries()) {
    const openedVia = manifest && { path: manifest.path, rank, start: place.start };
    const refreshed = await refresh(footageId(source), opener, { source, openedVia, keepLocation });
    await checkClip(source, opener);
    records.set(refreshed.record.id, refreshed.record);
    for (const notice of refreshed.notices) notices.add(notice);
  }
  // Made last, since two of the files may be copies of each other.
  const separate = positioned.map(({ source, place, rules }) => {
    const remembered = rememberedRulesFor(records.get(footageId(source))!, source);
    return new Part(source, place, rules, remembered, { span: { from, to }, exclude });
  });
  for (const notice of separate.flatMap(explainRemembered)) notices.add(notice);
  const parts = separate.map((part, rank) => part.before(separate.slice(rank + 1)));

  const duration = endOf(positioned.at(-1));
  const span = { from, to: Math.min(to, duration) };
  checkStart({ path, duration }, from);
  if (parts.every(({ allowed }) => allowed.length === 0)) {
    throw new NothingAllowed(
      "INVALID_ARGUMENT",
      `${path} has no frames from ${formatSeconds(from)} to ${formatSeconds(span.to)} that are not excluded. ` +
        ["Widen the span, or exclude less.", ...notices].join(" "),
    );
  }
  return new OpenedRecording(path, parts, duration, span, [
    ...opener.notices,
    ...notices,
    ...noticesAbout(path, parts, duration, exclude),
  ]);
}
