import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bleeding, questionSet, writeRows } from "../../../packages/eval/test/support.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const folder = scratchFolders()();

test("a model that looks for red is right with the video, and not without it", () => {
  const questions = writeRows(join(folder, "test.jsonl"), questionSet(folder, 2));
  writeFileSync(join(folder, "codebook.json"), JSON.stringify({ findings: [bleeding] }));
  const example = join(import.meta.dirname, "../dist/own-model.js");
  expect(execFileSync(process.execPath, [example, questions, folder], { encoding: "utf8", stdio: "pipe" })).toContain(
    "Balanced accuracy is 100.0 with the right video, against 50.0 with none and 0.0 with another operation's.",
  );
});
