// Training through the public API, against PyTorch with peft on the same frames and the same first adapter.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scope } from "@surgkit/core";
import { loadTensor, readSafetensors } from "@surgkit/core/weights";
import { trainSurgTemp } from "@surgkit/surgtemp";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { AdamW } from "../../core/src/training/adamw.js";
import { ourName } from "../src/checkpoint/names.js";
import { fixture, readJson, tinyModel, writeFrames } from "./support.js";

const TOLERANCE = 1e-4;
const peer = readJson(fixture("training.json"));

async function readTensors(engine, ...files) {
  const entries = (await Promise.all(files.map((file) => readSafetensors(file)))).flatMap((file) => [...file]);
  return entries.map(([name, entry]) => [name, scope(() => loadTensor(engine, entry).toArray())]);
}

function expectSame(ours, theirs) {
  expect([...ours.keys()].sort()).toEqual([...theirs.keys()].sort());
  for (const [name, values] of theirs) {
    const worst = Math.max(...values.map((value, i) => Math.abs(value - ours.get(name)[i])));
    expect(worst, name).toBeLessThan(TOLERANCE);
  }
}

export function testTrainingParity(engine) {
  const scratch = scratchFolders();

  function train(layout, changes) {
    const folder = scratch();
    const video = join(folder, "drawn.surgkit.json");
    const files = [{ path: writeFrames(scratch(), peer.numbers) }];
    writeFileSync(video, JSON.stringify({ format: "surgkit-recording", version: 1, files, fps: 8 }));
    const examples = peer.examples.map(([question, reference]) => ({ id: question, video, question, reference }));
    const start = { preset: "paper", model: tinyModel(layout), startFrom: fixture(`adapters/${layout}-peft`) };
    const settings = { ...start, ...peer.settings, selectionTemperature: 0, ...changes };
    return trainSurgTemp({ engine, folder, examples, settings });
  }

  async function recorded(layout, kind) {
    const all = await readTensors(engine, fixture(`training-${layout}.safetensors`));
    return all.flatMap(([name, values]) => (name.startsWith(`${kind} `) ? [[name.split(" ")[1], values]] : []));
  }

  test.each([
    ["smolvlm", true],
    ["smolvlm", false],
    ["llava-hf", true],
  ])("every gradient of %s is PyTorch's, with checkpointing %s", async (layout, checkpointing) => {
    const ours = new Map();
    using spy = vi.spyOn(AdamW.prototype, "update");
    spy.mockImplementation((name, gradient) => ours.set(name, gradient.toArray()));
    await train(layout, { epochs: 1, clipNorm: null, checkpointing });
    const theirs = await recorded(layout, "gradient");
    expect(theirs.every(([, values]) => values.some((value) => Math.abs(value) > 10 * TOLERANCE))).toBe(true);
    expectSame(ours, new Map(theirs.map(([name, values]) => [ourName(name.replace("base_model.model.", "")), values])));
  });

  test.each(["smolvlm", "llava-hf"])(
    "20 steps on %s give peft's losses, and its weights by its names",
    async (layout) => {
      const { curves, adapter } = await train(layout);
      expectSame(
        new Map([["losses", curves.steps.map(({ loss }) => loss)]]),
        new Map(Object.entries(peer.runs[layout])),
      );
      const files = ["adapter_model.safetensors", "separators.safetensors"].map((name) => join(adapter, name));
      expectSame(new Map(await readTensors(engine, ...files)), new Map(await recorded(layout, "weight")));
    },
  );
}
