// How like some examples a frame is. docs/explanation/recipes.md says how this was chosen.
//
// Vectors are scaled to length 1. With q the examples, each less the mean of its own recording, and C the covariance of
// the archive, frames are ranked along w = (C + ridge)^-1 q. That is a linear discriminant between the examples and
// everything else: it discounts what varies all the time, such as light and tissue. All of it goes into the one
// vector w, so a frame costs one cosine.
import type { TaskOptions } from "@surgkit/base";
import { getOrInsert, sum } from "@surgkit/base/internal";
import { PADDING, type StoredTrack } from "@surgkit/features/internal";
import { cosineSimilarity } from "@surgkit/temp-kernels";
import { spread } from "@surgkit/video/internal";

export interface ExampleStep {
  track: StoredTrack;
  step: number;
}

/** How many steps stand for the archive, and for an example's recording. */
const SAMPLE = 256;
/** In units of the covariance's mean eigenvalue. */
const RIDGE = 10;
/** A recording this long is centred half on itself and half on the archive. A short one shows little but the example. */
const SHRINK_SECONDS = 60;
/** The least share of the counter-examples that is taken off. */
const UNLIKE_WEIGHT = 0.5;
/** Between vectors of length 1, a smaller difference is rounding. */
const NEGLIGIBLE = 1e-5;

type Vector = Float32Array;

function dot(a: Vector, b: Vector): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i]! * b[i]!;
  return total;
}

/** Adds `times` b to a, in place. */
function add(a: Vector, times: number, b: Vector): Vector {
  for (let i = 0; i < a.length; i++) a[i]! += times * b[i]!;
  return a;
}

const lengthOf = (vector: Vector): number => Math.sqrt(dot(vector, vector));

const meanOf = (vectors: readonly Vector[]): Vector =>
  vectors.reduce((mean, vector) => add(mean, 1 / vectors.length, vector), new Float32Array(vectors[0]!.length));

async function unitVectors(track: StoredTrack, steps: readonly number[], task: TaskOptions): Promise<Vector[]> {
  const [all, { width }] = [await track.vectorsAt(steps, task), track];
  return steps.map((_, row) => {
    const vector = all.subarray(row * width, (row + 1) * width);
    const scale = 1 / (lengthOf(vector) || 1);
    for (let i = 0; i < width; i++) vector[i]! *= scale;
    return vector;
  });
}

/** Spread evenly over the tracks, laid end to end. */
async function sampleOf(tracks: readonly StoredTrack[], task: TaskOptions): Promise<Vector[]> {
  const [places, sample] = [spread(sum(tracks.map(({ times }) => times.length)), SAMPLE), [] as Vector[]];
  let start = 0;
  for (const track of tracks) {
    const steps: number[] = [];
    for (let i = sample.length; places[i]! < start + track.times.length; i++) steps.push(places[i]! - start);
    if (steps.length > 0) sample.push(...(await unitVectors(track, steps, task)));
    start += track.times.length;
  }
  return sample;
}

/** (C + ridge)^-1 `target` by conjugate gradients, which never form C. `centred` is the sample less its mean. */
function whitened(target: Vector, centred: readonly Vector[]): Vector {
  const ridge = (RIDGE * sum(centred.map((row) => dot(row, row)))) / centred.length / target.length;
  if (ridge < NEGLIGIBLE ** 2) return target.slice();
  const [solution, residual] = [new Float32Array(target.length), target.slice()];
  let [heading, error]: [Vector, number] = [target, dot(target, target)];
  for (let round = 0, enough = 1e-6 * error; error > enough && round < 100; round++) {
    const image = add(new Float32Array(target.length), ridge, heading);
    for (const row of centred) add(image, dot(row, heading) / centred.length, row);
    const stride = error / dot(heading, image);
    add(solution, stride, heading);
    const before = error;
    error = dot(add(residual, -stride, image), residual);
    heading = add(residual.slice(), error / before, heading);
  }
  return solution;
}

export class Likeness {
  /** Zeros, and then w. */
  readonly #query: Vector;

  /** `best` is an example's cosine with `direction`, and `range` how far below that an average frame's is. */
  constructor(
    direction: Vector,
    private readonly best = 1,
    private readonly range = 1,
  ) {
    this.#query = new Float32Array(PADDING + direction.length);
    this.#query.set(direction, PADDING);
  }

  /** Undefined if nothing sets the examples apart from the rest. */
  static async of(
    examples: Record<"like" | "unlike", readonly ExampleStep[]>,
    archive: readonly StoredTrack[],
    task: TaskOptions = {},
  ): Promise<Likeness | undefined> {
    const all = [...examples.like, ...examples.unlike];
    const sample = await sampleOf([...new Set([...archive, ...all.map(({ track }) => track)])], task);
    const average = meanOf(sample);
    for (const row of sample) add(row, -1, average);

    const means = new Map<StoredTrack, Promise<Vector>>();
    const read = async ({ track, step }: ExampleStep): Promise<{ vector: Vector; centred: Vector }> => {
      const [vector] = (await unitVectors(track, [step], task)) as [Vector];
      const own = await getOrInsert(means, track, () => sampleOf([track], task).then(meanOf));
      const seconds = track.ends.at(-1)! - track.times[0]!;
      const share = seconds / (seconds + SHRINK_SECONDS);
      return { vector, centred: add(add(vector.slice(), -share, own), share - 1, average) };
    };
    const like = await Promise.all(examples.like.map(read));
    const wanted = meanOf(like.map(({ centred }) => centred));
    if (examples.unlike.length > 0) {
      const unwanted = meanOf((await Promise.all(examples.unlike.map(read))).map(({ centred }) => centred));
      // Where the two are close, enough is taken off that the counter-examples score as an average frame does.
      const along = whitened(unwanted, sample);
      add(wanted, -Math.max(UNLIKE_WEIGHT, dot(wanted, along) / dot(unwanted, along) || 0), unwanted);
    }
    if (lengthOf(wanted) < NEGLIGIBLE) return undefined;

    const solved = whitened(wanted, sample);
    const direction = add(new Float32Array(solved.length), 1 / lengthOf(solved), solved);
    const best = Math.max(...like.map(({ vector }) => dot(vector, direction)));
    // An example may stand out in its own recording and yet be common in the archive.
    return new Likeness(direction, best, Math.max(best - dot(average, direction), dot(wanted, direction) / 2));
  }

  /** For each step: 1 where it is just like an example, and 0 where it is average. */
  async scoresOf(track: StoredTrack, task: TaskOptions = {}): Promise<Float32Array> {
    const [scores, { length }, { best, range }] = [new Float32Array(track.times.length), this.#query, this];
    const text = { data: this.#query, shape: [1, length] };
    for await (const { start, times, padded } of track.blocks(task)) {
      // The steps are one frame's patches, since the kernel also writes each frame's mean.
      const visual = { data: padded, shape: [1, 1, times.length, length] };
      scores.set(cosineSimilarity({ visual, text }).patchScores.data, start);
    }
    // A frame that lies further along w than the examples do is another thing again.
    for (let step = 0; step < scores.length; step++) scores[step] = 1 - Math.abs(scores[step]! - best) / range;
    return scores;
  }
}
