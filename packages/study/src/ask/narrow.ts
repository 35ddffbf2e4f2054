// Picks the part of a recording that a model should look at for an open question.
import { distinct } from "@surgkit/base/internal";
import { list } from "@surgkit/datasets/internal";
import { intersect, unite, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { valueAt } from "../cohort/words.js";
import { resolved } from "./compute/evaluate.js";
import { Unsettled, type Facts } from "./compute/facts.js";
import { instantInWords, scopesInWords } from "./compute/phrases.js";
import type { View } from "./look/reader.js";
import type { Scope, Term } from "./query.js";
import type { Token } from "./read/tokens.js";
import { termsIn } from "./terms.js";

/** "Is the duct clear before clipping?" is about how things stand as clipping begins. */
const LEAD_SECONDS = 60;
/** On each side of an instant, so that a model sees what is moving. */
const MARGIN_SECONDS = 2;

/** Whether it asks if anything happens in a span, and not how things stand at its edge. */
const isExistential = (question: string, rest: readonly Token[]): boolean =>
  !rest.some(({ tag }) => tag === "directly") &&
  /\b(any\w*|there|ever|did|which|when|how (many|often|long)|(happen|bleed|spill|leak|perforat|ruptur|drop|injur)\w*)\b/i.test(
    question,
  );

function narrowed(facts: Facts, scopes: readonly Scope[], isNear: boolean): View {
  const [scope, ...others] = scopes;
  if (scope?.part === "instant" && others.length === 0) {
    const { from } = facts.spansWithin(scopes)[0]!;
    const spans = [{ from: Math.max(0, from - MARGIN_SECONDS), to: from + MARGIN_SECONDS }];
    return { spans, why: `the moments around ${instantInWords(scope.at)}` };
  }
  const edge = scope?.part === "span" && others.length === 0 && !(scope.from && scope.to) && (scope.from ?? scope.to);
  if (!isNear || !edge || !("edge" in edge))
    return { spans: facts.spansWithin(scopes), why: `the time ${scopesInWords(scopes)}` };
  const time = facts.timeOf(edge);
  const near = intersect(facts.spansWithin(scopes), [{ from: time - LEAD_SECONDS, to: time + LEAD_SECONDS }]);
  return { spans: near, why: `the minute ${scopesInWords(scopes)}` };
}

/** Throws `Unsettled` where the question is about a time that this operation does not have. */
export function narrow(
  facts: Facts,
  question: string,
  scopes: readonly Scope[],
  rest: readonly Token[],
  asked: Span,
): View & { isScoped: boolean } {
  const { operation, whole } = facts;
  const isKnown = ({ task }: Term): boolean => task === undefined || valueAt(operation.tasks, task) !== undefined;
  const isScoped = scopes.length > 0 && termsIn(scopes).every(isKnown);
  // A class that is only mentioned says where to look, unless the question may be about its absence.
  const isMentioning = !rest.some(({ tag }) =>
    ["not", "away", "without", "before", "after", "outside", "other"].includes(tag),
  );
  const mentioned = rest.flatMap(({ tag, terms }) =>
    isMentioning && (tag === "term" || tag === "ambiguous") ? terms! : [],
  );
  const shown = mentioned.filter((term) => term.label !== undefined && isKnown(term) && facts.spansOf(term).length > 0);
  let view: View = {
    spans: [whole],
    why: asked.from > 0 || asked.to < whole.to ? "the span that you gave" : "the whole recording",
  };
  if (isScoped) view = narrowed(facts, resolved(facts, scopes), !isExistential(question, rest));
  else if (shown.length > 0) {
    const spans = intersect(unite(shown.flatMap((term) => facts.spansOf(term))), [asked]);
    if (spans.length > 0) {
      facts.dependOn(shown, spans);
      view = { spans, why: `the time of ${list(distinct(shown.map((term) => facts.nameOf(term))))}` };
    }
  }
  const spans = without(intersect(intersect(view.spans, [asked]), [whole]), operation.excluded);
  if (spans.length === 0)
    throw new Unsettled("All the footage that the question is about is excluded, or outside the span that you gave.");
  const isPredicted = facts.dependences.some((own) => intersect(own.spans, facts.known(own.task).predicted).length > 0);
  const source =
    facts.dependences.length === 0 ? "" : isPredicted ? ", as a model predicted it" : ", as it is labelled";
  return { spans, why: view.why + source, isScoped };
}
