// How like some examples a frame is. docs/explanation/recipes.md says how this was chosen.
//
// Vectors are scaled to length 1. An example is centred on its own recording, and blended with the frames there that
// are nearest to it, which keeps what they share. With q the mean of the examples, and m and C the mean and
// covariance of the archive, a frame x is ranked by the cosine of x - m with w = (C + ridge)^-1 q. That is a linear
// discriminant between the examples and everything else, which discounts what varies all the time. The cosine follows
// from those of x with w and with m, so the stored vectors are scored as they lie.
import type { TaskOptions } from "@surgkit/base";
import { dot, getOrInsert, sum } from "@surgkit/base/internal";
import { PADDING, type StoredTrack } from "@surgkit/features/internal";
import { cosineSimilarity, type NdArray } from "@surgkit/temp-kernels";
import { spread } from "@surgkit/video/internal";
import { bestOf } from "./peaks.js";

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
/** How many frames of its own recording an example is blended with. */
const NEIGHBOURS = 10;
/** The least share of the counter-examples that is taken off. */
const UNLIKE_WEIGHT = 0.5;
/** Between vectors of length 1, a smaller difference is rounding. */
const NEGLIGIBLE = 1e-5;
/** A frame this near the mean has no direction from it but that of its noise. */
const AT_CENTRE = 0.01;

type Vector = Float32Array;

/** Adds `times` b to a, in place. */
function add(a: Vector, times: number, b: Vector): Vector {
  for (let i = 0; i < a.length; i++) a[i]! += times * b[i]!;
  return a;
}

const lengthOf = (vector: Vector): number => Math.sqrt(dot(vector, vector));

export const meanOf = (vectors: readonly Vector[]): Vector =>
  vectors.reduce((mean, vector) => add(mean, 1 / vectors.length, vector), new Float32Array(vectors[0]!.length));

export async function unitVectors(track: StoredTrack, steps: readonly number[], task: TaskOptions): Promise<Vector[]> {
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

/** What a recording's examples are centred on, and a sample of it that is centred likewise. */
interface Setting {
  centre: Vector;
  others: Vector[];
}

async function settingOf(track: StoredTrack, average: Vector, task: TaskOptions): Promise<Setting> {
  const [sample, seconds] = [await sampleOf([track], task), track.ends.at(-1)! - track.times[0]!];
  const share = seconds / (seconds + SHRINK_SECONDS);
  const centre = add(add(average.slice(), -share, average), share, meanOf(sample));
  return { centre, others: sample.map((row) => add(row, -1, centre)) };
}

/** Each neighbour counts by its cosine. The example may be among the others, and must not count twice. */
function blended(example: Vector, others: readonly Vector[]): Vector {
  const length = lengthOf(example);
  const rated = others.map((row) => ({ row, score: dot(row, example) / (lengthOf(row) * length) }));
  const nearest = bestOf(
    rated.filter(({ score }) => score > 0 && score < 1 - NEGLIGIBLE),
    NEIGHBOURS,
  );
  const total = 1 + sum(nearest.map(({ score }) => score));
  return nearest.reduce<Vector>(
    (blend, { row, score }) => add(blend, score / total, row),
    example.map((value) => value / total),
  );
}

function padded(vector: Vector): NdArray {
  const data = new Float32Array(PADDING + vector.length);
  data.set(vector, PADDING);
  return { data, shape: [1, data.length] };
}

export class Likeness {
  readonly #direction: Vector;
  readonly #centre: { vector: Vector; length: number; along: number };
  /** An example's cosine, and how far below that a score of 0 is. */
  #scale = { best: 1, range: 1 };

  /** As it is made here, its scores are the cosines of x - `centre` with `direction`. */
  constructor(direction: Vector, centre: Vector) {
    this.#direction = add(new Float32Array(direction.length), 1 / lengthOf(direction), direction);
    this.#centre = { vector: centre, length: lengthOf(centre), along: dot(centre, this.#direction) };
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

    const settings = new Map<StoredTrack, Promise<Setting>>();
    const read = async ({ track, step }: ExampleStep): Promise<{ vector: Vector; centred: Vector }> => {
      const [vector] = (await unitVectors(track, [step], task)) as [Vector];
      const { centre, others } = await getOrInsert(settings, track, () => settingOf(track, average, task));
      return { vector, centred: blended(add(vector.slice(), -1, centre), others) };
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

    const likeness = new Likeness(whitened(wanted, sample), average);
    const direction = likeness.#direction;
    const best = Math.max(...like.map(({ vector }) => likeness.#cosine(dot(vector, direction), dot(vector, average))));
    // An example may stand out in its own recording and yet be common in the archive.
    likeness.#scale = { best, range: Math.max(best, dot(wanted, direction) / lengthOf(wanted) / 2) };
    return likeness;
  }

  /** For each step: 1 where it is just like an example, and 0 where it is average. */
  async scoresOf(track: StoredTrack, task: TaskOptions = {}): Promise<Float32Array> {
    const [direction, centre] = [padded(this.#direction), padded(this.#centre.vector)];
    const scores = new Float32Array(track.times.length);
    for await (const block of track.blocks(task)) {
      // The steps are one frame's patches, since the kernel also writes each frame's mean.
      const visual = { data: block.padded, shape: [1, 1, block.times.length, PADDING + block.width] };
      const cosinesWith = (text: NdArray): Float32Array => cosineSimilarity({ visual, text }).patchScores.data;
      this.#fill(scores.subarray(block.start), cosinesWith(direction), cosinesWith(centre));
    }
    return scores;
  }

  #fill(scores: Float32Array, withDirection: Float32Array, withCentre: Float32Array): void {
    const [{ best, range }, { length }] = [this.#scale, this.#centre];
    // A frame that lies further along w than the examples do is another thing again.
    for (let i = 0; i < withDirection.length; i++)
      scores[i] = 1 - Math.abs(this.#cosine(withDirection[i]!, length * withCentre[i]!) - best) / range;
  }

  /** From a unit vector's dot products with the direction and the centre. */
  #cosine(withDirection: number, withCentre: number): number {
    const { length, along } = this.#centre;
    return (withDirection - along) / Math.sqrt(1 - 2 * withCentre + length * length + AT_CENTRE * AT_CENTRE);
  }
}
