import { statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PseudonymKey, userKeyFile } from "@surgkit/base/internal";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const scratch = scratchFolders();

test("jobs that start together get one key, which only its owner can read, and keep each other's names", async () => {
  const keys = await Promise.all([1, 2, 3].map(() => PseudonymKey.open()));
  expect(new Set(keys.map(({ name }) => name)).size).toBe(1);
  const hidden = keys.map((key, i) => key.hide("patient", `Patient ${i}`));
  await Promise.all(keys.map((key) => key.save()));
  const later = await PseudonymKey.open();
  expect(hidden.map((pseudonym) => later.reveal(pseudonym))).toEqual(["Patient 0", "Patient 1", "Patient 2"]);
  expect([userKeyFile(), dirname(userKeyFile())].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
});

test("a key of version 1 gives the pseudonyms that it always gave", async () => {
  const file = join(scratch(), "key.json");
  writeFileSync(file, JSON.stringify({ format: "surgkit-pseudonyms", version: 1, secret: "ab".repeat(32), names: {} }));
  const key = await PseudonymKey.read(file);
  expect([key.name, key.hide("patient", "Ann Lee")]).toEqual(["e524eda6", "patient-32fc6227b9129ed2"]);
});

test.each(["", "null", '{"secret": "ab", "names": {}}', '{"format": "surgkit-split"}'])(
  "the damaged key %j is refused, not replaced",
  async (text) => {
    const file = join(scratch(), "key.json");
    writeFileSync(file, text);
    await expect(PseudonymKey.open(file)).rejects.toMatchObject({ code: "BAD_DATA" });
  },
);
