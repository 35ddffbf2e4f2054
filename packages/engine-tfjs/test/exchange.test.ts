// Beside a user's own, whole tfjs-node-gpu.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { createAtomically, runSetupStep } from "@surgkit/base/internal";
import { scope } from "@surgkit/core";
import { createEngine, fromTfTensor, setup, toTfTensor } from "@surgkit/engine-tfjs";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { BINDING_FILE, cachedFolder, TFJS_PACKAGE, TFJS_VERSION } from "../src/locations.js";
import { ADD_UP, runProgram } from "./support/program.js";

const bindingFolder = (modules: string): string => join(modules, TFJS_PACKAGE, "lib", "napi-v8");

/** Its install script needs Google's storage, so the binding that set-up built stands in for that download. */
async function installTfjs(): Promise<string> {
  const folder = `${cachedFolder()}-for-tests`;
  if (!existsSync(folder)) {
    await createAtomically(folder, async (prefix) => {
      const options = ["--ignore-scripts", "--no-audit", "--no-fund", `--prefix=${prefix}`];
      await runSetupStep("install tfjs", ["npm", "install", ...options, `${TFJS_PACKAGE}@${TFJS_VERSION}`], {});
      const target = bindingFolder(join(prefix, "node_modules"));
      mkdirSync(target, { recursive: true });
      symlinkSync(join(cachedFolder(), BINDING_FILE), join(target, BINDING_FILE));
    });
  }
  return join(folder, "node_modules");
}

await setup();
const modules = await installTfjs();
const engine = await createEngine();
const tf = createRequire(import.meta.url)(join(modules, TFJS_PACKAGE));
const scratch = scratchFolders();

test("values, shapes and types cross both ways", () => {
  const ours = fromTfTensor(
    engine,
    tf
      .tensor([
        [1, 2],
        [3, 4],
      ])
      .square(),
  );
  expect(toTfTensor(tf, ours.slice(1, 1)).add(0.5).arraySync()).toEqual([[4.5], [16.5]]);
  const whole = toTfTensor(tf, fromTfTensor(engine, tf.scalar(2 ** 31 - 1, "int32")));
  expect([whole.dtype, whole.shape, whole.arraySync()]).toEqual(["int32", [], 2 ** 31 - 1]);
});

test("tf.tidy frees only theirs, and scope only ours", () => {
  const before = [tf.memory().numTensors, engine.memory().tensors];
  let ours, theirs;
  tf.tidy(() => void (ours = fromTfTensor(engine, tf.tensor([1, 2]))));
  scope(() => void (theirs = toTfTensor(tf, ours.mul(2))));
  expect([ours.toArray(), theirs.arraySync()]).toEqual([
    [1, 2],
    [2, 4],
  ]);
  expect([tf.memory().numTensors, engine.memory().tensors]).toEqual([before[0] + 1, before[1] + 1]);
});

test("what cannot cross is refused", () => {
  expect(() => fromTfTensor(engine, tf.tensor([true]))).toThrow("not bool. Convert it with tf.cast");
  expect(() => fromTfTensor(engine, [1, 2])).toThrow("needs an engine, then a tf.Tensor");
  expect(() => toTfTensor(tf, tf.tensor([1]))).toThrow("then a Surgkit tensor");
  const freed = tf.tensor([1]);
  freed.dispose();
  expect(() => fromTfTensor(engine, freed)).toThrow("was freed");
});

const nodes = [process.execPath, ...(process.env.SURGKIT_TEST_NODES?.split(delimiter).filter(Boolean) ?? [])];

test.each(nodes)("the user's own install needs no set-up and is shared, on %s", async (node) => {
  const source = `
    await setup();
    const engine = await createEngine();
    const tf = (await import("node:module")).createRequire(process.cwd() + "/")("${TFJS_PACKAGE}");
    const ours = engine.full([2], 3);
    console.log(tf.backend().binding.getNumOfTensors() + " " + toTfTensor(tf, ours).sum().arraySync());`;
  const { stdout } = await runProgram(source, { NODE_PATH: modules, SURGKIT_CACHE: scratch(), PATH: scratch() }, node);
  expect(stdout).toBe("1 6\n");
});

test("an install of the user's that does not load gives way to set-up's, and is reported without it", async () => {
  const NODE_PATH = scratch();
  mkdirSync(bindingFolder(NODE_PATH), { recursive: true });
  writeFileSync(join(NODE_PATH, TFJS_PACKAGE, "package.json"), "{}");
  writeFileSync(join(bindingFolder(NODE_PATH), BINDING_FILE), "damaged");
  expect((await runProgram(ADD_UP, { NODE_PATH })).stdout).toBe("6\n");
  const bare = { NODE_PATH, SURGKIT_CACHE: scratch(), PATH: scratch() };
  expect((await runProgram(ADD_UP, bare)).stdout).toMatch(/Your own tfjs-node-gpu does not load.*--engine tfjs/);
  expect((await runProgram("await setup();", bare)).stdout).toContain("Needed but not on PATH");
});
