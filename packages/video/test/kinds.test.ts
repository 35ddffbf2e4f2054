import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { openRecording } from "@surgkit/video";
import { describe, expect, test } from "vitest";
import { count, ffmpeg, framesAt, H264, makeVideo, numbersAt, pixelAt, readNumber, scratchFolder } from "./numbered.js";

const at = scratchFolder();
const ffmpegHelp = execFileSync("ffmpeg", ["-v", "error", "-h", "long"], { encoding: "utf8" });
const encoders = execFileSync("ffmpeg", ["-v", "error", "-encoders"], { encoding: "utf8" });
const KEEP_TIMES = `${ffmpegHelp.includes("-fps_mode") ? "-fps_mode" : "-vsync"} passthrough`;
const HEVC = "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params log-level=none:keyint=20:scenecut=0";
const MPEG2 = "-c:v mpeg2video -q:v 3 -g 12 -bf 2 -sc_threshold 1000000000";
const SOUND = "-f lavfi -i sine=d=3";

interface Expected {
  frames?: number;
  first?: number;
  timeOf?: (index: number) => number;
  size?: [number, number];
  notice?: RegExp;
}

/** Reads every frame in one pass, then some backwards, so that each of those takes a seek of its own. */
async function expectExact(path: string, expected: Expected = {}): Promise<void> {
  const { frames = 70, first = 0, timeOf = (index) => index / 25, size = [192, 64], notice } = expected;
  const recording = await openRecording(path);
  expect([recording.frameCount, recording.width, recording.height]).toEqual([frames, ...size]);
  expect(recording.notices).toEqual(notice ? [expect.stringMatching(notice)] : []);
  for (const { index, time } of recording.sample(frames)) expect(time).toBeCloseTo(timeOf(index), 3);
  expect(recording.duration).toBeGreaterThan(timeOf(frames - 1));
  expect(await numbersAt(recording)).toEqual(count(frames, first));
  const backwards = [frames - 1, 40, 39].filter((index) => index < frames);
  expect(await numbersAt(recording, backwards)).toEqual(backwards.map((index) => index + first));
}

const COUNTED = { notice: /decodes from the start/ };

const KINDS: [name: string, args: string, expected?: Expected][] = [
  ["b-frames.mp4", H264],
  ["open-groups.mp4", `${H264}:open-gop=1`],
  ["fragmented.mp4", `${H264} -movflags frag_keyframe+empty_moov`],
  ["ten-bit.mov", `${H264} -pix_fmt yuv422p10le`],
  ["odd-size.mp4", `${H264} -pix_fmt yuv444p -vf scale=191:63,setsar=1`, { size: [191, 63] }],
  ["anamorphic.mp4", `${H264} -vf scale=144:64,setsar=4/3`],
  ["rolling-refresh.mp4", `${H264}:intra-refresh=1 -bf 0`],
  ["-case 7: O'Brien $x %03d é.MP4", H264],
  ["with-sound.mkv", `${SOUND} ${H264} -c:a pcm_s16le`],
  ["hevc-open-groups.mp4", HEVC],
  ["hevc-open-groups.ts", HEVC],
  ["interlaced.m2ts", `${H264} -vf setfield=tff -flags +ildct+ilme`, { notice: /is deinterlaced/ }],
  ["clock-wraps.ts", `${H264} -output_ts_offset 95441.3`],
  ["program-stream.mpg", `${SOUND} ${MPEG2}`],
  ["mpeg2.mxf", MPEG2],
  ["windows-media.wmv", "-c:v wmv2 -q:v 3"],
  ["flash.flv", H264],
  ["vp8.webm", "-c:v libvpx -b:v 300k -g 20"],
  ["mjpeg.avi", "-c:v mjpeg -q:v 3"],
  ["mpeg4-b-frames.avi", "-c:v mpeg4 -q:v 3 -bf 2"],
  ["h264.avi", `${H264} -bf 0`],
  ["h264-b-frames.avi", H264, COUNTED],
  ["raw.h264", H264, COUNTED],
  ["raw.m2v", MPEG2, COUNTED],
];

