import { mkdir, readFile } from "node:fs/promises";
import { changeExclusions, listSources, openRecording, readExclusions } from "@surgkit/video";
import { expect, test } from "vitest";
import { allIndices, count, expectRefusal, makeFolder, scratchFolder, writeManifest } from "./numbered.js";

const at = scratchFolder();
const adding = (span) => (current) => ({ ...current, exclude: [...current.exclude, span] });
const indicesOf = async (path) => allIndices(await openRecording(path));

test("changes that are made at once are all kept, in a manifest that is made for them", async () => {
  const recording = await openRecording(await makeFolder(at("new"), count(6)));
  expect(await readExclusions(recording)).toMatchObject({ exclude: [], hidesAnything: false });
  await Promise.all([1, 3, 4].map((from) => changeExclusions(recording, adding({ from, to: from + 1 }))));
  expect(await indicesOf(at("new"))).toEqual([0, 2, 5]);
  await changeExclusions(recording, () => ({ exclude: [], masks: [] }));
  expect(await indicesOf(at("new"))).toEqual(count(6));
});

test("an operation's manifest keeps its other keys, and its change reaches each file", async () => {
  const files = [await makeFolder(at("a"), count(3)), await makeFolder(at("b"), count(3))];
  const crop = { x: 8, y: 4, width: 32, height: 16 };
  const manifest = await writeManifest(at("whole.surgkit.json"), { files: ["a", { path: "b", gap: "0:02" }], crop });
  expect(await listSources(manifest)).toEqual(files);
  await changeExclusions(await openRecording(manifest), adding({ from: 5, to: 6 }));
  expect(await indicesOf(files[1])).toEqual([1, 2]);
  expect(await readExclusions(await openRecording(files[1]))).toMatchObject({
    exclude: [],
    visible: crop,
    hidesAnything: true,
  });
});

test.each([
  [adding({ from: 0, to: 9 }), "INVALID_ARGUMENT", "would exclude all"],
  [() => ({ exclude: Array(30_000).fill({ from: 0, to: 1 }), masks: [] }), "UNSUPPORTED_FORMAT", "at most 1 MB"],
  [adding({ from: 2, to: 1 }), "UNSUPPORTED_FORMAT", '"to" must be after'],
  [
    (current) => ({ ...current, masks: [{ x: 190, y: 0, width: 9, height: 9 }] }),
    "UNSUPPORTED_FORMAT",
    "reaches outside",
  ],
])(
  "a change that would stop the recording from opening is refused, and nothing is written (%#)",
  async (change, code, phrase) => {
    const manifest = await writeManifest(at("kept.surgkit.json"), { exclude: [{ from: 0, to: 1 }] });
    const [before, recording] = [
      await readFile(manifest, "utf8"),
      await openRecording(await makeFolder(at("kept"), count(3))),
    ];
    await expectRefusal(changeExclusions(recording, change), code, phrase);
    expect(await readFile(manifest, "utf8")).toBe(before);
  },
);

const nothing = () => ({ exclude: [], masks: [] });
const changing = async (path, change) => changeExclusions(await openRecording(path), change);

test("a change to an operation's manifest that lies elsewhere reaches each file on its own clock, and so does its undoing", async () => {
  await mkdir(at("raw"));
  const files = [await makeFolder(at("raw/a"), count(4)), await makeFolder(at("raw/b"), count(4), 10)];
  await writeManifest(at("raw/b.surgkit.json"), { fps: 2, exclude: [{ from: 1.5, to: 2 }] });
  const operation = { fps: 2, files: ["raw/a", { path: "raw/b", gap: 1 }] };
  const [manifest, copy] = await Promise.all(
    ["far", "copy"].map((name) => writeManifest(at(`${name}.surgkit.json`), operation)),
  );
  const masks = [{ x: 0, y: 0, width: 8, height: 8 }];
  expect(await changing(manifest, () => ({ exclude: [{ from: 1.5, to: 3.5 }], masks }))).toEqual({ notices: [] });
  expect(await Promise.all([...files, copy].map(indicesOf))).toEqual([
    [0, 1, 2],
    [1, 2],
    [0, 1, 2, 5, 6],
  ]);
  expect((await readExclusions(await openRecording(files[0]))).masks).toEqual(masks);
  expect((await readExclusions(await openRecording(copy))).hidden).toEqual([
    { from: 1.5, to: 3.5 },
    { from: 4.5, to: 5 },
  ]);
  await changing(manifest, nothing);
  expect(await Promise.all(files.map(indicesOf))).toEqual([count(4), count(3)]);
  expect((await readExclusions(await openRecording(files[0]))).hidesAnything).toBe(false);
});

test("a file whose own manifest cannot take the change is named", async () => {
  await mkdir(at("shared"));
  await Promise.all(["a", "b"].map((name) => makeFolder(at(`shared/${name}`), count(3))));
  await writeManifest(at("shared/a.surgkit.json"), { files: ["a", "b"] });
  const manifest = await writeManifest(at("apart.surgkit.json"), { files: ["shared/a"] });
  const { notices } = await changing(manifest, adding({ from: 0, to: 1 }));
  expect([notices, await indicesOf(manifest)]).toEqual([
    [expect.stringContaining(`not cover ${at("shared/a")}`)],
    [1, 2],
  ]);
});

test("a folder's exclusions keep the rate in force, and two rates in one operation are refused", async () => {
  const [fast, slow] = [await makeFolder(at("fast"), count(3)), await makeFolder(at("slow"), count(3))];
  const operation = await writeManifest(at("rated.surgkit.json"), { files: ["fast"], fps: 25 });
  await changing(fast, adding({ from: 0.04, to: 0.08 }));
  expect([await indicesOf(fast), await indicesOf(operation)]).toEqual([
    [0, 2],
    [0, 2],
  ]);
  await changing(fast, nothing);
  const mixed = await writeManifest(at("mixed.surgkit.json"), { files: ["fast", "slow"] });
  await expectRefusal(changing(mixed, adding({ from: 0, to: 1 })), "INVALID_ARGUMENT", "differ in frame rate");
  await changeExclusions(await openRecording(slow, { fps: 29.97 }), adding({ from: 0, to: 0.01 }));
  expect(allIndices(await openRecording(slow, { fps: 29.97 }))).toEqual([1, 2]);
});
