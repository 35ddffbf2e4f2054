// Installs TensorFlow and compiles its binding, into an empty cache.
import { mkdirSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setup } from "@surgkit/engine-tfjs";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { cachedFolder } from "../../src/locations.js";
import { ADD_UP, runProgram } from "../support/program.js";

const scratch = scratchFolders();

test("after a stopped and a killed set-up, two at once build one engine", { timeout: 900_000 }, async () => {
  vi.stubEnv("SURGKIT_CACHE", scratch());
  const folder = cachedFolder();
  const stop = new AbortController();
  const stopDuringPip = ({ stage }) => stage.includes("pip") && setTimeout(() => stop.abort(), 500);
  await expect(setup({ signal: stop.signal, onProgress: stopDuringPip })).rejects.toMatchObject({ name: "AbortError" });
  expect(readdirSync(dirname(folder))).toEqual([]);

  // What a killed set-up leaves.
  mkdirSync(join(`${folder}.work-killed`, "npm"), { recursive: true });
  const stages: string[] = [];
  await Promise.all([1, 2].map(() => setup({ onProgress: ({ stage }) => stages.push(stage) })));
  expect(stages.filter((stage) => stage.startsWith("Compiling"))).toHaveLength(1);
  expect(readdirSync(dirname(folder))).toEqual([basename(folder)]);
  // With no programs on PATH, this set-up can have done nothing. Nor does TensorFlow print anything.
  expect(await runProgram(`await setup(); ${ADD_UP}`, { PATH: scratch() })).toEqual({ stdout: "6\n", stderr: "" });
});
