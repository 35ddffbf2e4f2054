// Which question is asked with which video, in an order that lets each span be encoded once.
import { groupBy, randomUniform, shuffled } from "@surgkit/base/internal";
import type { Question } from "@surgkit/datasets";
import type { Control } from "../predictions/row.js";

/** The questions about one span of one video. */
export type Scene = [Question, ...Question[]];

export interface Job {
  question: Question;
  /** Absent for the real answer. */
  control?: Control;
  /** Whose video is shown. */
  scene: Scene | null;
}

const operationOf = ([{ operation, video }]: Scene): string => operation ?? video;

/** Returns a function that draws, for one of `scenes`, another from a different operation. */
function strangers(scenes: readonly Scene[]): (scene: Scene, draw: number) => Scene | undefined {
  const ranges = new Map<string, { first: number; count: number }>();
  const lined: Scene[] = [];
  for (const [operation, own] of groupBy(scenes, operationOf)) {
    ranges.set(operation, { first: lined.length, count: own.length });
    for (const scene of own) lined.push(scene);
  }
  return (scene, draw) => {
    const { first, count } = ranges.get(operationOf(scene))!;
    const place = Math.floor(draw * (lined.length - count));
    return lined[place < first ? place : place + count];
  };
}

/** A donor from the same subset looks like the right video, so that only its content can give it away. */
function chooseDonors(scenes: readonly Scene[], seed: number): Map<Scene, Scene | undefined> {
  const subsetOf = ([{ subset = "" }]: Scene): string => subset;
  const inSubset = new Map([...groupBy(scenes, subsetOf)].map(([subset, own]) => [subset, strangers(own)]));
  const anywhere = strangers(scenes);
  const draws = randomUniform({ seed, purpose: "other video" }, scenes.length);
  return new Map(
    scenes.map((scene, i) => [scene, inSubset.get(subsetOf(scene))!(scene, draws[i]!) ?? anywhere(scene, draws[i]!)]),
  );
}

export const hasSeveralOperations = (questions: readonly Question[]): boolean =>
  new Set(questions.map((question) => operationOf([question]))).size > 1;

export function planJobs(questions: readonly Question[], controls: readonly Control[], seed: number): Job[] {
  const byScene = groupBy(questions, ({ video, span }) => `${video}\0${span?.from ?? ""}\0${span?.to ?? ""}`);
  const scenes = [...byScene.values()] as Scene[];
  const donors = chooseDonors(scenes, seed);
  const jobs = new Map<Scene | null, Job[]>([...scenes, null].map((scene) => [scene, []]));
  for (const own of scenes) {
    const shown = { noVideo: null, otherVideo: donors.get(own), shuffled: own };
    for (const control of [undefined, ...controls]) {
      const scene = control ? shown[control] : own;
      if (scene !== undefined) for (const question of own) jobs.get(scene)!.push({ question, control, scene });
    }
  }
  return [...jobs.values()].flat();
}

/** Never the true order, unless there is only one frame. */
export function shuffledOrder(count: number, seed: number): number[] {
  for (let step = 0; ; step++) {
    const order = shuffled(Array(count).keys(), { seed, purpose: "shuffled frames", step, sample: count });
    if (count < 2 || order.some((frame, place) => frame !== place)) return order;
  }
}
