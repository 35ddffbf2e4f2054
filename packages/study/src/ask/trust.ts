// What a predicted timeline is not sure enough of to be stated. docs/reference/computed-answers.md gives the reasons.
import { groupBy } from "@surgkit/base/internal";
import type { Segment } from "@surgkit/timeline/format";
import { byStart, isPredicted, secondsIn, spansOf, unite } from "@surgkit/timeline/format/internal";
import { counted, valueAt } from "../cohort/words.js";
import type { KnownTask } from "../operations/known.js";
import type { ClassAccuracy } from "./answer.js";
import { classInWords } from "./words.js";

/** Twice as likely as not. */
const LEAST_CONFIDENCE = 2 / 3;
/** Below this precision or recall, the model is wrong about a class more often than it is right. */
const LEAST_SCORE = 50;

/** Where a class comes back after another, its segments, but for a run that is twice as long as any other. */
function returnsIn(segments: readonly Segment[]): Segment[] {
  const runs: Segment[][] = [];
  for (const own of segments) {
    if (runs.at(-1)?.[0]!.label === own.label) runs.at(-1)!.push(own);
    else runs.push([own]);
  }
  const lengthOf = (run: Segment[] = []): number => secondsIn(spansOf(run));
  return [...groupBy(runs, ([first]) => first!.label).values()].flatMap((own) => {
    const [longest, ...others] = own.toSorted((a, b) => lengthOf(b) - lengthOf(a));
    return (lengthOf(longest) >= 2 * lengthOf(others[0]) ? others : own).flat();
  });
}

/** The predicted segments that are improbable, so brief that they may be a flicker, or an unvalidated model's step back. */
export function unsureSegments({ segments, validation }: KnownTask, multiLabel: boolean): Segment[] {
  const length = segments.reduce((last, { span }) => (Number.isFinite(span.to) ? Math.max(last, span.to) : last), 0);
  const shortest = multiLabel ? 2 : Math.min(30, Math.max(2, length / 100));
  // A person's segment that a prediction carries on is no flicker.
  const continued = new Set(
    segments.flatMap(({ span, label, source }) =>
      source === "predicted" ? [] : [`${span.from} ${label}`, `${span.to} ${label}`],
    ),
  );
  const isBrief = ({ span: { from, to }, label }: Segment): boolean =>
    to - from < shortest && !continued.has(`${from} ${label}`) && !continued.has(`${to} ${label}`);
  const isWeak = (own: Segment): boolean => isPredicted(own) && (own.confidence < LEAST_CONFIDENCE || isBrief(own));
  // Nothing vouches for such a model's confidence, and mistakes look like returns.
  const returns = new Set(multiLabel || validation ? [] : returnsIn(segments.filter((own) => !isWeak(own))));
  return segments.filter((own) => isWeak(own) || (isPredicted(own) && returns.has(own)));
}

/** The task as it would be if each unsure segment were a mistake. Where one class holds at a time, its neighbours share its time. */
export function withoutUnsure(task: KnownTask, multiLabel: boolean): KnownTask {
  const unsure = new Set(unsureSegments(task, multiLabel));
  const sure = task.segments.filter((own) => !unsure.has(own));
  if (multiLabel || unsure.size === 0) return { ...task, segments: sure };
  const ending = groupBy(sure, ({ span }) => span.to);
  const starting = groupBy(sure, ({ span }) => span.from);
  const fills = unite(spansOf([...unsure])).flatMap(({ from, to }): Segment[] => {
    const [before, after] = [ending.get(from)?.[0], starting.get(to)?.[0]];
    const middle = !before ? from : !after ? to : (from + to) / 2;
    return [
      ...(before ? [{ ...before, span: { from, to: middle } }] : []),
      ...(after ? [{ ...after, span: { from: middle, to } }] : []),
    ];
  });
  return { ...task, segments: [...sure, ...fills].sort(byStart) };
}

export function accuracyOf({ validation }: KnownTask, task: string, label: string): ClassAccuracy {
  const { precision = null, recall = null } = valueAt(validation?.classes, label) ?? {};
  return { task, label, operations: validation?.operations ?? 0, precision, recall };
}

/** Whether validation speaks against the class. A model that nobody validated is not judged, and its answers say so. */
export const isUnreliable = ({ operations, precision, recall }: ClassAccuracy): boolean =>
  operations > 0 && Math.min(precision ?? 0, recall ?? 0) < LEAST_SCORE;

export const isOftenMissed = ({ recall }: ClassAccuracy): boolean => recall !== null && recall < LEAST_SCORE;

/** As in "80%" or "62% to 91%". */
export function rangeInWords(scored: readonly ClassAccuracy[], score: "precision" | "recall"): string {
  const all = scored.map((own) => Math.round(own[score] ?? 0));
  const [least, most] = [Math.min(...all), Math.max(...all)];
  return least === most ? `${most}%` : `${least}% to ${most}%`;
}

/** One sentence for all the classes. */
export function accuracyInWords(accuracies: readonly ClassAccuracy[]): string {
  const scored = accuracies.filter(({ operations }) => operations > 0);
  const unscored = scored.length < accuracies.length || scored.length === 0;
  const ignorance = "Nothing records how often that model is right.";
  if (scored.length === 0) return ignorance;
  const { task, label, operations, recall } = scored[0]!;
  const name = scored.length === 1 ? classInWords(task, label) : "these classes";
  const opening = `On ${counted(operations)} that it had not seen, the model`;
  if (scored.length === 1 && recall === null) return `${opening} never met ${name}.`;
  const found = `found ${rangeInWords(scored, "recall")} of the time of ${name}`;
  const rest = unscored ? " For the rest, nothing records how often it is right." : "";
  return `${opening} ${found}, and was right for ${rangeInWords(scored, "precision")} of the time that it named ${scored.length === 1 ? "it" : "them"}.${rest}`;
}
