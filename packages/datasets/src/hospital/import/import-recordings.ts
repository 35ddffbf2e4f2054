import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, checkChoice, inputFault, invalidArgument, some } from "@surgkit/base/internal";
import { measurePieces } from "@surgkit/video/internal";
import { isFolder } from "../../loaders/layout.js";
import { describeDoubts, describeVariants } from "../../records/ids.js";
import { exactDuration, filesListedIn, isVideo, pathWithin, probe, readFileLists, walk } from "../archive.js";
import { plainId } from "../values.js";
import { checkZone } from "../wall-time.js";
import { readImportRecords, writeImportRecords, type ImportRecord } from "./import-record.js";
import { describeBreaks, describeOverlaps, layOut, type ImportedOperation } from "./imported-operation.js";
import { manifestPath, rememberManifests, writeManifests } from "./manifests.js";
import {
  extendPlan,
  operationsOf,
  pathIn,
  PLAN_NAME,
  readPlan,
  unreadIn,
  type Plan,
  type PlannedOperation,
} from "./plan.js";
import { propose } from "./propose.js";
import { scan, type ClockOptions } from "./scan.js";

export interface ImportOptions extends ClockOptions, TaskOptions {
  /** Writes the manifests that the plan describes. With no plan yet, this accepts the one proposed. */
  confirm?: boolean;
  /** Seconds. A longer pause between files starts another operation. The default is 15 minutes. */
  maxGap?: number;
  /** Where to write, if not among the recordings. */
  out?: string;
}

export interface ImportResult {
  /** The table to check and correct. */
  plan: string;
  confirmed: boolean;
  operations: ImportedOperation[];
  warnings: string[];
}

/** The options of one import, and what it has found so far. */
interface ImportState extends ImportOptions {
  root: string;
  earlierImport: ImportRecord[];
  durations: Map<string, number>;
  warnings: string[];
}

/** The videos that neither the plan nor a manifest of the user's own accounts for. */
async function findUnplanned(plan: Plan, { root, earlierImport, warnings, signal }: ImportState): Promise<string[]> {
  const entries = await walk(root, signal);
  const ours = new Set(earlierImport.map(({ manifest }) => manifest));
  const theirs = (await readFileLists(entries)).filter(({ path }) => !ours.has(path));
  const listed = filesListedIn(theirs);
  const planned = new Set(plan.rows.map((row) => pathIn(plan, row)));
  const videos = entries.filter(({ name, isFolder }) => !isFolder && isVideo(name)).map(({ path }) => path);
  if (videos.length === 0) throw badData({ file: root }, "It holds no video files.", "Give the folder of recordings.");
  const skipped = videos.filter((path) => listed.has(path) && !planned.has(path)).map((path) => pathWithin(root, path));
  if (skipped.length > 0)
    warnings.push(`These files already have a manifest, and are left as they are: ${some(skipped)}.`);
  return videos.filter((path) => !listed.has(path) && !planned.has(path));
}

async function addProposals(plan: Plan, paths: readonly string[], state: ImportState): Promise<void> {
  const { files, unreadable } = await scan(paths, state);
  const taken = new Set(plan.rows.map((row) => plainId(row.optional("operation") ?? "")));
  await extendPlan(plan, propose(state.root, files, state.maxGap ?? 900, taken), unreadable, state.timezone);
  for (const { path, duration } of files) state.durations.set(path, duration);
  state.warnings.push(...unreadable.values());
  const untimed = files.filter(({ start }) => !start).length;
  if (untimed > 0) {
    state.warnings.push(
      `${untimed} of the files do not say when they began, so they were grouped by name, and gaps cannot be seen.`,
    );
  }
}

/**
 * Measures the files that are pieces of one stream, which it returns. That stream's own clock says when each later piece
 * began, so its stamp is dropped. A proposal looks only where a file has no header to go by.
 */
async function joinPieces(operations: readonly PlannedOperation[], state: ImportState): Promise<Set<string>> {
  const joined = new Set<string>();
  const lacksHeader = ({ path }: { path: string }): Promise<boolean> =>
    probe(path, state.signal).then(
      () => false,
      (error: unknown) => !!inputFault(error),
    );
  for (const { files } of operations.filter(({ files }) => files.length > 1)) {
    const unmeasured = files.filter(({ path }) => !state.durations.has(path));
    if (!state.confirm && !(await Promise.all(unmeasured.map(lacksHeader))).includes(true)) continue;
    const pieces = await measurePieces(
      files.map(({ path }) => ({ path, gap: 0 })),
      state,
    );
    for (const [i, file] of files.entries()) {
      if (!pieces[i]) continue;
      state.durations.set(file.path, pieces[i].duration);
      if (pieces[i].continues) file.start = undefined;
      joined.add(file.path);
    }
  }
  return joined;
}

