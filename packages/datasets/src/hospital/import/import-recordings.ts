import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, checkChoice, invalidArgument, some } from "@surgkit/base/internal";
import { isFolder } from "../../loaders/layout.js";
import { describeDoubts, listSpellings, twinIds } from "../../records/ids.js";
import { exactDuration, glance, isVideo, listings, pathWithin, walk } from "../archive.js";
import { plainId } from "../values.js";
import { checkZone } from "../wall-time.js";
import { manifestPath, rememberManifests, writeManifests } from "./manifests.js";
import { extendPlan, operationsOf, pathIn, PLAN_NAME, readPlan, unreadIn, type Plan, type Planned } from "./plan.js";
import { propose } from "./propose.js";
import { readRegister, writeRegister, type Registered } from "./register.js";
import { scan, type ClockOptions } from "./scan.js";
import { breaksIn, clashes, layOut, type ImportedOperation } from "./timeline.js";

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

/** What one import knows as it goes. */
interface Job extends ImportOptions {
  root: string;
  register: Registered[];
  durations: Map<string, number>;
  warnings: string[];
}

/** The videos that neither the plan nor a manifest of the user's own accounts for. */
async function unplanned(plan: Plan, { root, register, warnings, signal }: Job): Promise<string[]> {
  const entries = await walk(root, signal);
  const ours = new Set(register.map(({ manifest }) => manifest));
  const theirs = (await listings(entries)).filter(({ path }) => !ours.has(path));
  const listed = new Set(theirs.flatMap(({ files }) => files.map(({ path }) => path)));
  const planned = new Set(plan.rows.map((row) => pathIn(plan, row)));
  const videos = entries.filter(({ name, isFolder }) => !isFolder && isVideo(name)).map(({ path }) => path);
  if (videos.length === 0) throw badData({ file: root }, "It holds no video files.", "Give the folder of recordings.");
  const skipped = videos.filter((path) => listed.has(path) && !planned.has(path)).map((path) => pathWithin(root, path));
  if (skipped.length > 0)
    warnings.push(`These files already have a manifest, and are left as they are: ${some(skipped)}.`);
  return videos.filter((path) => !listed.has(path) && !planned.has(path));
}

async function addProposals(plan: Plan, paths: readonly string[], job: Job): Promise<void> {
  const { files, unreadable } = await scan(paths, job);
  const taken = new Set(plan.rows.map((row) => plainId(row.optional("operation") ?? "")));
  await extendPlan(plan, propose(job.root, files, job.maxGap ?? 900, taken), unreadable, job.timezone);
  for (const { path, duration } of files) job.durations.set(path, duration);
  job.warnings.push(...unreadable.values());
  const untimed = files.filter(({ start }) => !start).length;
  if (untimed > 0) {
    job.warnings.push(
      `${untimed} of the files do not say when they began, so they were grouped by name, and gaps cannot be seen.`,
    );
  }
}

/** A proposal goes by headers. Confirming reads each file through, once, since later files start where it ends. */
async function measure(operations: readonly Planned[], job: Job): Promise<Map<string, number>> {
  const { confirm, signal, durations } = job;
  const known = new Map(job.register.flatMap(({ files }) => files.map((file) => [file.path, file])));
  const paths = operations.flatMap(({ files }) => files.map(({ path }) => path));
  const sizes = new Map<string, number>();
  for (const [done, path] of paths.entries()) {
    job.onProgress?.({ stage: "Measuring", done, total: paths.length, unit: "files" });
    const { size } = await stat(path);
    sizes.set(path, size);
    if (known.get(path)?.bytes === size) durations.set(path, known.get(path)!.duration);
    else if (confirm) durations.set(path, await exactDuration(path, signal));
    else if (!durations.has(path)) durations.set(path, (await glance(path, signal)).duration);
  }
  return sizes;
}

function remarks(plan: Plan, planned: readonly Planned[], operations: readonly ImportedOperation[]): string[] {
  const left = plan.rows.filter((row) => !row.optional("operation")).map((row) => row.text("file"));
  const isLocal = planned.some(({ files }) => files.some(({ start }) => start?.absolute === false));
  const twins = twinIds(planned.map(({ name }) => name));
  return [
    ...unreadIn(plan),
    ...(twins.length > 0
      ? [
          `These operations' names differ only in spelling: ${listSpellings(twins)}. To join their files, spell them alike.`,
        ]
      : []),
    ...(["patient", "surgeon"] as const).flatMap((kind) =>
      describeDoubts(
        `${kind}s`,
        planned.flatMap((operation) => operation[kind] ?? []),
      ),
    ),
    ...operations.flatMap(breaksIn),
    ...clashes(operations),
    ...(left.length > 0 ? [`These files have no operation, and are left out: ${some(left)}.`] : []),
    ...(isLocal
      ? ["No time zone is given, so a change to or from daylight saving will look like a gap or an overlap."]
      : []),
  ];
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
  const job: Job = { ...options, root, register: await readRegister(home), durations: new Map(), warnings: [] };
  const { warnings } = job;

  let plan = await readPlan(join(home, PLAN_NAME));
  const fresh = await unplanned(plan, job);
  if (fresh.length > 0 && confirm && plan.rows.length > 0) {
    const names = some(fresh.map((path) => pathWithin(root, path)));
    warnings.push(
      `These files are not in the plan, and are left out: ${names}. Import without confirming to add them.`,
    );
  } else if (fresh.length > 0) {
    await addProposals(plan, fresh, job);
    plan = await readPlan(plan.file);
  }
  const planned = operationsOf(plan, options);
  const sizes = await measure(planned, job);
  const operations = planned.map((operation) => layOut(operation, job.durations));
  warnings.push(...remarks(plan, planned, operations));
  if (!confirm) return { plan: plan.file, confirmed: false, operations, warnings };

  if (operations.length === 0)
    throw badData({ file: plan.file }, "No file is left to import.", "Give a file an operation.");
  const placed = operations.map((operation) => ({ ...operation, manifest: manifestPath(operation, out) }));
  const earlier = job.register.map(({ manifest }) => manifest);
  // What they hide then holds even if the user has to move one aside.
  await rememberManifests(earlier, options);
  const removed = await writeManifests(placed, earlier);
  if (removed.length > 0) {
    warnings.push(
      `These manifests are no longer in the plan, and were removed: ${some(removed.map((path) => pathWithin(home, path)))}.`,
    );
  }
  const entries = placed.map(({ manifest, files }, i) => {
    const { patient, surgeon, timezone } = planned[i]!;
    const measured = files.map(({ path, duration, start }) => ({ path, bytes: sizes.get(path)!, duration, start }));
    return { manifest, patient, surgeon, timezone, files: measured };
  });
  await writeRegister(home, entries);
  warnings.push(
    ...(await rememberManifests(
      placed.map(({ manifest }) => manifest),
      options,
    )),
  );
  return { plan: plan.file, confirmed: true, operations: placed, warnings };
}
