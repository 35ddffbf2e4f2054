// Fast encoding: neighbouring frames that look alike share one pass through the tower.
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { Extraction, resizingFirst, type Encoder, type Store } from "@surgkit/features";
import type { FrameRef, Recording } from "@surgkit/video";
import type { AnswerSettings } from "./settings.js";

const SHARE_ENCODED = 1 / 4;
/** Enough for the default selection. */
const LEAST_ENCODED = 10;
const THUMBNAIL = { width: 16, height: 12, filter: "bilinear" } as const;

/** Stored like any features, so that a second fast answer decodes nothing. */
const THUMBNAILS: Encoder = {
  id: JSON.stringify(THUMBNAIL),
  frames: 1,
  encode: resizingFirst(
    () => [THUMBNAIL],
    ([frame]) =>
      Promise.resolve({ data: Float32Array.from(frame!.data), shape: [THUMBNAIL.height, THUMBNAIL.width, 3] }),
  ),
};

/** Consecutive frames, and their mean thumbnail. */
interface Cluster {
  first: number;
  length: number;
  mean: Float32Array;
}

const distance = (a: Float32Array, b: Float32Array): number =>
  a.reduce((sum, value, i) => sum + (value - b[i]!) ** 2, 0);

/** Ward's criterion: how much joining them adds to the squared distances from the mean. */
const mergeCost = (a: Cluster, b?: Cluster): number =>
  b ? (distance(a.mean, b.mean) * a.length * b.length) / (a.length + b.length) : Infinity;

/** Joins neighbours into `count` clusters. Returns, for each frame, the position of the most typical one in its cluster. */
export function clusterFrames(thumbnails: readonly Float32Array[], count: number): number[] {
  const clusters = thumbnails.map((mean, first): Cluster => ({ first, length: 1, mean }));
  const costs = clusters.map((cluster, i) => mergeCost(cluster, clusters[i + 1]));
  while (clusters.length > count) {
    const at = costs.indexOf(Math.min(...costs));
    const [a, b] = [clusters[at]!, clusters[at + 1]!];
    const length = a.length + b.length;
    clusters.splice(at, 2, {
      first: a.first,
      length,
      mean: a.mean.map((value, i) => (value * a.length + b.mean[i]! * b.length) / length),
    });
    costs.splice(at, 1);
    for (let i = Math.max(at - 1, 0); i <= at; i++) costs[i] = mergeCost(clusters[i]!, clusters[i + 1]);
  }
  return clusters.flatMap(({ first, length, mean }) => {
    const distances = thumbnails.slice(first, first + length).map((own) => distance(own, mean));
    return Array<number>(length).fill(first + distances.indexOf(Math.min(...distances)));
  });
}

/** For each of `frames`, the position of the one that is encoded instead. Undefined if there are too few to skip any. */
export async function findStandIns(
  recording: Recording,
  frames: readonly FrameRef[],
  store: Store | undefined,
  { signal, onProgress }: TaskOptions,
): Promise<number[] | undefined> {
  const count = Math.max(Math.ceil(SHARE_ENCODED * frames.length), LEAST_ENCODED);
  if (count >= frames.length) return undefined;
  const thumbnails: Float32Array[] = [];
  const windows = frames.map((frame) => [frame]);
  for await (const { data } of new Extraction(THUMBNAILS, store).of(recording, windows, { signal })) {
    thumbnails.push(data);
    onProgress?.({ stage: "Reading frames", done: thumbnails.length, total: frames.length, unit: "frames" });
  }
  return clusterFrames(thumbnails, count);
}

export function checkFastMemory({ memory }: AnswerSettings): void {
  if (memory !== "full") return;
  const problem = "The full memory shows every frame, and fast encoding would put copies in the place of most";
  throw invalidArgument(`${problem}. Leave out --fast, and sample fewer frames to save time.`);
}

export function shortfallNotices(standIns: readonly number[], topK: number): string[] {
  const encoded = new Set(standIns).size;
  return topK > encoded ? [`Only the ${encoded} encoded frames could be selected, and not ${topK}.`] : [];
}

export const standInNotice = (standIns: readonly number[]): string =>
  `This is a fast answer. ${new Set(standIns).size} of the ${standIns.length} sampled frames were encoded, and each of the others was taken to show what a similar neighbour does.`;
