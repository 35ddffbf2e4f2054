import { existsSync } from "node:fs";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { invalidArgument, some, sum } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { LabelledOperation, LabelSet } from "@surgkit/datasets";
import type { Encoder, Track } from "@surgkit/features";
import { intersect, secondsIn, spansOf, unite } from "@surgkit/timeline/format/internal";
import { fitBinaryHead, type JudgedTrack } from "@surgkit/timeline/internal";
import { countBelow, NothingAllowed } from "@surgkit/video/internal";
import { trackOf } from "../timelines/tracks.js";
import { planLearning, type LearnOptions } from "../timelines/train.js";
import { untrainedDetector } from "./detector.js";
import { DETECTOR_FORMAT, weightsOf, type DetectorErrors, type DetectorValidation } from "./trained-detector.js";

export interface TrainDetectorOptions extends TaskOptions {
  /** The JSON file to write. A detector that is there is replaced. */
  out: string;
  /** The class that marks footage from outside the body. The default is one with a name such as `outside` or `out of body`. */
  label?: string;
}

export interface TrainedDetector {
  /** Its file. */
  detector: string;
  validation: DetectorValidation;
  warnings: string[];
}

const USUAL_NAMES = /^(outside(ofthe|the|of)?(body|patient)?|outof(the)?(body|patient)|oob|extracorporeal)$/;
/** A head may overrule the untrained detector up to this score. Of the pictures that it was developed on, those of people scored above 0.06. */
const MOST_OVERRULED = 0.04;

const keyOf = (name: string): string => name.toLowerCase().replace(/[\s_.-]/g, "");

interface MarkedClass {
  task: string;
  name: string;
}

function findClass({ tasks }: LabelSet, label: string | undefined): MarkedClass {
  const all = Object.entries(tasks).flatMap(([task, { classes }]) => classes.map((name) => ({ task, name })));
  const [only, another] = all.filter(({ name }) =>
    label === undefined ? USUAL_NAMES.test(keyOf(name)) : keyOf(name) === keyOf(label),
  );
  if (only && !another) return only;
  const problem = only
    ? `Both ${only.name} of ${only.task} and ${another!.name} of ${another!.task} could mark footage from outside the body. Keep one, or name it`
    : `The labels have no class named ${label ?? '"outside"'}. Name one of ${some(all.map(({ name }) => name))}`;
  throw invalidArgument(`${problem} with --label.`);
}

/** Undefined for a step that is unlabelled, or that lies on a boundary. */
function truthByStep(
  track: Track,
  { labels }: LabelledOperation,
  set: LabelSet,
  { task, name }: MarkedClass,
): (boolean | undefined)[] {
  const spans = labels[task]!;
  const outside = unite(spansOf(spans.filter((own) => own.labels.includes(name))));
  // Where nothing else was ever marked, the rest of the operation is inside.
  const labelled = set.tasks[task]!.classes.length === 1 ? [{ from: 0, to: Infinity }] : unite(spansOf(spans));
  const shareIn = (runs: typeof outside): ((from: number, to: number) => number) => {
    const starts = runs.map(({ from }) => from);
    return (from, to) => {
      const near = runs.slice(Math.max(0, countBelow(starts, from) - 1), countBelow(starts, to));
      return secondsIn(intersect([{ from, to }], near)) / (to - from);
    };
  };
  const [shareOutside, shareLabelled] = [shareIn(outside), shareIn(labelled)];
  return Array.from(track.times, (from, step) => {
    const [share, to] = [shareOutside(from, track.ends[step]!), track.ends[step]!];
    return share > 0.99 ? true : share === 0 && shareLabelled(from, to) > 0.99 ? false : undefined;
  });
}

/** Learns to tell footage from outside the body from labelled operations, indexing what it must, and saves the detector. */
export async function trainDetector(
  labels: LabelSet,
  options: TrainDetectorOptions &
    Pick<LearnOptions, "recordings" | "fps" | "cache"> & { load: () => Promise<{ engine: Engine; encoder: Encoder }> },
): Promise<TrainedDetector> {
  const { out, signal, onProgress } = options;
  if (existsSync(out)) {
    await DETECTOR_FORMAT.read(out).catch((cause: unknown) => {
      const message = `${out} is not a detector, and would be lost. Write somewhere else.`;
      throw new SurgkitError("INVALID_ARGUMENT", message, { cause });
    });
  }
  const marked = findClass(labels, options.label);
  const plan = await planLearning(labels, { ...options, tasks: [marked.task] });
  const { engine, encoder } = await options.load();
  if (encoder.frames !== 1) throw invalidArgument("A detector judges single frames, so it needs an image encoder.");
  const [operations, warnings]: [JudgedTrack[], string[]] = [[], [...labels.warnings, ...plan.warnings]];
  for (const [i, own] of plan.operations.entries()) {
    try {
      const { track } = await trackOf(own.source, `${i + 1} of ${plan.operations.length}`, {
        ...options,
        engine,
        encoder,
      });
      const truth = truthByStep(track, own, labels, marked);
      if (truth.some((is) => is !== undefined)) operations.push({ ...own, track, truth });
    } catch (error) {
      if (!(error instanceof NothingAllowed)) throw error;
      warnings.push(`${own.name} is excluded throughout, so it is left out.`);
    }
  }
  const head = await fitBinaryHead(operations, { engine, signal, onProgress });
  if (!head)
    throw new SurgkitError(
      "BAD_DATA",
      `A detector needs footage that is labelled ${marked.name}, and footage that is not, from at least two patients. Excluded footage is never read, so label it before you exclude it.`,
    );

  const untrained = await untrainedDetector(encoder, { signal, onProgress });
  const steps = operations.flatMap(({ track: { vectors, width }, truth }, i) =>
    truth.flatMap((is, step) =>
      is === undefined
        ? []
        : {
            is,
            byHead: head.heldOut[i]![step]!,
            score: untrained?.score(vectors.subarray(step * width, (step + 1) * width)) ?? -Infinity,
          },
    ),
  );
  const errorsOf = (flags: (step: (typeof steps)[number]) => boolean): DetectorErrors => ({
    missed: steps.filter((step) => step.is && !flags(step)).length,
    falseAlarms: steps.filter((step) => !step.is && flags(step)).length,
  });
  const together = (limit: number): DetectorErrors => errorsOf(({ byHead, score }) => byHead || score > limit);
  // The head may overrule doubts only where that mended false alarms, and lost nothing.
  const [strict, lenient] = [together(0), together(MOST_OVERRULED)];
  const limit = lenient.missed === strict.missed && lenient.falseAlarms < strict.falseAlarms ? MOST_OVERRULED : 0;
  const outside = sum(steps.map(({ is }) => Number(is)));
  const validation = {
    ...{ operations: operations.length, outside, inside: steps.length - outside, ...together(limit) },
    untrained: untrained && errorsOf(({ score }) => score > 0),
  };
  const { weight, bias } = head;
  await DETECTOR_FORMAT.write(out, {
    encoder: weightsOf(encoder),
    weight,
    bias,
    untrainedLimit: untrained && limit,
    validation,
  });
  return { detector: out, validation, warnings };
}
