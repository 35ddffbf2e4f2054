// What an adapter has seen, and what its run may not be shown.
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { predict } from "@surgkit/eval";
import { loadSurgTemp, planTraining, trainSurgTemp } from "@surgkit/surgtemp";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { digestPath } from "../../core/src/training/operation.js";
import { drawnExamples, fixture, readJson, readyEngine, TINY_TRAINING } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const optionsFor = (examples, settings) => ({
  engine,
  cache: false,
  examples,
  settings: { ...TINY_TRAINING, ...settings },
});
const train = (examples, folder = scratch(), settings = {}) =>
  trainSurgTemp({ ...optionsFor(examples, settings), folder });
const LEAK = { code: "DATA_LEAK", message: expect.stringContaining("--allow-seen") };

const textIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join();

function exclude(video, from, to) {
  writeFileSync(
    `${video}.surgkit.json`,
    JSON.stringify({ format: "surgkit-recording", version: 1, exclude: [{ from, to }] }),
  );
}

/** Changes the checksum that ends a picture's file, so that the file keeps its size. */
function replaceFrame(video, number) {
  const file = join(video, `${number}.png`);
  const bytes = readFileSync(file);
  bytes[bytes.length - 1] ^= 1;
  writeFileSync(file, bytes);
}

test("predict refuses a copy of a training recording under another name, and notes what it could not compare", async () => {
  const [examples, others] = [drawnExamples(scratch(), "A"), drawnExamples(scratch(), "B")];
  const { adapter } = await train(examples);
  using model = await loadSurgTemp({ engine, adapter, cache: false });
  const run = (questions) =>
    predict(questions.slice(0, 1), model.answerer({ maxTokens: 1 }), { out: join(scratch(), "out.jsonl") });
  const copied = drawnExamples(scratch(), "A").map((example) => ({ ...example, operation: "B" }));
  await expect(run(copied)).rejects.toMatchObject(LEAK);
  await expect(planTraining({ ...optionsFor(examples), testExamples: copied })).rejects.toMatchObject(LEAK);

  const home = process.env.SURGKIT_HOME;
  vi.stubEnv("SURGKIT_HOME", scratch());
  try {
    using theirs = await loadSurgTemp({ engine, adapter, cache: false });
    const renamed = [{ ...others[0], operation: "A" }];
    const ask = (key) =>
      predict(renamed, theirs.answerer({ maxTokens: 1 }), { out: join(scratch(), "out.jsonl"), key });
    expect(JSON.stringify((await ask()).record.notices)).toContain("names were not compared");
    await expect(ask(join(home, "key.json"))).rejects.toMatchObject(LEAK);
  } finally {
    vi.unstubAllEnvs();
  }
});

test("a run names nobody, nor those of a first adapter of version 1, whose names and files it still knows", async () => {
  const [first, folder, earlier] = [scratch(), scratch(), drawnExamples(scratch(), "C")];
  const place = digestPath(join(earlier[0].video, "0.png"));
  cpSync(fixture("adapters/smolvlm-v1"), first, { recursive: true });
  const seen = { operations: { trained: ["Jane Roe"], validated: [] }, sources: { trained: [place], validated: [] } };
  writeFileSync(join(first, "surgkit.json"), JSON.stringify({ ...readJson(join(first, "surgkit.json")), ...seen }));
  const { adapter } = await train(drawnExamples(scratch(), "John Doe"), folder, { startFrom: first });
  expect(textIn(folder)).not.toMatch(new RegExp(`Jane Roe|John Doe|${place}`));
  for (const startFrom of [first, adapter]) {
    for (const testExamples of [
      earlier,
      drawnExamples(scratch(), "Jane Roe").map((one) => ({ ...one, video: drawnExamples(scratch(), "D")[0].video })),
    ]) {
      const plan = planTraining({ ...optionsFor(drawnExamples(scratch(), "B"), { startFrom }), testExamples });
      await expect(plan).rejects.toMatchObject(LEAK);
    }
  }
});

test("a replacement of the same size does not pass a resume", async () => {
  const [examples, folder] = [drawnExamples(scratch(), "A"), scratch()];
  await train(examples, folder);
  replaceFrame(examples[0].video, 2);
  await expect(train(examples, folder)).rejects.toThrow("recordings was");
});

test("a run that version 1 left unfinished resumes, unless a file has been touched since", async () => {
  const examples = drawnExamples(scratch(), "A");
  await sleep(20);
  const [folder, other] = [scratch(), scratch()];
  for (const own of [folder, other]) cpSync(fixture("run-v1"), join(own, "checkpoints"), { recursive: true });
  const { curves } = await train(examples, folder);
  expect(curves.steps.slice(0, 2)).toEqual(readJson(fixture("run-v1/run.json")).curves.steps);
  expect(readJson(join(folder, "checkpoints/run.json"))).toMatchObject({ version: 2, step: 3 });

  replaceFrame(examples[0].video, 2);
  await expect(train(examples, other)).rejects.toThrow("has been changed, moved or copied since");
});

test("examples whose span is now wholly excluded are listed, with the way to rebuild", async () => {
  const examples = drawnExamples(scratch(), "E");
  exclude(examples[0].video, 0, 4);
  await expect(planTraining(optionsFor(examples))).rejects.toMatchObject({
    code: "EXCLUDED_FOOTAGE",
    message: expect.stringMatching(/3 of 6 \("E\/perception\/0".*wholly excluded.*data build qa/),
  });
});

test("an exclusion that is saved during a run stops it", async () => {
  const [examples, folder] = [drawnExamples(scratch(), "F"), scratch()];
  const onPlan = () => exclude(examples[0].video, 1, 2);
  const run = trainSurgTemp({ ...optionsFor(examples), folder, onPlan });
  await expect(run).rejects.toMatchObject({ code: "EXCLUDED_FOOTAGE" });
  expect(existsSync(join(folder, "adapter"))).toBe(false);
});
