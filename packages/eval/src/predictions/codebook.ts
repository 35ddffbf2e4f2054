import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { readCodebook, type Codebook } from "@surgkit/datasets";

/** The codebook that is given, or else the one that a question set keeps beside its files. */
export async function findCodebook(
  given: Codebook | string | undefined,
  beside: unknown,
): Promise<Codebook | undefined> {
  if (given !== undefined) return typeof given === "string" ? readCodebook(given) : given;
  const file = typeof beside === "string" ? join(dirname(beside), "codebook.json") : undefined;
  return file && existsSync(file) ? readCodebook(file) : undefined;
}
