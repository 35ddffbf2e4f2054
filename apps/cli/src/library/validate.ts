import { access } from "node:fs/promises";
import { fileError, invalidArgument } from "@surgkit/base/internal";
import type { ValidateOptions, ValidationResult } from "@surgkit/study";
import { startEngine, type ComputeOptions } from "./engines.js";
import { loadSurgTemp } from "./models.js";
import { chatOf, type ReaderOptions } from "./readers.js";

export interface ValidateReaderOptions
  extends ValidateOptions, Omit<ReaderOptions, "scorer" | "selector">, ComputeOptions {}

/**
 * Finds the kinds of question on which an `adapter`, or the model of an `endpoint`, may answer, and records them for `ask`.
 *
 * @param file - What `predict` wrote with the wrong-video control, or a question set, which is answered first and resumes.
 */
export async function validate(file: string, options: ValidateReaderOptions): Promise<ValidationResult> {
  const { model: source, adapter, merge, imageSize, cache, signal, onProgress } = options;
  const [{ validateModel }, chat] = await Promise.all([import("@surgkit/study"), chatOf(options)]);
  if (chat) return validateModel(chat, file, options);
  if (adapter === undefined) throw invalidArgument("Name what to validate, with --adapter or --endpoint.");
  // A wrong path is said before any weights are fetched.
  await access(file).catch((error: unknown) => {
    throw fileError(error, "read", file);
  });
  const engine = await startEngine(options);
  using model = await loadSurgTemp({ engine, model: source, adapter, merge, imageSize, cache, signal, onProgress });
  return await validateModel(model, file, options);
}
