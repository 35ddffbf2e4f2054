import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EXPERIMENTS, loadSurgTemp, planTraining, trainingSettings, trainSurgTemp } from "@surgkit/surgtemp";
import { openRecording } from "@surgkit/video";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { Embedding } from "../../core/src/layers.js";
import * as memory from "../src/memory.js";
import { planCurriculum } from "../src/training/curriculum.js";
import { Objective } from "../src/training/objective.js";
import { drawnExamples, fixture, readJson, readyEngine, TINY_TRAINING, tinyModel, writeFrames } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const [examples, others] = [drawnExamples(scratch(), "A"), drawnExamples(scratch(), "B")];
const cache = { directory: scratch() };

const optionsFor = (settings, more) => ({
  engine,
  cache,
  examples,
  settings: { ...TINY_TRAINING, ...settings },
  ...more,
});
const train = (settings, more) => trainSurgTemp({ folder: scratch(), ...optionsFor(settings, more) });
const changed = (rows, change) => rows.map((row) => ({ ...row, ...change }));
const noticesOf = async (settings, more) => (await planTraining(optionsFor(settings, more))).notices.join("\n");
const weightsOf = ({ adapter }) =>
  ["adapter_model", "separators"].map((name) => readFileSync(join(adapter, `${name}.safetensors`)));

describe("settings", () => {
  test("the paper's preset has section 4.4's values", () => {
    expect(trainingSettings({ preset: "paper" })).toMatchObject({
      frames: 64,
      topK: 10,
      selectionTemperature: 0.2,
      lora: { rank: 64, alpha: 16 },
      warmUp: 0.03,
      epochs: 1,
    });
  });

  test.each([
    [{ lora: { rnak: 4 } }, "lora.rnak: there is no such setting. The settings there are rank, alpha"],
    [{ learningRates: { tower: -1 } }, "learningRates.tower: "],
    [{ preset: "large" }, "preset: "],
  ])("an error names the key of %j", (settings, message) => {
    expect(() => trainingSettings(settings)).toThrow(message);
  });
});

describe("the curriculum", () => {
  const LEVELS = ["perception", "assessment", "reasoning"];
  const defaults = { curriculum: true, replay: 0.2, balance: false, epochs: 1, maxSamples: null, seed: 0 };
  const made = (sizes) => LEVELS.flatMap((level, i) => Array.from({ length: sizes[i] }, (_, id) => ({ id, level })));
  const count = (stage, level) => new Set(stage.examples.filter((example) => example.level === level)).size;
  const sizes = fc.tuple(...LEVELS.map(() => fc.integer({ min: 1, max: 60 })));

  test("a stage has all of its own level, a share of each earlier one, and nothing of a later one", () => {
    const share = fc.constantFrom(0, 0.1, 0.5, 1);
    fc.assert(
      fc.property(sizes, fc.tuple(share, share), fc.nat(), (sizes, replay, seed) => {
        const stages = planCurriculum(made(sizes), { ...defaults, replay, seed });
        expect(stages.map((stage) => LEVELS.map((level) => count(stage, level)))).toEqual([
          [sizes[0], 0, 0],
          [Math.round(replay[0] * sizes[0]), sizes[1], 0],
          [Math.round(replay[1] * sizes[0]), Math.round(replay[0] * sizes[1]), sizes[2]],
        ]);
      }),
    );
  });

  test("a cap thins every stage, and empties none", () => {
    fc.assert(
      fc.property(sizes, fc.integer({ min: 3, max: 100 }), (sizes, maxSamples) => {
        const lengths = planCurriculum(made(sizes), { ...defaults, maxSamples }).map(({ examples }) => examples.length);
        expect(lengths.reduce((a, b) => a + b)).toBeLessThanOrEqual(maxSamples);
        expect(lengths.filter((length) => length > 0)).toHaveLength(3);
      }),
    );
  });

  test("balance draws a rare value as often as a common one", () => {
    const skewed = made([100, 0, 0]).map((one) => ({ ...one, label: { finding: "f", values: [`${one.id < 10}`] } }));
    const [{ examples }] = planCurriculum(skewed, { ...defaults, balance: true });
    expect([examples.length, examples.filter(({ id }) => id < 10).length]).toEqual([100, 50]);
  });
});

