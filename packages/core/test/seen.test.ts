import { join } from "node:path";
import { PseudonymKey } from "@surgkit/base/internal";
import { SeenOperations } from "@surgkit/core/training";
import { afterEach, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { digestPath } from "../src/training/operation.js";

const scratch = scratchFolders();
afterEach(() => vi.unstubAllEnvs());

const LEAK = { code: "DATA_LEAK", message: expect.stringContaining("--allow-seen") };
const stored = async (seen, options) => SeenOperations.read(JSON.parse(JSON.stringify(await seen.toRecord(options))));
const trainedOn = (...trained) => stored(SeenOperations.nothing().with({ trained }));
const sideOf = async (seen, item, key) => (await seen.check([item], { allowSeen: true, key })).sides[0];

/** Returns the key's file of the user that it replaces. */
async function becomeAnotherUser() {
  const { file } = await PseudonymKey.open();
  vi.stubEnv("SURGKIT_HOME", scratch());
  return file;
}

async function hiddenBy(key, name) {
  const operation = key.hide("operation", name);
  await key.save();
  return { operation, pseudonyms: key.name };
}

test("footage is refused under any name, and a name with any footage", async () => {
  const seen = await trainedOn({ operation: "hospital/Roe", sourceIds: ["f1"], files: ["/videos/roe.mp4"] });
  for (const item of [
    { operation: "hospital/Doe", sourceIds: ["clip", "f1"] },
    { operation: "hospital/Doe", sourceIds: ["f2"], files: ["/videos/roe.mp4"] },
    { operation: "hospital/Roe", sourceIds: ["f2"] },
    { operation: "other", video: "hospital/Roe" },
  ])
    await expect(seen.check([item])).rejects.toMatchObject(LEAK);
  const unseen = await seen.check([{ operation: "hospital/Doe", sourceIds: ["f2"] }]);
  expect(unseen).toEqual({ sides: [undefined], doubts: [], notices: [] });
});

test.each([
  ["hospital/A", "A", "trained"],
  ["A", "hospital/A", "trained"],
  ["hospital/A", "unlabelled/videos/A.mp4", "trained"],
  ["unlabelled/videos/A.mp4", "hospital/A", "trained"],
  ["unlabelled/videos/A.mp4", "A", "trained"],
  ["OP-07", "op7", "trained"],
  ["1-23", "12-3", undefined],
  ["hospital/A", "clinic/A", undefined],
  ["unlabelled/monday/A.mp4", "unlabelled/tuesday/A.mp4", undefined],
])("after %s, %s is %s", async (trained, operation, side) => {
  expect(await sideOf(await trainedOn({ operation: trained }), { operation })).toBe(side);
});

test("records and notices name nobody, also after a record of version 1", async () => {
  const old = await SeenOperations.read({
    operations: { trained: ["hospital/Roe"], validated: ["hospital/Poe"] },
    sources: { trained: [digestPath("/videos/roe.mp4")], validated: [] },
  });
  const onward = old.with({ trained: [{ operation: "hospital/Doe" }, { operation: "hospital/Roe" }] });
  const footage = [{ operation: "Roe" }, { operation: "x", files: ["/videos/roe.mp4"] }, { operation: "Poe" }];
  const { sides, notices } = await (await stored(onward)).check(footage, { allowSeen: true });
  expect(sides).toEqual(["trained", "trained", "validated"]);
  expect(notices).toEqual([expect.stringContaining("2 of these 3"), expect.stringContaining("1 of these 3")]);
  const written = JSON.stringify([await onward.toRecord(), onward, notices]);
  expect(written).not.toMatch(new RegExp(`[RDP]oe|hospital|${digestPath("/videos/roe.mp4")}`));
  expect((await stored(onward)).operations.trained).toEqual(["hospital/Doe", "hospital/Roe"]);
});

test("pseudonyms of the user's own key compare with plain names, either way round", async () => {
  const hidden = await hiddenBy(await PseudonymKey.open(), "hospital/A");
  expect(await sideOf(await trainedOn({ operation: "hospital/A" }), hidden)).toBe("trained");
  expect(await sideOf(await trainedOn(hidden), { operation: "A" })).toBe("trained");
  expect((await (await trainedOn(hidden)).check([{ operation: "hospital/B" }])).notices).toEqual([]);
});

test("a set's pseudonyms of another key are refused until that key is given", async () => {
  const key = await PseudonymKey.open(join(scratch(), "key.json"));
  const hidden = { ...(await hiddenBy(key, "hospital/A")), sourceIds: ["f1"] };
  const plain = (operation) => ({ operation, sourceIds: ["f2"] });
  for (const [seen, item, side] of [
    [await trainedOn(hidden), plain("A"), "trained"],
    [await trainedOn(hidden), plain("hospital/B"), undefined],
    [await trainedOn(plain("hospital/A")), hidden, "trained"],
    [await trainedOn(plain("hospital/B")), hidden, undefined],
  ]) {
    await expect(seen.check([item])).rejects.toThrow(/cannot be checked.*--key.*--allow-seen/);
    expect(await seen.check([item], { key: key.file, allowSeen: true })).toMatchObject({
      sides: [side],
      doubts: [],
    });
  }
});

test("another person's model is checked by ids, says that names were not compared, and takes their key", async () => {
  const record = await SeenOperations.nothing()
    .with({ trained: [{ operation: "hospital/A", sourceIds: ["f1"] }] })
    .toRecord();
  const withoutIds = await (
    await SeenOperations.read({ operations: { trained: ["hospital/A"], validated: [] } })
  ).toRecord();
  const key = await becomeAnotherUser();
  const seen = await SeenOperations.read(record);
  const encodedAgain = [{ operation: "hospital/A", sourceIds: ["f2"] }];
  expect(seen.operations).toEqual(record.operations);
  await expect(seen.check([{ operation: "B", sourceIds: ["f1"] }])).rejects.toMatchObject(LEAK);
  expect((await seen.check(encodedAgain)).notices).toEqual([expect.stringContaining("names were not compared")]);
  await expect(seen.check(encodedAgain, { key })).rejects.toThrow("is trained on hospital/A");
  await expect((await SeenOperations.read(withoutIds)).check(encodedAgain)).rejects.toThrow("cannot be checked");
});
