// Labels in the forms that the command line writes.
import { basename, relative, sep } from "node:path";
import { hasCode } from "@surgkit/base/internal";
import { fileNameOf, writeTimeline, type Timeline, type TimelineForm } from "@surgkit/timeline/format";
import { outside } from "@surgkit/timeline/spans";
import { NothingAllowed, openRecording, readExclusions, type Span } from "@surgkit/video";
import { ApiError } from "../api-error.js";
import { digest } from "../digest.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { inScratch } from "../state.js";
import { listOperations } from "../study/recordings.js";
import { agree, type Agreed } from "./agree.js";
import { inOrder, marksWithin } from "./apply.js";
import { isSamePerson } from "./person.js";
import { labelOverview, peopleIn, type LabelOverview, type OperationLabels } from "./overview.js";
import { byTask, predictionsOf, tasksOf, unchecked } from "./predictions.js";
import type { LabelExport, Task } from "./schemas.js";
import { timelineOf } from "./timelines.js";
import { allowedIn, NOTHING, type Located } from "./tracks.js";
import { zip } from "./zip.js";

export interface Exported {
  name: string;
  type: string;
  base64: string;
}

const TYPES: Record<TimelineForm, string> = {
  json: "application/json",
  "label-studio": "application/json",
  csv: "text/csv; charset=utf-8",
  vtt: "text/vtt; charset=utf-8",
  html: "text/html; charset=utf-8",
};

/** It throws for a recording that cannot be opened, since what is excluded from that cannot be told. */
export async function allowedOf(path: string, { signal }: JobTask): Promise<Span[]> {
  try {
    const recording = await openRecording(path, { signal });
    return allowedIn({ duration: recording.duration, hidden: (await readExclusions(recording)).hidden });
  } catch (error) {
    if (hasCode(error, "EXCLUDED_FOOTAGE") || error instanceof NothingAllowed) return [];
    throw error;
  }
}

function marksBy(author: string, { marked }: OperationLabels, { vocabulary }: LabelOverview): Map<Task, Agreed> {
  return new Map(
    [...peopleIn(marked, vocabulary)].flatMap(([task, people]) => {
      const own = people.find((track) => isSamePerson(track.author, author));
      return own ? [[task, agree([own.marks], [], task)] as const] : [];
    }),
  );
}

async function timelinesOf(
  config: Config,
  overview: LabelOverview,
  operation: OperationLabels,
  { author, located }: LabelExport & { located?: Located },
  task: JobTask,
): Promise<Timeline[]> {
  const { vocabulary, files } = overview;
  const { name, path } = operation;
  const said = author === undefined ? operation.tasks : marksBy(author, operation, overview);
  const inFiles = files.predicted.get(path);
  const given = author === undefined ? (await predictionsOf(config).of(operation, { inFiles })).timelines : [];
  if (said.size + given.length === 0) return [];
  vocabulary.offer(tasksOf(given));
  const predicted = byTask(given, vocabulary);
  const allowed = located ? allowedIn(located) : await allowedOf(path, task);
  // The folders above a recording may be named after people, so only those in its name are given.
  const recording = relative(config.folder, path).split(sep).slice(-name.split("/").length).join("/");
  return vocabulary.tasks.flatMap((own) => {
    const agreed = said.get(own) ?? NOTHING;
    const marks = inOrder(marksWithin(agreed.marks, allowed));
    const open = predicted.has(own)
      ? unchecked(predicted.get(own)!, { vocabulary, task: own }, agreed, outside(allowed))
      : undefined;
    const isOpen = open !== undefined && open.covered.length > 0;
    if (marks.length === 0 && !isOpen) return [];
    const timeline = timelineOf({ operation: name, recording }, own, marks, isOpen ? open : undefined);
    const notices = agreed.disputes.length > 0 ? [`Time on which people differ is left out of ${own.name}.`] : [];
    return { ...timeline, notices: [...timeline.notices, ...notices] };
  });
}

const bytesIn = (config: Config, form: TimelineForm, timelines: readonly Timeline[]): Promise<Buffer> =>
  inScratch(config.state, fileNameOf("", form), (path) => writeTimeline(path, timelines, { several: true }));

async function subtitlesIn(config: Config, operations: readonly Timeline[][]): Promise<Buffer> {
  const files = new Map<string, Buffer>();
  for (const timelines of operations) {
    const { operation } = timelines[0]!;
    const name = fileNameOf(operation, "vtt");
    files.set(files.has(name) ? `${digest(operation)}-${name}` : name, await bytesIn(config, "vtt", timelines));
  }
  return zip(files);
}

export async function exportLabels(
  config: Config,
  input: LabelExport & { located?: Located },
  task: JobTask,
): Promise<Exported> {
  const { form, located, author } = input;
  const listed = await listOperations(config);
  const isListed = !located || listed.some(({ path }) => path === located.path);
  const overview = await labelOverview(
    config,
    isListed ? listed : [{ name: basename(located.path), path: located.path }],
  );
  if (overview.failure) throw overview.failure;
  const operations: Timeline[][] = [];
  for (const own of overview.operations.filter(({ path }) => !located || path === located.path)) {
    const timelines = await timelinesOf(config, overview, own, input, task);
    if (timelines.length > 0) operations.push(timelines);
  }
  if (operations.length === 0) {
    const what = author === undefined ? "nothing is labelled or predicted" : `${author} has marked nothing`;
    throw new ApiError(
      404,
      "NO_LABELS",
      `There is nothing to export: ${what} in ${located?.recording ?? "this folder"}.`,
    );
  }
  if (form === "vtt" && !located)
    return {
      name: "labels.zip",
      type: "application/zip",
      base64: (await subtitlesIn(config, operations)).toString("base64"),
    };
  const name = fileNameOf(located ? operations[0]![0]!.operation : "labels", form);
  return { name, type: TYPES[form], base64: (await bytesIn(config, form, operations.flat())).toString("base64") };
}
