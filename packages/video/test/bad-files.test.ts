import { execFileSync } from "node:child_process";
import { appendFile, readFile, writeFile } from "node:fs/promises";
import { openRecording } from "@surgkit/video";
import { describe, expect, test } from "vitest";
import { tryMutations } from "./mutations.js";
import { allIndices, expectRefusal, ffmpeg, framesAt, H264, makeVideo, numbersAt, scratchFolder } from "./numbered.js";
import { makeSeeds } from "./recorders.js";

const at = scratchFolder();
const NOISY = "-vf noise=alls=20:allf=t";
const FAST_START = `${H264} -movflags +faststart`;

function packetsOf(path: string): { start: number; size: number }[] {
  const args = ["-v", "error", "-show_entries", "packet=pos,size", "-of", "json", path];
  const { packets } = JSON.parse(execFileSync("ffprobe", args, { encoding: "utf8" })) as {
    packets: { pos: string; size: string }[];
  };
  return packets.map(({ pos, size }) => ({ start: Number(pos), size: Number(size) }));
}

describe.concurrent("refuses by name", () => {
  test.each([
    ["mp4", FAST_START],
    ["indexed-fragments.mp4", `${H264} -movflags frag_keyframe+empty_moov+global_sidx`],
    ["mkv", H264],
    ["flv", H264],
    ["avi", "-c:v mpeg4"],
    ["wmv", "-c:v wmv2"],
  ])("a truncated %s", async (extension, args) => {
    const path = await makeVideo(at(`truncated.${extension}`), `${args} ${NOISY}`);
    const bytes = await readFile(path);
    await writeFile(path, bytes.subarray(0, Math.floor(bytes.length * 0.7) | 101));
    await expectRefusal(openRecording(path), "UNREADABLE_VIDEO", path, "truncated");
  });

  test.each([
    ["mp4", FAST_START, 0],
    ["avi", "-c:v mpeg4", 8],
  ])("an %s cut exactly between two frames", async (extension, args, chunkHeader) => {
    const path = await makeVideo(at(`clean-cut.${extension}`), args);
    await writeFile(path, (await readFile(path)).subarray(0, packetsOf(path)[66]!.start - chunkHeader));
    await expectRefusal(openRecording(path), "UNREADABLE_VIDEO", path, "truncated");
  });

  test("an MP4 whose index was never written", async () => {
    const path = await makeVideo(at("no-index.mp4"));
    await writeFile(path, (await readFile(path)).subarray(0, 2000));
    await expectRefusal(openRecording(path), "UNREADABLE_VIDEO", path, "no MP4 index");
  });

  test("what is missing, empty or no video", async () => {
    await expectRefusal(openRecording(at("absent.mp4")), "FILE_NOT_FOUND", at("absent.mp4"));
    await expectRefusal(openRecording(""), "INVALID_ARGUMENT", "not the path");
    await writeFile(at("empty.mp4"), "");
    await expectRefusal(openRecording(at("empty.mp4")), "UNREADABLE_VIDEO", at("empty.mp4"), "it is empty");
    await writeFile(at("words.mkv"), "These are only words.\n".repeat(50));
    await expectRefusal(openRecording(at("words.mkv")), "UNREADABLE_VIDEO", at("words.mkv"), "not a video");
    await ffmpeg(["-f lavfi -i sine=d=0.1", [at("sound.mp4")]]);
    await expectRefusal(openRecording(at("sound.mp4")), "UNREADABLE_VIDEO", at("sound.mp4"), "no video stream");
  });

  test("a named pipe, without waiting on it", async () => {
    execFileSync("mkfifo", [at("pipe.mp4")]);
    await expectRefusal(openRecording(at("pipe.mp4")), "UNSUPPORTED_FORMAT", "a pipe");
  });

  test("files that would have ffmpeg read other files", async () => {
    await makeVideo(at("other.ts"));
    await makeVideo(at("still%d.png"), "", { frames: 2 });
    const pointers = {
      "script.mp4": "ffconcat version 1.0\nfile other.ts\n",
      "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:2.8,\nother.ts\n#EXT-X-ENDLIST\n",
      "still%d.png": "a pattern",
    };
    for (const [name, content] of Object.entries(pointers)) {
      await writeFile(at(name), content);
      await expectRefusal(openRecording(at(name)), "UNSUPPORTED_FORMAT", at(name), "not a video file");
    }
  });

  test("frames over the size limit", async () => {
    const path = await makeVideo(at("wide.mkv"), "-c:v ffv1 -vf scale=8200:16,setsar=1", { frames: 1 });
    await expectRefusal(openRecording(path), "UNSUPPORTED_FORMAT", "8200x16", "8192");
  });

  test.each(["mp4", "ts", "vob", "flv"])("frames over the size limit in %s", async (ending) => {
    const path = await makeVideo(at(`vast.${ending}`), `${H264} -vf scale=8400:16,setsar=1`, { frames: 1 });
    await expectRefusal(openRecording(path), "UNSUPPORTED_FORMAT", "8400x16", "8192");
  });

  test("a file that changed after it was opened", async () => {
    const recording = await openRecording(await makeVideo(at("growing.ts")));
    await appendFile(recording.path, Buffer.alloc(188));
    await expectRefusal(framesAt(recording, [0]), "UNREADABLE_VIDEO", "has changed");
  });
});

