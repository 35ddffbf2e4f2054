// Finds each question's timelines, and puts what they know of its span into words for the model.
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { byCodeUnit, distinct, groupBy, invalidArgument, some } from "@surgkit/base/internal";
import { findLabelled, type LabelSet, type Question } from "@surgkit/datasets";
import { describeSpan, readTimelines, type Timeline } from "@surgkit/timeline/format";
import { isPredicted, without } from "@surgkit/timeline/format/internal";
import { openRecording, provenanceOf, readExclusions, type Provenance, type Recording } from "@surgkit/video";
import { quoteList } from "../phrases.js";

export interface Contexts {
  /** The tasks that are described. */
  tasks: string[];
  /** By question, wherever anything is known of its span. */
  texts: Map<Question, string>;
  /** The operations whose timelines hold a person's labels, or come from a model that was trained on them. */
  seen: string[];
}

export interface ContextOptions extends TaskOptions {
  /** Every question's video needs a timeline of each. The default is all that there are. */
  tasks?: readonly string[];
  /** Accepts timelines that give the answers away. */
  allowSeen?: boolean;
  /** Questions that only lend their videos to a control, and whose timelines can give nothing away. */
  spare?: readonly Question[];
}

const footageKey = ({ origins }: Provenance): string => distinct(origins.map(({ id }) => id).sort()).join();

/**
 * Goes by the footage, or by the recording's name where a timeline records none. A question's operation would not do,
 * since its video may be a clip on a clock of its own.
 */
function timelineFinder(timelines: readonly Timeline[]): (video: string, recording: Recording) => Promise<Timeline[]> {
  const byFootage = groupBy(timelines, ({ footage }) => footage && footageKey(footage));
  const byName = groupBy(byFootage.get(undefined) ?? [], ({ operation }) => operation);
  const operations = [...byName.keys()].map((name) => ({ operation: name, name, labels: {} }));
  const named: LabelSet = { tasks: {}, operations, warnings: [] };
  return async (video, recording) => {
    const same = byFootage.get(footageKey(await provenanceOf(recording))) ?? [];
    const paths = recording.sources.length === 1 ? [video, ...recording.sources] : [video];
    const name = paths.map((path) => findLabelled(named, path)?.operation).find((found) => found !== undefined);
    return [...(name === undefined ? [] : byName.get(name)!), ...same];
  };
}

/** Says in words what the timelines in `path` know of each question's span, but for what is excluded now. */
export async function readContexts(
  path: string,
  questions: readonly Question[],
  { tasks: wanted, allowSeen, spare = [], signal }: ContextOptions = {},
): Promise<Contexts> {
  const timelines = await readTimelines(path, { predictions: true, scores: false, signal });
  const tasks = distinct(wanted ?? timelines.map(({ task }) => task)).sort(byCodeUnit);
  const find = timelineFinder(timelines.filter(({ task }) => tasks.includes(task)));
  const [texts, seen, asked] = [new Map<Question, string>(), new Set<string>(), new Set(questions)];
  for (const [video, own] of groupBy([...questions, ...spare], ({ video }) => video)) {
    const recording = await openRecording(video, { signal });
    const found = Object.fromEntries((await find(video, recording)).map((timeline) => [timeline.task, timeline]));
    const missing = tasks.filter((task) => !Object.hasOwn(found, task));
    if (missing.length > 0) {
      const remedy = 'Write one there with "surgkit timeline predict".';
      throw invalidArgument(`${path} has no timeline of ${some(missing)} for ${video}. ${remedy}`);
    }
    const flatters = Object.values(found).some(({ seen, segments }) => seen === true || !segments.every(isPredicted));
    const { hidden } = await readExclusions(recording);
    for (const question of own) {
      const text = describeSpan(found, without([question.span ?? { from: 0, to: Infinity }], hidden));
      if (text !== undefined) texts.set(question, text);
      if (flatters && asked.has(question)) seen.add(question.operation ?? video);
    }
  }
  if (seen.size === 0 || allowSeen) return { tasks, texts, seen: [...seen] };
  throw new SurgkitError(
    "DATA_LEAK",
    `The timelines of ${quoteList([...seen])} hold a person's labels, or come from a model that was trained on them. ` +
      "Scores would be too high, and an adapter would learn to trust timelines too far. " +
      "Predict each with a model that has not seen it, or insist with --allow-seen.",
  );
}
