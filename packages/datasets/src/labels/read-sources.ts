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
import type { LabelSet } from "./label-set.js";
import { gatherLabels, identify } from "./read-labels.js";
import type { Identity } from "./same-operation.js";

/** Something that the source at `path` says of one recording. */
interface Statement {
  path: string;
  of: Identity;
}

/** Its timeline has no steps. Whatever a person said in it is among the labels too. */
export type Prediction = Statement & { timeline: Timeline };

export interface Sources extends LabelSet {
  predictions: Prediction[];
  details: (Statement & { details: Map<string, string> })[];
}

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

/** A dataset's labels alone. Once they have been read, the rest of it is in `found`. */
function settingAside(dataset: Dataset, found: Pick<Sources, "predictions" | "details" | "warnings">): Dataset {
  const records: Dataset["records"] = async function* (options) {
    const [rows, whole]: [DataRecord[], Prediction[]] = [[], []];
    const aside: Aside = {
      predicted: (record) => rows.push(record),
      timeline: (subject, timeline) => whole.push({ ...statementOf(dataset, subject), timeline }),
      details: (subject, details) => found.details.push({ ...statementOf(dataset, subject), details }),
    };
    let count = -found.details.length;
    for await (const record of dataset.records({ ...options, aside })) {
      count++;
      yield record;
    }
    if (count + found.details.length + rows.length + whole.length === 0)
      throw badData(
        { file: dataset.path },
        `It holds no labels of ${dataset.name}.`,
        "Check the path and the dataset's name.",
      );
    // As a table, a timeline's CSV does not say which model made it, or from what footage.
    const isOurs = rows.length > 0 && (await isTimelineTable(dataset.path));
    if (isOurs) {
      const again = new LoadedDataset(annotationLoader(timelines), dataset.path, {});
      for await (const _ of again.records({ ...options, aside }));
      found.warnings.push(...again.warnings);
    }
    const isChecked = isOurs || dataset.name === timelines.name;
    found.predictions = found.predictions.concat(
      isChecked ? whole : [...(await withoutWithdrawn(whole, found.warnings)), ...fromRows(dataset, rows)],
    );
  };
  return new Proxy(dataset, {
    get: (target, key): unknown => (key === "records" ? records : Reflect.get(target, key)),
  });
}

/** As `readLabels`, but a source may also hold predictions, or be a table with a row for each operation. */
export async function readSources(
  datasets: readonly Dataset[],
  task: TaskOptions & { splitting?: boolean } = {},
): Promise<Sources> {
  const found: Pick<Sources, "predictions" | "details" | "warnings"> = { predictions: [], details: [], warnings: [] };
  const { labels } = await gatherLabels(
    datasets.map((dataset) => settingAside(dataset, found)),
    task,
  );
  return { ...labels, ...found, warnings: distinct([...labels.warnings, ...found.warnings]) };
}
