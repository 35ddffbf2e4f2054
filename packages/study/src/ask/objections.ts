// Why a well-formed query still cannot be put to a study's labels.
import { distinct } from "@surgkit/base/internal";
import { list } from "@surgkit/datasets/internal";
import { secondsIn, within } from "@surgkit/timeline/format/internal";
import { valueAt } from "../cohort/words.js";
import { resolved } from "./compute/evaluate.js";
import { Unsettled, type Facts } from "./compute/facts.js";
import type { Query, Term } from "./query.js";
import type { Names } from "./read/names.js";
import { termsIn } from "./terms.js";
import { saysAbsent, spanInWords, spoken } from "./words.js";

/** Mild bleeding in a whole operation does not show that there was any during clipping. Labels may be a second off. */
export function checkRatings(facts: Facts, query: Query, names: Names): void {
  if (query.ask !== "presence" || query.within.length === 0) return;
  for (const { task, label } of query.what.terms) {
    if (task === undefined || !names.isRated(task) || names.tasks[task]!.multiLabel) continue;
    const ratings = (valueAt(facts.operation.labels, task) ?? [])
      .filter(({ labels }) => labels.some((own) => (label === undefined ? !saysAbsent(task, own) : own === label)))
      .map(({ span }) => ({ span, whole: span }));
    const parts = within(ratings, facts.spansWithin(resolved(facts, query.within)));
    if (parts.length === 0 || parts.some(({ span, whole }) => secondsIn([whole]) - secondsIn([span]) <= 1)) continue;
    throw new Unsettled(
      `The labels have the same rating of ${task} from ${spanInWords(parts[0]!.whole)}, and a rating does not say when. Ask about all of that span.`,
    );
  }
}

/** "Was the bleeding mild?" is not answered by a yes alone where it was also severe. */
export function otherRatings(facts: Facts, query: Query, names: Names): string[] {
  if (query.ask !== "presence") return [];
  return query.what.terms.flatMap(({ task, label }) => {
    if (task === undefined || label === undefined || !names.isRated(task)) return [];
    const held = within(facts.segmentsOf({ task }), facts.spansWithin(resolved(facts, query.within)));
    const others = distinct(held.map((own) => own.label)).filter((own) => own !== label);
    return others.length > 0 && held.some((own) => own.label === label)
      ? `It was also rated ${list(others.map((own) => `"${spoken(own)}"`))}.`
      : [];
  });
}

export function objectionTo(query: Query, names: Names): string | undefined {
  const subjects = termsIn({ ...query, within: [], since: undefined });
  const isRated = ({ task }: Term): boolean => task !== undefined && names.isRated(task);
  const rated = termsIn(query).find(isRated);
  // A grade from 1 to 4 always has some value, so "was there any?" means nothing.
  const isGrade = subjects.some((own) => isRated(own) && own.label === undefined && !names.hasAbsence(own.task!));
  const isOfValue =
    (query.ask === "classes" && !query.repeated) ||
    (query.ask === "presence" && !isGrade && !query.what.absent && !query.what.together && !query.only);
  if (rated && (!isOfValue || termsIn(query.within).some(isRated)))
    return `The labels rate ${rated.task!} over whole spans, and do not time it. Ask what its value was.`;

  // "Was there clipping during preparation?" is about what was done, which phases do not say.
  const isWithinAnother = ({ task, label }: Term): boolean =>
    task !== undefined &&
    !names.tasks[task]!.multiLabel &&
    query.within.some(
      (own) =>
        (own.part === "any" && own.terms[0]!.task === task) ||
        (own.part === "during" && own.of.task === task && (label === undefined || label !== own.of.label)),
    );
  return subjects.some(isWithinAnother)
    ? "The labels give one phase at a time, and do not say what else was done during it."
    : undefined;
}
