// What is particular to a checkpoint's JSON: its size limit, and the wording and code of its errors.
import { readFile, stat } from "node:fs/promises";
import { SurgkitError } from "@surgkit/base";
import { fileError, formatBytes, parseJson } from "@surgkit/base/internal";
import type { ZodType } from "zod";

/** The safetensors limit on a header. The largest tokenizers are a third of it. */
export const MAX_JSON_BYTES = 100_000_000;

export function badCheckpoint(path: string, problem: string, remedy: string, cause?: unknown): SurgkitError {
  return new SurgkitError("BAD_CHECKPOINT", `${path} ${problem}. ${remedy}`, { cause });
}

export const FETCH_AGAIN = "Download or copy it again.";

export function decodeJson<T>(bytes: Uint8Array, schema: ZodType<T>, path: string): T {
  const parsed = schema.safeParse(parseJson(new TextDecoder().decode(bytes), { file: path, code: "BAD_CHECKPOINT" }));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 5)
    .map((issue) => `${issue.path.join(".") || "top level"}: ${issue.message}`);
  throw badCheckpoint(path, `cannot be used (${problems.join("; ")})`, "Check that it belongs to a supported model.");
}

export async function readLimited(path: string): Promise<Buffer> {
  try {
    const { size } = await stat(path);
    if (size <= MAX_JSON_BYTES) return await readFile(path);
    throw badCheckpoint(path, `is ${formatBytes(size)}, over the limit of ${formatBytes(MAX_JSON_BYTES)}`, FETCH_AGAIN);
  } catch (error) {
    throw fileError(error, "read", path);
  }
}

export async function readJson<T>(path: string, schema: ZodType<T>): Promise<T> {
  return decodeJson(await readLimited(path), schema, path);
}
