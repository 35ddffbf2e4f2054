// Features that were made elsewhere: a file for each operation, with a row for each second.
import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import {
  badData,
  byNaturalOrder,
  fileError,
  formatBytes,
  groupBy,
  idKey,
  namesIn,
  some,
  tryParseJson,
} from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { readSafetensorsMetadata } from "@surgkit/core/internal";
import { loadTensor, readSafetensors } from "@surgkit/core/weights";
import type { Features, Track } from "@surgkit/features";
import { isProvenance, whyWithdrawn, type Provenance } from "@surgkit/video";
import { checkSeconds } from "@surgkit/video/internal";
import { download } from "../model/weights.js";
import { readNpy, squeezed } from "./npy.js";

const ENDING = /\.(npy|safetensors)$/i;
const MOST = { bytes: 2e9, width: 16_384 };
const ONE_MATRIX = "Save one matrix, with a row for each second.";

/** The files of features that `path` is or holds, each with its operation's name. */
export async function findFeatureFiles(path: string): Promise<{ name: string; path: string }[]> {
  const status = await stat(path).catch((error: unknown) => {
    throw fileError(error, "read", path);
  });
  // A name that starts with a dot is the system's own, such as macOS's `._case1.npy`.
  const paths = status.isDirectory()
    ? (await namesIn(path)).flatMap((name) => (name.startsWith(".") ? [] : join(path, name)))
    : [path];
  const files = paths
    .filter((own) => ENDING.test(own))
    .sort(byNaturalOrder)
    .map((own) => ({ name: basename(own).replace(ENDING, ""), path: own }));
  if (files.length === 0)
    throw badData({ file: path }, "It holds no features.", "Save them as OPERATION.npy or OPERATION.safetensors.");
  const twice = [...groupBy(files, ({ name }) => idKey(name)).values()].find(({ length }) => length > 1);
  if (twice)
    throw badData({ file: path }, `${some(twice.map((own) => basename(own.path)))} name one operation.`, "Keep one.");
  return files;
}

/** `mae classify --embeddings` also writes each row's span, and the footage that they are from. */
async function readTensors(
  file: string,
  engine: Engine,
): Promise<Features & { spans?: Float32Array; footage?: Provenance }> {
  const entries = await readSafetensors(file);
  const values = (name: string): Features => {
    using tensor = loadTensor(engine, entries.get(name)!, "float32");
    return download(tensor);
  };
  const matrices = [...entries].flatMap(([name, { shape }]) =>
    name !== "spans" && (shape.length > 1 || entries.size === 1) ? name : [],
  );
  const name = matrices.length === 1 ? matrices[0] : matrices.find((own) => /^(features|embeddings)$/i.test(own));
  if (name === undefined)
    throw badData({ file }, `It holds ${some([...entries.keys()]) || "no tensor"}.`, 'Name the one to use "features".');
  const { data, shape } = values(name);
  const footage = tryParseJson((await readSafetensorsMetadata(file)).footage ?? "");
  const spans = entries.has("spans") ? values("spans").data : undefined;
  if (spans && spans.length !== 2 * shape[0]!)
    throw badData({ file }, 'Its "spans" are not a start and an end for each row.', ONE_MATRIX);
  return {
    data,
    shape: squeezed(shape),
    spans,
    ...(isProvenance(footage) && { footage }),
  };
}

/** Reads a `.npy` or `.safetensors` file of [steps, width] as a track. Row `i` starts at `i × every` seconds, and `every` is 1 by default. */
export async function readFeatureFile(
  file: string,
  { engine, every = 1 }: { engine: Engine; every?: number },
): Promise<Track> {
  checkSeconds("every", every);
  const { size } = await stat(file).catch((error: unknown) => {
    throw fileError(error, "read", file);
  });
  if (size > MOST.bytes)
    throw badData({ file }, `It is ${formatBytes(size)}, over the limit of ${formatBytes(MOST.bytes)}.`, ONE_MATRIX);
  const read: Awaited<ReturnType<typeof readTensors>> = /\.npy$/i.test(file)
    ? await readNpy(file)
    : await readTensors(file, engine);
  const { data, shape, spans, footage } = read;
  const [steps = 0, width = 1] = shape;
  if (shape.length > 2 || steps * width === 0 || width > MOST.width)
    throw badData(
      { file },
      `Its shape is [${shape.join(", ")}], and should be [seconds, width], at most ${MOST.width} wide.`,
      ONE_MATRIX,
    );
  const withdrawal = footage && (await whyWithdrawn(footage));
  if (withdrawal)
    throw new SurgkitError(
      "EXCLUDED_FOOTAGE",
      `${file} was made from footage that has since been ${withdrawal}. Make it again.`,
    );
  const clock = (end: 0 | 1): Float64Array =>
    Float64Array.from({ length: steps }, (_, step) =>
      Number((spans?.[2 * step + end] ?? (step + end) * every).toFixed(3)),
    );
  // So that a copy under another name is still known as an operation that a model has seen.
  const sourceIds = [createHash("sha256").update(data).digest("hex").slice(0, 32)];
  return { every, times: clock(0), ends: clock(1), width, vectors: data, footage, sourceIds };
}
