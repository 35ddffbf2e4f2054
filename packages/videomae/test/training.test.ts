import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  finetuneVideoMae,
  finetuningSettings,
  loadVideoMae,
  planFinetuning,
  pretrainingSettings,
  pretrainVideoMae,
} from "@surgkit/videomae";
import { readSafetensors } from "@surgkit/core/weights";
import { writeVideo } from "@surgkit/video";
import { describe, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { Encoder } from "../src/model/encoder.js";
import {
  drawFrame,
  drawnClips,
  fixture,
  furthest,
  readJson,
  readTensors,
  readyEngine,
  TINY,
  tinyModel,
  writeFrames,
} from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const [clips, others] = [drawnClips(scratch(), "A"), drawnClips(scratch(), "B")];
const stages = [
  { name: "broad", clips },
  { name: "narrow", clips: clips.slice(0, 4) },
];
const FULL = { preset: "full", frameSeconds: 1 };

const pretrain = (settings, more) =>
  pretrainVideoMae({ engine, stages, folder: scratch(), settings: { ...TINY, ...settings }, ...more });
const finetune = (settings, more) =>
  finetuneVideoMae({ engine, clips, folder: scratch(), cache: false, settings: { ...TINY, ...settings }, ...more });
const weightsOf = ({ folder }) => readTensors(engine, join(folder, "model.safetensors"));

function damagedClip() {
  const video = join(scratch(), "damaged.mp4");
  writeFileSync(video, "not a video");
  return { ...clips[0], id: "A/damaged", video };
}

test("the paper's presets have its values, and an error names the key", () => {
  const shared = { frames: 16, stride: 4, betas: [0.9, 0.95], maskRatio: 0.9 };
  expect(pretrainingSettings({ preset: "base" })).toMatchObject({ ...shared, batchSize: 512 });
  expect(pretrainingSettings({ preset: "large" })).toMatchObject({ ...shared, batchSize: 256 });
  expect(finetuningSettings({ preset: "base" })).toMatchObject({ backbone: "frozen", betas: [0.9, 0.99] });
  expect(() => finetuningSettings({ augmentation: { mixp: 1 } })).toThrow(
    "augmentation.mixp: there is no such setting",
  );
});

test.each([
  ["pretraining", (more) => pretrain({ epochs: [2, 3], saveEverySeconds: 0 }, more)],
  ["a frozen backbone", (more) => finetune({ epochs: 4, saveEverySeconds: 0 }, more)],
  ["full fine-tuning", (more) => finetune({ ...FULL, epochs: 4, saveEverySeconds: 0 }, more)],
])("%s resumes to an unbroken run's weights, whatever the number of workers", async (_, run) => {
  const [folder, stop] = [scratch(), new AbortController()];
  const onProgress = ({ unit, done }) => unit === "steps" && done === 4 && stop.abort();
  await expect(run({ folder, signal: stop.signal, onProgress })).rejects.toThrow();
  expect([existsSync(join(folder, "model")), readFileSync(join(folder, "report.html"), "utf8")]).toEqual([
    false,
    expect.stringContaining("The run stopped"),
  ]);
  expect(await weightsOf(await run({ folder, workers: 3 }))).toEqual(await weightsOf(await run({ workers: 1 })));
});

test("a run resumes after its clips have moved, but not after they or its first weights have changed", async () => {
  const [folder, first, moved, model] = [scratch(), writeFrames(scratch(), ["red", "red"]), scratch(), scratch()];
  const run = (video, settings) =>
    pretrain(settings, { folder, stages: [{ name: "all", clips: [{ ...clips[0], video }] }] });
  await run(first);
  cpSync(first, moved, { recursive: true });
  await run(moved);
  await expect(run(writeFrames(moved, ["red", "blue"]))).rejects.toThrow(/other settings: data/);

  cpSync(TINY.model, model, { recursive: true });
  const file = join(model, "model.safetensors");
  const { offset } = (await readSafetensors(file)).get("decoder.head.weight");
  writeFileSync(file, readFileSync(file).fill(0, offset, offset + 4));
  await expect(run(first, { model })).rejects.toThrow(/other settings: model/);
});

describe("pretraining", () => {
  test("from random weights learns to beat zeros on clips that it has not seen, and says what its pictures borrow", async () => {
    const architecture = { encoder: { width: 16, layers: 1, heads: 2 }, imageSize: 16, patchSize: 4 };
    const settings = {
      model: null,
      architecture,
      epochs: 40,
      learningRate: 0.01,
      maskRatio: 0.5,
      validation: { everyEpochs: 100 },
    };
    const striped = async (name) => {
      const video = join(scratch(), "stripes.mp4");
      const frame = { width: 32, height: 32, data: new Uint8Array(3072).map((_, i) => 8 * Math.floor(i / 96)) };
      await writeVideo(video, Array(name === "A" ? 2 : 3).fill(frame), { fps: 1 });
      return [{ id: name, operation: name, video }];
    };
    const reconstructions = join(scratch(), "reconstructions.html");
    const { curves, report } = await pretrain(
      { ...settings, batchSize: 1 },
      { stages: [{ name: "all", clips: await striped("A") }], validationClips: await striped("B"), reconstructions },
    );
    const { loss, lossOfZeros } = curves.validation.at(-1).metrics;
    expect(loss).toBeLessThan(0.5 * lossOfZeros);
    expect(readFileSync(reconstructions, "utf8")).toMatch(/true mean and spread[^]*<img/);
    expect(readFileSync(report, "utf8")).not.toContain("<img");
  });

  test("draws no footage in the run's folder", async () => {
    const folder = scratch();
    const reconstructions = join(folder, "pictures.html");
    await expect(pretrain({}, { folder, reconstructions })).rejects.toThrow("Put it outside that folder");
  });

  test("does not depend on how many clips run at once, and holds no more tensors at its end than at its start", async () => {
    const counts = [];
    const onProgress = ({ unit, done }) => unit === "steps" && done > 1 && counts.push(engine.memory().tensors);
    const [apart, together] = [
      await pretrain({ epochs: 6, clipsAtOnce: 1 }, { onProgress }),
      await pretrain({ epochs: 6, clipsAtOnce: 4 }),
    ];
    expect(furthest(...[apart, together].map(({ curves }) => curves.steps.map(({ loss }) => loss)))).toBeLessThan(1e-5);
    expect(new Set(counts).size).toBe(1);
  });

  test("refuses a mix that forgets a source", async () => {
    await expect(pretrain({ mix: { other: 1 } })).rejects.toThrow("mix: no clip is from other");
  });
});

describe("fine-tuning", () => {
  const LEARNS = { epochs: 20, learningRate: 0.03, validation: { everyEpochs: 20 } };

  test("on a frozen backbone embeds each view once, and learns its classes", async () => {
    using passes = vi.spyOn(Encoder.prototype, "stages");
    const result = await finetune(LEARNS, { validationClips: others });
    expect(passes).toHaveBeenCalledTimes(clips.length + others.length);
    expect(result.curves.validation.at(-1).metrics.top1).toBe(100);
    const name = "videomae.encoder.layer.0.output.dense.weight";
    expect((await weightsOf(result)).get(name)).toEqual((await weightsOf({ folder: TINY.model })).get(name));
  });

  test("learns several labels", async () => {
    const relabel = (all) =>
      all.map((clip) => ({ ...clip, labels: { red: ["warm", "pure"], green: ["pure"], blue: [] }[clip.labels[0]] }));
    using model = await loadVideoMae({ engine, model: (await finetune(LEARNS, { clips: relabel(clips) })).folder });
    const { rows } = await model.test(relabel(others), { cache: false });
    expect(rows.map(({ scores }) => ["warm", "pure"].filter((name) => scores[name] > 0.5))).toEqual(
      rows.map(({ labels }) => labels),
    );
  });

  test("reads embeddings from its cache, until a clip changes, or a manifest beside what it links to", async () => {
    const [cache, videos] = [scratch(), [0, 1].map(() => join(scratch(), "clip.mp4"))];
    const write = (i, colour) => writeVideo(videos[i], [drawFrame(colour, 0)], { fps: 1 });
    await Promise.all([write(0, "red"), write(1, "green")]);
    const links = videos.map(() => join(scratch(), "link.mp4"));
    links.forEach((link, i) => symlinkSync(videos[i], link));
    using passes = vi.spyOn(Encoder.prototype, "stages");
    const passesOfRun = async () => {
      passes.mockClear();
      await finetune({}, { cache, clips: links.map((video, i) => ({ ...clips[i], video })) });
      return passes.mock.calls.length;
    };
    expect([await passesOfRun(), await passesOfRun(), await write(1, "blue").then(passesOfRun)]).toEqual([2, 0, 1]);
    const manifest = { format: "surgkit-recording", version: 1, masks: [{ x: 0, y: 0, width: 8, height: 8 }] };
    writeFileSync(videos[0].replace(".mp4", ".surgkit.json"), JSON.stringify(manifest));
    expect(await passesOfRun()).toBe(1);
  });

  test("refuses flips where a class has a side", async () => {
    const sided = clips.map((clip, i) => ({ ...clip, labels: [i % 2 ? "pan-Left" : "zoom"] }));
    await expect(
      planFinetuning({ engine, clips: sided, settings: { ...TINY, augmentation: { flip: true } } }),
    ).rejects.toThrow("pan-Left");
  });
});

describe("an operation that the weights have seen", () => {
  test("in pretraining is refused for validation and for tests, unless the user insists", async () => {
    const settings = { model: tinyModel("pretrained-v1") };
    await expect(finetune(settings, { clips: others, validationClips: clips })).rejects.toMatchObject({
      code: "DATA_LEAK",
    });
    using model = await loadVideoMae({ engine, model: (await finetune(settings, { clips: others })).folder });
    await expect(model.test(clips)).rejects.toMatchObject({ code: "DATA_LEAK" });
    expect((await model.test(clips, { allowSeen: true, cache: false })).notices).toEqual([
      expect.stringContaining("trained on this operation"),
      expect.stringContaining("records no footage for some of its operations"),
      expect.stringContaining("which operations they have seen is not known"),
    ]);
  });

  const named = (operation, more, all = clips) => all.map((clip) => ({ ...clip, operation, ...more }));
  const otherNamed = (operation, more) => named(operation, more, others);

  test("under pseudonyms is looked for only among those of the same key", async () => {
    const { folder } = await finetune({}, { clips: named("operation-1", { pseudonyms: "ours" }) });
    using model = await loadVideoMae({ engine, model: folder });
    await model.test(otherNamed("operation-2", { pseudonyms: "ours" }), { cache: false });
    for (const scored of [otherNamed("hospital/A"), otherNamed("operation-2", { pseudonyms: "theirs" })]) {
      await expect(model.test(scored)).rejects.toThrow("cannot be checked");
      const again = {
        engine,
        clips: named("hospital/B"),
        validationClips: scored,
        settings: { ...TINY, model: folder },
      };
      await expect(planFinetuning(again)).rejects.toThrow("cannot be checked");
      expect((await planFinetuning({ ...again, allowSeen: true })).notices.join()).toContain("cannot be checked");
    }
  });

  test("unlabelled is known by its file's name, and otherwise warned of", async () => {
    const unlabelled = named("unlabelled/study/videos/A.mp4", { dataset: "unlabelled" });
    const plan = (name) =>
      planFinetuning({ engine, clips: unlabelled, validationClips: otherNamed(name), settings: TINY });
    await expect(plan("hospital/A")).rejects.toMatchObject({ code: "DATA_LEAK" });
    expect((await plan("hospital/B")).notices.join()).toContain("Unlabelled recordings");
  });

  test("is known by its recording's name in a timeline, and is not another dataset's of that name", async () => {
    using model = await loadVideoMae({ engine, model: (await finetune({}, { clips: named("hospital/A") })).folder });
    const { notices } = await model.classify(writeFrames(join(scratch(), "A"), ["red"]));
    expect(notices.join()).toContain("trained on this operation");
    await model.test(otherNamed("clinic/A"), { cache: false });
  });
});

describe("an unreadable clip", () => {
  const damaged = damagedClip();
  const RUNS = {
    pretraining: (more) => pretrain({}, { stages: [{ name: "all", clips: [...clips, damaged] }], ...more }),
    "a frozen backbone": (more) => finetune({}, { clips: [...clips, damaged], ...more }),
    "full fine-tuning": (more) => finetune(FULL, { clips: [...clips, damaged], ...more }),
    async "a test"(more) {
      using model = await loadVideoMae({ engine, model: tinyModel("classifier-v1") });
      return await model.test([...clips, damaged], { allowSeen: true, cache: false, ...more });
    },
  };

  test.each(Object.keys(RUNS))("stops %s by name, or is counted", async (name) => {
    await expect(RUNS[name]()).rejects.toThrow(/A\/damaged.*damaged\.mp4.*--skip-unreadable/s);
    expect((await RUNS[name]({ skipUnreadable: true })).skipped.map(({ id }) => id)).toEqual(["A/damaged"]);
  });

  test("in every place of a stage stops the run before its first step", async () => {
    const folder = scratch();
    const run = pretrain({}, { folder, stages: [stages[0], { name: "last", clips: [damaged] }], skipUnreadable: true });
    await expect(run).rejects.toThrow("None of the 1 clips can be read");
    expect(existsSync(join(folder, "checkpoints/run.json"))).toBe(false);
  });

  test("that version 1 listed is still counted by a resumed run", async () => {
    const folder = scratch();
    cpSync(fixture("skipped-v1.json"), join(folder, "skipped.json"));
    expect((await pretrain({}, { folder })).skipped).toEqual(readJson(fixture("skipped-v1.json")).clips);
  });
});
