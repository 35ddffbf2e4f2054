import { readFile } from "node:fs/promises";
import { SurgkitError } from "@surgkit/base";
import {
  checkChoice,
  distinct,
  formatClock,
  groupBy,
  hasCode,
  invalidArgument,
  some,
  writeAtomically,
} from "@surgkit/base/internal";
import { whyWithdrawn } from "@surgkit/video";
import { assemble } from "./assemble.js";
import { firstLoss, workIn } from "./copies.js";
import { writeSegmentsCsv, writeStepsCsv } from "./forms/csv.js";
import { readCopies } from "./forms/read-file.js";
import { formatVtt } from "./forms/vtt.js";
import { formatLabelStudio, type LabelStudioOptions } from "./forms/write-label-studio.js";
import { labelsOf, withTruth, type Labels } from "./labels.js";
import { writeTimelinePage } from "./page/page.js";
import { MANIFEST } from "./read.js";
import { parseDraft } from "./schema.js";
import { STAMP, type Timeline } from "./timeline.js";
import { truthOf } from "./truth.js";

/** How the name of each form ends. */
const ENDINGS = {
  "label-studio": ".label-studio.json",
  json: ".json",
  csv: ".csv",
  vtt: ".vtt",
  html: ".html",
} as const;
/** The forms in which a timeline is written. All but `html` read back. */
export type TimelineForm = "json" | "csv" | "vtt" | "label-studio" | "html";

export interface WriteTimelineOptions extends LabelStudioOptions {
  /** The truth, which a page draws beside the prediction. */
  labels?: Labels;
  /** What a CSV has a row for. The default is `segments`. `steps` has the probabilities, and takes one timeline. */
  rows?: "segments" | "steps";
  /** Lets the file hold several operations, which subtitles cannot. */
  several?: boolean;
  /** Writes over a file even where that loses what a person labelled or confirmed in it. */
  replace?: boolean;
}

/** What an operation's file is called, without any folder in its name, or any character that some systems forbid. */
export function fileNameOf(operation: string, form: TimelineForm): string {
  checkChoice("form", form, Object.keys(ENDINGS));
  return operation.replace(/[\\/:*?"<>|\p{Cc}]|^\.|\.(?=(surgkit|label-studio)$)/giu, "_") + ENDINGS[form];
}

function formOf(path: string): TimelineForm {
  const form = (Object.keys(ENDINGS) as TimelineForm[]).find((name) => path.toLowerCase().endsWith(ENDINGS[name]));
  if (!form) throw invalidArgument(`A timeline's file must end in .json, .csv, .vtt or .html, not ${path}.`);
  if (MANIFEST.test(path)) throw invalidArgument(`${path} would be a recording's manifest. Give it another name.`);
  return form;
}

async function refuseLoss(path: string, timelines: readonly Timeline[]): Promise<void> {
  // Most files have no such word, and need not be parsed.
  if (!/confirmed|labell?ed|truth|"annotations"/i.test(await readFile(path, "latin1").catch(() => ""))) return;
  const copies = await readCopies(path).catch((cause: unknown) => {
    if (!hasCode(cause, "BAD_DATA")) throw cause;
    throw new SurgkitError("BAD_DATA", `${cause.message} It may hold a person's work, so it is not written over.`, {
      cause,
    });
  });
  for (const copy of copies ?? []) {
    const old = copy.timeline;
    const next = timelines.find(({ operation, task }) => operation === old.operation && task === old.task);
    // Version 1's CSV does not say which truth a person typed, so any of it may be theirs.
    const typed = copy.typed ?? (formOf(path) === "csv" ? truthOf(old.steps) : []);
    const time = firstLoss(workIn({ ...copy, typed }), next ? withTruth(labelsOf(next), truthOf(next.steps)) : []);
    if (time === undefined) continue;
    const problem = `${path} holds what a person labelled or confirmed (${old.task}, at ${formatClock(time)}), and that would be lost`;
    throw invalidArgument(`${problem}. Move that file, or write somewhere else.`);
  }
}

/**
 * Writes a timeline, or the tasks of one operation, in the form that the name ends in: `.json`, `.csv`, `.vtt`,
 * `.label-studio.json`, or `.html` for a page. It refuses footage that has been excluded or masked since, and a file in
 * which a person's work would be lost.
 */
export async function writeTimeline(
  path: string,
  timeline: Timeline | readonly Timeline[],
  options: WriteTimelineOptions = {},
): Promise<void> {
  const [form, origin] = [formOf(path), { file: path }];
  // A program may pass on an older file just as it parsed it.
  const timelines = [timeline]
    .flat()
    .map((one) => ((one.version as number) === STAMP.version ? one : assemble(parseDraft(one, origin), origin)));
  const operations = [...groupBy(timelines, (one) => one.operation).values()];
  const tasks = operations.flatMap((own) => distinct(own.map((one) => one.task)));
  const isAllowed = options.several && form !== "vtt" ? operations.length > 0 : operations.length === 1;
  if (!isAllowed || tasks.length < timelines.length) {
    const given = some(timelines.map(({ operation, task }) => `${task} of ${operation}`)) || "none";
    throw invalidArgument(`${path} takes the timelines of one operation, one for each task, and was given ${given}.`);
  }
  for (const { footage, recording, operation } of timelines) {
    const withdrawal = footage && (await whyWithdrawn(footage));
    if (!withdrawal) continue;
    const problem = `Part of ${recording ?? operation} has been ${withdrawal} since this timeline was made, so ${path} is not written`;
    throw new SurgkitError("EXCLUDED_FOOTAGE", `${problem}. Predict or classify the recording again.`);
  }
  if (!options.replace && form !== "html") {
    const keepsSteps = form === "json" || (form === "csv" && options.rows === "steps");
    await refuseLoss(path, keepsSteps ? timelines : timelines.map((one) => ({ ...one, steps: [] })));
  }

  if (form === "html") return writeTimelinePage(path, operations, options.labels);
  if (form === "vtt") return writeAtomically(path, formatVtt(timelines));
  if (form === "label-studio") return writeAtomically(path, formatLabelStudio(operations, options));
  if (form === "json") {
    const operation = operations.length === 1 ? timelines[0]!.operation : undefined;
    const document = Array.isArray(timeline) ? { ...STAMP, operation, tasks: timelines } : timelines[0];
    return writeAtomically(path, `${JSON.stringify(document)}\n`);
  }
  if (options.rows !== "steps") return writeSegmentsCsv(path, timelines);
  if (timelines.length > 1)
    throw invalidArgument(`A CSV of steps holds one task, and ${path} was given ${some(tasks)}.`);
  return writeStepsCsv(path, timelines[0]!);
}
