// Do examples find the same instrument in other operations? docs/explanation/recipes.md has the method.
import { mean, shuffled } from "@surgkit/base/internal";
import { openDataset, readLabels, type LabelledOperation } from "@surgkit/datasets";
import { Indexer, TrackReader, type StoredTrack } from "@surgkit/features/internal";
import { loadEncoder, setup } from "surgkit";
import { Likeness, meanOf, unitVectors } from "../../packages/study/src/find/likeness.js";
import { bestOf, steadied } from "../../packages/study/src/find/peaks.js";
import { showProgress } from "../bench/progress.js";
import { placesFor, type RecipeOptions, type RecipeResult } from "./recipe.js";

const [DRAWS, TOP] = [10, 10];
const EXAMPLES = { One: 1, Five: 5 };

interface Operation {
  track: StoredTrack;
  vectors: Float32Array[];
  /** The steps that have labels, each with its instruments. */
  frames: { step: number; instruments: readonly string[] }[];
}

/** From some steps of one operation to the scores of every step of another. */
type Method = (own: Operation, steps: number[]) => Promise<(other: Operation) => Promise<Float32Array>>;

async function operationOf({ labels }: LabelledOperation, track: StoredTrack): Promise<Operation> {
  const steps = [...track.times.keys()];
  const frames = steps.flatMap((step) => {
    const time = track.times[step]!;
    const said = labels.instrument!.find(({ span }) => span.from <= time && time < span.to);
    return said ? { step, instruments: said.labels } : [];
  });
  return { track, frames, vectors: await unitVectors(track, steps, {}) };
}

/** The cosine between the examples' mean, less that of their operation, and each frame, less the mean of all. */
function plainCosine(operations: readonly Operation[]): Method {
  const centres = new Map(operations.map((own) => [own, meanOf(own.vectors)]));
  const average = meanOf(operations.flatMap(({ vectors }) => vectors));
  return (own, steps) => {
    const query = meanOf(steps.map((step) => own.vectors[step]!)).map((value, i) => value - centres.get(own)![i]!);
    const likeness = new Likeness(query, average);
    return Promise.resolve(({ track }) => likeness.scoresOf(track));
  };
}

/** What `surgkit find` ranks by, before it joins neighbouring steps. */
function product(operations: readonly Operation[]): Method {
  const archive = operations.map(({ track }) => track);
  return async ({ track }, steps) => {
    const likeness = await Likeness.of({ like: steps.map((step) => ({ track, step })), unlike: [] }, archive);
    return async (other) => {
      const scores = await likeness!.scoresOf(other.track);
      return scores.map((_, step) => steadied(other.track, scores, step));
    };
  };
}

/** The mean over each operation that has enough frames of the instrument, and each draw of them. */
async function precisionOf(
  operations: Operation[],
  instrument: string,
  count: number,
  method: Method,
): Promise<number> {
  const shares: number[] = [];
  for (const [sample, own] of operations.entries()) {
    const holding = own.frames.flatMap(({ step, instruments }) => (instruments.includes(instrument) ? step : []));
    for (let draw = 0; draw < DRAWS && holding.length >= count; draw++) {
      const key = { seed: 0, purpose: `find ${instrument}`, step: draw, sample };
      const scoresOf = await method(own, shuffled(holding, key).slice(0, count));
      const ranked: { score: number; holds: boolean }[] = [];
      for (const other of operations.filter((other) => other !== own)) {
        const scores = await scoresOf(other);
        for (const { step, instruments } of other.frames)
          ranked.push({ score: scores[step]!, holds: instruments.includes(instrument) });
      }
      shares.push(mean(bestOf(ranked, TOP).map(({ holds }) => Number(holds))));
    }
  }
  return mean(shares);
}

export async function findRecipe(options: RecipeOptions): Promise<RecipeResult> {
  const { source } = placesFor("find", options);
  const task = { onProgress: showProgress };
  await setup(task);
  const labels = await readLabels([await openDataset("cholect50", source)]);
  using encoder = await loadEncoder(undefined, task);
  const [reader, operations] = [new TrackReader(new Indexer(encoder, {})), [] as Operation[]];
  for (const own of labels.operations)
    operations.push(await operationOf(own, await reader.open(own.footage!.path, task)));

  const [{ classes }, frames] = [labels.tasks.instrument!, operations.flatMap(({ frames }) => frames)];
  const [scores, byInstrument]: Record<string, number>[] = [{}, {}];
  for (const [name, method] of Object.entries({
    precision: product(operations),
    plainCosine: plainCosine(operations),
  })) {
    for (const [from, count] of Object.entries(EXAMPLES)) {
      const shares: number[] = [];
      for (const instrument of classes) shares.push(await precisionOf(operations, instrument, count, method));
      scores![`${name}From${from}`] = mean(shares);
      for (const [i, share] of name === "precision" ? shares.entries() : [])
        byInstrument![`${classes[i]!}From${from}`] = share;
    }
  }
  const chance = mean(classes.map((own) => mean(frames.map(({ instruments }) => Number(instruments.includes(own))))));
  return {
    scores: { ...scores, chance, ...byInstrument },
    files: {},
    warnings: ["Five operations of sparse frames say little about a sixth."],
  };
}