/** A proposal goes by headers. Confirming reads each file through, once, since later files start where it ends. */
async function measureFiles(operations: readonly PlannedOperation[], state: ImportState): Promise<Map<string, number>> {
  const { confirm, signal, durations } = state;
  const known = new Map(state.earlierImport.flatMap(({ files }) => files.map((file) => [file.path, file])));
  const paths = operations.flatMap(({ files }) => files.map(({ path }) => path));
  const [sizes, joined] = [new Map<string, number>(), await joinPieces(operations, state)];
  for (const [done, path] of paths.entries()) {
    state.onProgress?.({ stage: "Measuring", done, total: paths.length, unit: "files" });
    const { size } = await stat(path);
    sizes.set(path, size);
    if (joined.has(path)) continue;
    if (known.get(path)?.bytes === size) durations.set(path, known.get(path)!.duration);
    else if (confirm) durations.set(path, await exactDuration(path, signal));
    else if (!durations.has(path)) durations.set(path, (await probe(path, signal)).duration);
  }
  return sizes;
}

function planWarnings(
  plan: Plan,
  planned: readonly PlannedOperation[],
  operations: readonly ImportedOperation[],
): string[] {
  const left = plan.rows.filter((row) => !row.optional("operation")).map((row) => row.text("file"));
  const isLocal = planned.some(({ files }) => files.some(({ start }) => start?.absolute === false));
  const people = (kind: "patient" | "surgeon"): string[] => planned.flatMap((operation) => operation[kind] ?? []);
  return [
    ...unreadIn(plan),
    ...describeVariants(
      planned.map(({ name }) => name),
      (list) => `These operations' names differ only in spelling: ${list}. To join their files, spell them alike.`,
    ),
    ...describeDoubts("patients", people("patient")),
    ...describeDoubts("surgeons", people("surgeon")),
    ...operations.flatMap(describeBreaks),
    ...describeOverlaps(operations),
    left.length > 0 && `These files have no operation, and are left out: ${some(left)}.`,
    isLocal && "No time zone is given, so a change to or from daylight saving will look like a gap or an overlap.",
  ].filter((text) => text !== false);
}

function checkOptions({ timezone, dateOrder = "dmy", stamps = "start", maxGap = 0 }: ImportOptions): void {
  checkZone(timezone);
  checkChoice("dateOrder", dateOrder, ["dmy", "mdy"]);
  checkChoice("stamps", stamps, ["start", "end", "none"]);
  if (!(maxGap >= 0)) throw invalidArgument(`maxGap must be 0 seconds or more, not ${maxGap}.`);
}

/**
 * Groups a recorder's files into operations, in a table for the user to correct. Files that are new to the table are
 * added to it. With `confirm`, writes a recording's manifest for each operation in it. No video is changed or moved.
 */
export async function importRecordings(folder: string, options: ImportOptions = {}): Promise<ImportResult> {
  checkOptions(options);
  if (!(await isFolder(folder))) throw invalidArgument(`${folder} is not a folder. Give the folder of recordings.`);
  const { confirm = false } = options;
  const [root, out] = [resolve(folder), options.out && resolve(options.out)];
  const home = out ?? root;
  const earlierImport = await readImportRecords(home);
  const warnings: string[] = [];
  const state: ImportState = { ...options, root, earlierImport, durations: new Map(), warnings };

  let plan = await readPlan(join(home, PLAN_NAME));
  const fresh = await findUnplanned(plan, state);
  if (fresh.length > 0 && confirm && plan.rows.length > 0) {
    const names = some(fresh.map((path) => pathWithin(root, path)));
    warnings.push(
      `These files are not in the plan, and are left out: ${names}. Import without confirming to add them.`,
    );
  } else if (fresh.length > 0) {
    await addProposals(plan, fresh, state);
    plan = await readPlan(plan.file);
  }
  const planned = operationsOf(plan, options);
  const sizes = await measureFiles(planned, state);
  const operations = planned.map((operation) => layOut(operation, state.durations));
  warnings.push(...planWarnings(plan, planned, operations));
  if (!confirm) return { plan: plan.file, confirmed: false, operations, warnings };

  if (operations.length === 0)
    throw badData({ file: plan.file }, "No file is left to import.", "Give a file an operation.");
  const confirmed = operations.map((operation) => ({ ...operation, manifest: manifestPath(operation, out) }));
  const earlier = earlierImport.map(({ manifest }) => manifest);
  // What they hide then holds even if the user has to move one aside.
  await rememberManifests(earlier, options);
  const removed = await writeManifests(confirmed, earlier);
  if (removed.length > 0) {
    warnings.push(
      `These manifests are no longer in the plan, and were removed: ${some(removed.map((path) => pathWithin(home, path)))}.`,
    );
  }
  const entries = confirmed.map(({ manifest, files }, i) => {
    const { patient, surgeon, timezone } = planned[i]!;
    const measured = files.map(({ path, duration, start }) => ({ path, bytes: sizes.get(path)!, duration, start }));
    return { manifest, patient, surgeon, timezone, files: measured };
  });
  await writeImportRecords(home, entries);
  const written = confirmed.map(({ manifest }) => manifest);
  warnings.push(...(await rememberManifests(written, options)));
  return { plan: plan.file, confirmed: true, operations: confirmed, warnings };
}
