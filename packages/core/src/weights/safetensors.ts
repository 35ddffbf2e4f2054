// The format: a little-endian 64-bit length, that many bytes of JSON, then each tensor's bytes.
import { open } from "node:fs/promises";
import { fileError, writeAtomically } from "@surgkit/base/internal";
import { z } from "zod";
import type { StoredTensor } from "../backend.js";
import { BYTES_PER_ELEMENT, type DType, type FloatType, type StoredType } from "../dtype.js";
import type { Engine } from "../engine.js";
import { scope } from "../scope.js";
import { elementCount, type Shape } from "../shape.js";
import { Tensor } from "../tensor.js";
import { badCheckpoint, FETCH_AGAIN, MAX_JSON_BYTES, decodeJson } from "./json.js";

const TYPE_NAMES: Record<DType | StoredType, string> = {
  float32: "F32",
  float16: "F16",
  bfloat16: "BF16",
  int32: "I32",
};
const STORED_TYPES = new Map((["float32", "float16", "bfloat16"] as const).map((type) => [TYPE_NAMES[type], type]));

const size = z.int().nonnegative();
const headerSchema = z
  .object({ __metadata__: z.record(z.string(), z.string()).nullish() })
  .catchall(z.object({ dtype: z.string(), shape: z.array(size).max(16), data_offsets: z.tuple([size, size]) }));

/** Where a tensor lies in a safetensors file. `type` is the file's own name for it, such as `BF16`. */
export interface WeightEntry {
  path: string;
  offset: number;
  bytes: number;
  shape: Shape;
  type: string;
}

async function readHeaderBytes(path: string): Promise<{ header: Buffer; fileSize: number }> {
  const file = await open(path);
  try {
    const { size: fileSize } = await file.stat();
    const { buffer: start } = await file.read(Buffer.alloc(8), 0, 8, 0);
    if (start.toString() === "version ") {
      throw badCheckpoint(path, "is a Git LFS pointer, not the weights", 'Run "git lfs pull" in its folder.');
    }
    const length = Number(start.readBigUInt64LE());
    if (length > MAX_JSON_BYTES) throw badCheckpoint(path, "is not a safetensors file", FETCH_AGAIN);
    if (8 + length > fileSize) throw badCheckpoint(path, `is incomplete: it has only ${fileSize} bytes`, FETCH_AGAIN);
    return { header: (await file.read(Buffer.alloc(length), 0, length, 8)).buffer, fileSize };
  } finally {
    await file.close();
  }
}

const readHeader = (path: string): ReturnType<typeof readHeaderBytes> =>
  readHeaderBytes(path).catch((error: unknown) => {
    throw fileError(error, "read", path);
  });

/** Lists a file's tensors, and checks that all their bytes are there. */
export async function readSafetensors(path: string): Promise<Map<string, WeightEntry>> {
  const { header, fileSize } = await readHeader(path);
  const tensors = decodeJson(header, headerSchema, path);
  delete tensors.__metadata__;
  const dataStart = 8 + header.length;
  const entries = new Map<string, WeightEntry>();
  let end = dataStart;
  const inFileOrder = Object.entries(tensors as Omit<typeof tensors, "__metadata__">).sort(
    ([, a], [, b]) => a.data_offsets[0] - b.data_offsets[0] || a.data_offsets[1] - b.data_offsets[1],
  );
  for (const [name, { dtype, shape, data_offsets }] of inFileOrder) {
    const [offset, bytes] = [dataStart + data_offsets[0], data_offsets[1] - data_offsets[0]];
    const stored = STORED_TYPES.get(dtype);
    if (offset !== end || bytes < 0 || (stored && bytes !== elementCount(shape) * BYTES_PER_ELEMENT[stored])) {
      throw badCheckpoint(path, `is damaged: the bytes of ${name} do not fit its shape and place`, FETCH_AGAIN);
    }
    entries.set(name, { path, offset, bytes, shape, type: dtype });
    end += bytes;
  }
  if (end !== fileSize) {
    const state = end > fileSize ? "incomplete" : "damaged";
    throw badCheckpoint(path, `is ${state}: it has ${fileSize} bytes, and its header lists ${end}`, FETCH_AGAIN);
  }
  return entries;
}

/** The text that a file carries beside its tensors. */
export async function readSafetensorsMetadata(path: string): Promise<Record<string, string>> {
  return decodeJson((await readHeader(path)).header, headerSchema, path).__metadata__ ?? {};
}

export function isLoadable(entry: WeightEntry): boolean {
  return STORED_TYPES.has(entry.type);
}

/** In `type`, which is the engine's own by default. Where that is the stored type, the engine may map the file, which must then stay unchanged. */
export function loadTensor(engine: Engine, entry: WeightEntry, type: FloatType = engine.dtype): Tensor {
  engine.checkType(type);
  const dtype = STORED_TYPES.get(entry.type);
  if (!dtype) throw badCheckpoint(entry.path, `holds ${entry.type} values`, "Use weights in F32, F16 or BF16.");
  const stored: StoredTensor = { ...entry, dtype };
  return new Tensor(engine, engine.backend.fromFile(stored, type), entry.shape, type);
}

/** Writes `tensors`, each in its own type. The file appears whole or not at all. */
export function writeSafetensors(
  path: string,
  tensors: Record<string, Tensor>,
  metadata: Record<string, string> = {},
): Promise<void> {
  // The widest types go first, so that every tensor is aligned.
  const ordered = Object.entries(tensors).sort(
    ([, a], [, b]) => BYTES_PER_ELEMENT[b.dtype] - BYTES_PER_ELEMENT[a.dtype],
  );
  let end = 0;
  const listed = ordered.map(([name, { dtype, shape, size }]) => {
    const offsets = [end, (end += size * BYTES_PER_ELEMENT[dtype])];
    return [name, { dtype: TYPE_NAMES[dtype], shape, data_offsets: offsets }] as const;
  });
  const json = JSON.stringify({ __metadata__: { format: "pt", ...metadata }, ...Object.fromEntries(listed) });
  const header = Buffer.alloc(Math.ceil((8 + Buffer.byteLength(json)) / 64) * 64, " ");
  header.writeBigUInt64LE(BigInt(header.length - 8));
  header.write(json, 8);
  function* chunks(): Generator<Uint8Array> {
    yield header;
    for (const [, tensor] of ordered) yield new Uint8Array(tensor.engine.backend.toBytes(tensor.handle));
  }
  return writeAtomically(path, chunks());
}

/** Writes the tensors that `make` creates, and frees them. */
export async function writeTemporaryTensors(path: string, make: () => [string, Tensor][]): Promise<void> {
  const tensors = scope(make);
  await writeSafetensors(path, Object.fromEntries(tensors)).finally(() => {
    for (const [, tensor] of tensors) tensor.dispose();
  });
}
