import { dirname, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { distinct, groupBy, invalidArgument, some } from "@surgkit/base/internal";
import { findLabelled, type LabelSet } from "@surgkit/datasets";
import { readPredictedTimelines, type PredictedTimelineOptions } from "@surgkit/eval";
import { smoothTimeline, type SmoothOptions, type Timeline, type TrueSpan } from "@surgkit/timeline";
import { writeEach, type WrittenFolder } from "./output.js";

export interface SmoothTimelinesOptions extends SmoothOptions, TaskOptions, Omit<PredictedTimelineOptions, "labels"> {
  /** Labelled operations, which give the order and lengths of phases. A predicted operation's own labels are never used. */
  labels: LabelSet;
  /** The folder to write `OPERATION.json` into. */
  out: string;
}

/** The labels of operations that have no prediction or, where those are too few, of every operation but this one. */
function labelsApartFrom(
  labels: LabelSet,
  predicted: ReadonlySet<string | undefined>,
  { operation, task }: Timeline,
): TrueSpan[][] {
  const labelled = labels.operations.filter((own) => Object.hasOwn(own.labels, task));
  const apart = labelled.filter((own) => !predicted.has(own.operation));
  const itself = findLabelled(labels, operation)?.operation;
  const isEnough = apart.length >= Math.min(10, labelled.length / 2);
  return (isEnough ? apart : labelled.filter((own) => own.operation !== itself)).map((own) => own.labels[task]!);
}

/** Decodes any model's predicted phases, and writes them as timelines. Tasks that have no order are passed on as they are. */
export async function smoothTimelines(predictions: string, options: SmoothTimelinesOptions): Promise<WrittenFolder> {
  const { labels, out, onProgress, onWarning } = options;
  if (resolve(out) === resolve(/\.json$/i.test(predictions) ? dirname(predictions) : predictions))
    throw invalidArgument(`${out} holds the predictions, which would be written over. Give --out another folder.`);
  const all = await readPredictedTimelines(predictions, options);
  const hasOrder = ({ task, multiLabel }: Timeline): boolean =>
    !multiLabel && Object.hasOwn(labels.tasks, task) && !labels.tasks[task]!.multiLabel;
  const others = distinct(all.filter((own) => !hasOrder(own)).map(({ task }) => task));
  if (!all.some(hasOrder)) {
    const problem = `Only a task with one class at a time can be smoothed, and the labels must have it. ${predictions} has ${some(others)}`;
    throw invalidArgument(`${problem}, and the labels have ${some(Object.keys(labels.tasks))}.`);
  }
  if (others.length > 0)
    onWarning?.(`These tasks have no order in the labels, and are written as they were: ${some(others)}.`);
  const operations = [...groupBy(all, ({ operation }) => operation)];
  const predicted = new Set(operations.map(([name]) => findLabelled(labels, name)?.operation));
  const smooth = (i: number): Timeline[] => {
    onProgress?.({ stage: "Smoothing", done: i, total: operations.length, unit: "operations" });
    return operations[i]![1].map((own) =>
      hasOrder(own) ? smoothTimeline(own, labelsApartFrom(labels, predicted, own), options) : own,
    );
  };
  return writeEach(
    out,
    operations.map(([name]) => name),
    smooth,
    options,
  );
}
