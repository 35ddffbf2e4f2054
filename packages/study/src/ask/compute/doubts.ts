// Whether a model was sure enough, and right often enough, for a result that rests on its prediction.
import { isDeepStrictEqual } from "node:util";
import { distinct, groupBy } from "@surgkit/base/internal";
import { list } from "@surgkit/datasets/internal";
import { intersect, secondsIn, spansOf, unite } from "@surgkit/timeline/format/internal";
import type { ClassAccuracy } from "../answer.js";
import type { Query } from "../query.js";
import { accuracyInWords, accuracyOf, isOftenMissed, isUnreliable, unsureSegments, withoutUnsure } from "../trust.js";
import { classInWords, spansInWords } from "../words.js";
import { evaluate } from "./evaluate.js";
import { Facts, Unsettled, type Dependence } from "./facts.js";
import { dependedOn, touched } from "./gaps.js";
import type { Result } from "./result.js";

/** How far a predicted time, or length, may move when the unsure segments go, and still be the same answer. */
const LEEWAY = { seconds: 2, shareOfOperation: 0.01, shareOfLength: 0.1 };

function isSameResult(query: Query, a: Result["value"], b: Result["value"], length: number): boolean {
  if (typeof a !== "number" || typeof b !== "number") {
    const isSet = query.ask === "classes" && query.as !== "sequence" && Array.isArray(a) && Array.isArray(b);
    return isSet ? isDeepStrictEqual(a.toSorted(), b.toSorted()) : isDeepStrictEqual(a, b);
  }
  const { seconds, shareOfOperation, shareOfLength } = LEEWAY;
  if (query.ask === "time") return Math.abs(a - b) <= Math.max(seconds, shareOfOperation * length);
  if (query.ask === "duration" && a > 0 && b > 0) return Math.abs(a - b) <= Math.max(seconds, shareOfLength * a);
  return Math.abs(a - b) <= (query.ask === "share" ? shareOfLength * a : 0);
}

/** Works the query out again as if every unsure segment were a mistake. */
function holdsWithoutUnsure(facts: Facts, query: Query, { value, evidence }: Result): boolean {
  const { operation, tasks, whole } = facts;
  const surer = Object.entries(operation.tasks).map(
    ([task, own]) => [task, withoutUnsure(own, facts.classesOf(task).multiLabel)] as const,
  );
  try {
    const other = evaluate(new Facts({ ...operation, tasks: Object.fromEntries(surer) }, tasks), query);
    // A yes to "the hook or the irrigator?" also says which.
    const named = (all: Result["evidence"]): number => distinct(all.map(({ label }) => label)).length;
    if (query.ask === "presence" && named(other.evidence) < named(evidence)) return false;
    return isSameResult(query, value, other.value, Number.isFinite(whole.to) ? whole.to : 0);
  } catch (error) {
    if (error instanceof Unsettled) return false;
    throw error;
  }
}

/** The classes that a result names or was asked about, of the tasks in which it rests on a model. */
export function accuraciesOf(
  facts: Facts,
  predicted: readonly Dependence[],
  { value, evidence }: Result,
): ClassAccuracy[] {
  return [...groupBy(predicted, ({ task }) => task)].flatMap(([task, dependences]) => {
    const known = facts.known(task);
    const { classes } = facts.classesOf(task);
    const said = [...evidence.map((own) => own.task === task && own.label), ...[value].flat()];
    const labels = classes.filter((label) => said.includes(label) || dependences.some((own) => own.label === label));
    const unknown = dependences.find(({ label }) => label !== undefined && known.offered?.includes(label) === false);
    if (unknown)
      throw new Unsettled(
        `The model that predicted this timeline does not know ${classInWords(task, unknown.label!)}.`,
      );
    return (labels.length > 0 ? labels : (known.offered ?? classes)).map((label) => accuracyOf(known, task, label));
  });
}

/** A list, a count or an order of classes is wrong as well if a class that the model seldom finds is missing from it. */
function overlooked(facts: Facts, query: Query, predicted: readonly Dependence[]): ClassAccuracy[] {
  if (query.ask !== "classes" && query.ask !== "ranking" && query.ask !== "neighbour") return [];
  const task = query.ask === "neighbour" ? query.of.task! : query.task;
  const { classes, multiLabel } = facts.classesOf(task);
  const isOfOne = !multiLabel && query.within.some(({ part }) => part === "instant");
  const isOfMost = query.ask === "ranking" && /longest|most/.test(query.ranking);
  if (isOfOne || isOfMost || !predicted.some((own) => own.task === task && own.label === undefined)) return [];
  return classes
    .filter((label) => !("except" in query) || label !== query.except)
    .map((label) => accuracyOf(facts.known(task), task, label))
    .filter(isOftenMissed);
}

export function checkSure(
  facts: Facts,
  query: Query,
  result: Result,
  predicted: readonly Dependence[],
  accuracy: ClassAccuracy[],
): void {
  const remedy = "Check that part of the timeline and confirm it, or train on more operations.";
  const named = accuracy.filter(isUnreliable);
  const weak = named.length > 0 ? named : overlooked(facts, query, predicted);
  if (weak.length > 0) {
    const names = list(weak.map(({ task, label }) => classInWords(task, label)));
    throw new Unsettled(
      `The timeline is predicted, and its model is unreliable on ${names}. ${accuracyInWords(weak)} ${remedy}`,
    );
  }
  const doubts = [...groupBy(predicted, ({ task }) => task)].map(([task, dependences]) => {
    const { multiLabel } = facts.classesOf(task);
    const needed = dependedOn(dependences);
    const unsure = unsureSegments(facts.known(task), multiLabel).filter(
      ({ label }) => !multiLabel || dependences.some((own) => (own.label ?? label) === label),
    );
    const spans = intersect(spansOf(unsure), needed);
    return { spans: touched(spansOf(unsure), needed), isMost: 2 * secondsIn(spans) > secondsIn(needed) };
  });
  if (!doubts.some(({ isMost }) => isMost) && holdsWithoutUnsure(facts, query, result)) return;
  const spans = unite(doubts.flatMap((own) => own.spans));
  const place = spans.length > 0 ? `from ${spansInWords(spans)}` : "of the segments that decide this";
  throw new Unsettled(`The timeline is predicted, and its model is unsure ${place}. ${remedy}`);
}