describe.concurrent("damage in the middle costs only the frames near it", () => {
  test.each([
    ["garbled.mp4", `${H264} -bf 0`, 100, 0.25, 105],
    ["garbled.avi", "-c:v mpeg4 -q:v 3 -g 20 -sc_threshold 1000000000", 100, 0.25, 105],
    ["lost-keyframe.mp4", H264, 100, 0, 105],
    // This packet is shown as frame 104, but frame 102 is predicted from it.
    ["lost-reference.mp4", H264, 101, 0, 102],
  ])("in %s", async (name, args, packet, spared, victim) => {
    const path = await makeVideo(at(name), `${args} ${NOISY}`, { frames: 200 });
    const { start, size } = packetsOf(path)[packet]!;
    await writeFile(path, (await readFile(path)).fill(0, start + Math.floor(size * spared), start + size - 4));
    const recording = await openRecording(path);
    const message = await expectRefusal(
      framesAt(recording, [victim]),
      "UNREADABLE_VIDEO",
      path,
      "damaged",
      `frame ${victim}`,
    );
    expect(await numbersAt(recording, [10, 121, 199])).toEqual([10, 121, 199]);

    const [, from, to] = /exclude (\d+) s to (\d+) s/.exec(message)!.map(Number);
    const remedied = await openRecording(path, { exclude: [{ from: from!, to: to! }] });
    expect(allIndices(remedied).length).toBeGreaterThan(50);
    expect(await numbersAt(remedied)).toEqual(allIndices(remedied));
  });
});

test("damage that the decoder reports is refused also where unwanted frames are skipped", async () => {
  const path = await makeVideo(at("skipped.mp4"), `${H264} ${NOISY}`, { frames: 60 });
  // The slice header of frame 24, which frames 28 and 32 are predicted from.
  const { start, size } = packetsOf(path)[21]!;
  await writeFile(path, (await readFile(path)).fill(0xff, start + 5, start + size));
  const recording = await openRecording(path);
  await expectRefusal(framesAt(recording, [32]), "UNREADABLE_VIDEO", "frame 32");
  expect(await numbersAt(recording, [8, 44])).toEqual([8, 44]);
});

test("a sample of mutated files is read or refused, and nothing else", async () => {
  const outcomes = await tryMutations({ openRecording }, await makeSeeds(at("seeds")), 0, 100);
  expect(outcomes.faults).toEqual([]);
  expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(10);
});
