// A head that answers one question of a single frame, with no regard to its neighbours.
import { mean } from "@surgkit/base/internal";
import type { LabelledTrack } from "../model/model.js";
import { scoreSteps } from "../model/network.js";
import type { Compute } from "../model/weights.js";
import { exampleOf, sampleRows, standardizationOf, targetsAt } from "./examples.js";
import { assignFolds } from "./folds.js";
import { fitHeads } from "./head.js";

/** `truth` has an answer for each step that is labelled. */
export type JudgedTrack = LabelledTrack & { truth: (boolean | undefined)[] };

export interface BinaryHead {
  /** The answer is yes where a vector's product with `weight`, plus `bias`, is above 0. */
  weight: number[];
  bias: number;
  /** For each track, whether each step got a yes from a head that had not seen its operation. */
  heldOut: boolean[][];
}

const TASK = { classes: ["yes"], multiLabel: true };
const MOST_ROWS = 12_000;

/** Both answers weigh the same, however rare one is. Undefined unless each occurs in two folds. */
export async function fitBinaryHead(tracks: readonly JudgedTrack[], compute: Compute): Promise<BinaryHead | undefined> {
  const { folds, foldOf } = assignFolds(tracks, 0, ({ truth }) => truth.includes(true));
  const examples = tracks.map(({ track, truth }, i) => {
    const labels = truth.map((is) => (is === undefined ? undefined : is ? TASK.classes : []));
    return exampleOf(track, labels, TASK, foldOf[i]!);
  });
  const groups = sampleRows(examples, MOST_ROWS);
  if (groups.length < 2 || groups.some((rows) => new Set(rows.map(({ example }) => example.fold)).size < 2))
    return undefined;
  const rows = groups.flatMap((own) => own.map((row) => ({ ...row, weight: 1 / own.length })));
  let best: (BinaryHead & { loss: number }) | undefined;
  for await (const members of fitHeads(rows, standardizationOf(rows), { ...TASK, folds }, compute)) {
    const scores = new Map<object, Float32Array>();
    for (const example of examples) {
      const network = { ...TASK, layers: 0, causal: false, members: [members[example.fold]!] };
      scores.set(example, await scoreSteps(network, example.track, compute));
    }
    // The Brier score, of each answer in turn.
    const errors = groups.map((own) =>
      mean(own.map(({ example, step }) => (scores.get(example)![step]! - targetsAt(example, step)[0]!) ** 2)),
    );
    if (best && mean(errors) >= best.loss) break;
    const { "input.weight": weight, "input.bias": bias } = members.at(-1)!;
    const heldOut = [...scores.values()].map((own) => Array.from(own, (score) => score > 0.5));
    best = { weight: [...weight!.data], bias: bias!.data[0]!, heldOut, loss: mean(errors) };
  }
  return best;
}
