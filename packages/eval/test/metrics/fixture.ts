import { readFileSync } from "node:fs";
import { expect } from "vitest";

export function readFixture(folder: string, name: string) {
  return JSON.parse(readFileSync(`${folder}/fixtures/${name}.json`, "utf8"));
}

/** For `toMatchObject`: every number in `expected` may be off by less than 5e-10. */
export function nearly(expected: unknown): object {
  if (typeof expected === "number") return expect.closeTo(expected, 9);
  if (Array.isArray(expected)) return expected.map(nearly);
  if (expected === null || typeof expected !== "object") return expected as object;
  return Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, nearly(value)]));
}
