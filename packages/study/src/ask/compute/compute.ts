// A query's result as an answer: where it came from, what could change it, and whether a model was sure enough of it.
import { isDeepStrictEqual } from "node:util";
import { distinct, groupBy } from "@surgkit/base/internal";
import { list } from "@surgkit/datasets/internal";
import { intersect, secondsIn, spansOf, unite, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import type { ClassAccuracy, StudyAnswer } from "../answer.js";
import type { Query } from "../query.js";
import { accuracyInWords, accuracyOf, isUnreliable, unsureSegments, withoutUnsure } from "../trust.js";
import { classInWords, clock, pluralOf, spansInWords, spoken } from "../words.js";
import { evaluate } from "./evaluate.js";
import { Facts, INSTANT, Unsettled, type Dependence } from "./facts.js";
import { lowered, type Result } from "./result.js";

export type Computed = Pick<StudyAnswer, "answer" | "source" | "value" | "evidence" | "accuracy">;

/** Labels are rounded to the second, so a few holes of that size, or one at the end, are no gaps. */
const ROUNDING = { seconds: 1, share: 0.01 };
/** How far a predicted time, or length, may move when the unsure segments go, and still be the same answer. */
const LEEWAY = { seconds: 2, shareOfOperation: 0.01, shareOfLength: 0.1 };

const dependedOn = (dependences: readonly Dependence[]): Span[] => unite(dependences.flatMap(({ spans }) => spans));

const timeInWords = (spans: readonly Span[]): string =>
  spans.length === 1 && secondsIn(spans) < 2 * INSTANT ? `at ${clock(spans[0]!.from)}` : `from ${spansInWords(spans)}`;

/** Whether it cites a class as the first or last of something, which only the time beyond that could change. */
function isAtEdge(query: Query, { value }: Result): boolean {
  const isRanked = query.ask === "ranking" && (query.ranking === "first" || query.ranking === "last");
  return value !== null && query.within.length === 0 && (isRanked || (query.ask === "time" && !query.what.absent));
}

/** Sentences on the time that could change the result. If that is most of what it depends on, there is no result. */
function gapsInWords(facts: Facts, query: Query, result: Result): string[] {
  const { operation, whole } = facts;
  const [hidden, sentences]: [Span[], string[]] = [[], []];
  for (const [task, dependences] of groupBy(facts.dependences, (own) => own.task)) {
    const { covered } = facts.known(task);
    const needed = dependedOn(dependences);
    const excluded = intersect(needed, operation.excluded);
    // Past the end of all labels, the operation may simply be over.
    const holes = without(without(needed, covered), excluded).filter(({ to }) => Number.isFinite(to));
    const slivers = holes.filter(({ from, to }) => to - from <= ROUNDING.seconds);
    const isRounding = secondsIn(slivers) < ROUNDING.share * secondsIn(needed);
    const isAtEnd = (own: Span): boolean => own.to === whole.to && secondsIn([own]) < secondsIn(needed);
    const unlabelled = holes.filter((own) => secondsIn([own]) > ROUNDING.seconds || !(isRounding || isAtEnd(own)));
    const missing = `The ${pluralOf(task)} are not known ${timeInWords(unlabelled)}`;
    // Labels seldom begin at 0:00, and "when did access start?" depends on little but the time before they do.
    const isMostlyLabelled = 2 * secondsIn(intersect(covered, [whole])) > whole.to;
    const counted = isMostlyLabelled && isAtEdge(query, result) ? excluded : [...excluded, ...unlabelled];
    if (2 * secondsIn(counted) > secondsIn(needed) || secondsIn(excluded) === Infinity) {
      const causes = [
        excluded.length > 0 && `The footage ${timeInWords(excluded)} is excluded.`,
        unlabelled.length > 0 && `${missing}. Label that time, or ask about another.`,
      ];
      throw new Unsettled(`Too little is known of the time that decides it. ${causes.filter(Boolean).join(" ")}`);
    }
    hidden.push(...excluded);
    if (unlabelled.length > 0) sentences.push(`${missing}, and that unlabelled time could change this.`);
  }
  const exclusion = `The footage from ${spansInWords(unite(hidden))} is excluded, and could change this.`;
  return hidden.length > 0 ? [...sentences, exclusion] : sentences;
}

/** "The grasper" may also mean a class called "left grasper". Where only that occurs, a no would be untrue. */
function remarkOnKin(facts: Facts): void {
  for (const { task, label, spans } of facts.dependences) {
    const { classes, multiLabel } = facts.classesOf(task);
    if (label === undefined || !multiLabel) continue;
    const occurs = (own: string): boolean => intersect(facts.spansOf({ task, label: own }), spans).length > 0;
    const ending = ` ${spoken(label).toLowerCase()}`;
    const kin = classes.filter((own) => spoken(own).toLowerCase().endsWith(ending) && occurs(own));
    if (kin.length === 0) continue;
    const [name, others] = [classInWords(task, label), list(kin.map((own) => classInWords(task, own)))];
    if (!occurs(label))
      throw new Unsettled(
        `In that time the labels have ${others}, which they tell apart from ${name}. Ask by that name.`,
      );
    facts.remarks.add(`This leaves out ${others}, which the labels tell apart from ${name}.`);
  }
}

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
function holdsWithoutUnsure(facts: Facts, query: Query, { value }: Result): boolean {
  const { operation, tasks, whole } = facts;
  const surer = Object.entries(operation.tasks).map(
    ([task, own]) => [task, withoutUnsure(own, facts.classesOf(task).multiLabel)] as const,
  );
  try {
    const other = evaluate(new Facts({ ...operation, tasks: Object.fromEntries(surer) }, tasks), query);
    return isSameResult(query, value, other.value, Number.isFinite(whole.to) ? whole.to : 0);
  } catch (error) {
    if (error instanceof Unsettled) return false;
    throw error;
  }
}

/** The classes that a result names or was asked about, of the tasks in which it rests on a model. */
function accuraciesOf(facts: Facts, predicted: readonly Dependence[], { value, evidence }: Result): ClassAccuracy[] {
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

function checkSure(
  facts: Facts,
  query: Query,
  result: Result,
  predicted: readonly Dependence[],
  accuracy: ClassAccuracy[],
): void {
  const remedy = "Check that part of the timeline and confirm it, or train on more operations.";
  const weak = accuracy.filter(isUnreliable);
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
    return { spans, isMost: 2 * secondsIn(spans) > secondsIn(needed) };
  });
  if (!doubts.some(({ isMost }) => isMost) && holdsWithoutUnsure(facts, query, result)) return;
  const spans = unite(doubts.flatMap((own) => own.spans));
  const place = spans.length > 0 ? `from ${spansInWords(spans)}` : "of the segments that decide this";
  throw new Unsettled(`The timeline is predicted, and its model is unsure ${place}. ${remedy}`);
}

