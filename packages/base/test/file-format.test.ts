import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FileFormat } from "@surgkit/base/internal";
import { expect, test } from "vitest";
import { z } from "zod";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const scratch = scratchFolders();
const options = {
  name: "surgkit-notes",
  version: 3,
  schema: z.strictObject({ seconds: z.array(z.number()) }),
  migrations: {
    1: ({ minutes }) => ({ seconds: 60 * minutes }),
    2: ({ seconds }) => ({ seconds: [seconds] }),
  },
};
const notes = new FileFormat(options);
const at = { file: "a.json" };

test.each([
  [1, { minutes: 2 }],
  [2, { seconds: 120 }],
  [3, { seconds: [120] }],
])("version %i is read as the newest", (version, contents) => {
  expect(notes.parse({ format: "surgkit-notes", version, ...contents }, at)).toEqual({ seconds: [120] });
});

test.each([
  [{ format: "surgkit-notes", version: 4, other: true }, /^a\.json: .*version 4 .*newer Surgkit.*Upgrade Surgkit/],
  [{ format: "surgkit-split", version: 9 }, 'Its format is "surgkit-split", not "surgkit-notes"'],
  [{ format: "surgkit-notes", version: 0 }, "Its version is 0"],
  [{ format: "surgkit-notes", version: 1.5 }, "Its version is 1.5"],
  [{ format: "surgkit-notes" }, "Its version is missing"],
  [{ seconds: [] }, "names no format"],
  [null, "names no format"],
  [{ format: "surgkit-notes", version: 3, seconds: ["1"] }, "seconds.0: "],
])("%j is refused", (value, message) => {
  expect(() => notes.parse(value, at)).toThrow(message);
});

test("a file that people write needs no stamp, and is then of the newest version", () => {
  const format = new FileFormat({ ...options, handWritten: true });
  expect(format.parse({ seconds: [1] }, at)).toEqual({ seconds: [1] });
  expect(() => format.parse([], at)).toThrow("expected object");
  expect(() => format.parse({ version: 4 }, at)).toThrow("newer Surgkit");
});

test("a version may be text only in a file that people write", () => {
  const stored = { format: "surgkit-notes", version: "1" };
  expect(new FileFormat({ ...options, handWritten: true }).versionOf(stored, at)).toBe(1);
  expect(() => notes.versionOf(stored, at)).toThrow('Its version is "1", and should be a whole number');
});

test("documents and lines are written with their stamp first, and a bad line is named", async () => {
  const [document, lines] = [join(scratch(), "a.json"), join(scratch(), "a.jsonl")];
  await notes.write(document, { seconds: [1] });
  expect(await notes.read(document)).toEqual({ seconds: [1] });
  await notes.writeLines(lines, [{ seconds: [] }]);
  expect(readFileSync(lines, "utf8")).toBe('{"format":"surgkit-notes","version":3,"seconds":[]}\n');
  writeFileSync(lines, "\n{}\n", { flag: "a" });
  const rows = notes.readLines(lines);
  expect((await rows.next()).value.value).toEqual({ seconds: [] });
  await expect(rows.next()).rejects.toThrow("a.jsonl, line 3");
});

test.each(["{", "{}", '{"format":"surgkit-notes","version":3}'])(
  "%s is refused with the format's code",
  async (text) => {
    const file = join(scratch(), "a.json");
    writeFileSync(file, text);
    const format = new FileFormat({ ...options, code: "BAD_CHECKPOINT" });
    await expect(format.read(file)).rejects.toMatchObject({ code: "BAD_CHECKPOINT" });
  },
);
