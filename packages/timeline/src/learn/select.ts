// Tries a head, a temporal network and the decoding of each on held-out operations, and keeps what did best.
import { mean } from "@surgkit/base/internal";
import { countOrder, type PhaseOrder } from "../decode/order.js";
import type { TaskClasses } from "../format/labels.js";
import { calibrate, fitCalibration } from "../model/calibration.js";
import { applyDecoding, type Decoding } from "../model/decoding.js";
import { scoreSteps } from "../model/network.js";
import type { TaskModel } from "../model/record.js";
import { pause, type Compute, type Weights } from "../model/weights.js";
import { spanOf } from "../track.js";
import { sampleRows, standardizationOf, targetsAt, type Example } from "./examples.js";
import { fitHeads, PENALTIES } from "./head.js";
import { trainNetwork, updatesFor } from "./train-network.js";
import { validate } from "./validation.js";

export interface TaskJob extends TaskClasses {
  task: string;
  causal: boolean;
  folds: number;
  seed: number;
}

const MOST_ROWS = { head: 12_000, calibration: 4000 };
/** Phases depend on what happened up to half an hour ago, and instruments on the last seconds. */
const LAYERS = { oneClass: 10, severalClasses: 4 };
const DECODING_WEIGHTS = { oneClass: [0.1, 0.3, 0.03, 1], severalClasses: [1, 0.3] };
/** Simpler and smoother candidates are tried first, and a later one must score this many points more. */
const MARGIN = 0.1;

/** A head or a network: the weights to keep, and each example's probabilities from weights that never saw it. */
interface Scorer {
  layers: number;
  members: Weights[];
  heldOut: Float32Array[];
}

interface Candidate extends Scorer {
  weight: number | undefined;
  score: number;
}

function scoreOf(examples: readonly Example[], heldOut: readonly Float32Array[], task: TaskClasses): number {
  const { accuracy, balancedAccuracy, meanAveragePrecision } = validate(examples, heldOut, task);
  return meanAveragePrecision ?? (accuracy + balancedAccuracy) / 2;
}

function ordersOf(examples: readonly Example[], { classes, multiLabel }: TaskClasses): PhaseOrder[] {
  const count = (phases: number, phaseOf: (targets: Float32Array) => number): PhaseOrder =>
    countOrder(
      examples.map((example) => ({
        extent: { from: example.track.times[0]!, to: example.track.ends.at(-1)! },
        spans: example.labelled.map((step) => ({
          span: spanOf(example.track, step),
          phase: phaseOf(targetsAt(example, step)),
        })),
      })),
      phases,
    );
  if (!multiLabel) return [count(classes.length, (targets) => targets.indexOf(1))];
  return classes.map((_, own) => count(2, (targets) => targets[own]!));
}

function priorsOf(examples: readonly Example[], { classes }: TaskClasses): number[] {
  const steps = examples.reduce((sum, { labelled }) => sum + labelled.length, 0);
  const counts = classes.map(() => 0);
  for (const { targets } of examples) targets.forEach((target, i) => (counts[i % classes.length]! += target));
  return counts.map((count) => (count + 1) / (steps + 2));
}

class Selection {
  readonly tried: TaskModel["tried"] = [];
  /** Without each fold, and last with all. */
  readonly #chains: Required<Omit<Decoding, "weight">>[];

