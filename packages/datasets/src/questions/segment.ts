import type { Span } from "@surgkit/video";
import type { Question } from "../records/question.js";
import type { DataRecord } from "../records/record.js";
import type { Source } from "./source.js";
import type { Task } from "./tasks.js";

/** A pair whose facts are fixed and whose wording is still open. */
export interface Draft extends Pick<Question, "label" | "support"> {
  template: string;
  /** Tells apart one template's drafts on a segment. */
  about?: string;
  task: Task;
  questions: string[];
  /** Each says the same. */
  answers: string[];
  /** Drafts with the same `match` get the same wording, so that the wording says nothing of the answer. */
  match?: string;
}

/** What the generator is told of a segment. */
export interface Brief {
  facts: string[];
  /** Tasks that it may write although no template can. */
  extra?: Task[];
  /** The record of a frame that it may be shown. */
  keyframe?: DataRecord;
}

export const SEGMENT_KINDS = ["action", "window", "phase", "keyframe", "assessment", "caption"] as const;

/** A stretch of footage and what is asked about it. */
export interface Segment {
  source: Source;
  kind: (typeof SEGMENT_KINDS)[number];
  /** The whole footage, if absent. */
  span?: Span;
  /** How many frames it shows. */
  frames?: number;
  drafts: Draft[];
  /** Absent where only templates write, since a paraphrase could upset the balance of answers. */
  brief?: Brief;
}

export const spanOf = (parts: readonly Span[]): Span => ({ from: parts[0]!.from, to: parts.at(-1)!.to });

export const spanKey = (span?: Span): string => (span ? `${span.from}-${span.to}` : "whole");

/** Labels are timed to the millisecond, so two that touch may be this far apart. */
const SLACK = 0.01;

export const touches = (before: Span, after: Span): boolean => after.from - before.to < SLACK;

/** Cuts `items` wherever two neighbours do not belong together. */
export function runsOf<T>(items: readonly T[], together: (before: T, after: T) => boolean): T[][] {
  const runs: T[][] = [];
  for (const [i, item] of items.entries()) {
    if (i > 0 && together(items[i - 1]!, item)) runs.at(-1)!.push(item);
    else runs.push([item]);
  }
  return runs;
}
