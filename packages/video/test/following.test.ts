import { existsSync } from "node:fs";
import { copyFile, cp, mkdir, readdir, readFile, rename, rm, stat, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  changeExclusions,
  cutClips,
  exportFrames,
  identifyRecording,
  liftExclusions,
  listExclusions,
  openRecording,
  provenanceOf,
  readExclusions,
  whyWithdrawn,
} from "@surgkit/video";
import { writeDerivedManifest } from "@surgkit/video/internal";
import { afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import {
  allIndices,
  count,
  expectRefusal,
  ffmpeg,
  framesAt,
  H264,
  makeFolder,
  makeVideo,
  numbersAt,
  pixelAt,
  scratchFolder,
  writeManifest,
} from "./numbered.js";

const shared = scratchFolder();
let [at, cases] = [shared, 0];
const SECOND = { exclude: [{ from: 1, to: 2 }] };
const LESS_SECOND = [...count(25), ...count(20, 50)];
const indicesOf = async (path, options?) => allIndices(await openRecording(path, options));
const remux = async (from, to, before = "", after = "") => (
  await ffmpeg([before, "-i", [from], "-c copy", after, [to]]),
  to
);
const adding = (span) => (current) => ({ ...current, exclude: [...current.exclude, span] });

beforeAll(() => Promise.all([makeVideo(shared("a.mp4")), makeVideo(shared("b.mp4"), H264, { first: 100 })]));
beforeEach(async () => {
  const folder = shared(`case-${cases++}`);
  at = (...names) => join(folder, ...names);
  await mkdir(at("raw"), { recursive: true });
  await Promise.all(["a", "b"].map((name) => copyFile(shared(`${name}.mp4`), at("raw", `${name}.mp4`))));
});
afterEach(() => void vi.unstubAllEnvs());

async function exclude(fields: object = SECOND, name = "a") {
  await writeManifest(at("raw", `${name}.surgkit.json`), fields);
  return openRecording(at("raw", `${name}.mp4`));
}

test("a span follows its footage through a copy, a new container and a rename, and says so without the old name", async () => {
  await exclude();
  await copyFile(at("raw/a.mp4"), at("copy.mp4"));
  await remux(at("raw/a.mp4"), at("copy.ts"));
  await rename(at("raw/a.mp4"), at("renamed.mp4"));
  await rm(at("raw"), { recursive: true });
  for (const name of ["copy.mp4", "copy.ts", "renamed.mp4"])
    expect(await numbersAt(await openRecording(at(name)))).toEqual(LESS_SECOND);
  const recording = await openRecording(at("renamed.mp4"));
  expect(recording.notices).toEqual([expect.stringMatching(/^What a manifest elsewhere hid .*surgkit exclusions/)]);
  expect(await readExclusions(recording)).toMatchObject({
    exclude: [],
    hidesAnything: true,
    remembered: [{ span: SECOND.exclude[0] }],
  });
});

test("a one-off exclusion does not follow", async () => {
  expect(await indicesOf(at("raw/a.mp4"), SECOND)).toEqual(LESS_SECOND);
  expect([await indicesOf(at("raw/a.mp4")), await listExclusions()]).toEqual([count(70), []]);
});

test("a span lands on the same pictures of a trimmed copy, either way round", async () => {
  await remux(at("raw/a.mp4"), at("raw/trimmed.mp4"), "-ss 0.52");
  await exclude({ exclude: [{ from: 0, to: 0.2 }] }, "trimmed");
  const plain = await exclude();
  expect(await numbersAt(plain)).toEqual([...count(13), ...count(7, 18), ...count(20, 50)]);
  expect(await numbersAt(await openRecording(at("raw/trimmed.mp4")))).toEqual([...count(7, 18), ...count(20, 50)]);
});

test.each([90, 180, 270])(
  "a mask and a crop land on the same pixels of a copy that is turned by %i degrees",
  async (degrees) => {
    const turned = await remux(at("raw/a.mp4"), at("turned.mp4"), `-display_rotation ${degrees}`).catch(() =>
      remux(at("raw/a.mp4"), at("turned.mp4"), "", `-metadata:s:v rotate=${degrees}`),
    );
    // The first 16 columns are white, so what is left of them shows where the mask fell.
    const plain = await exclude({
      masks: [{ x: 2, y: 4, width: 6, height: 10 }],
      crop: { x: 0, y: 2, width: 12, height: 20 },
    });
    const [[upright], [other]] = [await framesAt(plain, [0]), await framesAt(await openRecording(turned), [0])];
    const turn = (rows) => rows[0].map((_, x) => rows.map((row) => row.at(-1 - x)));
    const litOf = (frame) =>
      count(frame.height).map((y) => count(frame.width).map((x) => pixelAt(frame, x, y)[0] > 128));
    expect(
      litOf(upright)
        .flat()
        .filter((lit) => !lit),
    ).toHaveLength(60);
    expect(litOf(other)).toEqual(count(degrees / 90).reduce(turn, litOf(upright)));
  },
);

test("a manifest that the recording has left still adds and lifts", async () => {
  await exclude();
  await rename(at("raw/a.mp4"), at("renamed.mp4"));
  await writeManifest(at("raw/a.surgkit.json"), { exclude: [{ from: 0, to: 1 }] });
  expect(await indicesOf(at("renamed.mp4"))).toEqual(count(45, 25));
  await writeManifest(at("raw/a.surgkit.json"), {});
  expect(await indicesOf(at("renamed.mp4"))).toEqual(count(70));
});

test("a manifest that has moved with its recording still lifts", async () => {
  await exclude();
  await rename(at("raw"), at("moved"));
  await writeManifest(at("moved/a.surgkit.json"), {});
  expect(await indicesOf(at("moved/a.mp4"))).toEqual(count(70));

  await writeManifest(at("moved/a.surgkit.json"), SECOND);
  await openRecording(at("moved/a.mp4"));
  await cp(at("moved"), at("other disk"), { recursive: true });
  await rm(at("moved"), { recursive: true });
  await changeExclusions(await openRecording(at("other disk/a.mp4")), () => ({ exclude: [], masks: [] }));
  expect(await indicesOf(at("other disk/a.mp4"))).toEqual(count(70));
});

test("deleting a manifest lifts nothing, and nor does making another in its place", async () => {
  const recording = await exclude();
  await rm(at("raw/a.mp4.surgkit.json"), { force: true });
  await rename(at("raw/a.surgkit.json"), at("raw/a.mp4.surgkit.json"));
  await openRecording(at("raw/a.mp4"));
  await rm(at("raw/a.mp4.surgkit.json"));
  await changeExclusions(recording, adding({ from: 0, to: 1 }));
  expect(await indicesOf(at("raw/a.mp4"))).toEqual(count(20, 50));
});

test("a name that is used again for other footage neither lifts nor adds", async () => {
  await exclude();
  await rename(at("raw/a.mp4"), at("first.mp4"));
  await rename(at("raw/b.mp4"), at("raw/a.mp4"));
  await exclude({ exclude: [{ from: 0, to: 1 }] });
  await rename(at("raw/a.mp4"), at("second.mp4"));
  expect([await indicesOf(at("first.mp4")), await indicesOf(at("second.mp4"))]).toEqual([LESS_SECOND, count(45, 25)]);
});

test("the command's lift lasts, and is refused while the manifest is still that recording's", async () => {
  await exclude({ exclude: [{ from: 0, to: 9 }] }).catch(() => undefined);
  const [given] = await listExclusions({ path: at("raw/a.mp4") });
  await expectRefusal(liftExclusions([given.handle]), "INVALID_ARGUMENT", "a.surgkit.json still gives");
  await rename(at("raw/a.mp4"), at("renamed.mp4"));
  await expectRefusal(openRecording(at("renamed.mp4")), "INVALID_ARGUMENT", "surgkit exclusions");
  expect(await listExclusions({ path: at("renamed.mp4") })).toMatchObject([
    { handle: given.handle, inManifest: false },
  ]);
  await expectRefusal(liftExclusions([given.handle, "0123"]), "INVALID_ARGUMENT", '"0123"');
  await liftExclusions([given.handle]);
  expect([await indicesOf(at("renamed.mp4")), await listExclusions()]).toEqual([count(70), []]);
});

test("an edit to an operation's manifest in another folder reaches its files, and a set on any machine", async () => {
  await mkdir(at("ops"));
  const operation = { files: ["../raw/a.mp4", { path: "../raw/b.mp4", gap: 0.2 }] };
  const manifest = await writeManifest(at("ops/case.surgkit.json"), { ...operation, exclude: [{ from: 0, to: 1 }] });
  await writeDerivedManifest(at("qa/recordings/case.json"), { path: manifest }, { skip: [{ from: 2, to: 3 }] });
  await writeManifest(manifest, { ...operation, exclude: [{ from: 4, to: 5 }] });
  expect([await indicesOf(at("raw/a.mp4")), await indicesOf(at("raw/b.mp4"))]).toEqual([count(70), LESS_SECOND]);
  const inSet = [...count(50), ...LESS_SECOND.map((index) => 70 + index)];
  expect(await indicesOf(at("qa/recordings/case.json"))).toEqual(inSet);
  vi.stubEnv("SURGKIT_HOME", at("another home"));
  expect(await indicesOf(at("qa/recordings/case.json"))).toEqual(inSet);
});

test("reading one file of an operation remembers what it hides of the others", async () => {
  await writeManifest(at("raw/case.surgkit.json"), { files: ["a.mp4", "b.mp4"], exclude: [{ from: 3.8, to: 4.8 }] });
  await openRecording(at("raw/a.mp4"));
  await rename(at("raw/b.mp4"), at("renamed.mp4"));
  await rm(at("raw"), { recursive: true });
  expect(await indicesOf(at("renamed.mp4"))).toEqual(LESS_SECOND);
});

test("frames that a version 1 question set leaves out for lack of a label stay in the recording", async () => {
  await mkdir(at("qa/recordings"), { recursive: true });
  await writeFile(at("qa/questions.json"), JSON.stringify({ format: "surgkit-question-set", version: 1 }));
  const manifest = await writeManifest(at("qa/recordings/a.json"), { files: ["../../raw/a.mp4"], ...SECOND });
  expect([await indicesOf(manifest), await indicesOf(at("raw/a.mp4"))]).toEqual([LESS_SECOND, count(70)]);
});

test.each(["by hand", "through the library"])(
  "restoring an operation's span, saved %s, leaves the equal one of its file",
  async (how) => {
    await exclude();
    const manifest = await writeManifest(at("case.surgkit.json"), {
      files: ["raw/a.mp4"],
      ...(how === "by hand" && SECOND),
    });
    if (how !== "by hand") await changeExclusions(await openRecording(manifest), adding(SECOND.exclude[0]));
    await changeExclusions(await openRecording(manifest), () => ({ exclude: [], masks: [] }));
    expect(JSON.parse(await readFile(at("raw/a.surgkit.json"), "utf8")).exclude).toEqual(SECOND.exclude);
    expect(await indicesOf(manifest)).toEqual(LESS_SECOND);
  },
);

test("a folder's span follows renumbered copies, and an image that is picked by name", async () => {
  const folder = await makeFolder(at("frames"), count(5));
  await writeManifest(`${folder}.surgkit.json`, SECOND);
  await openRecording(folder, { prefix: "0.png" });
  await mkdir(at("copy"));
  for (const number of count(5)) await copyFile(at("frames", `${number}.png`), at("copy", `f_${25 * number}.png`));
  expect(await numbersAt(await openRecording(at("copy"), { fps: 25 }))).toEqual([0, 2, 3, 4]);
  await expectRefusal(openRecording(at("copy"), { prefix: "f_25.png" }), "INVALID_ARGUMENT", "no frames");
});

test("a clip, and a clip of that, answer to a manifest that is written afterwards, wherever they go", async () => {
  const recording = await openRecording(at("raw/a.mp4"));
  const cut = (from, name, indices) =>
    cutClips(from, [{ path: at(name), frames: from.at(indices), fps: 25 }], { shortSide: 64 });
  await cut(recording, "early.mp4", [10, 20, 60]);
  await cut(recording, "late.mp4", count(10, 45));
  await cut(await openRecording(at("late.mp4")), "again.mp4", [0, 1]);
  expect((await identifyRecording(at("again.mp4"))).sourceIds).toContain(recording.id);
  await rename(at("again.mp4"), at("raw/moved.mp4"));
  await writeManifest(at("raw/a.surgkit.json"), SECOND);
  for (const clip of [at("late.mp4"), at("raw/moved.mp4")])
    await expectRefusal(openRecording(clip), "EXCLUDED_FOOTAGE", clip, "excluded");
  expect(await numbersAt(await openRecording(at("early.mp4")))).toEqual([10, 20, 60]);
  await writeManifest(at("raw/a.surgkit.json"), { masks: [{ x: 0, y: 0, width: 4, height: 4 }] });
  await expectRefusal(identifyRecording(at("early.mp4")), "EXCLUDED_FOOTAGE", "masked");
});

test("what was made under masks stands until more is hidden", async () => {
  const halves = [0, 10].map((x) => ({ x, y: 0, width: 10, height: 10 }));
  const provenance = await provenanceOf(await exclude({ masks: halves, crop: { x: 0, y: 0, width: 100, height: 64 } }));
  const after = async (fields) => (await writeManifest(at("raw/a.surgkit.json"), fields), whyWithdrawn(provenance));
  expect(
    await after({
      masks: [
        { x: 5, y: 0, width: 15, height: 10 },
        { x: 100, y: 0, width: 5, height: 5 },
      ],
    }),
  ).toBeUndefined();
  expect(await after({ masks: [{ x: 5, y: 0, width: 16, height: 10 }] })).toBe("masked");
  expect(await after({ crop: { x: 0, y: 0, width: 99, height: 64 } })).toBe("masked");
  expect(await after(SECOND)).toBe("excluded");
});

test("a recording that was opened earlier gives no frame that has been excluded since", async () => {
  const recording = await openRecording(at("raw/a.mp4"));
  await changeExclusions(recording, adding(SECOND.exclude[0]));
  expect(await numbersAt(recording, [24])).toEqual([24]);
  await expectRefusal(numbersAt(recording, [25]), "EXCLUDED_FOOTAGE", "since it was opened");
  await expectRefusal(
    cutClips(recording, [{ path: at("c.mp4"), frames: [{ index: 30 }], fps: 25 }]),
    "EXCLUDED_FOOTAGE",
  );
  expect(existsSync(at("c.mp4"))).toBe(false);
});

test("exported frames that have been excluded since are refused, and go at the next export", async () => {
  const recording = await openRecording(at("raw/a.mp4"));
  await exportFrames(recording, recording.at([0, 30]), at("out"));
  expect(await numbersAt(await openRecording(at("out")))).toEqual([0, 30]);
  const after = await exclude();
  await expectRefusal(openRecording(at("out")), "EXCLUDED_FOOTAGE");
  expect((await exportFrames(after, after.at([1]), at("out"))).notices[0]).toContain("Removed 1 earlier");
  expect(await readdir(at("out"))).toEqual(["000000.png", "000001.png"]);
});

test("the record is its owner's alone, a damaged one stops its footage, and a home that cannot be written is told", async () => {
  const { id } = await exclude();
  const file = join(process.env.SURGKIT_HOME, "footage", `${id}.json`);
  expect([(await stat(file)).mode & 0o777, (await stat(join(file, ".."))).mode & 0o777]).toEqual([0o600, 0o700]);
  await writeFile(file, "{");
  await expectRefusal(openRecording(at("raw/a.mp4")), "BAD_DATA", file);
  await writeFile(file, JSON.stringify({ format: "surgkit-footage", version: 2, sightings: [] }));
  await expectRefusal(openRecording(at("raw/a.mp4")), "BAD_DATA", file, "newer Surgkit");
  await writeFile(file, JSON.stringify({ format: "surgkit-footage", version: 1 }));
  await expectRefusal(openRecording(at("raw/a.mp4")), "BAD_DATA", file, "Delete it");
  vi.stubEnv("SURGKIT_HOME", at("raw/b.mp4", "home"));
  const recording = await openRecording(at("raw/a.mp4"));
  expect([allIndices(recording), recording.notices]).toEqual([
    LESS_SECOND,
    [expect.stringContaining("was not remembered")],
  ]);
});

test("a span keeps its pictures when an earlier file of its operation is trimmed, and gains those that it now falls on", async () => {
  await mkdir(at("ops"));
  const files = ["../raw/a.mp4", "../raw/b.mp4"];
  const manifest = await writeManifest(at("ops/case.surgkit.json"), { files, exclude: [{ from: 3.8, to: 4 }] });
  await openRecording(manifest);
  await rename(await remux(at("raw/a.mp4"), at("trimmed.mp4"), "-ss 0.52"), at("raw/a.mp4"));
  expect(await indicesOf(at("raw/b.mp4"))).toEqual([...count(25), ...count(8, 30), ...count(27, 43)]);
  await writeManifest(manifest, { files });
  expect(await indicesOf(at("raw/b.mp4"))).toEqual(count(70));
});

test("a gap that is corrected moves its spans", async () => {
  for (const [gap, first] of [
    [0, 25],
    [1, 0],
  ]) {
    await writeManifest(at("raw/case.surgkit.json"), { files: [{ path: "a.mp4", gap }], ...SECOND });
    expect(await indicesOf(at("raw/a.mp4"))).toEqual([...count(first), ...count(45 - first, first + 25)]);
  }
});

test("after a trim in place, old spans stay on their pictures, and new ones reach a copy", async () => {
  await exclude({ exclude: [{ from: 0.6, to: 0.8 }] });
  await rename(at("raw/a.mp4"), at("copy.mp4"));
  await remux(at("copy.mp4"), at("raw/a.mp4"), "-ss 0.52");
  await writeManifest(at("raw/a.surgkit.json"), {
    exclude: [
      { from: 0.6, to: 0.8 },
      { from: 2, to: 9 },
    ],
  });
  expect(await indicesOf(at("copy.mp4"))).toEqual([...count(15), ...count(8, 20), ...count(30, 33)]);
  await writeManifest(at("raw/a.surgkit.json"), {});
  expect(await indicesOf(at("copy.mp4"))).toEqual(count(70));
});

test("a link that has gone leaves nothing that the manifest cannot lift", async () => {
  await exclude();
  await symlink(at("raw/a.mp4"), at("link.mp4"));
  expect(await listExclusions({ path: at("link.mp4") })).toHaveLength(1);
  await rm(at("link.mp4"));
  await openRecording(at("raw/a.mp4"));
  expect(allIndices(await exclude({}))).toEqual(count(70));
});

test("listing one file's exclusions also remembers those of its operation's others, though one is absent", async () => {
  await writeManifest(at("raw/case.surgkit.json"), {
    files: ["a.mp4", "b.mp4", "absent.mp4"],
    exclude: [{ from: 3.8, to: 4.8 }],
  });
  await listExclusions({ path: at("raw/a.mp4") });
  await rename(at("raw/b.mp4"), at("renamed.mp4"));
  expect(await indicesOf(at("renamed.mp4"))).toEqual(LESS_SECOND);
});

test("what was made from footage answers to a new manifest where that has since been opened, or has lost an image", async () => {
  const [video, folder] = [
    await openRecording(at("raw/a.mp4")),
    await openRecording(await makeFolder(at("frames"), count(5))),
  ];
  const made = [await provenanceOf(video, [{ index: 30 }]), await provenanceOf(folder, [{ index: 1 }])];
  await rename(at("raw/a.mp4"), at("renamed.mp4"));
  await openRecording(at("renamed.mp4"));
  await rm(at("frames/0.png"));
  for (const name of ["renamed", "frames"]) await writeManifest(at(`${name}.surgkit.json`), SECOND);
  expect(await Promise.all(made.map((provenance) => whyWithdrawn(provenance)))).toEqual(["excluded", "excluded"]);
});
