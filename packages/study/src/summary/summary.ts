// Drafts the account of one operation from what its labels and timelines say.
import { basename, resolve } from "node:path";
import { distinct, invalidArgument } from "@surgkit/base/internal";
import { plainName } from "@surgkit/datasets/internal";
import { intersect } from "@surgkit/timeline/format/internal";
import type { Subject } from "../ask/subject.js";
import { accuracyInWords } from "../ask/trust.js";
import { compareOperations } from "../cohort/cohort.js";
import { timed } from "../cohort/observations.js";
import { FEWEST_FOR_OUTLIERS } from "../cohort/outliers.js";
import type { Cohort } from "../cohort/types.js";
import type { KnownOperation, KnownOperations } from "../operations/known.js";
import { course, doubts, gaps, overview, totals, wholeLabels } from "./account.js";
import { gapsOf, testimoniesOf, type Testimony } from "./testimony.js";
import type { Summary } from "./types.js";
import { beside } from "./unusual.js";

/** With the operation as it was just checked against its recording. */
function cohortOf(known: KnownOperations, { operation, tasks }: Subject): Cohort {
  const others = known.operations.filter((own) => own.name !== operation.name);
  return compareOperations({ ...known, tasks, operations: [...others, operation] });
}

function noticeOfModel({ tasks }: KnownOperation, { task, claims, unreliable, unwatched }: Testimony): string {
  const { model, validation, seen } = tasks[task]!;
  const accuracy = accuracyInWords([...claims, ...unreliable].map((own) => own.accuracy!));
  return [
    `${unwatched.length > 0 ? "Some times" : "Times"} by ${plainName(task)} are predicted by ${model && model !== "model" ? `the model ${model}` : "a model"}, and nobody has checked them.`,
    accuracy,
    ...(validation ? ["Those shares are called its recall and its precision."] : []),
    ...(seen ? ["It was trained on this operation, so it looks better here than it will on a new one."] : []),
  ].join(" ");
}

export function summarize(subject: Subject, known: KnownOperations): Summary {
  const { operation, recording, opening } = subject;
  const { duration, tasks } = timed(operation, Object.keys(operation.tasks));
  const untimed = [...tasks].flatMap(([task, { segments }]) =>
    segments.some(({ span }) => span.to === Infinity) ? task : [],
  );
  if ([...tasks].every(([task, { segments }]) => segments.length === 0 || untimed.includes(task))) {
    const cause =
      subject.notices.join(" ") ||
      `No label or timeline has a start and an end in ${operation.name}, outside what is excluded.`;
    throw invalidArgument(
      `There is nothing to summarize. ${cause} Label it, or predict it with "surgkit timeline predict".`,
    );
  }
  const cohort = cohortOf(known, subject);
  const compared = cohort.operations.find(({ name }) => name === operation.name)!;
  const all = [...tasks].flatMap(([task, own]) => testimoniesOf(task, own, subject.tasks[task]!, duration));
  // The cohort has phases first.
  const main = Object.keys(cohort.classes).find((task) => all.some((own) => own.task === task && !own.multiLabel));
  const [phases, others] = [
    all.filter(({ task }) => task === main),
    all.filter(({ task }) => task !== main && !untimed.includes(task)),
  ];
  const isCompared = main !== undefined && main === cohort.order?.task;
  const unusual = isCompared ? beside(cohort, compared, phases) : undefined;
  const excluded = intersect(operation.excluded, [{ from: 0, to: duration }]);
  const unknown = new Map(
    Object.keys(cohort.classes).map((task) => [
      task,
      gapsOf([...(tasks.get(task)?.covered ?? []), ...excluded], duration),
    ]),
  );
  const isWhole =
    compared.length !== null &&
    [...excluded, ...(unknown.get(main ?? "") ?? [])].every(({ from, to }) => from > 0 && to < duration);
  const rest = others.flatMap(totals);
  return {
    // One that no label names goes by its path, whose folders may be named after people.
    operation: operation.name === recording?.path ? basename(operation.name) : operation.name,
    ...(recording && { recording: { path: resolve(recording.path), ...opening } }),
    sentences: [
      ...overview(phases, isWhole),
      ...all.filter(({ task }) => untimed.includes(task)).flatMap(wholeLabels),
      ...course(phases, others),
      ...rest.filter(({ section }) => section === "instruments"),
      ...rest.filter(({ section }) => section === "events"),
      ...(unusual ?? []),
      ...gaps(excluded, unknown),
      ...all.flatMap(doubts),
    ],
    notices: [
      ...all.filter(({ predicted }) => predicted).map((own) => noticeOfModel(operation, own)),
      ...(unusual
        ? []
        : [`It is not compared with others, since that takes the phases of ${FEWEST_FOR_OUTLIERS} whole operations.`]),
    ],
    warnings: distinct([...known.warnings, ...subject.notices]),
  };
}
