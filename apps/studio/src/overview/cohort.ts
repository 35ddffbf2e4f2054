// The cohort, as the page draws it.
import { distinct } from "@surgkit/base/internal";
import { compareOperations, type Cohort, type CohortOperation, type KnownOperation } from "@surgkit/study";
import type { KnownOperations, Outlier } from "@surgkit/study";
import { plainText } from "../board/plain.js";
import type { Folder } from "../folder/folder.js";
import type { CohortCharts, Figure } from "./schemas.js";

const NOTHING: CohortCharts = {
  ...{ findings: [], notices: [], models: [], columns: [], by: null },
  ...{ distributions: [], operations: [] },
};

function figuresOf(own: CohortOperation, known: KnownOperation, { order }: Cohort): Figure[] {
  const isUnusual = (task: string, label: string | null): boolean =>
    own.outliers.some((outlier) => outlier.task === task && outlier.label === label && outlier.kind !== "order");
  const figures = Object.entries(own.seconds).flatMap(([task, classes]) => {
    const { partlySeen, predictedSeconds } = own.coverage[task]!;
    const whole = Object.entries(classes).filter(([label, seconds]) => seconds > 0 && !partlySeen.includes(label));
    return whole.map(([label, seconds]): Figure => {
      const at = known.tasks[task]!.segments.find((segment) => segment.label === label)?.span.from ?? 0;
      return { task, label, seconds, at, predicted: predictedSeconds[label]! > 0, unusual: isUnusual(task, label) };
    });
  });
  if (!order || own.length === null) return figures;
  const { task } = order;
  const predicted = own.coverage[task]!.source !== "labelled";
  const at = own.phases[0]?.from ?? 0;
  return [{ task, label: null, seconds: own.length, at, predicted, unusual: isUnusual(task, null) }, ...figures];
}

/** Where to look: at the phase, at its coming out of turn, or where it would have been. */
function momentOf({ kind, label }: Outlier, { phases }: CohortOperation, usual: readonly string[]): number {
  const later = usual.slice(usual.indexOf(label ?? "") + 1);
  const isOwn = (phase: { label: string }): boolean => phase.label === label;
  if (kind === "missing") return (phases.find((phase) => later.includes(phase.label)) ?? phases.at(-1))?.from ?? 0;
  return ((kind === "order" ? phases.findLast(isOwn) : phases.find(isOwn)) ?? phases[0])?.from ?? 0;
}

/** `known` has a word of no excluded time. A column that no operation has is taken for the default. */
export function chartsOf(known: KnownOperations, folder: Folder, wanted: string | undefined): CohortCharts {
  const segments = known.operations.flatMap(({ tasks }) => Object.values(tasks).map((task) => task.segments));
  if (!segments.some((own) => own.some(({ span }) => span.to < Infinity))) return NOTHING;
  const columns = distinct(known.operations.flatMap(({ details }) => Object.keys(details))).filter(
    (column) => !/date|datum/i.test(column),
  );
  if (known.operations.some(({ date }) => date)) columns.push("year");
  const by = columns.find((own) => own === wanted) ?? columns.find((own) => /^surgeon$/i.test(own)) ?? columns[0];
  const cohort = compareOperations(known, { by });
  const named = new Map(known.operations.map((own) => [own.name, own]));
  return {
    findings: cohort.findings.map((text) => text.replace(" The report's tables have more.", "")),
    notices: [...cohort.notices, ...cohort.warnings].map((text) => plainText(folder.shorten(text))),
    models: cohort.models.map(({ task, operations, validation }) => ({
      ...{ task, operations },
      accuracy: validation?.accuracy ?? null,
      testedOn: validation?.operations ?? 0,
    })),
    columns,
    by: by ?? null,
    distributions: cohort.distributions.map(({ task, label, median }) => ({ task, label, median })),
    operations: cohort.operations.map((own) => {
      const { name, date, group } = own;
      const source = named.get(name)!;
      return {
        ...{ name, date, group },
        recording: source.footage ? folder.nameOf(source.footage.path) : null,
        figures: figuresOf(own, source, cohort),
        outliers: own.outliers.map((outlier) => ({
          reason: outlier.reason,
          predicted: outlier.predicted,
          at: momentOf(outlier, own, cohort.order?.usual ?? []),
        })),
      };
    }),
  };
}
