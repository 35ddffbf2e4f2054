import { intersect } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import type { AnswerValue, Evidence } from "../answer.js";
import type { Term } from "../query.js";
import type { Facts } from "./facts.js";

/** What a query comes to, before anything is said of gaps or of a model's doubts. */
export interface Result {
  value: AnswerValue | null;
  /** Whole sentences. */
  text: string;
  evidence: Evidence[];
}

/** Spans as the evidence for some terms. They name a class where there is only one. */
export function cite(spans: readonly Span[], terms: readonly Term[] = []): Evidence[] {
  const { task, label } = terms.length === 1 ? terms[0]! : {};
  const named = { ...(task !== undefined && { task }), ...(label !== undefined && { label }) };
  return spans.map(({ from, to }) => ({ from, to, ...named }));
}

/** The evidence that something did not happen is the time that was watched for it. */
export function citeWatched(facts: Facts, terms: readonly Term[], scope: readonly Span[]): Evidence[] {
  const tasks = terms.flatMap(({ task }) => (task === undefined ? [] : facts.known(task)));
  const watched = tasks.reduce((spans, { covered }) => intersect(spans, covered), [...scope]);
  // Without a known end, it is watched at least as far as anything was seen.
  const last = tasks.flatMap(({ segments }) => segments.map(({ span }) => span.to)).filter(Number.isFinite);
  const end = Number.isFinite(facts.whole.to) ? facts.whole.to : last.reduce((a, b) => Math.max(a, b), 0);
  return cite(intersect(watched, [{ from: 0, to: end }]));
}

/** A sentence that is to go on from other words. */
export const lowered = (text: string): string =>
  text.replace(/^(?!Calot)\p{Lu}(?=\p{Ll})/u, (initial) => initial.toLowerCase());

/** To the microsecond, which hides the error in 0.1 + 0.2. */
export const rounded = (seconds: number): number => Math.round(1e6 * seconds) / 1e6;
