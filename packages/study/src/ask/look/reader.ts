import type { TaskOptions } from "@surgkit/base";
import type { Answer, ScoredFrame } from "@surgkit/surgtemp";
import type { FrameRef, Recording, Span } from "@surgkit/video";
import type { KnownOperation } from "../../operations/known.js";

/** The part of a recording that a model is shown. */
export interface View {
  /** In order. */
  spans: Span[];
  /** Why those, to follow "It looked at 10:13 to 11:13, ", as in `the minute before ClippingCutting`. */
  why: string;
}

/** A frame that a model was shown. Only SurgTEMP scores and ranks them. */
export type LookedFrame = FrameRef & Partial<Pick<ScoredFrame, "score" | "rank">>;

/** How a model did on one kind of question, where it was sure enough to answer. */
export interface ModelAccuracy {
  kind: string;
  /** How many test operations the questions were about. */
  operations: number;
  asked: number;
  answered: number;
  right: number;
}

/** What an answer also holds once a model has looked. An endpoint gives no `tokens` or `timings`. */
export interface Looked extends Partial<Pick<Answer, "adapter" | "tokens" | "timings">> {
  view: View;
  /** In time order. */
  frames: LookedFrame[];
  model: string;
  settings?: Partial<Answer["settings"]>;
  /** `end` when the model finished. `invalid` is an endpoint's reply that stayed empty, cut off or a refusal. */
  stopReason?: Answer["stopReason"] | "invalid";
  /** From 0 to 1, where the model gives one. */
  confidence?: number;
  /** What an adapter was told of the timeline. */
  context?: string;
  /** Only where the source is `model`. */
  validation?: ModelAccuracy;
}

export interface LookRequest {
  /** Cut to the view, and without anything that is excluded. */
  recording: Recording;
  view: View;
  /** A follow-up has been made whole. */
  question: string;
  /** What labels and timelines say of it. */
  operation?: KnownOperation;
}

/** Either the model's words are established, and `text` says so with its accuracy, or `text` says why not and what would help. */
export type Standing =
  | {
      established: true;
      text: string;
      value: boolean | string | string[] | null;
      validation: ModelAccuracy;
      /** The reply went beyond what was validated, so `text` gives only its verdict, and the whole reply is a guess. */
      saysMore?: boolean;
    }
  | { established: false; text: string };

/** What a reader gives for one question. It is plain data, and so can come from another process. */
export interface ReaderReply extends Omit<Looked, "view" | "validation"> {
  /** The model's own words. */
  text: string;
  notices?: string[];
  /** Without it, the words are a guess. */
  standing?: Standing;
}

/** A vision model that answers open questions about a span. */
export interface Reader {
  name: string;
  /** Where it gives `unavailable`, a sentence that says why, the question is declined without a guess. */
  look(request: LookRequest, task: TaskOptions): Promise<ReaderReply | { unavailable: string }>;
}