describe("a run", () => {
  test("learns its answers, and the adapter answers with the settings that it was trained with", async () => {
    const rates = { languageModel: 0.01, projector: 0.01 };
    const settings = { curriculum: false, epochs: 100, lora: { rank: 8, alpha: 16 }, learningRates: rates };
    const told = changed(examples.slice(0, 2), { context: "Timeline: shape: disc." });
    const more = { examples: told, validationExamples: told.slice(0, 1), allowSeen: true, contextTasks: ["shape"] };
    const { adapter, report, curves } = await train({ ...settings, keep: "latest" }, more);
    using model = await loadSurgTemp({ engine, adapter, cache });
    expect(model.contextTasks).toEqual(["shape"]);
    for (const { video, span, question, context, reference } of told) {
      const answer = await model.ask(await model.encode(video, span), question, { context });
      // Training reads the same answer in one pass, and reports the mean of its tokens' log probabilities.
      if (span.from === 0) {
        const loss = curves.validation.at(-1).metrics.answerLoss * (answer.tokens.answer + 1);
        expect(-Math.log(answer.confidence)).toBeCloseTo(loss, 3);
      }
      expect(answer).toMatchObject({ answer: reference, stopReason: "end", settings: { topK: 2, select: "top" } });
      expect(answer.notices[0]).toContain("tuned on 1 operation");
    }
    expect(readFileSync(report, "utf8")).toContain("Answer loss");
  });

  test("TEMP reads the question alone, and has noise in training but not in validation", async () => {
    using build = vi.spyOn(memory, "buildMemory");
    using embed = vi.spyOn(Embedding.prototype, "forward");
    const guides = async (reference) => {
      embed.mockClear();
      build.mockClear();
      await train({}, { examples: [{ ...examples[0], reference }], validationExamples: others.slice(0, 1) });
      const first = embed.mock.invocationCallOrder.findIndex((order) => order > build.mock.invocationCallOrder[0]);
      return embed.mock.calls[first][0];
    };
    expect(await guides("Yes.")).toEqual(await guides("Certainly not."));
    expect(build.mock.calls.map(([, , , , { noise }]) => noise?.temperature)).toEqual([0.2, undefined]);
  });

  test("grounding teaches the scores to rank the supporting frames first", async () => {
    const grounding = { steps: 40, learningRate: 0.02, frames: 8 };
    const aucAfter = async (spans) => {
      const taught = [{ ...examples[0], span: undefined, support: { subject: "disc", spans } }];
      const more = { examples: taught, validationExamples: taught, allowSeen: true };
      return (await train({ frames: 8, grounding }, more)).curves.validation[0].metrics.selectionAuc;
    };
    expect([await aucAfter([{ from: 0, to: 4 }]), await aucAfter([{ from: 4, to: 8 }])]).toEqual([1, 1]);
  });

  test.each([0, 1e-3])(
    "stopped after any step, it resumes to the same weights, with the tower at %d",
    async (tower) => {
      const settings = { learningRates: { tower }, grounding: { weight: 1, steps: 2, frames: 4 }, checkpointing: true };
      const unbroken = await train(settings);
      const folder = scratch();
      for (let done = 1; done < unbroken.curves.steps.length; done++) {
        const controller = new AbortController();
        let started = 0;
        const onProgress = ({ stage }) => stage.startsWith("Training") && ++started === 2 && controller.abort();
        await expect(train(settings, { folder, onProgress, signal: controller.signal })).rejects.toThrow("aborted");
        expect(readFileSync(join(folder, "report.html"), "utf8")).toContain(`checkpoint of step ${done} of`);
      }
      expect(weightsOf(await train(settings, { folder }))).toEqual(weightsOf(unbroken));
      await expect(train({ ...settings, seed: 1 }, { folder })).rejects.toThrow("seed was 0, and is now 1");
    },
  );

  test("resumes after its recordings move, but not with another mask or other frames", async () => {
    const [folder, video] = [scratch(), join(scratch(), "moved")];
    await train({}, { folder });
    cpSync(examples[0].video, video, { recursive: true });
    const resume = () => train({}, { folder, examples: changed(examples, { video }) });
    await resume();
    const masks = [{ x: 0, y: 0, width: 4, height: 4 }];
    writeFileSync(`${video}.surgkit.json`, JSON.stringify({ format: "surgkit-recording", version: 1, masks }));
    await expect(resume()).rejects.toThrow("recordings was");
    rmSync(`${video}.surgkit.json`);
    writeFrames(video, [3], [51, 37]);
    await expect(resume()).rejects.toThrow("recordings was");
  });

  test("resumes from a copy of its first adapter, but not from other weights or scales", async () => {
    const [folder, copy, { adapter }] = [scratch(), join(scratch(), "adapter"), await train({})];
    await train({ startFrom: adapter }, { folder });
    cpSync(adapter, copy, { recursive: true });
    await train({ startFrom: copy }, { folder });
    const config = join(copy, "adapter_config.json");
    writeFileSync(config, JSON.stringify({ ...readJson(config), lora_alpha: 5 }));
    for (const startFrom of [copy, (await train({ seed: 1 })).adapter])
      await expect(train({ startFrom }, { folder })).rejects.toThrow("startFrom was");
  });

  test("that diverges leaves an adapter to start from, unless only the weights at fault were saved", async () => {
    // The first step's rate is 0, and the second's overflows the visual tokens, which TEMP's kernels refuse.
    const [folder, unsound, settings] = [scratch(), scratch(), { learningRates: { projector: 1e30 } }];
    await expect(train(settings, { folder, validationExamples: others })).rejects.toMatchObject({
      code: "TRAINING_DIVERGED",
      message: expect.stringMatching(/adapter has the weights of step 1: .*startFrom/),
    });
    expect((await train({ startFrom: join(folder, "adapter") })).adapterStep).toBe(3);
    const longer = { examples: [examples[0], ...examples.slice(2, 4), ...examples.slice(2, 4)] };
    await expect(train(settings, { folder: scratch(), ...longer })).rejects.toThrow("has the weights of step 1");
    await expect(train(settings, { folder: unsound })).rejects.toThrow("its weights are those that gave this");
    expect(existsSync(join(unsound, "adapter"))).toBe(false);
  });

  test("random selection differs between questions, and repeats for the same one", async () => {
    using model = await loadSurgTemp({ engine, model: TINY_TRAINING.model, cache });
    const video = await model.encode(examples[0].video);
    const places = async (question) => {
      const { frames } = await model.ask(video, question, { select: "random", topK: 3, maxTokens: 1 });
      return frames.map(({ rank }) => rank);
    };
    expect(await places("Why?")).toEqual(await places("Why?"));
    expect(await places("Why?")).not.toEqual(await places("When?"));
  });

  test("cached features train to the same weights as computed ones", async () => {
    expect(weightsOf(await train({}))).toEqual(weightsOf(await train({}, { cache: false })));
  });

  test("holds as many tensors at every step, and none afterwards", async () => {
    const [before, counts] = [engine.memory().tensors, []];
    // A batch that loads ahead would be counted with however many of its frames had arrived, so it waits for the count.
    const { batch } = Objective.prototype;
    using spy = vi.spyOn(Objective.prototype, "batch");
    spy.mockImplementation(async function (examples, rankable, at, task) {
      await vi.waitUntil(() => counts.length > at.step, { interval: 1, timeout: 60_000 });
      return batch.call(this, examples, rankable, at, task);
    });
    const onProgress = ({ stage }) => stage.startsWith("Training") && counts.push(engine.memory().tensors);
    await train({ curriculum: false, epochs: 20, grounding: { weight: 1, steps: 0, frames: 4 } }, { onProgress });
    // The first step makes the optimizer's moments.
    expect(counts.slice(1)).toEqual(Array(59).fill(counts[1]));
    expect(engine.memory().tensors).toBe(before);
  });

  test("each of the paper's ablations and its baseline trains to other weights, and keeps its settings", async () => {
    const runs = Object.entries({ ...EXPERIMENTS.ablations, ...EXPERIMENTS.baseline });
    const seen = new Set();
    for (const [name, changes] of runs) {
      const result = await train(trainingSettings(TINY_TRAINING, changes));
      seen.add(Buffer.concat(weightsOf(result)).toString("base64"));
      using model = await loadSurgTemp({ engine, adapter: result.adapter, cache });
      const { frames, settings } = model.answerer();
      expect([frames, settings.memory]).toEqual([name === "baseline" ? 64 : 4, changes.memory ?? "temp"]);
    }
    expect(seen.size).toBe(runs.length);
  });
});

