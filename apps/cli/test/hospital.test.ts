// The commands of docs/guides/train.md, from recordings and a spreadsheet to a scored model.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeVideo } from "@surgkit/video";
import { beforeAll, expect, test } from "vitest";
import { readyEngine } from "../../../packages/surgtemp/test/support.js";
import { emptyCache, finish, json, run, scratch, start, tiny } from "./support.js";

await readyEngine();
const [folder, env] = [scratch(), emptyCache()];
const at = (name) => join(folder, name);
const CASES = [1, 2, 3, 4];

const CONFIG = `
model: ${JSON.stringify(tiny("smolvlm"))}
data: { train: qa/train.jsonl, validation: qa/val.jsonl, test: qa/test.jsonl }
frames: 3
lora: { rank: 2 }
predict: { maxTokens: 2 }
`;

beforeAll(async () => {
  mkdirSync(at("recordings"));
  const frame = (level) => ({ width: 32, height: 32, data: new Uint8Array(32 * 32 * 3).fill(level) });
  for (const [i, name] of CASES.flatMap((number) => [`case${number}_part1`, `case${number}_part2`]).entries()) {
    await writeVideo(at(`recordings/${name}.mp4`), [40, 80, 120 + 15 * i].map(frame), { fps: 1 });
  }
  const rows = CASES.flatMap((number) => [`case${number};P${number};0;3;yes`, `case${number};P${number};3;6;`]);
  writeFileSync(at("findings.csv"), ["Case;Patient;Start;End;Bleeding", ...rows].join("\r\n"));
  const codebook =
    "name,definition,scale,blank means absent,kind\nbleeding,Blood flows,absent|present,yes,adverse event";
  writeFileSync(at("codebook.csv"), codebook);
  const mapping = { table: "findings.csv", recordings: "recordings", codebook: "codebook.csv" };
  writeFileSync(at("mapping.json"), JSON.stringify(mapping));
  writeFileSync(at("train.yaml"), CONFIG);

  expect((await json(["data", "import", at("recordings"), "--confirm"])).operations).toHaveLength(4);
  await json(["data", "split", "table", folder, "--ratios", "2:1:1", "--out", at("split.json")]);
  await json(["data", "build", "qa", "table", folder, "--split", at("split.json"), "--out", at("qa")]);
});

test("the audit passes the question set, and prints its result before it fails a leak", async () => {
  expect(await json(["data", "audit", at("qa/train.jsonl"), at("qa/test.jsonl")])).toMatchObject({ leakedRows: 0 });
  const { stdout, code } = await run(["data", "audit", at("qa/test.jsonl"), at("qa/test.jsonl"), "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { testRows: 2, leakedRows: 2, suspectedRows: 0 }]);
});

test("train writes an adapter and its scores, and predict refuses the operations that it has seen", async () => {
  const { runs, scores } = await json(["train", at("train.yaml")], env);
  expect(runs[0]).toMatchObject({ adapter: at("train-run/adapter"), operations: { trained: { length: 2 } } });
  expect(scores.runs[0].metrics).toHaveProperty("balancedAccuracy");
  const { adapter } = runs[0];
  const ask = [
    "ask",
    at("recordings/case1.surgkit.json"),
    "Is there bleeding?",
    "--adapter",
    adapter,
    "--max-tokens=2",
  ];
  expect((await json(ask, env)).frames).toHaveLength(3);
  const seen = await run(["predict", at("qa/train.jsonl"), "--adapter", adapter, "--out", at("seen.jsonl")], env);
  expect([seen.code, seen.stderr]).toEqual([1, expect.stringContaining("--allow-seen")]);
});

test("a rerun answers again under other settings, and leaves no scores beside another adapter", async () => {
  const train = (...changes) =>
    json(["train", at("train.yaml"), "--set", "output=again", "grounding.steps=0", ...changes], env);
  await train();
  await train("predict.maxTokens=1");
  expect(JSON.parse(readFileSync(at("again/predictions.run.json"), "utf8")).settings.maxTokens).toBe(1);
  rmSync(at("again/checkpoints"), { recursive: true });
  await train("seed=1", "data={ train: qa/train.jsonl }");
  expect(["predictions.jsonl", "scores.html"].filter((name) => existsSync(at(`again/${name}`)))).toEqual([]);
});

test("a grid that is killed resumes to the weights of an unbroken one, and ends in one table", async () => {
  const grid = (name) => [
    ...["train", at("train.yaml"), "--set", `output=${name}`, "epochs=20", "saveEverySeconds=0"],
    "grid={ temp: {}, blind: { memory: none } }",
  ];
  const child = start(grid("killed"), env);
  await expect
    .poll(() => existsSync(at("killed/temp/checkpoints/run.json")), { timeout: 60_000, interval: 5 })
    .toBe(true);
  child.kill("SIGKILL");
  await finish(child);
  expect(existsSync(at("killed/temp/adapter"))).toBe(false);
  const [resumed, unbroken] = [await json(grid("killed"), env), await json(grid("unbroken"), env)];
  const weightsOf = ({ runs }) => runs.map(({ adapter }) => readFileSync(join(adapter, "adapter_model.safetensors")));
  expect(weightsOf(resumed)).toEqual(weightsOf(unbroken));
  expect(readFileSync(at("killed/scores.csv"), "utf8")).toMatch(/temp[^]*blind/);
});

test.each([
  ["lora.rnak=2", /train\.yaml, lora\.rnak: there is no such setting/],
  ["data.tset=a", /train\.yaml, data: .*tset/],
  ["data.test=qa/train.jsonl", /would flatter it/],
  ["data.test=qa/val.jsonl", /chooses the weights that are kept/],
])("the config with %s is refused", async (change, message) => {
  const { stderr, code } = await run(["train", at("train.yaml"), "--forecast", "--set", change], env);
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
});
