// All that datasets hold: people's labels and, kept apart from them, predictions and the details of operations.
import type { TaskOptions } from "@surgkit/base";
import { badData, distinct, groupBy } from "@surgkit/base/internal";
import type { Timeline } from "@surgkit/timeline/format";
import { assemble } from "@surgkit/timeline/format/internal";
import { withdrawalsOf } from "@surgkit/video/internal";
import { annotationLoader } from "../annotations/annotation.js";
import { isTimelineTable, timelines } from "../annotations/timelines.js";
import { LoadedDataset } from "../loaders/dataset.js";
import { footageKey } from "../records/footage.js";
import type { Aside, DataRecord, Dataset, Subject } from "../records/record.js";
import { ALWAYS } from "../spans/overlay.js";
import { statedMultiLabel } from "./accounts.js";
import { MadeDataset } from "./made-dataset.js";
import { gatherLabels, identify } from "./read-labels.js";
import type { Prediction, Sources, Statement } from "./sources.js";

const statementOf = ({ path }: Dataset, subject: Subject): Statement => ({ path, of: identify(subject) });

/** A table's rows whose source is a model. */
function fromRows(dataset: Dataset, records: readonly DataRecord[]): Prediction[] {
  return [...groupBy(records, ({ footage }) => footageKey(footage)).values()].flatMap((own) =>
    distinct(own.flatMap(({ labels }) => Object.keys(labels))).map((task) => {
      const segments = own.flatMap(({ labels, span = ALWAYS }) =>
        (labels[task] ?? []).map((label) => ({ span, label, confidence: 1, source: "predicted" as const })),
      );
      const draft = { operation: own[0]!.operation, task, multiLabel: statedMultiLabel(dataset, task), segments };
      return { ...statementOf(dataset, own[0]!), timeline: assemble(draft, { file: dataset.path }) };
    }),
  );
}

/** The reader of timelines checks its own, and Label Studio's does not. */
async function withoutWithdrawn(predictions: readonly Prediction[], warnings: string[]): Promise<Prediction[]> {
  const withdrawals = await withdrawalsOf(predictions.map(({ timeline }) => timeline.footage ?? { origins: [] }));
  return predictions.map((own, i) => {
    if (!withdrawals[i]) return own;
    const problem = `What ${own.path} predicts of ${own.of.name} was made from footage that has since been ${withdrawals[i]}`;
    warnings.push(`${problem}, so it is left out. Predict or classify its recording again.`);
    return { ...own, timeline: { ...own.timeline, segments: [], covered: [] } };
  });
}

/** What one dataset holds besides its labels. */
class SetAside implements Aside {
  readonly rows: DataRecord[] = [];
  readonly whole: Prediction[] = [];
  readonly described: Sources["details"] = [];

  constructor(readonly dataset: Dataset) {}

  predicted(record: DataRecord): void {
    this.rows.push(record);
  }

  timeline(subject: Subject, timeline: Timeline): void {
    this.whole.push({ ...statementOf(this.dataset, subject), timeline });
  }

  details(subject: Subject, details: Map<string, string>): void {
    this.described.push({ ...statementOf(this.dataset, subject), details });
  }
}

async function predictionsIn(aside: SetAside, warnings: string[], task: TaskOptions): Promise<Prediction[]> {
  const { dataset, rows, whole } = aside;
  if (dataset.name === timelines.name) return whole;
  if (rows.length === 0 || !(await isTimelineTable(dataset.path)))
    return [...(await withoutWithdrawn(whole, warnings)), ...fromRows(dataset, rows)];
  // As a table, a timeline's CSV does not say which model made it, or from what footage.
  const again = new LoadedDataset(annotationLoader(timelines), dataset.path, {});
  for await (const _ of again.records({ ...task, pixels: false, splitting: false, aside }));
  warnings.push(...again.warnings);
  return whole;
}

/** As `readLabels`, but a source may also hold predictions, and the tables' other columns are kept. */
export async function readSources(
  datasets: readonly Dataset[],
  task: TaskOptions & { splitting?: boolean } = {},
): Promise<Sources> {
  if (datasets.length === 1 && datasets[0] instanceof MadeDataset) return datasets[0].sources(task);
  const asides = new Map(datasets.map((dataset) => [dataset, new SetAside(dataset)]));
  const { labels, empty } = await gatherLabels(datasets, task, asides);
  const predictions: Prediction[][] = [];
  for (const [dataset, aside] of asides) {
    if (empty.includes(dataset) && aside.rows.length + aside.whole.length + aside.described.length === 0)
      throw badData(
        { file: dataset.path },
        `It holds no labels of ${dataset.name}.`,
        "Check the path and the dataset's name.",
      );
    predictions.push(await predictionsIn(aside, labels.warnings, task));
  }
  const details = [...asides.values()].flatMap(({ described }) => described);
  const findings = datasets.flatMap(({ codebook }) => codebook?.findings ?? []);
  const codebook = findings.length > 0 && { codebook: { findings } };
  return { ...labels, ...codebook, predictions: predictions.flat(), details, warnings: distinct(labels.warnings) };
}
