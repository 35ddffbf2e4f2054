// What one source says of one task. People's words and a model's never share a statement about a class.
import { distinct, groupBy } from "@surgkit/base/internal";
import type { Segment, TaskClasses } from "@surgkit/timeline/format";
import { intersect, isPredicted, spansOf, unite, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import type { ClassAccuracy, Evidence } from "../ask/answer.js";
import { accuracyOf, isUnreliable, rangeInWords, unsureSegments } from "../ask/trust.js";
import type { KnownTask } from "../operations/known.js";
import type { SummarySection, SummarySentence } from "./types.js";

/** One class's time, as one source gives it. */
export interface Claim {
  task: string;
  label: string;
  /** In order. They are all that is stated. */
  spans: Span[];
  /** Further time that a model gave it without being sure. */
  doubted: Span[];
  /** Only where it is predicted. */
  accuracy?: ClassAccuracy;
}

export interface Testimony {
  task: string;
  multiLabel: boolean;
  predicted: boolean;
  /** How a sentence begins that names its source. */
  says: string;
  watched: Span[];
  /** The rest of the operation. */
  unwatched: Span[];
  /** One for each class that it could have given and can be believed about, whether or not it occurs. */
  claims: Claim[];
  /** The classes that a model got wrong more often than right. All their time is `doubted`. */
  unreliable: Claim[];
}

/** Labels are rounded to a second or a frame, so a shorter gap is none. */
export const gapsOf = (known: readonly Span[], end: number): Span[] =>
  without([{ from: 0, to: end }], known).filter(({ from, to }) => to - from >= 1);

/** People's, and then the model's, where each has spoken. The operation ends at `end`. */
export function testimoniesOf(
  task: string,
  known: KnownTask,
  { classes, multiLabel }: TaskClasses,
  end: number,
): Testimony[] {
  const unsure = new Set(unsureSegments(known, multiLabel));
  return [false, true].flatMap((predicted) => {
    const watched = intersect(predicted ? known.predicted : without(known.covered, known.predicted), [
      { from: 0, to: end },
    ]);
    const byClass = groupBy(
      known.segments.filter((own) => isPredicted(own) === predicted),
      ({ label }) => label,
    );
    const timeOf = (segments: readonly Segment[]): Span[] => intersect(spansOf(segments), [{ from: 0, to: end }]);
    const all = distinct([...byClass.keys(), ...(predicted ? (known.offered ?? []) : classes)]).map((label): Claim => {
      const accuracy = predicted ? accuracyOf(known, task, label) : undefined;
      const isSure = (own: Segment): boolean => !unsure.has(own) && !(accuracy && isUnreliable(accuracy));
      const sides = groupBy(byClass.get(label) ?? [], isSure);
      return { task, label, spans: timeOf(sides.get(true) ?? []), doubted: timeOf(sides.get(false) ?? []), accuracy };
    });
    const unreliable = all.filter(({ accuracy }) => accuracy && isUnreliable(accuracy));
    const says = !predicted ? "The labels show" : `${known.validation ? "The" : "An unvalidated"} model predicts`;
    const claims = all.filter((own) => !unreliable.includes(own));
    const unwatched = gapsOf(watched, end);
    return watched.length > 0 ? { task, multiLabel, predicted, says, watched, unwatched, claims, unreliable } : [];
  });
}

export const occurring = ({ claims }: Testimony): Claim[] => claims.filter(({ spans }) => spans.length > 0);

export const evidenceOf = (claims: readonly Claim[]): Evidence[] =>
  claims.flatMap(({ task, label, spans }) => spans.map((span) => ({ ...span, task, label })));

export const doubtedIn = ({ claims, unreliable }: Testimony): Span[] =>
  unite([...claims, ...unreliable].flatMap(({ doubted }) => doubted));

/** Finds what `scoresOf` wrote, for a page to set in small print. */
export const SCORES = /( \(validated precision [^()]*\))\.$/;

/** Short enough to end every predicted sentence. A notice says what the scores mean. */
function scoresOf(accuracy: readonly ClassAccuracy[]): string {
  const scored = accuracy.filter(({ operations }) => operations > 0);
  if (scored.length === 0) return "";
  return ` (validated precision ${rangeInWords(scored, "precision")} and recall ${rangeInWords(scored, "recall")})`;
}

/** `text` has no full stop, and `about` is what it rests on. There is no sentence without evidence. */
export function sentence(
  section: SummarySection,
  text: string,
  evidence: readonly Evidence[],
  about: readonly Claim[] = [],
): SummarySentence[] {
  if (evidence.length === 0) return [];
  const accuracy = about.flatMap((own) => own.accuracy ?? []);
  const predicted = accuracy.length > 0;
  const ordered = evidence.toSorted((a, b) => a.from - b.from);
  return [
    { section, text: `${text}${scoresOf(accuracy)}.`, evidence: ordered, predicted, ...(predicted && { accuracy }) },
  ];
}
