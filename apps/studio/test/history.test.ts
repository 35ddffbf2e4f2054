import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { History } from "../src/history/files.js";

const FIXTURES = join(import.meta.dirname, "fixtures/history-v3");

test("an answer is saved privately in version 3's form, and one that is damaged or newer becomes a notice", async () => {
  const folder = mkdtempSync(join(tmpdir(), "surgkit-history-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [name] = readdirSync(FIXTURES);
  const text = readFileSync(join(FIXTURES, name), "utf8");
  const [entry, history, file] = [JSON.parse(text), new History(folder), join(folder, name)];
  await history.save(entry);
  expect([readFileSync(file, "utf8"), statSync(file).mode & 0o777]).toEqual([text, 0o600]);

  for (const [contents, cause] of [
    ["{", "it is not JSON"],
    [JSON.stringify({ ...entry, source: undefined }), "source"],
    [JSON.stringify({ ...entry, version: 2, answer: { ...entry.answer, answer: undefined } }), "answer.guess"],
    [JSON.stringify({ ...entry, version: 4 }), "It is a version 4"],
  ]) {
    writeFileSync(file, contents);
    const notice = expect.stringContaining(`The answer in ${file} cannot be read: ${cause}`);
    expect(await history.read(entry.recording, undefined)).toEqual({ saved: [], notices: [notice] });
  }
});
