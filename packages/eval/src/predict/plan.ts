// Which question is asked with which video, in an order that lets each span be encoded once.
import { groupBy, randomUniform, shuffled, storedPath } from "@surgkit/base/internal";
import type { Question } from "@surgkit/datasets";
import type { Control, Footage } from "../predictions/row.js";
import type { RunRecord } from "../predictions/run-record.js";
import { digestOf } from "./identity.js";

/** The questions about one span of one video. */
export type ClipQuestions = [Question, ...Question[]];

interface Job {
  question: Question;
  /** Absent for the real answer. */
  control?: Control;
  /** Whose video is shown. */
  clip: ClipQuestions | null;
}

/** Jobs with equal keys show the model the same thing, and share one reply. With a video, a key is `CONTENT-PATH`. */
export type KeyedJob = Job & { key: string; context: string | undefined };

const operationOf = ([{ operation, video }]: ClipQuestions): string => operation ?? video;

/** Returns a function that draws, for one of `clips`, another from a different operation. */
function otherOperationSampler(
  clips: readonly ClipQuestions[],
): (clip: ClipQuestions, draw: number) => ClipQuestions | undefined {
  const ranges = new Map<string, { first: number; count: number }>();
  const sorted: ClipQuestions[] = [];
  for (const [operation, own] of groupBy(clips, operationOf)) {
    ranges.set(operation, { first: sorted.length, count: own.length });
    for (const clip of own) sorted.push(clip);
  }
  return (clip, draw) => {
    const { first, count } = ranges.get(operationOf(clip))!;
    const place = Math.floor(draw * (sorted.length - count));
    return sorted[place < first ? place : place + count];
  };
}

/** A video from the same subset looks like the right video, so that only its content can give it away. */
function chooseOtherVideos(
  clips: readonly ClipQuestions[],
  seed: number,
): Map<ClipQuestions, ClipQuestions | undefined> {
  const subsetOf = ([{ subset = "" }]: ClipQuestions): string => subset;
  const inSubset = new Map([...groupBy(clips, subsetOf)].map(([subset, own]) => [subset, otherOperationSampler(own)]));
  const anywhere = otherOperationSampler(clips);
  const draws = randomUniform({ seed, purpose: "other video" }, clips.length);
  return new Map(
    clips.map((clip, i) => [clip, inSubset.get(subsetOf(clip))!(clip, draws[i]!) ?? anywhere(clip, draws[i]!)]),
  );
}

export const hasSeveralOperations = (questions: readonly Question[]): boolean =>
  new Set(questions.map((question) => operationOf([question]))).size > 1;

const clipsOf = (questions: readonly Question[]): ClipQuestions[] =>
  [
    ...groupBy(questions, ({ video, span }) => `${video}\0${span?.from ?? ""}\0${span?.to ?? ""}`).values(),
  ] as ClipQuestions[];

/** The clips of `spare` are not asked about, and serve only as wrong videos. */
export function planJobs(
  questions: readonly Question[],
  spare: readonly Question[],
  controls: readonly Control[],
  seed: number,
): Job[] {
  const clips = clipsOf(questions);
  const all = [...clips, ...clipsOf(spare)];
  const otherVideos = chooseOtherVideos(all, seed);
  const jobs = new Map<ClipQuestions | null, Job[]>([...all, null].map((clip) => [clip, []]));
  for (const own of clips) {
    const shown = { noVideo: null, otherVideo: otherVideos.get(own), shuffled: own };
    for (const control of [undefined, ...controls]) {
      const clip = control ? shown[control] : own;
      if (clip !== undefined) for (const question of own) jobs.get(clip)!.push({ question, control, clip });
    }
  }
  return [...jobs.values()].flat();
}

export function addKeys(
  jobs: readonly Job[],
  { model: name, weights, settings, seed, epoch }: RunRecord,
  {
    footage,
    contexts,
    out,
  }: { footage: ReadonlyMap<ClipQuestions, Footage>; contexts?: ReadonlyMap<Question, string>; out: string },
): KeyedJob[] {
  const model = digestOf([name, weights, Object.entries(settings).sort(), ...(epoch === undefined ? [] : [epoch])]);
  return jobs.map((job) => {
    const { question, control, clip } = job;
    const order = control === "shuffled" ? seed : null;
    const context = clip ? contexts?.get(clip[0]) : undefined;
    const shown = [clip && footage.get(clip)!.digest, order, ...(context === undefined ? [] : [context])];
    const what = digestOf([model, question.question, ...shown]).slice(0, 32);
    return { ...job, context, key: clip ? `${what}-${digestOf([storedPath(out, clip[0].video)]).slice(0, 12)}` : what };
  });
}

/** Never the true order, unless there is only one frame. */
export function shuffledOrder(count: number, seed: number): number[] {
  for (let step = 0; ; step++) {
    const order = shuffled(Array(count).keys(), { seed, purpose: "shuffled frames", step, sample: count });
    if (count < 2 || order.some((frame, place) => frame !== place)) return order;
  }
}
