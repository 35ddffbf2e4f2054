import { execFileSync } from "node:child_process";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import {
  changeExclusions,
  cutClips,
  identifyRecording,
  openRecording,
  provenanceOf,
  whyWithdrawn,
} from "@surgkit/video";
import { describe, expect, test } from "vitest";
import { allIndices, count, expectRefusal, framesAt, H264, makeVideo, numbersAt, pixelAt } from "./numbered.js";
import { scratchFolder, writeManifest } from "./numbered.js";

const at = scratchFolder();
const VOB = "-f lavfi -i sine=d=4 -c:v mpeg2video -q:v 5 -g 15 -bf 2 -sc_threshold 1000000000";

/** Cuts 100 frames at these shares of their bytes, each rounded down to a whole `unit`. */
async function split(name: string, args: string, shares: number[], unit = 1, first = 0) {
  await mkdir(at(name));
  const ending = name.split(".")[1];
  const bytes = await readFile(
    await makeVideo(at(`whole-${name}`), `${args} -vf noise=alls=8:allf=t`, { frames: 100, first }),
  );
  const cuts = [0, ...shares.map((share) => unit * Math.floor((share * bytes.length) / unit)), bytes.length];
  const files = count(shares.length + 1).map((i) => at(name, `${i}.${ending}`));
  for (const [i, file] of files.entries()) await writeFile(file, bytes.subarray(cuts[i], cuts[i + 1]));
  const write = (fields = {}) => writeManifest(at(name, "all.surgkit.json"), { files, ...fields });
  return { files, write, manifest: await write() };
}

describe.concurrent("files that were cut by size give every frame at its time", () => {
  test.each([
    ["packs.vob", VOB, [0.3, 0.62], 2048],
    ["bytes.vob", VOB, [0.41, 0.99], 1],
    ["packets.ts", H264, [0.3, 0.62], 188],
    ["bytes.ts", `${H264} -output_ts_offset 95440.3`, [0.5, 0.9], 1],
    ["finished.mkv", H264, [0.3, 0.62], 1],
    ["live.mkv", `${H264} -live 1`, [0.3, 0.62], 1],
    ["index-last.mp4", H264, [0.3, 0.62], 1],
    ["fragmented.mp4", `${H264} -movflags frag_keyframe+empty_moov`, [0.5], 1],
    ["bare.h264", H264, [0.3, 0.62], 1],
    ["stream.nut", H264, [0.5], 1],
    ["finished.avi", "-c:v mpeg4 -q:v 5", [0.5], 1],
  ])("%s", async (name, args, shares, unit) => {
    const { manifest } = await split(name, args, shares, unit);
    const [recording, whole] = [await openRecording(manifest), await openRecording(at(`whole-${name}`))];
    expect(recording.notices).toHaveLength(whole.notices.length);
    expect(recording.sample(200)).toEqual(whole.sample(200));
    expect(recording.duration).toBeCloseTo(4, 6);
    expect(await numbersAt(recording)).toEqual(count(100));
    expect(await numbersAt(recording, [99, 61, 30])).toEqual([99, 61, 30]);
    expect((await identifyRecording(manifest)).id).toBe(recording.id);
    const path = at(`${name}-clip.mp4`);
    await cutClips(recording, [{ path, frames: recording.at([80, 81]), fps: 25 }], { shortSide: 32 });
    expect(await numbersAt(await openRecording(path))).toEqual([80, 81]);
  });
});

test("files that were recorded apart, or have a gap between them, are not joined, and junk is not swallowed", async () => {
  const { files, write } = await split("apart.ts", H264, [0.5], 188);
  const alone = await Promise.all(files.map((file) => openRecording(file)));
  const gapped = await openRecording(await write({ files: [files[0], { path: files[1], gap: 5 }] }));
  expect(gapped.frameCount).toBe(alone[0].frameCount + alone[1].frameCount);
  const other = await makeVideo(at("other.ts"), H264, { frames: 10, first: 500 });
  expect((await openRecording(await write({ files: [...files, other] }))).frameCount).toBe(110);
  await writeFile(at("junk.ts"), "These are only words.\n".repeat(500));
  await expectRefusal(openRecording(await write({ files: [...files, at("junk.ts")] })), "UNREADABLE_VIDEO", "junk.ts");
});

test.each([
  ["zeros.ts", H264, 0, 1],
  ["zeros after a cut.ts", H264, 0, 0.8],
  ["zeros.vob", VOB, 0, 1],
  ["words.vob", VOB, "These are only words.\n", 1],
])("a file that failed to copy is not taken for the end of a stream: %s", async (name, args, filling, share) => {
  const { files, manifest } = await split(`failed ${name}`, args, [share]);
  await writeFile(files[1], Buffer.alloc(188 * 2048, filling));
  await expectRefusal(openRecording(manifest), "UNREADABLE_VIDEO", files[1]);
});