/** Throws `Unsettled` where the labels do not settle it. */
export function compute(facts: Facts, query: Query): Computed {
  const result = evaluate(facts, query);
  const [{ value }, gaps] = [result, gapsInWords(facts, query, result)];
  remarkOnKin(facts);
  const told = (opening?: string): string[] => [
    opening ? `${opening}, ${lowered(result.text)}` : result.text,
    ...facts.remarks,
    ...gaps,
  ];
  const evidence = result.evidence.toSorted((a, b) => a.from - b.from);
  const predicted = facts.dependences.filter(
    ({ task, spans }) => intersect(spans, facts.known(task).predicted).length > 0,
  );
  if (predicted.length === 0) {
    const isLabelled = Object.values(facts.operation.tasks).some(
      (own) => without(own.covered, own.predicted).length > 0,
    );
    const answer = told(gaps.length > 0 ? "As far as is known" : undefined).join(" ");
    return { answer, source: isLabelled ? "labels" : "timeline", value, evidence };
  }
  const accuracy = accuraciesOf(facts, predicted, result);
  checkSure(facts, query, result, predicted, accuracy);
  const isSeen = distinct(predicted.map(({ task }) => task)).some((task) => facts.known(task).seen);
  const origin = `Nobody has confirmed this${isSeen ? ", and the model was trained on this operation" : ""}.`;
  // The source comes first, so that the sentence stays true when it is quoted alone.
  const answer = [...told("By the model's prediction"), origin, accuracyInWords(accuracy)].join(" ");
  return { answer, source: "timeline", value, evidence, accuracy };
}