describe("before any step", () => {
  test("operations that were trained on, here or by the first adapter, are refused for validation", async () => {
    await expect(planTraining(optionsFor({}, { validationExamples: examples }))).rejects.toMatchObject({
      code: "DATA_LEAK",
    });
    const onward = { startFrom: fixture("adapters/smolvlm-v1") };
    await expect(train(onward, { examples: others, validationExamples: examples })).rejects.toThrow("trained on A");
    const { adapter } = await train(onward, { examples: others });
    using model = await loadSurgTemp({ engine, adapter, cache });
    expect(model.adapter.trainedOn).toEqual(["A", "B"]);
  });

  test("the same files are refused under another name, link or none, here and by the adapter", async () => {
    const video = join(scratch(), "link");
    symlinkSync(examples[0].video, video);
    const { adapter } = await train({}, { validationExamples: others });
    for (const side of ["validationExamples", "testExamples"]) {
      for (const operation of ["hospital/A", undefined]) {
        const more = { [side]: changed(examples, { video, operation }) };
        await expect(noticesOf({}, more)).rejects.toThrow("under another name");
        const onward = { ...more, examples: others };
        await expect(noticesOf({ startFrom: adapter }, onward)).rejects.toThrow("under another name");
      }
    }
    using model = await loadSurgTemp({ engine, adapter, cache });
    const recognised = [video, others[0].video, writeFrames(scratch(), [0])].map(async (path) =>
      model.answerer().recognise(await openRecording(path)),
    );
    expect(await Promise.all(recognised)).toEqual(["trained", "validated", undefined]);
  });

  test("test examples are checked, and refused where validation on them chooses the weights", async () => {
    const more = { validationExamples: others, testExamples: others };
    await expect(noticesOf({}, more)).rejects.toThrow("Validation on B chooses");
    await noticesOf({ keep: "latest" }, more);
    await noticesOf({}, { ...more, allowSeen: true });
    await expect(noticesOf({}, { testExamples: changed(others, { video: "absent.mp4" }) })).rejects.toThrow(
      "absent.mp4",
    );
  });

  test.each(["selectionExamples", "validationExamples"])("%s with no operation get a notice", async (side) => {
    expect(await noticesOf({}, { [side]: changed(others, { operation: undefined }) })).toContain("name no operation");
  });

  test("what balance leaves out is told, and not counted in the card", async () => {
    const skewed = examples.map((one, i) => ({ ...one, label: { finding: "f", values: [`${i === 0}`] } }));
    const settings = { balance: true, curriculum: false };
    const { notices, adapter } = await train(settings, { examples: skewed });
    expect(notices.join()).toContain("4 of the 6 answers, and on one of them 3 times");
    expect(readFileSync(join(adapter, "README.md"), "utf8")).toContain("| drawn | CC0-1.0 | 4 | 0 |");
    expect(await noticesOf(settings)).not.toContain("balance");
  });

  test("selection examples count as trained on only where they are used, and few frames get a notice", async () => {
    const more = { selectionExamples: others };
    const [off, on] = [
      await planTraining(optionsFor({}, more)),
      await planTraining(optionsFor({ grounding: {} }, more)),
    ];
    expect([off.operations.trained, on.operations.trained]).toEqual([["A"], ["A", "B"]]);
    expect(off.notices.join()).toContain("The selection examples are not used");
    expect(on.notices.join()).toMatch(/4 of the 6 selection examples are not used.*200 steps on only 16 frames/);
  });

  test("an example that is too long is named, and left out only on request", async () => {
    const more = { examples: [...examples, { ...examples[0], id: "long", reference: "word ".repeat(1000) }] };
    await expect(planTraining(optionsFor({}, more))).rejects.toThrow(/1 of 7 examples have over 2048 tokens.*"long"/);
    expect((await planTraining(optionsFor({ tooLong: "skip" }, more))).skipped).toEqual(["long"]);
  });

  test.each([
    [{ reference: " " }, "Its answer is empty"],
    [{ span: { from: 50, to: 60 } }, "50"],
    [{ video: "absent.mp4" }, "absent.mp4"],
  ])("a row with %j is named", async (change, message) => {
    const failure = planTraining(optionsFor({}, { examples: [{ ...examples[0], id: "bad", ...change }] }));
    await expect(failure).rejects.toThrow(new RegExp(`Example "bad": .*${message}`));
  });

  test("a run that would not fit is refused, and writes nothing", async () => {
    using spy = vi.spyOn(engine, "memory");
    spy.mockReturnValue({ ...engine.memory(), availableBytes: 1e6 });
    const folder = join(scratch(), "run");
    await expect(train({}, { folder })).rejects.toMatchObject({ code: "OUT_OF_MEMORY" });
    expect(existsSync(folder)).toBe(false);
  });
});

