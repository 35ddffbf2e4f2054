// One file of labels, with what each annotator said kept apart.
import { basename, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, distinct, getOrInsert } from "@surgkit/base/internal";
import { labelsOf, segmentsOf, STAMP, type Timeline, type TrueSpan } from "@surgkit/timeline/format";
import { byStart, isPredicted, outside, spansOf, unite, within } from "@surgkit/timeline/format/internal";
import { isTimelineTable, timelines } from "../annotations/timelines.js";
import type { AnnotatedRecord } from "../loaders/consensus.js";
import { openFootage } from "../records/footage.js";
import type { Aside, DataRecord, Footage, RecordingChoice, Subject } from "../records/record.js";
import { detectLoader } from "./detect.js";
import { openDataset } from "./registry.js";
import type { Account } from "../spans/account.js";
import { Contradictions } from "../spans/contradictions.js";
import { accountsOf, statedMultiLabel } from "../labels/accounts.js";
import { identify } from "../labels/read-labels.js";
import { taskKey } from "../labels/spelling.js";

/** What one annotator said of one recording. */
export interface AnnotatorLabels {
  /** What the file calls the recording. */
  name: string;
  /** Which of those that were offered it is, if any. */
  path?: string;
  /** Where the file names one. It may give only a number, `annotation 2` or `observation ID`. */
  annotator?: string;
  /** One for each task, with no predicted segment. Where several classes may hold, `watched` is always given. */
  timelines: Timeline[];
}

const PREDICTED = "What only a model has predicted is left out, since nobody has confirmed it.";

interface Group {
  subject: Subject;
  annotator?: string;
  records: DataRecord[];
  /** Surgkit's own forms also say where one segment ends and the next begins, and which were confirmed. */
  whole: Timeline[];
}

function timelineOf(
  about: Pick<Timeline, "operation" | "task" | "classes" | "multiLabel">,
  spans: readonly TrueSpan[],
  whole: Timeline | undefined,
): Timeline {
  const said = whole?.segments.filter((segment) => !isPredicted(segment)) ?? [];
  const rest = within(spans, outside(whole ? spansOf(labelsOf(whole)) : []));
  const steps = rest.map(({ span }) => ({ span, scores: {} }));
  const more = segmentsOf(steps, (_, i) => rest[i]!.labels, "labelled").map((own) => ({ ...own, confidence: 1 }));
  const watched = about.multiLabel ? unite(spansOf(spans)) : whole?.watched;
  return { ...STAMP, ...about, segments: [...said, ...more].sort(byStart), watched, steps: [], notices: [] };
}

async function loaderFor(file: string): Promise<string> {
  if (await isTimelineTable(file)) return timelines.name;
  const loader = await detectLoader(file);
  if (loader !== "table" || !/\.json$/i.test(file)) return loader;
  throw badData({ file }, "It is a mapping, which only says where other files are.", "Give the table itself.");
}

/**
 * Reads one file of any kind that `openLabels` tells by itself, as labels of some of these recordings. It opens no other
 * file but those beside it. No majority is taken, and predictions are left out, with a warning.
 */
export async function readAnnotators(
  path: string,
  recordings: RecordingChoice,
  task: TaskOptions = {},
): Promise<{ labels: AnnotatorLabels[]; warnings: string[] }> {
  const file = resolve(path);
  const dataset = await openDataset(await loaderFor(file), file, task);
  const groups = new Map<string, Group>();
  const groupOf = (subject: Subject, annotator?: string): Group =>
    getOrInsert(groups, `${subject.footage.path}\0${annotator ?? ""}`, () => ({
      subject,
      annotator: annotator === basename(file) ? undefined : annotator,
      records: [],
      whole: [],
    }));
  const leftOut = new Set<string>();
  const aside: Aside = {
    predicted: () => void leftOut.add(PREDICTED),
    details: () => undefined,
    timeline(subject, timeline, annotator) {
      if (timeline.segments.some(isPredicted)) leftOut.add(PREDICTED);
      groupOf(subject, annotator).whole.push(timeline);
    },
  };
  for await (const record of dataset.records({
    ...task,
    pixels: false,
    splitting: false,
    aside,
    importing: recordings,
  }))
    groupOf(record, (record as AnnotatedRecord).annotator).records.push(record);

  const offered = new Set(recordings.paths);
  const open = async (footage: Footage): Promise<Awaited<ReturnType<typeof openFootage>> | undefined> =>
    offered.has(footage.path) ? openFootage(footage, task) : undefined;
  const read: (Group & { accounts: Map<string, Account> })[] = [];
  for (const group of groups.values())
    read.push({ ...group, accounts: await accountsOf(group.records, () => open(group.subject.footage)) });
  const kinds = new Map<string, boolean>();
  const holdsSeveral = (name: string): boolean =>
    statedMultiLabel(dataset, name) ??
    getOrInsert(kinds, name, () => read.some(({ accounts }) => accounts.get(name)?.needsSeveral));

  const doubles = new Contradictions();
  const labels = read.map(({ subject, annotator, whole, accounts }): AnnotatorLabels => {
    const { name } = identify(subject);
    const tasks = new Map([...whole.map((own) => own.task), ...accounts.keys()].map((own) => [taskKey(own), own]));
    const all = [...tasks].map(([key, given]) => {
      const own = whole.find((timeline) => taskKey(timeline.task) === key);
      const multiLabel = own?.multiLabel ?? holdsSeveral(given);
      const { spans = [], contradictions = [] } = accounts.get(given)?.resolve(multiLabel) ?? {};
      doubles.add(name, contradictions);
      const classes = distinct([...(own?.classes ?? []), ...(dataset.classes[given] ?? [])]);
      return timelineOf({ operation: name, task: own?.task ?? given, classes, multiLabel }, spans, own);
    });
    const said = all.filter(({ segments, watched = [] }) => segments.length + watched.length > 0);
    return {
      name,
      annotator,
      timelines: said,
      ...(offered.has(subject.footage.path) && { path: subject.footage.path }),
    };
  });
  const warnings = [
    ...dataset.warnings.filter((text) => !text.startsWith("Only labels were found")),
    ...doubles.describe("One annotator gives several classes at once, where only one can hold"),
    ...leftOut,
  ];
  return { labels: labels.filter((own) => own.timelines.length > 0), warnings };
}
