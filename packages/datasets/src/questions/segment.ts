import { distinct } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import type { Question } from "../records/question.js";
import type { DataRecord } from "../records/record.js";
import type { QuestionSource } from "./source.js";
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
interface PromptContext {
  facts: string[];
  /** Tasks that it may write although no template can. */
  extra?: Task[];
  /** The record of a frame that it may be shown. */
  keyframe?: DataRecord;
}

export const SEGMENT_KINDS = ["action", "window", "phase", "keyframe", "assessment", "caption"] as const;

/** A span of footage and what is asked about it. */
export interface Segment {
  source: QuestionSource;
  kind: (typeof SEGMENT_KINDS)[number];
  /** The whole footage, if absent. */
  span?: Span;
  /** How many frames it shows. */
  frames?: number;
  drafts: Draft[];
  /** Absent where only templates write, since a paraphrase could upset the balance of answers. */
  promptContext?: PromptContext;
}

/** As a template gives it. */
export type TemplateSegment = Omit<Segment, "source" | "frames">;

export const sourcesOf = (segments: readonly Segment[]): QuestionSource[] =>
  distinct(segments.map(({ source }) => source));
