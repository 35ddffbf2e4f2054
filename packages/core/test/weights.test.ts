import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ParameterSet } from "@surgkit/core";
import {
  loadParameters,
  loadTensor,
  ModelFiles,
  readCheckpoint,
  readSafetensors,
  writeSafetensors,
} from "@surgkit/core/weights";
import { createEngine, setup } from "@surgkit/engine-torch";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { scratchFolders } from "../../../tools/testing/scratch.js";

await setup();
const engine = await createEngine({ dtype: "float32" });
const scratch = scratchFolders();
const fixture = join(import.meta.dirname, "fixtures/weights.safetensors");
const refusal = (text) => ({ code: "BAD_CHECKPOINT", message: expect.stringContaining(text) });

function fileWith(content) {
  const path = join(scratch(), "model.safetensors");
  writeFileSync(path, content);
  return path;
}

test("reads what the reference library wrote", async () => {
  const entries = await readSafetensors(fixture);
  const values = (name) => loadTensor(engine, entries.get(name)).toArray();
  for (const name of ["single", "half", "brain"]) expect(values(name)).toEqual([1.5, -2, 0.25, 0, 96, -0.125]);
  expect([values("scalar"), values("empty")]).toEqual([[7], []]);
  expect(() => values("ids")).toThrow("holds I64 values");
});

test("what is written reads back exactly", async () => {
  const path = join(scratch(), "written.safetensors");
  const tensor = fc.tuple(fc.array(fc.nat(3), { maxLength: 3 }), fc.constantFrom("float32", "bfloat16"), fc.nat());
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.string({ unit: "grapheme" }), tensor)), async (specs) => {
      const tensors = Object.fromEntries(
        specs.map(([name, [shape, dtype, seed]]) => [name, engine.randomNormal(shape, { seed, dtype })]),
      );
      await writeSafetensors(path, tensors);
      const entries = await readSafetensors(path);
      expect(entries.size).toBe(Object.keys(tensors).length);
      for (const [name, written] of Object.entries(tensors)) {
        const read = loadTensor(engine, entries.get(name));
        expect([read.shape, read.toArray()]).toEqual([written.shape, written.toArray()]);
      }
    }),
    { numRuns: 30 },
  );
});

test("a file cut at any length is refused", async () => {
  const whole = readFileSync(fixture);
  const path = fileWith(whole);
  for (let length = whole.length - 1; length >= 0; length--) {
    truncateSync(path, length);
    await expect(readSafetensors(path)).rejects.toMatchObject(refusal("is incomplete"));
  }
});

test("a header with any byte changed is refused, or still stays inside the file", async () => {
  const whole = readFileSync(fixture);
  const path = fileWith(whole);
  await fc.assert(
    fc.asyncProperty(
      fc.nat(8 + whole.readUInt32LE(0)),
      fc.constantFrom(...Buffer.from('0189-."[{,\0')),
      async (at, byte) => {
        writeFileSync(path, Uint8Array.from(whole).fill(byte, at, at + 1));
        const result = await readSafetensors(path).catch((error) => error);
        if (result instanceof Error) expect(result).toMatchObject(refusal(path));
        else for (const { offset, bytes } of result.values()) expect(offset + bytes).toBeLessThanOrEqual(whole.length);
      },
    ),
    { numRuns: 400 },
  );
});

test.each([
  ["version https://git-lfs.github.com/spec/v1\n", "git lfs pull"],
  ["<!doctype html><title>Sign in</title>", "is not a safetensors file"],
])("%j in place of weights is named", async (content, message) => {
  await expect(readSafetensors(fileWith(content))).rejects.toMatchObject(refusal(message));
});

test("shards are joined, and one that is missing or outside the folder is named", async () => {
  const folder = scratch();
  await writeSafetensors(join(folder, "one.safetensors"), { a: engine.tensor([1]) });
  await writeSafetensors(join(folder, "two.safetensors"), { b: engine.tensor([2]) });
  const read = async (b, wanted) => {
    writeFileSync(
      join(folder, "model.safetensors.index.json"),
      JSON.stringify({ weight_map: { a: "one.safetensors", b } }),
    );
    return [...(await readCheckpoint(await ModelFiles.open(folder), wanted)).keys()];
  };
  expect(await read("two.safetensors")).toEqual(["a", "b"]);
  expect(await read("absent.safetensors", (name) => name === "a")).toEqual(["a"]);
  await expect(read("absent.safetensors")).rejects.toMatchObject(refusal("has no absent.safetensors"));
  await expect(read(fixture)).rejects.toMatchObject(refusal(`has no ${fixture}`));
  await expect(read("one.safetensors")).rejects.toMatchObject(refusal("lists b in one.safetensors"));
});

test("every mismatch is reported at once, before anything loads", async () => {
  const parameters = new ParameterSet();
  const good = parameters.declare("single", [2, 3]);
  for (const [name, shape] of Object.entries({ half: [3, 2], ids: [3], absent: [1], scalar: [], empty: [0, 3] }))
    parameters.declare(name, shape);
  await expect(
    loadParameters(parameters, await readSafetensors(fixture), { engine, source: "the model" }),
  ).rejects.toThrow(
    "1 missing (absent); 1 unexpected (brain); 1 of the wrong shape (half is [2, 3], not [3, 2]); 1 not in F32, F16 or BF16 (ids is I64)",
  );
  expect(() => good.value).toThrow("never loaded");
});

test("JSON may have a byte-order mark, and its errors name the file and key", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "config.json"), '\uFEFF{"size":\r\n"big"}');
  const files = await ModelFiles.open(folder);
  expect(await files.readJson("config.json", z.object({ size: z.string() }))).toEqual({ size: "big" });
  await expect(files.readJson("config.json", z.object({ size: z.int() }))).rejects.toThrow(
    /config\.json cannot be used \(size:/,
  );
});
