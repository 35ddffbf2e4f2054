// Finds each question's timelines, and puts what they know of its span into words for the model.
import type { TaskOptions } from "@surgkit/base";
import { byCodeUnit, distinct, groupBy, invalidArgument, some } from "@surgkit/base/internal";
import { findLabelled, type LabelSet, type Question } from "@surgkit/datasets";
import { describeSpan, readTimelines, type Timeline } from "@surgkit/timeline/format";
import { isPredicted } from "@surgkit/timeline/format/internal";
import { openRecording, provenanceOf, type Provenance } from "@surgkit/video";

export interface Contexts {
  /** The tasks that are described. */
  tasks: string[];
  /** By question, wherever anything is known of its span. */
  texts: Map<Question, string>;
  /** The questions whose timelines hold a person's labels, or come from a model that was trained on their operation. */
  flattered: Question[];
}

const footageKey = ({ origins }: Provenance): string => distinct(origins.map(({ id }) => id).sort()).join();

/**
 * Goes by the footage, or by the recording's name where a timeline records none. A question's operation would not do,
 * since its video may be a clip on a clock of its own.
 */
function timelineFinder(timelines: readonly Timeline[]): (video: string, task: TaskOptions) => Promise<Timeline[]> {
  const byFootage = groupBy(timelines, ({ footage }) => footage && footageKey(footage));
  const byName = groupBy(byFootage.get(undefined) ?? [], ({ operation }) => operation);
  const operations = [...byName.keys()].map((name) => ({ operation: name, name, labels: {} }));
  const named: LabelSet = { tasks: {}, operations, warnings: [] };
  return async (video, { signal }) => {
    const recording = await openRecording(video, { signal });
    const same = byFootage.get(footageKey(await provenanceOf(recording))) ?? [];
    const paths = recording.sources.length === 1 ? [video, ...recording.sources] : [video];
    const name = paths.map((path) => findLabelled(named, path)?.operation).find((found) => found !== undefined);
    return [...(name === undefined ? [] : byName.get(name)!), ...same];
  };
}

/** Every question's video needs a timeline of each of `tasks`, which by default are all that `path` holds. */
export async function readContexts(
  path: string,
  questions: readonly Question[],
  { tasks: wanted, signal }: TaskOptions & { tasks?: readonly string[] },
): Promise<Contexts> {
  const timelines = await readTimelines(path, { predictions: true, scores: false, signal });
  const tasks = distinct(wanted ?? timelines.map(({ task }) => task)).sort(byCodeUnit);
  const find = timelineFinder(timelines.filter(({ task }) => tasks.includes(task)));
  const contexts: Contexts = { tasks, texts: new Map(), flattered: [] };
  for (const [video, own] of groupBy(questions, ({ video }) => video)) {
    const found = Object.fromEntries((await find(video, { signal })).map((timeline) => [timeline.task, timeline]));
    const missing = tasks.filter((task) => !Object.hasOwn(found, task));
    if (missing.length > 0) {
      const remedy = 'Write one there with "surgkit timeline predict".';
      throw invalidArgument(`${path} has no timeline of ${some(missing)} for ${video}. ${remedy}`);
    }
    const flatters = Object.values(found).some(({ seen, segments }) => seen === true || !segments.every(isPredicted));
    for (const question of own) {
      const text = describeSpan(found, [question.span ?? { from: 0, to: Infinity }]);
      if (text !== undefined) contexts.texts.set(question, text);
      if (flatters) contexts.flattered.push(question);
    }
  }
  return contexts;
}
