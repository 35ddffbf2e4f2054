// Where indexing, training and predicting stand. It is apart from their process, which may be busy for hours.
import { relative } from "node:path";
import { some } from "@surgkit/base/internal";
import { findKnown, type KnownOperation } from "@surgkit/study";
import type { Timeline } from "@surgkit/timeline/format";
import type { Span } from "@surgkit/video";
import { plainText } from "../board/plain.js";
import { Folder } from "../folder/folder.js";
import { labelsIn, readLessons, usableCards } from "../learning/lessons.js";
import { footageIds, readPrediction } from "../learning/predictions.js";
import type { Standing } from "../learning/schemas.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { listOperations } from "../study/recordings.js";

export type ModelsJobs = { standing: (input: object, task: JobTask) => Promise<Standing> };

const MOST_LISTED = 8;

const overlap = (a: Span, b: Span): number => Math.max(0, Math.min(a.to, b.to) - Math.max(a.from, b.from));

/** Of what nobody has checked. Footage that the model found too strange for any class has no confidence at all. */
function doubtOf(timelines: readonly Timeline[], known?: KnownOperation): { seconds: number; confidence: number } {
  let all = 0;
  let sure = 0;
  let longest = 0;
  for (const { task, segments, unknown = [] } of timelines) {
    const checked = known ? labelsIn(known, task) : [];
    const before = all;
    for (const { span, confidence } of [...segments, ...unknown.map((own) => ({ span: own, confidence: 0 }))]) {
      const left = checked.reduce((rest, own) => rest - overlap(span, own.span), span.to - span.from);
      all += Math.max(0, left);
      sure += Math.max(0, left) * confidence;
    }
    longest = Math.max(longest, all - before);
  }
  return { seconds: longest, confidence: sure / all };
}

async function standingOf(config: Config, { signal }: JobTask): Promise<Standing> {
  const operations = await listOperations(config);
  const notices: string[] = [];
  const { known, lessons } = await readLessons(config, notices, { signal });
  const cards = usableCards(lessons);
  const unlabelled: Standing["unlabelled"] = [];
  const doubtful: Standing["doubtful"] = [];
  const unreadable: string[] = [];
  let unpredicted = 0;
  for (const operation of operations) {
    const about = { name: operation.name, recording: relative(config.folder, operation.path) };
    const own = findKnown(known, operation.path);
    const ids = await footageIds(operation);
    if (!ids) {
      unreadable.push(operation.name);
      continue;
    }
    if (!own || lessons.every(({ task }) => labelsIn(own, task).length === 0)) unlabelled.push(about);
    const timelines = await readPrediction(config, operation.name, ids);
    if (cards.some(({ task, name }) => !timelines.some((one) => one.task === task && one.model === name)))
      unpredicted++;
    const doubt = doubtOf(timelines, own);
    if (doubt.seconds >= 1) doubtful.push({ ...about, ...doubt });
  }
  if (unreadable.length > 0) notices.push(`These recordings cannot be read, and are left out: ${some(unreadable)}.`);
  const folder = new Folder(config.folder);
  return {
    operations: operations.length - unreadable.length,
    tasks: lessons.map(({ task: name, classes, operations: { length: labelled }, lack, card: model, outdated }) => {
      return { name, classes, labelled, lack, model, outdated };
    }),
    unlabelled: unlabelled.slice(0, MOST_LISTED),
    unpredicted,
    doubtful: doubtful.sort((a, b) => a.confidence - b.confidence).slice(0, MOST_LISTED),
    notices: [...notices, ...known.warnings].map((notice) => plainText(folder.shorten(notice))),
  };
}

export const createJobs = (config: Config): ModelsJobs => ({ standing: (_, task) => standingOf(config, task) });