describe.concurrent("reads exact frames with true times from", () => {
  for (const [name, args, expected] of KINDS) {
    const isEncodable = encoders.includes(` ${/-c:v (\S+)/.exec(args)![1]!} `);
    test.skipIf(!isEncodable)(name, async () => expectExact(await makeVideo(at(name), args), expected));
  }

  test.skipIf(!encoders.includes(" libxvid "))("Xvid, which packs two frames in a packet", async () => {
    const recording = await openRecording(await makeVideo(at("xvid.avi"), "-c:v libxvid -q:v 3 -bf 2 -g 12"));
    // This encoder never hands over its last frames.
    expect(recording.frameCount).toBeGreaterThan(65);
    expect(await numbersAt(recording)).toEqual(count(recording.frameCount));
    expect(await numbersAt(recording, [50, 36, 35])).toEqual([50, 36, 35]);
  });

  test("an open group that the file ends just after", async () => {
    const path = await makeVideo(at("short-group.mp4"), `${H264}:open-gop=1`, { frames: 43 });
    await expectExact(path, { frames: 43 });
  });

  test.skipIf(!encoders.includes(" libvpx "))("VP8 with packets that are never shown", async () => {
    const args = `-c:v libvpx -b:v 100k -auto-alt-ref 1 -lag-in-frames 16 -vf noise=alls=9:allf=t -passlogfile ${at("vp8")}`;
    await makeVideo(at("hidden.webm"), `${args} -pass 1`);
    await expectExact(await makeVideo(at("hidden.webm"), `${args} -pass 2`));
  });

  test("a single frame", async () => expectExact(await makeVideo(at("one.mp4"), H264, { frames: 1 }), { frames: 1 }));

  test("29.97 frames a second", async () => {
    const path = await makeVideo(at("ntsc.mp4"), H264, { rate: "30000/1001" });
    await expectExact(path, { timeOf: (index) => (index * 1001) / 30000 });
  });

  test("a variable rate, with a long pause", async () => {
    const path = await makeVideo(at("variable.mkv"), `${H264} -vf setpts='if(lt(N,30),N,5*N+300)' ${KEEP_TIMES}`);
    const timeOf = (index: number): number => (index < 30 ? index : 5 * index + 300) / 25;
    await expectExact(path, { timeOf, notice: /no frames from 1.16 s to 18 s/ });
  });

  test("a file cut without re-encoding", async () => {
    await ffmpeg(["-ss 0.52 -i", [await makeVideo(at("uncut.mp4"))], "-c copy", [at("cut.mp4")]]);
    await expectExact(at("cut.mp4"), { frames: 57, first: 13 });
  });

  test("a stream that begins between keyframes", async () => {
    const whole = await makeVideo(at("whole.ts"), `${H264} -bf 0`);
    await ffmpeg(["-i", [whole], "-ss 0.2 -c copy -copyinkf", [at("joined-late.ts")]]);
    const recording = await openRecording(at("joined-late.ts"));
    expect(recording.notices[0]).toContain("first 15 frames cannot be decoded");
    expect(recording.at([0])).toEqual([{ index: 0, time: 0.6 }]);
    expect(await numbersAt(recording)).toEqual(count(50, 20));
  });

  test("sound that starts first, on a player's clock", async () => {
    const path = await makeVideo(at("late.mkv"), `${SOUND} ${H264} -c:a pcm_s16le -vf setpts=PTS+1/TB ${KEEP_TIMES}`);
    await expectExact(path, { timeOf: (index) => 1 + index / 25, notice: /first frame at 1 s/ });
  });

  test("a file with cover art", async () => {
    await ffmpeg(["-f lavfi -i color=red:s=32x32 -frames:v 1", [at("cover.png")]]);
    const inputs = ["-i", [at("cover.png")], "-i", [await makeVideo(at("coverless.mp4"))]];
    await ffmpeg([...inputs, "-map 0 -map 1 -c copy -disposition:0 attached_pic", [at("covered.mp4")]]);
    // The muxer stores the cover after the track. Its stream comes first once the two boxes are swapped.
    const bytes = await readFile(at("covered.mp4"));
    const [track, cover] = [bytes.lastIndexOf("trak") - 4, bytes.lastIndexOf("udta") - 4];
    const swapped = [bytes.subarray(0, track), bytes.subarray(cover), bytes.subarray(track, cover)];
    await writeFile(at("covered.mp4"), Buffer.concat(swapped));
    await expectExact(at("covered.mp4"));
  });

  test.each([
    ["restarts", ""],
    ["runs on", "-output_ts_offset 1.6"],
  ])("joined streams whose size changes and whose clock %s", async (name, offset) => {
    const halves = [
      await makeVideo(at(`${name}-1.ts`), `${H264} -bf 0`, { frames: 40 }),
      await makeVideo(at(`${name}-2.ts`), `${H264} -bf 0 -s 96x32 ${offset}`, { frames: 30, first: 40 }),
    ];
    await writeFile(at(`${name}.ts`), Buffer.concat(await Promise.all(halves.map((half) => readFile(half)))));
    const recording = await openRecording(at(`${name}.ts`));
    const frames = await framesAt(recording);
    expect(frames.map(readNumber)).toEqual(count(70));
    expect(frames.map(({ time }) => time)).toEqual(count(70).map((index) => index / 25));
    expect(frames.map(({ width }) => width)).toEqual(count(70).map((index) => (index < 40 ? 192 : 96)));
    expect(await numbersAt(recording, [65, 3])).toEqual([65, 3]);
  });
});