describe("adapters", () => {
  const model = tinyModel("smolvlm");
  function edited(name, file, change) {
    const folder = scratch();
    cpSync(fixture(`adapters/${name}`), folder, { recursive: true });
    if (change) writeFileSync(join(folder, file), JSON.stringify({ ...readJson(join(folder, file)), ...change }));
    else rmSync(join(folder, file));
    return folder;
  }

  test("today's are written as the sample that peft has loaded", async () => {
    const { adapter } = await train({ learningRates: { tower: 0.02 } });
    const configOf = (folder) => ({ ...readJson(join(folder, "adapter_config.json")), base_model_name_or_path: "" });
    expect(configOf(adapter)).toEqual(configOf(fixture("adapters/smolvlm-v1")));
    expect(readFileSync(join(adapter, "README.md"), "utf8")).toContain("| drawn | CC0-1.0 | 6 |");
  });

  test("merging reports a drift, which is far larger in bfloat16", async () => {
    const load = { adapter: fixture("adapters/smolvlm-v1"), merge: true };
    using exact = await loadSurgTemp({ engine, ...load });
    using rounded = await loadSurgTemp({ engine: await readyEngine("bfloat16"), ...load });
    expect(exact.adapter.drift.logits).toBeLessThan(1e-4);
    expect(rounded.adapter.drift.weights).toBeGreaterThan(1000 * exact.adapter.drift.weights);
  });

  test("a base of the same shapes but other weights is refused", async () => {
    const { base } = readJson(fixture("adapters/smolvlm-v1/surgkit.json"));
    const [name] = Object.keys(base.signature);
    const adapter = edited("smolvlm-v1", "surgkit.json", { base: { ...base, signature: { [name]: [1, 2, 3, 4] } } });
    await expect(loadSurgTemp({ engine, model, adapter })).rejects.toThrow(`is not that model: ${name} differs`);
  });

  test.each([
    ["llava-hf-peft", "adapter_config.json", {}, "no place in"],
    ["smolvlm-peft", "adapter_config.json", { use_dora: true }, "not supported"],
    ["smolvlm-v1", "surgkit.json", { version: 3 }, "newer Surgkit"],
    ["smolvlm-v1", "surgkit.json", { version: 2 }, "does not say what the model has seen"],
    ["smolvlm-v1", "surgkit.json", undefined, "has lost its surgkit.json"],
  ])("%s with %s as %j is refused", async (name, file, change, message) => {
    await expect(loadSurgTemp({ engine, model, adapter: edited(name, file, change) })).rejects.toThrow(message);
  });
});
