import { copyFile, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { openRecording } from "@surgkit/video";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { parseManifest } from "../src/manifest/manifest.js";
import {
  allIndices,
  count,
  expectRefusal,
  framesAt,
  H264,
  makeFolder,
  makeVideo,
  pixelAt,
  readNumber,
  scratchFolder,
  writeManifest,
} from "./numbered.js";

const at = scratchFolder();
const SAMPLE = join(import.meta.dirname, "fixtures", "version-1.surgkit.json");
const PARTS = ["part-1.mp4", "part-2.mp4"];
const [BLACK, WHITE] = [
  [0, 0, 0],
  [255, 255, 255],
];

beforeAll(() => Promise.all(PARTS.map((name, i) => makeVideo(at(name), H264, { frames: 50, first: 50 * i }))));

/** A new folder with the two parts of an operation, of two seconds each. */
async function operation(name: string): Promise<(file: string) => string> {
  await mkdir(at(name));
  for (const part of PARTS) await copyFile(at(part), at(name, part));
  return (file) => at(name, file);
}

describe("a manifest", () => {
  test("of version 1 joins files, with a gap, exclusions, a crop and a mask", async () => {
    const file = await operation("sample");
    await copyFile(SAMPLE, file("case.surgkit.json"));
    const recording = await openRecording(file("case.surgkit.json"));
    expect(recording).toMatchObject({ frameCount: 100, duration: 14, width: 192, height: 48, notices: [] });
    const frames = await framesAt(recording);
    const expected = [...count(40, 5), ...count(40, 60)];
    expect(frames.map(({ index }) => index)).toEqual(expected);
    expect(frames.map(readNumber)).toEqual(expected);
    expect(recording.at([44, 60, 99]).map(({ time }) => time)).toEqual([1.76, 12.4, 13.96]);
    for (const frame of frames) {
      expect([pixelAt(frame, 4, 0), pixelAt(frame, 9, 2)]).toEqual([BLACK, BLACK]);
      for (const [x, y] of [
        [3, 0],
        [10, 2],
        [9, 3],
      ])
        expect(pixelAt(frame, x!, y!)[0]).toBeGreaterThan(200);
    }
  });

  test("still hides its spans and regions when one of its files is opened alone, or through a link", async () => {
    const file = await operation("alone");
    await copyFile(SAMPLE, file("case.surgkit.json"));
    await mkdir(file("links"));
    await symlink(file("part-2.mp4"), file("links/renamed.mp4"));
    for (const path of [file("part-2.mp4"), file("links/renamed.mp4")]) {
      const recording = await openRecording(path);
      expect(allIndices(recording)).toEqual(count(40, 10));
      expect(recording.notices).toEqual([expect.stringContaining("is file 2 of 2")]);
      expect(pixelAt((await framesAt(recording, [10]))[0]!, 4, 0)).toEqual(BLACK);
    }
  });

  test("of one file applies inside an operation, on that file's own clock", async () => {
    const file = await operation("nested");
    const [left, right] = [
      { x: 0, y: 0, width: 100, height: 64 },
      { x: 8, y: 0, width: 184, height: 64 },
    ];
    await writeManifest(file("part-2.surgkit.json"), { exclude: [{ from: 0, to: 1 }], crop: left });
    const recording = await openRecording(await writeManifest(file("any name.json"), { files: PARTS, crop: right }));
    expect(allIndices(recording)).toEqual([...count(50), ...count(25, 75)]);
    expect((await framesAt(recording, [0, 75])).map(({ width }) => width)).toEqual([184, 92]);
    expect(recording.notices).toEqual([expect.stringContaining("differ in size")]);
  });

  test("applies under either name and in any letter case, whichever is opened", async () => {
    const file = await operation("names");
    await writeManifest(file("part-1.surgkit.json"), { exclude: [{ from: 0, to: 1 }] });
    await writeManifest(file("PART-1.MP4.Surgkit.JSON"), { exclude: [{ from: 1.6, to: 9 }] });
    for (const name of ["part-1.mp4", "part-1.surgkit.json", "PART-1.MP4.Surgkit.JSON"]) {
      expect(allIndices(await openRecording(file(name)))).toEqual(count(15, 25));
    }
    expect(allIndices(await openRecording(file("part-2.mp4")))).toEqual(count(50));
  });

  test("joins folders, and reads what Windows editors save", async () => {
    await makeFolder(at("windows", "frames", "a"), [0, 3]);
    await makeFolder(at("windows", "frames", "b"), [1]);
    const fields = { format: "surgkit-recording", version: 1, fps: 2, files: ["frames\\a", "frames\\b"] };
    await writeFile(at("windows", "case.json"), `\uFEFF${JSON.stringify(fields, null, 2).replaceAll("\n", "\r\n")}`);
    const frames = await framesAt(await openRecording(at("windows", "case.json")));
    expect(frames.map(readNumber)).toEqual([0, 3, 1]);
    expect(frames.map(({ index, time }) => `${index} at ${time}`)).toEqual(["0 at 0", "3 at 1.5", "5 at 2.5"]);
    expect(pixelAt(frames[0]!, 0, 0)).toEqual(WHITE);
  });

  test("that is broken stops the files that it may be about, and no others", async () => {
    const [own, listed, other] = await Promise.all(
      ["own", "listed", "other"].map((name) => makeFolder(at("broken", name), [0])),
    );
    await writeFile(at("broken", "own.surgkit.json"), "");
    await writeFile(at("broken", "case.surgkit.json"), '{ "files": ["listed"], }');
    await expectRefusal(openRecording(own!), "UNSUPPORTED_FORMAT", "own.surgkit.json", "not valid JSON");
    await expectRefusal(openRecording(listed!), "UNSUPPORTED_FORMAT", "case.surgkit.json");
    expect((await openRecording(other!)).notices[0]).toContain("was not applied");
  });

  test("gets a notice for an exclusion that hides nothing", async () => {
    const path = await makeFolder(at("late", "case"), [0]);
    await writeManifest(`${path}.surgkit.json`, { fps: 1, exclude: [{ from: "1:30", to: "1:40" }] });
    expect((await openRecording(path)).notices).toEqual([expect.stringContaining("from 90 s, after the")]);
  });
});

test.each([
  [{ exclued: [] }, 'Unrecognized key: "exclued"'],
  [{ exclude: [{ start: 1, end: 2 }] }, 'at exclude[0]: Unrecognized keys: "start", "end"'],
  [{ exclude: [{ from: 2, to: 2 }] }, '"to" must be after "from"'],
  [{ exclude: [{ from: "1,5", to: 2 }] }, 'at exclude[0].from: "1,5" is not a time'],
  [{ exclude: [{ from: 1 }] }, "at exclude[0].to: A time is needed"],
  [{ version: 3, newer: true }, "version 3 manifest"],
  [{ format: "other" }, "not a recording's manifest"],
  [{ masks: [{ x: 0.1, y: 0, width: 5, height: 5 }] }, "at masks[0].x"],
  [{ masks: [{ x: 190, y: 0, width: 3, height: 5 }] }, "mask of 3x5 at (190, 0) reaches outside the 192x64 frames"],
  [{ files: [] }, "at files"],
  [{ files: ["elsewhere"] }, "does not list it"],
])("refuses a manifest with %j", async (fields, cause) => {
  const path = await makeFolder(at("refused", "case"), [0]);
  await writeManifest(`${path}.surgkit.json`, fields);
  await expectRefusal(openRecording(path), "UNSUPPORTED_FORMAT", "case.surgkit.json", cause);
});

test("refuses a manifest that leads to no recording", async () => {
  const path = at("lonely.surgkit.json");
  await expectRefusal(openRecording(await writeManifest(path, {})), "UNSUPPORTED_FORMAT", "no recording beside it");
  await writeManifest(path, { files: ["gone.mp4"] });
  await expectRefusal(openRecording(path), "FILE_NOT_FOUND", at("gone.mp4"));
  await writeManifest(path, { files: ["lonely.surgkit.json"] });
  await expectRefusal(openRecording(path), "UNSUPPORTED_FORMAT", "cannot list another");
});

test("refuses a repeated key, which JSON would drop", () => {
  const text = '{"format":"surgkit-recording","version":1,"exclude":[{"from":0,"to":1}],"exclude":[]}';
  expect(() => parseManifest("case.json", text)).toThrow('"exclude" appears twice');
});

test("any file name survives, and any edit gives a manifest or an error that names it", async () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1, unit: fc.constantFrom(...'a"{}:,é ') }), (name) => {
      const text = JSON.stringify({ format: "surgkit-recording", version: 1, files: [name, name] });
      expect(parseManifest("case.json", text).files![1]).toEqual({ path: name, gap: 0 });
    }),
  );
  const sample = await readFile(SAMPLE, "utf8");
  fc.assert(
    fc.property(fc.nat(sample.length), fc.nat(9), fc.oneof(fc.json(), fc.string()), (start, length, inserted) => {
      try {
        parseManifest("case.json", sample.slice(0, start) + inserted + sample.slice(start + length));
      } catch (error) {
        expect(error).toMatchObject({ code: "UNSUPPORTED_FORMAT", message: expect.stringContaining("case.json") });
      }
    }),
    { numRuns: 1000 },
  );
});