describe.concurrent("shows upright a file that is stored", () => {
  test.each([
    ["turned right", "transpose=clock", [0, -1, 1, 0]],
    ["turned left", "transpose=cclock", [0, 1, -1, 0]],
    ["upside down", "hflip,vflip", [-1, 0, 0, -1]],
    ["mirrored", "hflip", [-1, 0, 0, 1]],
    ["transposed", "transpose=cclock_flip", [0, 1, 1, 0]],
  ])("%s", async (name, filter, matrix) => {
    const path = await makeVideo(at(`${name}.mp4`), `${H264} -vf ${filter}`, { frames: 1, first: 5 });
    const bytes = await readFile(path);
    // The display matrix is 44 bytes after the name of the track header.
    const start = bytes.lastIndexOf("tkhd") + 44;
    [0, 4, 12, 16].forEach((offset, i) => bytes.writeInt32BE(matrix[i]! * 65536, start + offset));
    await writeFile(path, bytes);
    const recording = await openRecording(path);
    expect([recording.width, recording.height, ...(await numbersAt(recording))]).toEqual([192, 64, 5]);
  });
});

describe.concurrent("gives the right colours for", () => {
  test.each([
    ["bt709", "bt709", "tv"],
    ["bt601", "smpte170m", "tv"],
    ["bt709", "bt709", "pc"],
  ])("%s tagged %s in %s range", async (matrix, tag, range) => {
    const path = at(`${matrix}-${range}.mp4`);
    const convert = `-vf scale=out_color_matrix=${matrix}:out_range=${range}:flags=accurate_rnd,format=yuv420p`;
    const red = Buffer.alloc(32 * 32 * 3, Buffer.from([200, 40, 60]));
    const tags = `-colorspace ${tag} -color_range ${range}`;
    await ffmpeg(["-f rawvideo -pixel_format rgb24 -s 32x32 -i -", convert, tags, "-c:v libx264 -qp 0", [path]], red);
    const [frame] = await framesAt(await openRecording(path));
    // The wrong matrix or range is off by more than 8.
    pixelAt(frame!, 16, 16).forEach((value, channel) => expect(Math.abs(value - red[channel]!)).toBeLessThan(4));
  });
});
