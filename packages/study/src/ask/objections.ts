// Why a well-formed query still cannot be put to a study's labels.
import type { Query, Term } from "./query.js";
import type { Names } from "./read/names.js";
import { termsIn } from "./terms.js";

export function objectionTo(query: Query, names: Names): string | undefined {
  const subjects = termsIn({ ...query, within: [] });
  const isRated = ({ task }: Term): boolean => task !== undefined && names.isRated(task);
  const rated = termsIn(query).find(isRated);
  // A grade from 1 to 4 always has some value, so "was there any?" means nothing.
  const isGrade = subjects.some((own) => isRated(own) && own.label === undefined && !names.hasAbsence(own.task!));
  const isOfValue = query.ask === "classes" || (query.ask === "presence" && !isGrade && !query.what.absent);
  if (rated && (!isOfValue || termsIn(query.within).some(isRated)))
    return `The labels rate ${rated.task!} over whole spans, and do not time it. Ask what its value was.`;

  // "Was there clipping during preparation?" is about what was done, which phases do not say.
  const isWithinAnother = ({ task, label }: Term): boolean =>
    task !== undefined &&
    !names.tasks[task]!.multiLabel &&
    query.within.some(
      (own) => own.part === "during" && own.of.task === task && (label === undefined || label !== own.of.label),
    );
  return subjects.some(isWithinAnother)
    ? "The labels give one phase at a time, and do not say what else was done during it."
    : undefined;
}