test.each([
  ["tail.ts", H264, 188],
  ["tail.vob", VOB, 2048],
])("a last file with no keyframe is still joined: %s", async (name, args, unit) => {
  const { manifest } = await split(name, args, [0.99], unit);
  expect(await numbersAt(await openRecording(manifest))).toEqual(count(100));
});

describe("exclusions", () => {
  const hiddenOf = async (path) => {
    const shown = await numbersAt(await openRecording(path));
    return count(100, Math.floor(shown[0] / 100) * 100)
      .filter((number) => !shown.includes(number))
      .map((number) => number % 100);
  };

  test("of a manifest from when its files were timed apart still hide the same frames", async () => {
    const { files, write } = await split("older.vob", VOB, [0.5], 2048, 100);
    const [first, second] = await Promise.all(files.map((file) => openRecording(file)));
    const [ref] = second.at([3]);
    const [number] = await numbersAt(second, [3]);
    const from = first.duration + ref.time;
    const exclude = [{ from: from - 0.01, to: from + 0.03 }];
    const manifest = await write({ exclude });
    const onOneClock = Math.ceil((from - 0.01) * 25);
    expect(onOneClock).not.toBe(number - 100);
    expect(await hiddenOf(manifest)).toEqual([number - 100, onOneClock].sort());
    expect((await openRecording(manifest)).notices).toEqual([expect.stringContaining('"joined": true')]);
    expect(allIndices(await openRecording(files[1]))).not.toContain(3);
    expect(await hiddenOf(await write({ exclude, joined: true }))).toEqual([onOneClock]);
  });

  test("that are saved now hide just their span, and follow each file", async () => {
    const { files, manifest } = await split("newer.ts", H264, [0.5], 188, 200);
    await changeExclusions(await openRecording(manifest), () => ({ exclude: [{ from: 3, to: 3.2 }], masks: [] }));
    expect(await hiddenOf(manifest)).toEqual(count(5, 75));
    await rename(files[1], at("moved.ts"));
    expect(await numbersAt(await openRecording(at("moved.ts")))).toEqual([...count(15, 260), ...count(20, 280)]);
  });

  test("of one file alone also hide the frames at the cut, and withdraw what was made of them", async () => {
    const { files, manifest } = await split("seam.ts", `${H264} -bf 0`, [0.5], 188, 300);
    const recording = await openRecording(manifest);
    const before = (await openRecording(files[0])).frameCount;
    const made = await provenanceOf(recording, recording.at([58]));
    expect([before < 58, await whyWithdrawn(made)]).toEqual([true, undefined]);
    await writeManifest(`${files[1]}.surgkit.json`, { exclude: [{ from: 0, to: 1 }] });
    const hidden = await hiddenOf(manifest);
    expect(hidden).toEqual(count(hidden.length, before));
    expect([hidden.includes(60), await whyWithdrawn(made)]).toEqual([true, "excluded"]);
  });

  test("of one file alone hide the frames at a cut that falls within a keyframe", async () => {
    const { files, manifest } = await split("key.ts", `${H264} -bf 0`, [0.5], 188, 500);
    const bytes = await readFile(at("whole-key.ts"));
    const args = ["-v", "error", "-show_entries", "packet=pos", "-of", "json", at("whole-key.ts")];
    const cut = Number(JSON.parse(execFileSync("ffprobe", args, { encoding: "utf8" })).packets[40].pos) + 250;
    await writeFile(files[0], bytes.subarray(0, cut));
    await writeFile(files[1], bytes.subarray(cut));
    await writeManifest(`${files[0]}.surgkit.json`, { exclude: [{ from: 1.4, to: 1.6 }] });
    expect(await hiddenOf(manifest)).toEqual(count(25, 35));
  });

  test("of a stream whose later files have no header are those of the whole", async () => {
    const { files, manifest, write } = await split("masked.mkv", H264, [0.5], 1, 400);
    const made = await provenanceOf(await openRecording(manifest));
    const masks = [{ x: 0, y: 0, width: 8, height: 8 }];
    await writeManifest(`${files[1]}.surgkit.json`, { masks });
    await expectRefusal(openRecording(manifest), "UNSUPPORTED_FORMAT", "has no clock of its own");
    await rm(`${files[1]}.surgkit.json`);
    await write({ masks });
    expect(await whyWithdrawn(made)).toBe("masked");
    for (const path of [manifest, at("whole-masked.mkv")])
      expect(pixelAt((await framesAt(await openRecording(path), [90]))[0], 4, 4)).toEqual([0, 0, 0]);
  });
});
