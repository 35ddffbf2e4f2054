// The folder's labels and predictions, as a study takes them.
import { statSync } from "node:fs";
import { distinct, formatDuration, groupBy, inParallel, some } from "@surgkit/base/internal";
import type { Identity, LabelledOperation, Prediction, Sources } from "@surgkit/datasets";
import type { NamedRecording } from "@surgkit/study";
import { byStart, secondsIn, within, without } from "@surgkit/timeline/spans";
import type { Span } from "@surgkit/video";
import { Folder } from "../folder/folder.js";
import { labelsIn, partialIn, settledIn, type Agreed } from "../labels/agree.js";
import { marksInFile } from "../labels/files.js";
import { labelOverview, type LabelOverview, type OperationLabels } from "../labels/overview.js";
import { byTask, predictionsOf, tasksOf, unchecked } from "../labels/predictions.js";
import type { Task } from "../labels/schemas.js";
import { segmentsIn } from "../labels/timelines.js";
import { NOTHING } from "../labels/tracks.js";
import type { Config } from "../options.js";
import { identitiesOf, idIn } from "./identities.js";
import { placeOf } from "./places.js";

function identityOf({ name, path, inFiles }: OperationLabels): Identity {
  const kind = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? "frames" : "video";
  const { labels: _, ...known } = inFiles ?? { labels: {} };
  return { operation: `hospital/${name}`, ...known, name, footage: { ...inFiles?.footage, path, kind }, pinned: true };
}

function labelledIn(operations: readonly OperationLabels[]): LabelledOperation[] {
  const copies = groupBy(operations, ({ marked }) => marked && idIn(marked.key));
  return operations.flatMap((own) => {
    const all = [...own.tasks].map(([task, { marks }]) => [task.name, labelsIn(marks, task)] as const);
    const labels = all.filter(([, spans]) => spans.length > 0);
    if (labels.length === 0) return [];
    // A model must not be tested on one copy of a recording after learning another.
    const same = own.marked ? copies.get(idIn(own.marked.key))! : [];
    const patient = same.length > 1 && { patient: `hospital/${same[0]!.name}` };
    return { ...patient, ...identityOf(own), labels: Object.fromEntries(labels) };
  });
}

/** What the files hold of operations that are not in the folder. They can be compared with, but none is ever opened. */
function othersIn(config: Config, { files, vocabulary }: LabelOverview): Pick<Sources, "operations" | "predictions"> {
  const folder = new Folder(config.folder);
  const placed = new Set<unknown>([...files.labelled.values(), ...[...files.predicted.values()].flat()]);
  const mayStay = ({ footage }: Identity): boolean => !footage || (!!footage.prefix && folder.holds(footage.path));
  const operations = files.sources.operations.filter((own) => !placed.has(own) && mayStay(own));
  const predictions = files.sources.predictions.filter((own) => !placed.has(own) && mayStay(own.of));
  return {
    operations: operations.map((own) => {
      const labels = [...marksInFile(own.labels, vocabulary)].map(
        ([task, marks]) => [task.name, labelsIn(marks, task)] as const,
      );
      return { ...own, pinned: true, labels: Object.fromEntries(labels) };
    }),
    predictions: predictions.flatMap(({ path, of, timeline }) =>
      [...byTask([timeline], vocabulary).keys()].map((task) => ({
        path,
        of: { ...of, pinned: true },
        timeline: unchecked(timeline, { vocabulary, task }, NOTHING),
      })),
    ),
  };
}

async function predictedIn(
  config: Config,
  { vocabulary, files }: LabelOverview,
  operations: readonly OperationLabels[],
): Promise<Pick<Sources, "predictions" | "warnings">> {
  const found: Pick<Sources, "predictions" | "warnings">[] = [];
  const path = placeOf(config, "predictions");
  await inParallel(operations.entries(), { jobs: 6 }, async ([i, own]) => {
    const options = { inFiles: files.predicted.get(own.path), quick: operations.length > 1 };
    const { timelines, notices } = await predictionsOf(config).of(own, options);
    vocabulary.offer(tasksOf(timelines));
    const predictions = [...byTask(timelines, vocabulary)].map(([task, given]): Prediction => {
      const agreed = own.tasks.get(task) ?? NOTHING;
      const timeline = unchecked(given, { vocabulary, task }, agreed);
      // Marks outside the watched time are no labels, but a model does not overrule them.
      const said = within(segmentsIn(agreed.marks), partialIn(agreed.marks, task));
      return {
        path,
        of: identityOf(own),
        timeline: { ...timeline, segments: [...timeline.segments, ...said].sort(byStart) },
      };
    });
    found[i] = { predictions, warnings: notices };
  });
  await identitiesOf(config).keep();
  return { predictions: found.flatMap((own) => own.predictions), warnings: found.flatMap((own) => own.warnings) };
}

function leftOut(operations: readonly OperationLabels[]): string[] {
  const describe = (what: string, spansOf: (task: Task, agreed: Agreed) => Span[]): string[] => {
    const each = operations.map(({ name, tasks }) => ({
      name,
      seconds: secondsIn([...tasks].flatMap(([task, agreed]) => spansOf(task, agreed))),
    }));
    const names = each.flatMap(({ name, seconds }) => (seconds > 0 ? name : []));
    const seconds = each.reduce((sum, own) => sum + own.seconds, 0);
    return names.length > 0
      ? [`${what} for ${formatDuration(seconds)}, in ${some(names)}. That time is left out.`]
      : [];
  };
  return [
    ...describe("People differ", (_, { disputes }) => disputes),
    ...describe("Marks lie outside the watched time", (task, { marks, lapsed = [] }) =>
      task.multiLabel ? without(partialIn(marks, task), lapsed) : []),
    ...describe("Nobody has looked for every class", (task, { marks, lapsed = [] }) =>
      lapsed.length > 0 ? without(lapsed, settledIn(marks, task)) : []),
  ];
}

/** All the folder's labels, with the predictions of the `chosen` operations. */
export async function folderSources(
  config: Config,
  listed: readonly NamedRecording[],
  chosen: readonly NamedRecording[],
): Promise<Sources> {
  const overview = await labelOverview(config, listed);
  const { vocabulary, files, failure } = overview;
  if (failure) throw failure;
  const paths = new Set(chosen.map(({ path }) => path));
  const wanted = overview.operations.filter(({ path }) => paths.has(path));
  const predicted = await predictedIn(config, overview, wanted);
  const others = othersIn(config, overview);
  const operations = [...labelledIn(overview.operations), ...others.operations];
  // A task without labels cannot be learnt, and a prediction brings its own.
  const used = new Set(operations.flatMap(({ labels }) => Object.keys(labels)));
  const tasks = vocabulary.tasks.filter(({ name }) => used.has(name)).map(({ name, ...rest }) => [name, rest] as const);
  return {
    ...files.sources,
    tasks: Object.fromEntries(tasks),
    operations,
    predictions: [...predicted.predictions, ...others.predictions],
    warnings: distinct([...files.sources.warnings, ...leftOut(overview.operations), ...predicted.warnings]),
  };
}
