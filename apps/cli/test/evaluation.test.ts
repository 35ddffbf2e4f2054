import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { questionSet, writeRows } from "../../../packages/eval/test/support.js";
import { readyEngine } from "../../../packages/surgtemp/test/support.js";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { json, run, scratch, tiny } from "./support.js";

await readyEngine();

test("predict answers with our model, and eval scores that with two judges, each under its own key", async () => {
  const folder = scratch();
  const [questions, out, report] = ["test.jsonl", "answers.jsonl", "report.md"].map((name) => join(folder, name));
  writeRows(questions, questionSet(folder, 2));
  const model = ["--model", tiny("smolvlm"), "--frames", "2", "--max-tokens", "3"];
  expect(await json(["predict", questions, "--out", out, "--controls", ...model])).toMatchObject({
    count: 4,
    record: { weights: [{ file: "model.safetensors" }], settings: { frames: 2, maxTokens: 3 } },
  });

  const marks = [{ json: { correctness: 30, relevance: 60, linguisticQuality: 90 } }];
  await using first = await startMockChat(marks);
  await using second = await startMockChat(marks);
  const judges = ["--endpoint", first.baseUrl, "--judge", "a", "--judge", `b,${second.baseUrl}`, "--no-reply-cache"];
  const { stdout, stderr } = await run(["eval", out, ...judges, "--report", report, "--json"], {
    SURGKIT_API_KEY: "sk-secret",
  });
  const score = expect.any(Number);
  expect(JSON.parse(stdout)).toMatchObject({
    count: 4,
    metrics: { bleu: score, meteor: score, rougeL: score, cider: score, relevance: 60 },
  });
  expect([first, second].map(({ requests }) => requests[0].headers.authorization)).toEqual([
    "Bearer sk-secret",
    undefined,
  ]);
  const text = readFileSync(report, "utf8");
  expect(text).toContain("The video made no difference");
  expect(text + stdout + stderr).not.toContain("sk-secret");
});

test("a report never replaces its input", async () => {
  const { stderr, code } = await run(["eval", "answers.csv", "--report", "./answers.csv"]);
  expect([code, stderr]).toEqual([1, "error: ./answers.csv is one of the inputs. Give the report another name.\n"]);
});
