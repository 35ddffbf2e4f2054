// A file from torch.save: a zip, with a pickle that describes the tensors, and their bytes stored beside it.
import { buffer } from "node:stream/consumers";
import { SurgkitError } from "@surgkit/base";
import { fileError, messageOf, systemCode } from "@surgkit/base/internal";
import type { Entry } from "yauzl";
import { z } from "zod";
import { elementCount } from "../shape.js";
import { badCheckpoint } from "./json.js";
import { Call, Global, itemsOf, unpickle } from "./pickle.js";
import type { WeightEntry } from "./safetensors.js";

/** Large with its optimizer takes a hundredth of this. */
const MOST_PICKLE_BYTES = 20e6;
const TYPES = new Map([
  ["torch.FloatStorage", { type: "F32", size: 4 }],
  ["torch.HalfStorage", { type: "F16", size: 2 }],
  ["torch.BFloat16Storage", { type: "BF16", size: 2 }],
]);

const count = z.int().nonnegative();
const storageSchema = z.tuple([z.literal("storage"), z.instanceof(Global), z.string()], z.unknown());
const tensorSchema = z.tuple([z.instanceof(Call), count, z.array(count).max(8), z.array(count)], z.unknown());

type Storages = Map<string, { offset: number; bytes: number }>;

async function readArchive(path: string): Promise<{ pickle: Buffer; storages: Storages }> {
  const { default: yauzl } = await import("yauzl");
  const zip = await yauzl.openPromise(path, { autoClose: false });
  try {
    const entries: Entry[] = [];
    for await (const entry of zip.eachEntry()) entries.push(entry);
    const pickled = entries.find(({ fileName }) => /^[^/]*\/data\.pkl$/.test(fileName));
    if (!pickled) throw new Error("it has no data.pkl");
    if (pickled.uncompressedSize > MOST_PICKLE_BYTES) throw new Error("its data.pkl is over the limit of 20 MB");
    const storages: Storages = new Map();
    for (const entry of entries) {
      const key = /^[^/]*\/data\/(.+)$/.exec(entry.fileName)?.[1];
      if (key === undefined) continue;
      if (entry.compressionMethod !== 0) throw new Error("its tensors have been compressed");
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
      storages.set(key, { offset: fileDataStart, bytes: entry.compressedSize });
    }
    return { pickle: await buffer(await zip.openReadStreamPromise(pickled)), storages };
  } finally {
    zip.close();
  }
}

const isCallOf = (value: unknown, name: string): value is Call =>
  value instanceof Call && value.callee instanceof Global && value.callee.name === `torch._utils.${name}`;

function entryOf(name: string, value: unknown, path: string, storages: Storages): WeightEntry {
  const tensor =
    isCallOf(value, "_rebuild_parameter") && Array.isArray(value.args) ? (value.args[0] as unknown) : value;
  const parsed = isCallOf(tensor, "_rebuild_tensor_v2") ? tensorSchema.safeParse(tensor.args).data : undefined;
  const reference = storageSchema.safeParse(parsed?.[0].args).data;
  if (!parsed || !reference) throw new Error(`${name} is not a tensor`);
  const [[, start, shape, strides], [, { name: kind }, key]] = [parsed, reference];
  const [stored, storage] = [TYPES.get(kind), storages.get(key)];
  if (!stored) throw new Error(`${name} is held in a ${kind}, not in float32, float16 or bfloat16`);
  if (shape.some((size, axis) => size > 1 && strides[axis] !== elementCount(shape.slice(axis + 1)))) {
    throw new Error(`${name} is not contiguous`);
  }
  const [skipped, bytes] = [start * stored.size, elementCount(shape) * stored.size];
  if (!storage || skipped + bytes > storage.bytes) throw new Error(`the bytes of ${name} are missing`);
  return { path, offset: storage.offset + skipped, bytes, shape, type: stored.type };
}

/** Where trainers put a state dict. Self-distillation's teacher is the model to use, and its student is not. */
const STATE_KEYS = ["teacher", "model", "module", "state_dict", "model_state_dict", "model_state"];

/** Lists the `wanted` tensors of a file from `torch.save`: a state dict, alone or under a key such as `model` or `teacher`. No code in it runs. */
export async function readPth(
  path: string,
  wanted: (name: string) => boolean = () => true,
): Promise<Map<string, WeightEntry>> {
  try {
    const { pickle, storages } = await readArchive(path);
    const top = itemsOf(unpickle(pickle));
    const state = STATE_KEYS.map((key) => itemsOf(top?.get(key))).find((items) => items?.size) ?? top;
    if (!state?.size) throw new Error("it holds no state dict");
    const named = [...state].filter(
      (item): item is [string, unknown] => typeof item[0] === "string" && wanted(item[0]),
    );
    return new Map(named.map(([name, value]) => [name, entryOf(name, value, path, storages)]));
  } catch (cause) {
    if (cause instanceof SurgkitError || systemCode(cause)) throw fileError(cause, "read", path);
    const remedy = "Download it again, or save its state dict with torch.save from PyTorch 1.6 or later.";
    throw badCheckpoint(path, `cannot be read as a PyTorch checkpoint (${messageOf(cause)})`, remedy, cause);
  }
}

/** The query, key and value that PyTorch's attention stacks in one weight or bias. Undefined if it cannot be those. */
export function splitProjections(entry: WeightEntry): WeightEntry[] | undefined {
  const [rows = 0] = entry.shape;
  return rows > 0 && rows % 3 === 0 ? [0, 1, 2].map((i) => sliceEntry(entry, (i * rows) / 3, rows / 3)) : undefined;
}

/** `count` positions of the first axis, from `start` on. */
export function sliceEntry(entry: WeightEntry, start: number, count: number): WeightEntry {
  const each = entry.bytes / entry.shape[0]!;
  return { ...entry, offset: entry.offset + start * each, bytes: count * each, shape: entry.shape.with(0, count) };
}
