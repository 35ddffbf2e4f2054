import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeVideo } from "@surgkit/video";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const folder = scratchFolders()();

test("subtitles load as phases, and the frames after the last are unlabelled", async () => {
  await writeVideo(join(folder, "a.mp4"), Array(6).fill({ width: 32, height: 32, data: new Uint8Array(32 * 32 * 3) }), {
    fps: 1,
  });
  writeFileSync(
    join(folder, "a.srt"),
    "1\r\n00:00:00,000 --> 00:00:02,500\r\nAccess\r\n\r\n2\r\n00:00:02,500 --> 00:00:04,000\r\nClosure\r\n",
  );
  const report = join(folder, "report.html");
  const stdout = execFileSync(process.execPath, [join(import.meta.dirname, "../dist/own-loader.js"), folder, report], {
    encoding: "utf8",
  });
  expect(stdout).toMatch(/^{"phase":{"Access":1,"Closure":1}}\nUnlabelled frames: 2, such as frame 4/);
  expect(readFileSync(report, "utf8")).toContain('alt="Closure"');
});
