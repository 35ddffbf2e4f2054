// One task of one operation in a line: what people agree on, where they differ, and a model's words for the rest.
import { groupBy } from "@surgkit/base/internal";
import { outside, secondsIn, spansOf, unite, within, without } from "@surgkit/timeline/spans";
import type { Span } from "../schemas.js";
import type { Operation, Ribbon } from "./schemas.js";

/** What one source says. `covered` is the time that it speaks of, if only to say that no class holds. */
export interface Statement {
  marks: { span: Span; label: string }[];
  covered: Span[];
}

export interface Statements {
  people: Statement & { disputes: Span[] };
  model: Statement;
  excluded: Span[];
  duration: number | undefined;
}

/** Of a ribbon. A screen shows little more. */
const MOST_MARKS = 200;
/** Less than this between two labels is a rounding to a frame, and leaves nothing to confirm. */
const SLIVER_SECONDS = 0.1;

function coarsened(marks: Statement["marks"], end: number): Statement["marks"] {
  if (marks.length <= MOST_MARKS) return marks;
  const rounded = (time: number): number => (end * Math.round((MOST_MARKS * time) / end)) / MOST_MARKS;
  return [...groupBy(marks, ({ label }) => label)].flatMap(([label, own]) => {
    const spans = own.map(({ span }) => ({ from: rounded(span.from), to: rounded(span.to) }));
    return unite(spans.filter(({ from, to }) => from < to)).map((span) => ({ span, label }));
  });
}

function lastTimeIn({ people, model }: Statements): number {
  const spans = [people, model].flatMap(({ marks, covered }) => [...spansOf(marks), ...covered]);
  return [...spans, ...people.disputes].reduce((last, { to }) => (to < Infinity ? Math.max(last, to) : last), 0);
}

export function ribbonOf(statements: Statements): Pick<Operation, "labelled" | "predicted"> & { ribbon: Ribbon } {
  const { people, model, duration } = statements;
  const end = duration ?? lastTimeIn(statements);
  const beyond = outside([{ from: 0, to: end }]);
  const hidden = [...statements.excluded, ...beyond];
  const marksOf = ({ marks }: Statement, taken: Span[]): Ribbon["marks"] =>
    within(coarsened(marks, end), outside(taken)).map(({ span, label }) => ({ ...span, label }));

  const unsaid = [...hidden, ...people.disputes];
  const taken = [...unsaid, ...people.covered];
  const predicted = marksOf(model, taken).map((mark) => ({ ...mark, predicted: true as const }));
  const marks = [...marksOf(people, unsaid), ...predicted];
  return {
    labelled: secondsIn(without(people.covered, unsaid)),
    predicted: secondsIn(without(model.covered, taken).filter(({ from, to }) => to - from >= SLIVER_SECONDS)),
    ribbon: {
      end,
      marks: marks.sort((a, b) => a.from - b.from),
      disputes: without(people.disputes, hidden),
      excluded: without(statements.excluded, beyond),
    },
  };
}
