import type { TaskOptions } from "@surgkit/base";
import type { Recording, Span } from "@surgkit/video";
import type { KnownOperation } from "../../operations/known.js";

/** The part of a recording that a model is shown. */
export interface View {
  /** In order. */
  spans: Span[];
  /** Why those, to follow "It looked at 10:13 to 11:13, ", as in `the minute before ClippingCutting`. */
  why: string;
}

/** What an answer also holds once a model has looked. */
export interface Looked {
  view: View;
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

/** A vision model that answers open questions about a span. */
export interface Reader {
  name: string;
  look(request: LookRequest, task: TaskOptions): Promise<{ text: string }>;
}
