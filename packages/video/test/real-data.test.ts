import { join } from "node:path";
import { openRecording } from "@surgkit/video";
import { describe, expect, test } from "vitest";
import { expectRefusal, ffmpeg, framesAt } from "./numbered.js";

const data = process.env.SURGKIT_TEST_DATA ?? "";

describe.skipIf(!data)("real footage (needs SURGKIT_TEST_DATA)", () => {
  test.each([
    ["cholec80-video26-32s.mp4", { frameCount: 800, duration: 32, width: 854, height: 480 }, [799, 400, 3]],
    ["autolaparo-zoom-in-1080p.mp4", { width: 1920, height: 1080 }, [200, 17]],
  ])("seeking in %s gives the bytes that decoding from the start does", async (name, facts, indices) => {
    const recording = await openRecording(join(data, "clips", name));
    expect(recording).toMatchObject({ ...facts, notices: [] });
    const select = `-vf select='${indices.map((index) => `eq(n,${index})`).join("+")}',setpts=N/FRAME_RATE/TB`;
    const output = `-frames:v ${indices.length} -f rawvideo -pix_fmt rgb24 -`;
    const expected = await ffmpeg(["-i", [recording.path], select, output]);
    const frames = (await framesAt(recording, indices)).reverse();
    expect(Buffer.concat(frames.map(({ data }) => data)).equals(expected)).toBe(true);
  });

  test("a published clip with no stream is refused", async () => {
    await expectRefusal(openRecording(join(data, "clips", "broken-no-stream.mp4")), "UNREADABLE_VIDEO", "no video");
  });

  test("a CholecT50 folder keeps its frame numbers", async () => {
    const recording = await openRecording(join(data, "cholect50-val", "videos", "VID68"));
    expect(await framesAt(recording, [16])).toMatchObject([{ index: 16, time: 16, width: 448, height: 252 }]);
  });

  test("an Endoscapes folder, which mixes operations, is refused", async () => {
    await expectRefusal(openRecording(join(data, "endoscapes-seg50", "test")), "UNREADABLE_VIDEO", "one operation");
  });
});
