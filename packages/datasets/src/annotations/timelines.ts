// Surgkit's own timelines, of which only what a person labelled or confirmed is a label.
import { basename } from "node:path";
import { badData, distinct, groupBy } from "@surgkit/base/internal";
import { formatCsv } from "@surgkit/report/internal";
import { labelsOf, readTimelines, type Timeline } from "@surgkit/timeline/format";
import {
  assemble,
  outside,
  parseCsv,
  spansOf,
  truthOf,
  within,
  withoutSteps,
  withTruth,
} from "@surgkit/timeline/format/internal";
import { DEFAULT_SITE, withoutExtension } from "../hospital/archive.js";
import { People } from "../hospital/people.js";
import { tablesIn } from "../hospital/table/mapping.js";
import { recordsOfSpans } from "../loaders/consensus.js";
import { isFolder } from "../loaders/layout.js";
import type { LoaderContext } from "../loaders/loader.js";
import { withoutSite } from "../loaders/operations.js";
import { multiLabelByName } from "../spans/tasks.js";
import { nameKey } from "../tables/cells.js";
import { columnsNamed, PEOPLE_NAMES } from "../tables/columns.js";
import { openTable } from "../tables/table.js";
import type { Annotation, AnnotationTool, Mark } from "./annotation.js";
import { collect, peek } from "./cells.js";

/** What a timeline says, with its predictions marked as such. */
export function saidIn(
  timeline: Timeline,
  file: string,
  { aside }: LoaderContext,
): Pick<Annotation, "marks" | "tasks" | "timeline"> {
  const { task, classes, segments, steps } = timeline;
  const origin = { file };
  const spans = withTruth(labelsOf(timeline), truthOf(steps));
  // The first CSV form did not say, and one class at each step may be chance.
  const multiLabel = timeline.multiLabel || multiLabelByName(task) === true || spans.some(({ labels }) => labels[1]);
  const marks = recordsOfSpans(task, spans, multiLabel).map(({ span, labels, watched }): Mark => ({
    task,
    labels: labels[task] ?? [],
    ...span!,
    watched: watched?.[task],
    origin,
  }));
  const tasks = [{ task, classes, multiLabel }];
  if (aside) return { marks, tasks, timeline: { ...withoutSteps(timeline), multiLabel } };
  const predicted = segments.flatMap(({ span, label, source }) => (source === "predicted" ? { span, label } : []));
  // Where the steps carry the truth, the prediction adds nothing.
  for (const { span, label } of within(predicted, outside(spansOf(spans))))
    marks.push({ task, labels: [label], ...span, predicted: true, origin });
  return { marks, tasks };
}

const REQUIRED = ["operation", "task", "from", "to"];
const OWN = new Set([...REQUIRED, "label", "source", "confidence", "seen"]);

/** Whether a table is a timeline as Surgkit writes it. Columns of people may have been added. */
export async function isTimelineTable(file: string): Promise<boolean> {
  if (!/\.(csv|tsv|txt|xls[xm])$/i.test(file)) return false;
  return (await peek(file)).some(({ cells }) => {
    const people = columnsNamed(cells, Object.values(PEOPLE_NAMES).flat());
    const keys = cells.filter((cell) => cell && !people.includes(cell)).map(nameKey);
    const has = (...names: string[]): boolean => names.every((name) => keys.includes(name));
    const isOurs =
      has("predicted", "lookedahead") ||
      (has("label", "source") && (has("details") || keys.every((key) => OWN.has(key))));
    return has(...REQUIRED) && isOurs;
  });
}

/** A timeline's CSV that a spreadsheet has saved in its own format, or as text. */
async function readWorkbook(file: string): Promise<Timeline[]> {
  const { columns, rows } = await openTable(file, { columns: REQUIRED });
  const drafts = parseCsv(formatCsv([columns, ...(await collect(rows)).map(({ cells }) => cells)]), file);
  if (!drafts) throw badData({ file }, "It holds no timeline.", "Give it as table=PATH.");
  return drafts.map((draft) => assemble(draft, { file }));
}

/** The patients and surgeons that were added to timelines in a spreadsheet. */
async function peopleIn(path: string): Promise<People> {
  const people = new People();
  for (const file of (await isFolder(path)) ? await tablesIn(path) : [path]) {
    if (!(await isTimelineTable(file))) continue;
    const { columns, rows } = await openTable(file, { columns: REQUIRED });
    const [[patient], [surgeon]] = [
      columnsNamed(columns, PEOPLE_NAMES.patient),
      columnsNamed(columns, PEOPLE_NAMES.surgeon),
    ];
    for await (const row of (patient ?? surgeon) ? rows : [])
      people.note(row.text("operation"), row, { patient, surgeon });
  }
  return people;
}

/** Reads a timeline in any form that Surgkit writes, or a folder of them. */
export const timelines: AnnotationTool = {
  name: "timelines",
  async read(file, context) {
    const onWarning = (text: string): void => context.warn(text);
    const options = {
      signal: context.signal,
      onWarning,
      ...(context.aside && { onWithdrawn: onWarning, scores: false }),
    };
    const all = /\.(xls[xm]|txt)$/i.test(file) ? await readWorkbook(file) : await readTimelines(file, options);
    const people = await peopleIn(file);
    const operationsOf = groupBy(all, ({ recording }) => recording && withoutExtension(recording));
    return [...groupBy(all, ({ operation }) => operation)].flatMap(([operation, own]) => {
      // Recorders give every case's file one name, and then only the operation tells them apart.
      const isOwn = (recording: string): boolean =>
        distinct(operationsOf.get(withoutExtension(recording))!.map((other) => other.operation)).length === 1;
      const recording = own.flatMap((timeline) => timeline.recording ?? []).find(isOwn);
      const name = recording ?? withoutSite(operation);
      const stated = operation.includes("/") && !recording?.includes("/") ? { id: operation } : { operation };
      return own.map((timeline) => ({
        file,
        media: [],
        name,
        ...stated,
        ...people.of(DEFAULT_SITE, operation),
        annotator: basename(file),
        ...saidIn(timeline, file, context),
      }));
    });
  },
};
