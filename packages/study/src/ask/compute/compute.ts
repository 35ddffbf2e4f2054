// A query's result as an answer: where it came from, what could change it, and whether a model was sure enough of it.
import { distinct } from "@surgkit/base/internal";
import { list } from "@surgkit/datasets/internal";
import { intersect, without } from "@surgkit/timeline/format/internal";
import type { StudyAnswer } from "../answer.js";
import type { Query } from "../query.js";
import { accuracyInWords } from "../trust.js";
import { classInWords, spoken } from "../words.js";
import { accuraciesOf, checkSure } from "./doubts.js";
import { evaluate } from "./evaluate.js";
import { Unsettled, type Facts } from "./facts.js";
import { checkBridged, gapsInWords } from "./gaps.js";
import { lowered } from "./result.js";

export type Computed = Pick<StudyAnswer, "answer" | "source" | "value" | "evidence" | "accuracy">;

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

/** Throws `Unsettled` where the labels do not settle it. */
export function compute(facts: Facts, query: Query): Computed {
  const result = evaluate(facts, query);
  const [{ value }, gaps] = [result, gapsInWords(facts, query, result)];
  if (gaps.length > 0) checkBridged(facts, query, result, gaps);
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
