import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { convertFromLlava, convertToLlava, readQuestions } from "../../src/index.js";

const folder = scratchFolders()();
const at = (name) => join(folder, name);

test("a file of questions goes to LLaVA's form and back, and neither replaces its input", async () => {
  writeFileSync(at("q.csv"), "video,question,answer\ncase.mp4,Is it dry?,Yes.\n");
  expect(await convertToLlava(at("q.csv"), { out: at("llava.json"), clips: false })).toEqual({ questions: 1 });
  await expect(convertToLlava(at("q.csv"), { out: at("q.csv") })).rejects.toThrow("is the file to export");

  const options = { out: at("back.jsonl"), onWarning: vi.fn() };
  expect(await convertFromLlava(at("llava.json"), options)).toEqual({ questions: 1, absentVideos: 1 });
  expect(options.onWarning).toHaveBeenCalledWith(expect.stringContaining("case.mp4"));
  expect(await readQuestions(options.out)).toMatchObject([{ question: "Is it dry?", reference: "Yes." }]);
  await expect(convertFromLlava(at("llava.json"), options)).rejects.toThrow("must be a new file");
});
