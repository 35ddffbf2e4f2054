import type { Span } from "@surgkit/video";
import type { Looked } from "./look/reader.js";
import type { Query } from "./query.js";

/** People's labels, a predicted timeline, a validated model that looked, or nothing that establishes an answer. */
export type AnswerSource = "labels" | "timeline" | "model" | "none";

/** Seconds for a time or a duration, a count, a yes or no, a class's name, or a list of names. */
export type AnswerValue = number | boolean | string | string[];

/** A span that an answer rests on, with the class that holds there, if it is one class's. */
export interface Evidence extends Span {
  task?: string;
  label?: string;
}

/** How a model did on one class, on operations that it had not seen. Scores run from 0 to 100, and are null where nobody measured them. */
export interface ClassAccuracy {
  task: string;
  label: string;
  /** How many operations were scored. */
  operations: number;
  precision: number | null;
  recall: number | null;
}

/** How a question was understood. */
export interface Reading {
  /** In a sentence. */
  text: string;
  query: Query;
  /** Who turned the words into the query. Surgkit always does the computing. */
  by: "rules" | "endpoint";
}

/** What a study says of one operation. The fields of `Looked` are there if a model looked. */
export interface StudyAnswer extends Partial<Looked> {
  question: string;
  /** The `from` and `to` that it was asked with, if any. */
  limits?: Partial<Span>;
  /** Whole sentences, with any doubt that could change the result. It never holds a guess. */
  answer: string;
  source: AnswerSource;
  /** Null where the source is `none`, where a model answered in words, and where what was asked about never happened. */
  value: AnswerValue | null;
  /** In order. Where a model looked, the spans that it saw. */
  evidence: Evidence[];
  /** Only where the whole question was understood. */
  reading?: Reading;
  /** For each predicted class that the answer rests on. */
  accuracy?: ClassAccuracy[];
  /** A model's words, where nothing establishes them. Mark them as unverified wherever you show them. */
  guess?: string;
  notices: string[];
}
