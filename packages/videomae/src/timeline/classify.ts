import { basename, parse, resolve } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { invalidArgument, some } from "@surgkit/base/internal";
import { stemOf } from "@surgkit/core/internal";
import type { SeenOptions } from "@surgkit/core/training";
import { predictedIn, segmentsOf, STAMP, truthIn, type TrueSpan } from "@surgkit/timeline/format";
import { leakCaveats } from "../checkpoint/record.js";
import { byName, classesOf, probabilitiesOf, type LoadedModel } from "../loaded-model.js";
import { remedyForUnknownLabel } from "../training/labels.js";
import { planScan, type ScanOptions } from "./scan.js";
import { smooth } from "./smooth.js";
import type { Timeline } from "./timeline.js";

export interface ClassifyOptions extends ScanOptions, SeenOptions {
  /** Seconds of a moving average. It is centred, and so looks ahead, unless `causal` is set. The default is none. */
  smooth?: number;
  causal?: boolean;
  /** Keeps the classes whose names begin with this, such as `heichole/phase/` of SurgBench's 72, and drops it from them. */
  among?: string;
  /** The true classes, which `eval` needs, and the report draws beside the predicted ones. */
  reference?: readonly TrueSpan[];
  /** As the training clips would name it. The default is the recording's name, which is taken for that name in any dataset. */
  operation?: string;
  /** Takes a `reference` even for an operation that the model has seen. */
  allowSeen?: boolean;
  /** Given each step's embedding, in order. */
  onEmbedding?: (embedding: Float32Array) => void;
}

/** A run's model is in a folder called `model`, so it goes by the run's name. */
function nameOf({ source }: LoadedModel): string {
  const { dir, base } = parse(resolve(source.name));
  return base === "model" ? basename(dir) : base;
}

export async function classify(model: LoadedModel, video: string, options: ClassifyOptions): Promise<Timeline> {
  const { smooth: seconds = 0, causal = false, among = "", reference } = options;
  const { operation = stemOf(basename(resolve(video))) } = options;
  if (!(seconds >= 0 && Number.isFinite(seconds)))
    throw invalidArgument(`smooth must be 0 or more seconds, not ${seconds}.`);
  const { names, multiLabel } = classesOf(model);
  const kept = [...names.keys()].filter((i) => names[i]!.startsWith(among));
  if (kept.length === 0) throw invalidArgument(`No class begins with ${among}. The model has ${some(names)}.`);
  const classes = kept.map((i) => names[i]!.slice(among.length));
  const unknownLabel = reference?.flatMap(({ labels }) => labels).find((label) => !classes.includes(label));
  if (unknownLabel !== undefined) {
    throw new SurgkitError(
      "BAD_DATA",
      `The true labels include ${unknownLabel}, which is not among the model's classes (${some(classes)}). ${remedyForUnknownLabel(classes)}`,
    );
  }

  const { spans, sampling, sourceIds, footage, notices, run } = await planScan(model, video, options);
  const { record } = model.source;
  const allowSeen = options.allowSeen || !reference;
  const seen = await record.seen.check([{ operation, sourceIds }], { key: options.key, allowSeen });
  const truth = reference && truthIn(spans, reference, multiLabel);
  if (truth && !truth.some(Boolean))
    throw invalidArgument(`The true labels cover none of ${video}. Check that they are its own.`);
  const raw: number[][] = [];
  await run(({ views, mean }) => {
    raw.push(probabilitiesOf(model, views, kept));
    options.onEmbedding?.(mean());
  });
  const { scores, smoothing } = smooth(spans, raw, seconds, causal);
  const steps = spans.map((span, i) => ({ span, scores: byName(classes, scores[i]!), ...truth?.[i] }));
  return {
    ...STAMP,
    model: nameOf(model),
    recording: basename(video),
    operation,
    footage,
    task: record.task ?? (among.split("/").at(-2) || "classes"),
    classes,
    multiLabel,
    sampling,
    smoothing,
    steps,
    segments: segmentsOf(steps, (step) => predictedIn(step, { classes, multiLabel })),
    ...(seen.sides[0] === "trained" && { seen: true }),
    notices: [...seen.notices, ...leakCaveats(record, [{}]), ...notices],
  };
}
