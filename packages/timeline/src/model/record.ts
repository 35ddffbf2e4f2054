// A model's folder: model.json, and the weights that it names.
import { existsSync } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { createHash } from "node:crypto";
import { FileFormat, invalidArgument, namesIn, readJson } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { badCheckpoint, SEEN_FIELDS, writeTemporaryTensors } from "@surgkit/core/internal";
import { loadTensor, readSafetensors } from "@surgkit/core/weights";
import { z } from "zod";
import { validationSchema } from "../format/schema.js";
import { calibrationSchema } from "./calibration.js";
import { decodingSchema } from "./decoding.js";
import { shapesOf } from "./network.js";
import { WINDOWS, type Novelty } from "./novelty.js";
import { download, upload, type Weights } from "./weights.js";

const RECORD = "model.json";
/** Named by their contents, so that one rename of the record replaces a model. */
const WEIGHTS = /^weights-[\da-f]{16}\.safetensors$/;
const TRAIN_AGAIN = "Copy the whole folder again, or train the model again.";

const taskSchema = z
  .object({
    task: z.string(),
    classes: z.array(z.string()).min(1),
    multiLabel: z.boolean(),
    /** Of its temporal network, and 0 for a head. */
    layers: z.int().min(0).max(12),
    members: z.int().min(1).max(64),
    decoding: decodingSchema.optional(),
    calibration: calibrationSchema,
    validation: validationSchema,
    tried: z.array(
      z.object({ method: z.enum(["head", "network"]), decodingWeight: z.number().nullable(), score: z.number() }),
    ),
  })
  .refine(({ decoding, classes: { length }, multiLabel }) => {
    const [chains, phases] = multiLabel ? [length, 2] : [1, length];
    const fits = (order: { next: number[] }[]): boolean =>
      order.length === phases && order.every(({ next }) => next.length === phases);
    return (
      !decoding ||
      (decoding.orders.length === chains &&
        decoding.orders.every(fits) &&
        (decoding.priors?.length ?? length) === length)
    );
  }, "its decoding does not fit its classes");

const recordSchema = z.object({
  encoder: z
    .object({ id: z.string(), name: z.string().optional(), dtype: z.enum(["float32", "bfloat16"]).optional() })
    .optional(),
  width: z.int().min(1),
  every: z.number().positive(),
  causal: z.boolean(),
  tasks: z.array(taskSchema).min(1),
  unknownBeyond: z.array(z.number()).length(WINDOWS.length),
  weights: z.string().regex(WEIGHTS),
  operations: SEEN_FIELDS.operations,
  seen: SEEN_FIELDS.seen.unwrap(),
});
type StoredModel = z.infer<typeof recordSchema>;

const NAME = "surgkit-timeline-model";
const FORMAT = new FileFormat({
  name: NAME,
  version: 1,
  schema: recordSchema,
  code: "BAD_CHECKPOINT",
  remedy: TRAIN_AGAIN,
});

export type TaskModel = Omit<z.infer<typeof taskSchema>, "members"> & { members: Weights[] };

export type ModelRecord = Omit<StoredModel, "tasks" | "unknownBeyond" | "weights"> & {
  tasks: TaskModel[];
  novelty: Novelty;
};

/** Whether `folder` holds a model already. It refuses one that holds anything else of that name. */
export async function checkModelFolder(folder: string): Promise<boolean> {
  if (!existsSync(folder)) return false;
  if (!(await stat(folder)).isDirectory())
    throw invalidArgument(`${folder} is a file, and a model is a folder. Choose another name.`);
  const file = join(folder, RECORD);
  if (!existsSync(file)) return false;
  if (((await readJson(file).catch(() => undefined)) as { format?: unknown } | undefined)?.format === NAME) return true;
  throw invalidArgument(`${file} is not a timeline model, and would be lost. Choose another folder.`);
}

export async function writeModel(
  folder: string,
  { tasks, novelty, ...rest }: ModelRecord,
  engine: Engine,
): Promise<void> {
  await checkModelFolder(folder);
  const groups: [string, Weights][] = tasks.flatMap(({ members }, task) =>
    members.map((own, i): [string, Weights] => [`tasks.${task}.${i}`, own]),
  );
  groups.push(["novelty", novelty.weights]);
  const all = groups.flatMap(([prefix, own]) =>
    Object.entries(own).map(([name, values]) => ({ name: `${prefix}.${name}`, values })),
  );
  const hash = all.reduce((sum, { name, values }) => sum.update(name).update(values.data), createHash("sha256"));
  const weights = `weights-${hash.digest("hex").slice(0, 16)}.safetensors`;
  await writeTemporaryTensors(join(folder, weights), () =>
    all.map(({ name, values }) => [name, upload(engine, values)]),
  );
  const stored = tasks.map((task) => ({ ...task, members: task.members.length }));
  await FORMAT.write(join(folder, RECORD), { ...rest, tasks: stored, unknownBeyond: novelty.limits, weights });
  for (const name of await namesIn(folder))
    if (WEIGHTS.test(name) && name !== weights) await rm(join(folder, name), { force: true });
}

export async function readModel(folder: string, engine: Engine): Promise<ModelRecord> {
  if (!existsSync(join(folder, RECORD)))
    throw badCheckpoint(
      folder,
      `is not a timeline model: it has no ${RECORD}`,
      'Give the folder that "surgkit timeline train" wrote.',
    );
  const { tasks, unknownBeyond, weights, ...rest } = await FORMAT.read(join(folder, RECORD));
  const entries = await readSafetensors(join(folder, weights));
  const read = (prefix: string, shapes: Record<string, number[]>): Weights => {
    const each = Object.entries(shapes).map(([name, shape]): [string, Weights[string]] => {
      const entry = entries.get(`${prefix}.${name}`);
      if (entry?.shape.join() !== shape.join())
        throw badCheckpoint(
          join(folder, weights),
          `does not fit ${RECORD}: it lacks ${prefix}.${name} of [${shape.join(", ")}]`,
          TRAIN_AGAIN,
        );
      using tensor = loadTensor(engine, entry, "float32");
      return [name, download(tensor)];
    });
    return Object.fromEntries(each);
  };
  const [groups = 1, columns = 1] = entries.get("novelty.means")?.shape ?? [];
  return {
    ...rest,
    tasks: tasks.map((task, i) => ({
      ...task,
      members: Array.from({ length: task.members }, (_, member) =>
        read(`tasks.${i}.${member}`, shapesOf(rest.width, task.layers, task.classes.length)),
      ),
    })),
    novelty: {
      weights: read("novelty", { ...shapesOf(rest.width, 0, columns), means: [groups, columns] }),
      limits: unknownBeyond,
    },
  };
}
