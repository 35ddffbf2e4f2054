// From PNG files to logits through the public API, against what transformers made of the same frames.
import { loadTensor, readSafetensors } from "@surgkit/core/weights";
import { loadSurgTemp } from "@surgkit/surgtemp";
import { describe, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { Decoder } from "../src/model/decoder.js";
import { fixture, readJson, tinyModel, writeFrames } from "./support.js";

async function compareWithFixture(engine, folder, { file, name, load, size, fps, frames, ask, tolerance }) {
  const expected = readJson(fixture(`${file}.json`))[name];
  const stored = loadTensor(engine, (await readSafetensors(fixture(`${file}.safetensors`))).get(name));
  const [steps, vocabulary] = stored.shape;
  const logits = [];
  const original = Decoder.prototype.logits;
  using spy = vi.spyOn(Decoder.prototype, "logits");
  spy.mockImplementation(function (hidden) {
    const result = original.call(this, hidden);
    if (logits.length < steps) logits.push(result.toArray().slice(0, vocabulary));
    return result;
  });

  using model = await loadSurgTemp({ engine, cache: false, ...load });
  // Merging runs the model too.
  logits.length = 0;
  const video = await model.encode(writeFrames(folder, expected.numbers, size), { fps, frames });
  const answer = await model.ask(video, expected.question, ask);

  expect(answer.tokens.prompt).toBe(expected.promptTokens);
  const actual = logits.flat();
  expect(stored.toArray().reduce((worst, value, i) => Math.max(worst, Math.abs(value - actual[i])), 0)).toBeLessThan(
    tolerance,
  );
  expect(answer.answer).toBe(expected.answer);
  return { answer, expected };
}

/** Declares the tests. A process holds one engine, so each calls this from a file of its own. */
export function testParity(engine) {
  const scratch = scratchFolders();
  const expectParity = (job) => compareWithFixture(engine, scratch(), job);

  describe("tiny checkpoints", () => {
    const tiny = { file: "tiny", fps: 8, tolerance: 1e-4 };

    test.each(["llava-hf", "llava-original", "smolvlm"])("%s on every frame", async (layout) => {
      await expectParity({
        ...tiny,
        name: `${layout} full`,
        load: { model: tinyModel(layout) },
        ask: { memory: "full", maxTokens: 8 },
      });
    });

    test.each(["llava-original", "smolvlm"])("%s through TEMP", async (layout) => {
      const ask = { select: "top", topK: 2, maxTokens: 8 };
      const { answer, expected } = await expectParity({
        ...tiny,
        name: `${layout} temp`,
        load: { model: tinyModel(layout) },
        ask,
      });
      expect(answer.frames.flatMap(({ rank }, i) => (rank === null ? [] : i))).toEqual(expected.selected);
      expect(answer.frames.map(({ score }) => score)).toEqual(expected.scores.map((score) => expect.closeTo(score, 5)));
      expect(answer.frames.find(({ rank }) => rank === 1).score).toBeCloseTo(Math.max(...expected.scores), 5);
    });

    test.each([false, true])("our adapter answers as it does in peft, with merge %s", async (merge) => {
      const load = { adapter: fixture("adapters/smolvlm-v1"), merge };
      const ask = { memory: "full", maxTokens: 8 };
      await expectParity({ ...tiny, file: "adapted", name: "smolvlm-v1", load, ask, frames: 64 });
    });

    test.each([22, 30])("three separate checkpoints at %i px", async (imageSize) => {
      const model = { tower: tinyModel("siglip"), projector: tinyModel("llava-hf"), languageModel: tinyModel("llama") };
      await expectParity({
        ...tiny,
        name: `parts ${imageSize}`,
        load: { model, imageSize },
        ask: { memory: "full", maxTokens: 8 },
      });
    });
  });

  test.each([512, 256])("SmolVLM2-256M at %i px", { timeout: 900_000 }, async (imageSize) => {
    const load = { model: "HuggingFaceTB/SmolVLM2-256M-Video-Instruct", imageSize };
    await expectParity({
      file: "real",
      name: imageSize.toString(),
      load,
      size: [854, 480],
      ask: { memory: "full", maxTokens: 24 },
      tolerance: 1e-3,
    });
  });
}