  constructor(
    private readonly examples: readonly Example[],
    private readonly job: TaskJob,
    private readonly compute: Compute,
  ) {
    this.#chains = Array.from({ length: job.folds + 1 }, (_, fold) => {
      const others = this.without(fold);
      return { orders: ordersOf(others, job), priors: priorsOf(others, job) };
    });
  }

  without(fold: number): Example[] {
    return this.examples.filter((example) => example.fold !== fold);
  }

  /** `members` were each trained without one fold. */
  async heldOut(layers: number, members: readonly Weights[]): Promise<Float32Array[]> {
    const scores = [];
    for (const { track, fold } of this.examples)
      scores.push(await scoreSteps({ ...this.job, layers, members: [members[fold]!] }, track, this.compute));
    return scores;
  }

  decoding({ layers }: Scorer, weight: number, fold = this.job.folds): Decoding {
    const { orders, priors } = this.#chains[fold]!;
    if (layers === 0) return { weight, orders, priors };
    // A network has learnt what is likely when, so only part of its favour for long phases is taken back.
    return { weight, orders, ...(!this.job.multiLabel && { priors: priors.map(Math.sqrt) }) };
  }

  /** Alone or decoded, whichever does best. */
  async bestOf(scorer: Scorer): Promise<Candidate> {
    const { examples, job } = this;
    let best: Candidate | undefined;
    const weights = DECODING_WEIGHTS[job.multiLabel ? "severalClasses" : "oneClass"];
    for (const weight of job.multiLabel ? [undefined, ...weights] : [...weights, undefined]) {
      await pause(this.compute);
      const heldOut = examples.map(({ track, fold }, i) =>
        weight
          ? applyDecoding(this.decoding(scorer, weight, fold), scorer.heldOut[i]!, track, job)
          : scorer.heldOut[i]!,
      );
      const score = scoreOf(examples, heldOut, job);
      this.tried.push({ method: scorer.layers === 0 ? "head" : "network", decodingWeight: weight ?? null, score });
      if (!best || score > best.score + MARGIN) best = { ...scorer, heldOut, weight, score };
    }
    return best!;
  }

  /** The one-standard-error rule, over operations: among a few, a candidate often leads by luck. */
  beats(challenger: Candidate, holder: Candidate): boolean {
    const gains = this.examples.map((example, i) => {
      const score = ({ heldOut }: Candidate): number => scoreOf([example], [heldOut[i]!], this.job);
      return score(challenger) - score(holder);
    });
    const gain = mean(gains);
    const error = Math.sqrt(mean(gains.map((own) => (own - gain) ** 2)) / (gains.length - 1));
    return challenger.score > holder.score + MARGIN && gain > error;
  }

  calibration(heldOut: readonly Float32Array[]): ReturnType<typeof fitCalibration> {
    const classes = this.job.classes.length;
    const all = this.examples.flatMap((example, i) => example.labelled.map((step) => ({ example, i, step })));
    const stride = Math.ceil(all.length / MOST_ROWS.calibration);
    const rows = all.filter((_, row) => row % stride === 0);
    const [scores, targets] = [new Float32Array(rows.length * classes), new Float32Array(rows.length * classes)];
    for (const [row, { example, i, step }] of rows.entries()) {
      scores.set(heldOut[i]!.subarray(step * classes, (step + 1) * classes), row * classes);
      targets.set(targetsAt(example, step), row * classes);
    }
    return fitCalibration(scores, targets, { classes, multiLabel: this.job.multiLabel });
  }
}

/** `examples` have at least two folds. */
export async function trainTask(examples: readonly Example[], job: TaskJob, compute: Compute): Promise<TaskModel> {
  const { task, classes, multiLabel, folds, seed } = job;
  const selection = new Selection(examples, job, compute);
  const rows = sampleRows(examples, MOST_ROWS.head).flat();
  const standardization = standardizationOf(rows);

  let [head, done]: [(Scorer & { loss: number }) | undefined, number] = [undefined, 0];
  const reportHeads = (): void =>
    compute.onProgress?.({ stage: `Fitting heads for ${task}`, done: done++, total: PENALTIES.length });
  reportHeads();
  for await (const members of fitHeads(rows, standardization, job, compute)) {
    const heldOut = await selection.heldOut(0, members);
    const { loss } = selection.calibration(heldOut);
    if (head && loss > head.loss) break;
    head = { layers: 0, members: members.slice(-1), heldOut, loss };
    reportHeads();
  }
  let best = await selection.bestOf(head!);

  // Nothing could beat a head that is all but perfect.
  if (best.score + MARGIN < 100) {
    const layers = LAYERS[multiLabel ? "severalClasses" : "oneClass"];
    const sides = Array.from({ length: folds }, (_, fold) => selection.without(fold));
    const progress = {
      stage: `Training networks for ${task}`,
      total: sides.reduce((sum, side) => sum + updatesFor(side), 0),
    };
    const members: Weights[] = [];
    done = 0;
    for (const [fold, side] of sides.entries()) {
      const own = { ...job, layers, standardization, seed: seed * folds + fold };
      members.push(await trainNetwork(side, own, compute, () => compute.onProgress?.({ ...progress, done: ++done })));
    }
    const network = await selection.bestOf({ layers, members, heldOut: await selection.heldOut(layers, members) });
    if (selection.beats(network, best)) best = network;
  }

  const { calibration } = selection.calibration(best.heldOut);
  const calibrated = best.heldOut.map((scores) =>
    calibrate(scores, { classes: classes.length, multiLabel }, calibration),
  );
  return {
    task,
    classes,
    multiLabel,
    layers: best.layers,
    members: best.members,
    decoding: best.weight ? selection.decoding(best, best.weight) : undefined,
    calibration,
    validation: validate(examples, calibrated, job),
    tried: selection.tried,
  };
}
