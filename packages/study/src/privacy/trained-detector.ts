// A detector that a department's labels have taught: a linear head, beside the untrained one.
import type { TaskOptions } from "@surgkit/base";
import { digestJson, dot, FileFormat, invalidArgument } from "@surgkit/base/internal";
import type { Encoder } from "@surgkit/features";
import { z } from "zod";
import { untrainedDetector, type Detector } from "./detector.js";

/** Steps that a detector got wrong. */
export interface DetectorErrors {
  /** Labelled as outside the body, and not found. */
  missed: number;
  /** Labelled as inside, and taken for outside. */
  falseAlarms: number;
}

/** How a detector did on labelled operations, each judged by a head that had not seen it. Margins are not counted. */
export interface DetectorValidation extends DetectorErrors {
  operations: number;
  /** How many steps were labelled as each. */
  outside: number;
  inside: number;
  /** The detector that needs no training, on the same steps. */
  untrained?: DetectorErrors;
}

const count = z.int().nonnegative();
const errorsSchema = z.object({ missed: count, falseAlarms: count });
const recordSchema = z.object({
  encoder: z.string(),
  weight: z.array(z.number()).min(1),
  bias: z.number(),
  /** A frame that the untrained detector scores above this is outside, whatever the head says. Absent without a text tower. */
  untrainedLimit: z.number().optional(),
  validation: errorsSchema.extend({
    operations: count,
    outside: count.min(1),
    inside: count.min(1),
    untrained: errorsSchema.optional(),
  }),
});

export const DETECTOR_FORMAT = new FileFormat({
  name: "surgkit-detector",
  version: 1,
  schema: recordSchema,
  noun: "detector",
  remedy: 'Give the file that "surgkit train-detector" wrote, or train it again.',
});

/** Another type changes only roundings, which a linear head does not mind. */
export const weightsOf = ({ id }: Encoder): string => id.replace(/ (float32|bfloat16)$/, "");

function describeValidation({ operations, outside, inside, missed, falseAlarms }: DetectorValidation): string {
  return (
    `On ${operations} labelled operations, each held out of its training, the detector missed ${missed} of ${outside} ` +
    `frames from outside the body, and flagged ${falseAlarms} of ${inside} from inside.`
  );
}

/** The detector in `file`, or else the untrained one, if the encoder allows that. */
export async function loadDetector(
  encoder: Encoder,
  file: string | undefined,
  task: TaskOptions,
): Promise<Detector | undefined> {
  if (file === undefined) return untrainedDetector(encoder, task);
  const record = await DETECTOR_FORMAT.read(file);
  const { weight, bias, untrainedLimit, validation } = record;
  if (record.encoder !== weightsOf(encoder))
    throw invalidArgument(
      `${file} was trained on another encoder's vectors (${record.encoder}). Give that one with --encoder, or train it again.`,
    );
  const untrained = untrainedLimit === undefined ? undefined : await untrainedDetector(encoder, task);
  if (untrainedLimit !== undefined && !untrained)
    throw invalidArgument(
      `${file} also needs its encoder's text tower. Give a copy of it that has its tokenizer.json.`,
    );
  return {
    id: digestJson([encoder.id, record, untrained?.id]),
    encoder,
    caveat: `${describeValidation(validation)} That says nothing of footage unlike theirs.`,
    score(vector) {
      if (vector.length !== weight.length)
        throw invalidArgument(`${file} does not fit this encoder's vectors. Train it again.`);
      return Math.max(dot(weight, vector) + bias, untrained ? untrained.score(vector) - untrainedLimit! : -Infinity);
    },
  };
}
