// All that the editor shows of one recording. Nothing is said of excluded time.
import { basename } from "node:path";
import { formatDuration, some } from "@surgkit/base/internal";
import type { NamedRecording } from "@surgkit/study";
import type { Timeline } from "@surgkit/timeline/format";
import { intersect, outside, secondsIn, spansOf, within, without } from "@surgkit/timeline/spans";
import type { Span } from "@surgkit/video";
import type { Config } from "../options.js";
import { identitiesOf, idIn } from "../study/identities.js";
import { partialIn, settledIn, type Agreed } from "./agree.js";
import { inOrder, marksWithin } from "./apply.js";
import { doubtsOf } from "./doubts.js";
import { filesOf, marksInFile, tasksIn } from "./files.js";
import { ledgerOf, type Ledger } from "./ledger.js";
import { filesAmong, labelsOfOperation, peopleIn } from "./overview.js";
import { byTask, lookedAt, predictionsOf, tasksOf, unchecked } from "./predictions.js";
import type { Mark, RecordingLabels, Task, Track } from "./schemas.js";
import { Vocabulary } from "./vocabulary.js";

/** A recording that the process for video has just opened. */
export interface Located {
  recording: string;
  path: string;
  duration: number;
  hidden: Span[];
}

export const NOTHING: Agreed = { marks: [], disputes: [] };

export const allowedIn = ({ duration, hidden }: Pick<Located, "duration" | "hidden">): Span[] =>
  without([{ from: 0, to: duration }], hidden);

export function troubleIn({ journal }: Ledger, failure?: Error): string[] {
  const { damaged, file } = journal;
  return [
    failure && `A file of labels cannot be read, so it is left out. ${failure.message}`,
    damaged.length > 0 &&
      `Some edits are damaged on the disk, and are left out (line ${some(damaged.map(String))} of ${file}). Restore that file from a backup.`,
  ].filter((text) => typeof text === "string");
}

/** Where time that looks labelled is not. */
function cautionsOf(task: Task, { marks, lapsed = [] }: Agreed, allowed: Span[]): string[] {
  if (!task.multiLabel) return [];
  const late = secondsIn(intersect(without(lapsed, settledIn(marks, task)), allowed));
  const seconds = secondsIn(intersect(without(partialIn(marks, task), lapsed), allowed));
  return [
    seconds > 0 &&
      `${formatDuration(seconds)} of the marks of “${task.name}” lie in time that is not marked as watched. Nothing is learnt or counted from them until it is, since other classes may be there too.`,
    late > 0 &&
      `For ${formatDuration(late)} nobody has looked for every class of “${task.name}”. Nothing is learnt or counted from that time until somebody has.`,
  ].filter((text) => text !== false);
}

/** Why a recording that seems to have been labelled has no marks. */
function marksElsewhere({ footage }: Ledger, name: string, ids: readonly string[]): string[] {
  const all = [...footage.values()];
  const related = all.filter(({ key }) => ids.includes(idIn(key))).map(({ recording }) => recording);
  if (related.length > 0)
    return [
      `This footage was labelled as ${some(related)}, which was trimmed, joined or timed differently. Those marks are kept, but would be at the wrong times here.`,
    ];
  const isTaken = all.some(({ recording }) => recording === name);
  return isTaken
    ? [
        "Other footage, or another set of files, had this name when it was labelled. Its marks stay with it, and are not shown here.",
      ]
    : [];
}

function modelOf(
  timeline: Timeline,
  { vocabulary, task }: { vocabulary: Vocabulary; task: Task },
  agreed: Agreed,
  allowed: Span[],
): { track: Track; doubts: RecordingLabels["doubts"] } {
  const { segments, covered, unknown, classes } = unchecked(timeline, { vocabulary, task }, agreed, outside(allowed));
  const marks = inOrder(segments.map(({ span, ...rest }) => ({ ...span, ...rest })));
  const open = task.multiLabel ? covered : [...spansOf(segments), ...unknown];
  const doubts = within(doubtsOf(timeline, lookedAt(timeline)), open).map(({ label, ...rest }) => ({
    ...rest,
    task: task.name,
    label: label && (vocabulary.label(task, label) ?? null),
  }));
  return { track: { task: task.name, kind: "model", author: timeline.model ?? "model", classes, marks }, doubts };
}

