import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { moduleAnswerer } from "../src/index.js";

const folder = scratchFolders()();
const write = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));

test("a module's default export answers, and its text counts as weights", async () => {
  const file = write("own.mjs", "export default { frames: 8, word: 'Yes.', answer() { return this.word; } };");
  const { answer, ...rest } = await moduleAnswerer(file, { frames: 2 });
  expect(answer()).toBe("Yes.");
  expect(rest).toMatchObject({ name: "own.mjs", frames: 2, weightFiles: [file] });
});

test("a module that is absent, or exports no function, is refused", async () => {
  await expect(moduleAnswerer(join(folder, "absent.mjs"))).rejects.toThrow("no such file");
  await expect(moduleAnswerer(write("empty.mjs", "export {};"))).rejects.toThrow("must export by default");
});
