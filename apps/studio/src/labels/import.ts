// Takes a file of labels in as one edit. It only fills time that is still empty on each person's track.
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { formatClock } from "@surgkit/base";
import {
  distinct,
  fileError,
  formatCount,
  formatDuration,
  getOrInsert,
  groupBy,
  hasCode,
  some,
} from "@surgkit/base/internal";
import { readAnnotators, type AnnotatorLabels } from "@surgkit/datasets";
import type { NamedRecording } from "@surgkit/study";
import type { Timeline } from "@surgkit/timeline/format";
import { secondsIn, unite, without } from "@surgkit/timeline/spans";
import { openRecording } from "@surgkit/video";
import { ApiError, invalid } from "../api-error.js";
import { LIMITS, type Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { withScratch } from "../state.js";
import { bytesOf, identitiesOf } from "../study/identities.js";
import { disputesBetween, overlaid } from "./agree.js";
import { applyChange, marksWithin } from "./apply.js";
import type { Step } from "./journal.js";
import { notSaved } from "./ledger.js";
import { markStep, storedMarks, type Place } from "./mark-edits.js";
import { personKey } from "./person.js";
import type { Imported, LabelImport, Mark, Task } from "./schemas.js";
import { checkNotSilenced, define } from "./task-edits.js";
import type { Located } from "./tracks.js";
import type { Vocabulary } from "./vocabulary.js";

const READABLE = /\.(csv|tsv|txt|xls[xmb]?|ods|json|vtt|anvil|eaf|boris)$/i;
const KINDS = "a table (CSV or Excel), a timeline from Surgkit, or a file from Label Studio, Anvil, BORIS or ELAN";
/** Labels are rounded to the second, and a container's length may be a frame or two off. */
const OVERRUN_SECONDS = 2;
const MOST_SENTENCES = 20;
const LONGEST_NAME = 100;
/** What the readers call an annotator of whom a file gives only a number or a place. */
const NAMELESS = /^(\d+$|annotation \d+$|observation )/;

interface Read {
  tracks: { place: Place; timelines: Timeline[]; duration: number }[];
  notices: string[];
}

async function readUpload(
  config: Config,
  { file, base64, located }: LabelImport & { located?: Located },
  recordings: readonly NamedRecording[],
  { signal }: JobTask,
): Promise<{ labels: AnnotatorLabels[]; warnings: string[] }> {
  const name = basename(file.replaceAll("\\", "/"))
    .replace(/^\.|\p{Cc}/gu, "_")
    .slice(-60);
  const unknown = new ApiError(
    422,
    "UNSUPPORTED_FORMAT",
    `${name} is no file of labels that can be read. Choose ${KINDS}.`,
  );
  if (!READABLE.test(name)) throw unknown;
  const bytes = Buffer.from(base64, "base64");
  if (bytes.length === 0) throw invalid(`${name} is empty, so nothing was imported. Save it again.`);
  if (bytes.length > LIMITS.importBytes)
    throw new ApiError(
      413,
      "TOO_LARGE",
      `${name} is over ${LIMITS.importBytes / 1024 ** 2} MiB. Split it into several files.`,
    );
  return withScratch(config.state, async (scratch) => {
    const folder = join(scratch, "upload");
    const path = join(folder, name);
    const plain = (text: string): string =>
      text.replaceAll(`${folder}/absent/`, "").replaceAll(`${folder}/`, "").replaceAll(`${config.folder}/`, "");
    try {
      await mkdir(folder);
      await writeFile(path, bytes, { mode: 0o600 });
    } catch (error) {
      throw fileError(error, "write", path);
    }
    const among = { folder: config.folder, paths: recordings.map((own) => own.path), otherwise: located?.path };
    const { labels, warnings } = await readAnnotators(path, among, { signal }).catch((error: unknown) => {
      if (hasCode(error, "INVALID_ARGUMENT") && error.message.includes("NAME=PATH")) throw unknown;
      if (error instanceof Error) error.message = plain(error.message);
      throw error;
    });
    return { labels, warnings: warnings.map(plain) };
  }).catch((error: unknown) => {
    throw hasCode(error, "DISK_FULL", "WRITE_FAILED") ? notSaved(error) : error;
  });
}

function personOf({ annotator }: AnnotatorLabels, beside: readonly AnnotatorLabels[], importer: string): string {
  if (annotator === undefined) return importer;
  if (!NAMELESS.test(annotator)) return annotator.trim().slice(0, LONGEST_NAME);
  return beside.length === 1 ? importer : annotator.replace(/^\d+$/, "Annotator $&").slice(0, LONGEST_NAME);
}

/** Reads the file, and finds which footage each of its parts is of. Nothing is saved yet. */
export async function readImport(
  config: Config,
  input: LabelImport & { located?: Located },
  recordings: readonly NamedRecording[],
  task: JobTask,
): Promise<Read> {
  const { located, author } = input;
  const { labels, warnings: notices } = await readUpload(config, input, recordings, task);
  if (labels.length === 0)
    throw invalid(["Nothing was imported, since the file holds no labels.", ...notices].join(" "));
  const absent = distinct(labels.flatMap(({ name, path }) => (path ? [] : name)));
  const isLone = located !== undefined && absent.length === 1 && labels.every(({ path }) => !path);
  if (isLone)
    notices.unshift(`The file calls its recording “${absent[0]!}”. Its labels were put on ${located.recording}.`);
  else if (labels.every(({ path }) => !path))
    throw invalid(
      `Nothing was imported, since this folder has no recording called ${some(absent)}. Name them as the videos are named.`,
    );
  else if (absent.length > 0)
    notices.unshift(`This folder has no recording called ${some(absent)}, so their labels are left out.`);

  const tracks: Read["tracks"] = [];
  for (const [path, own] of groupBy(labels, (one) => (isLone ? located.path : one.path))) {
    if (path === undefined) continue;
    const recording = relative(config.folder, path);
    const { duration } = path === located?.path ? located : await openRecording(path, { signal: task.signal });
    const segments = own.flatMap(({ timelines }) => timelines.flatMap((timeline) => timeline.segments));
    const end = segments.reduce((last, { span }) => (span.to < Infinity ? Math.max(last, span.to) : last), 0);
    if (end > duration + OVERRUN_SECONDS) {
      const problem = `its labels run to ${formatClock(end)}, and ${recording} ends at ${formatClock(duration)}`;
      throw invalid(`Nothing was imported, since ${problem}. Check that this is the video that was labelled.`);
    }
    const where = { footage: await identitiesOf(config).footageOf(path), recording, bytes: await bytesOf(path) };
    for (const one of own)
      tracks.push({ place: { ...where, person: personOf(one, own, author) }, timelines: one.timelines, duration });
  }
  return { tracks, notices };
}

function taskFor(vocabulary: Vocabulary, { task: name, classes, multiLabel, segments }: Timeline): Task {
  const long = [name, ...classes].find((own) => own.length > LONGEST_NAME || own.trim() === "");
  if (long !== undefined)
    throw invalid(
      `Nothing was imported, since “${long.slice(0, 40)}” cannot be a name. One has 1 to ${LONGEST_NAME} letters.`,
    );
  checkNotSilenced(vocabulary, name, classes);
  const task = vocabulary.add({ name, classes, multiLabel });
  if (task.multiLabel || !segments.some(({ span }, i) => i > 0 && segments[i - 1]!.span.to > span.from)) return task;
  throw invalid(
    `Nothing was imported, since the file gives several classes of “${task.name}” at once, and that task has one at a time. Rename the task here, or in the file.`,
  );
}

function marksIn({ segments, watched = [], multiLabel }: Timeline, task: Task, vocabulary: Vocabulary): Mark[] {
  const marks = segments.map(({ span, label, source, confidence }): Mark => ({
    ...span,
    label: vocabulary.label(task, label)!,
    source,
    ...(confidence !== 1 && { confidence }),
  }));
  // A file with one class at a time denies the others wherever it gives one.
  const settled = task.multiLabel && !multiLabel ? unite([...watched, ...marks]) : watched;
  const blank = task.multiLabel ? settled : without(settled, marks);
  return [...marks, ...blank.map((span): Mark => ({ ...span, label: null, source: "labelled" }))];
}

export function planImport(vocabulary: Vocabulary, read: Read): { steps: Step[]; report: Imported } {
  const results = new Map<string, { place: Place; task: Task; before: Mark[]; after: Mark[]; differing: number }>();
  for (const { place, timelines, duration } of read.tracks) {
    for (const timeline of timelines) {
      const task = taskFor(vocabulary, timeline);
      const given = marksWithin(marksIn(timeline, task, vocabulary), [{ from: 0, to: duration }]);
      const before = storedMarks(vocabulary, task, place);
      const key = JSON.stringify([place.footage, personKey(place.person), task.name]);
      const own = getOrInsert(results, key, () => ({ place, task, before, after: before, differing: 0 }));
      own.differing += secondsIn(disputesBetween(own.after, given, task));
      own.after = applyChange(
        [],
        { task: task.name, before: [], after: overlaid(own.after, given, task) },
        task.multiLabel,
      );
    }
  }
  const all = [...results.values()];
  const steps = all.map(({ place, task, before, after }) => markStep(place, task, before, after));
  const sentences = all.map(({ place, task }, i) => {
    const count = steps[i]!.add.filter(({ label }) => label !== null).length;
    const what = count === 0 ? "no new marks" : count === 1 ? "1 mark" : `${formatCount(count)} marks`;
    return `${place.recording}: ${what} of ${task.name}, by ${place.person}.`;
  });
  const more = sentences.splice(MOST_SENTENCES).length;
  const kept = all.filter(({ differing }) => differing > 0);
  const seconds = kept.reduce((sum, { differing }) => sum + differing, 0);
  const places = some(distinct(kept.map(({ place }) => `${place.recording} by ${place.person}`)), 5);
  const notice = `For ${formatDuration(seconds)} the file differs from marks that were here already, and those were kept (${places}). To take the file's, delete them and import it again.`;
  return {
    steps: [...distinct(all.map(({ task }) => task)).flatMap((task) => define(vocabulary, task)), ...steps],
    report: {
      imported: more > 0 ? [...sentences, `And ${formatCount(more)} more tracks.`] : sentences,
      notices: [...(kept.length > 0 ? [notice] : []), ...read.notices],
    },
  };
}