export async function labelsOfRecording(
  config: Config,
  located: Located,
  recordings: readonly NamedRecording[],
): Promise<RecordingLabels> {
  const { path } = located;
  const listed = recordings.find((own) => own.path === path);
  const { files, failure } = await filesAmong(config, recordings);
  const predicted =
    listed && (await predictionsOf(config).of(listed, { inFiles: files.predicted.get(path), scores: true }));
  const inEach = await Promise.all(
    (failure ? [] : filesOf(config).each).map(async ({ name, reader }) => {
      return { name, labels: (await reader.among(recordings)).labelled.get(path)?.labels ?? {} };
    }),
  );
  const [{ id, sourceIds }, footage] = [
    await identitiesOf(config).of(path),
    await identitiesOf(config).footageOf(path),
  ];
  await identitiesOf(config).keep();
  const offered = [...(await predictionsOf(config).tasks()), ...tasksOf(predicted?.timelines ?? [])];

  // From here on nothing is awaited, so that the tracks have just the edits that are listed.
  const ledger = ledgerOf(config);
  const marked = ledger.footage.get(footage);
  const vocabulary = new Vocabulary(ledger, tasksIn(files.sources), offered);
  const { tasks } = labelsOfOperation({ name: basename(path), path }, vocabulary, {
    marked,
    inFiles: files.labelled.get(path),
  });
  const people = peopleIn(marked, vocabulary);
  const filed = inEach.map(({ name, labels }) => ({ name, marks: marksInFile(labels, vocabulary) }));
  const timelines = byTask(predicted?.timelines ?? [], vocabulary);
  const allowed = allowedIn(located);
  const shown = (marks: readonly Mark[]): Mark[] => inOrder(marksWithin(marks, allowed));
  const notices = [...troubleIn(ledger, failure), ...(predicted?.notices ?? [])];
  const result: RecordingLabels = {
    recording: located.recording,
    footage,
    tasks: vocabulary.tasks,
    renames: vocabulary.renames,
    edits: [...(marked?.edits ?? [])],
    tracks: [],
    disputes: [],
    doubts: [],
    notices,
  };

  for (const task of vocabulary.tasks) {
    const [agreed, own] = [tasks.get(task) ?? NOTHING, people.get(task) ?? []];
    for (const { author, changed, marks } of own)
      result.tracks.push({ task: task.name, kind: "person", author, changed, marks: shown(marks) });
    for (const { name, marks } of filed.filter((file) => file.marks.has(task)))
      result.tracks.push({ task: task.name, kind: "file", author: name, marks: shown(marks.get(task)!) });
    for (const span of intersect(agreed.disputes, allowed)) result.disputes.push({ task: task.name, span });
    notices.push(...cautionsOf(task, agreed, allowed));
    if (!timelines.has(task)) continue;
    const { track, doubts } = modelOf(timelines.get(task)!, { vocabulary, task }, agreed, allowed);
    result.tracks.push(track);
    result.doubts = result.doubts.concat(doubts);
  }
  result.doubts.sort((a, b) => a.confidence - b.confidence || a.span.from - b.span.from);

  if ([...people.values()].flat().some(({ marks }) => intersect(marks, located.hidden).length > 0))
    notices.push(
      "Marks in excluded time are hidden, and nothing uses them. They come back if the exclusion is lifted.",
    );
  if (!marked) notices.push(...marksElsewhere(ledger, located.recording, [id, ...sourceIds]));
  if (!listed)
    notices.push(
      "This file is not an operation by itself, so nothing learns from its marks. Label the whole operation.",
    );
  return result;
}
