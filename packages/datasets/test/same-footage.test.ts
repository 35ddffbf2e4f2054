import { copyFile, mkdir, readFile, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { auditSplit, readClips } from "@surgkit/datasets";
import { encodeImage } from "@surgkit/video";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { drawNumber, expectRefusal, ffmpeg } from "../../video/test/numbered.js";
import { projectIn } from "./project.js";

const scratch = scratchFolders();
const NO_PIXELS = { pixels: false };

test("a training recording under a test recording's name is refused, or kept on one side", async () => {
  const { at, clips, questions } = await projectIn(scratch());
  await ffmpeg([["-i", at("raw/rec_a.mp4")], "-c copy -f matroska", [at("raw/rec_b.mp4")]]);
  await expectRefusal(clips("a"), "DATA_LEAK", "hospital/case1", "hospital/case2");
  await expectRefusal(questions("b"), "DATA_LEAK", "hospital/case1", "hospital/case2");
  const built = await clips("a", { split: undefined });
  expect(built.manifests).toEqual({ train: { rows: 4, clips: 4, operations: 2 } });
  const { sides, warnings } = await questions("b", { split: undefined });
  expect(sides.train.operations).toHaveLength(2);
  for (const told of [built.warnings, warnings]) expect(told.join()).toContain("hold the same footage");
});

test("a copy of a test recording stays out of pretraining, and the audit ties its clips to the original", async () => {
  const { at, clips } = await projectIn(scratch());
  await mkdir(at("spare"));
  await copyFile(at("raw/rec_b.mp4"), at("spare/other.mp4"));
  await clips("a", { unlabelled: [at("spare")] });
  expect((await readClips(at("a/pretrain.jsonl"))).map(({ operation }) => operation)).toEqual(["hospital/case1"]);

  const footage = { passed: false, overlaps: [{ reason: "footage" }] };
  expect(await auditSplit(at("spare"), at("a/test.jsonl"), NO_PIXELS)).toMatchObject({ ...footage, leakedRows: 2 });
  expect(await auditSplit(at("spare"), at("qa/test.jsonl"), NO_PIXELS)).toMatchObject(footage);
  const loose = (await readClips(at("a/test.jsonl"))).map(({ video }) => [{ video }]);
  expect(await auditSplit(...loose, NO_PIXELS)).toMatchObject(footage);
  expect(await auditSplit(at("spare"), at("a/train.jsonl"), NO_PIXELS)).toMatchObject({ passed: true });
});

test("equal stills leak, unless they are blank", async () => {
  const folder = scratch();
  const pictures = { black: { ...drawNumber(0), data: new Uint8Array(192 * 64 * 3) }, five: drawNumber(5) };
  for (const side of ["train", "test"]) {
    await mkdir(join(folder, side));
    for (const [name, image] of Object.entries(pictures))
      await writeFile(join(folder, side, `${side}-${name}.png`), encodeImage(image, "png"));
  }
  const { overlaps } = await auditSplit(join(folder, "train"), join(folder, "test"), NO_PIXELS);
  expect(overlaps).toMatchObject([{ reason: "footage", test: expect.stringContaining("five") }]);
});

test("a build resumes whatever its files' times, and sees other footage of the same size and time", async () => {
  const { at, clips } = await projectIn(scratch());
  const [file, other] = [at("raw/rec_b.mp4"), at("other.mp4")];
  await ffmpeg([["-i", file], "-vf negate -preset veryfast", [other]]);
  // Both are filled to one size with a box that players pass over.
  const fill = async (source) => {
    const bytes = Buffer.alloc(20_000);
    const length = (await readFile(source)).copy(bytes);
    bytes.writeUInt32BE(bytes.length - length, length);
    bytes.write("free", length + 4);
    await writeFile(file, bytes);
    await utimes(file, 5, 5);
  };
  await clips("a");
  await fill(file);
  expect((await clips("a")).written).toBe(0);
  await fill(other);
  await expectRefusal(clips("a"), "INVALID_ARGUMENT", "other recordings");
  expect((await clips("a", { rebuild: true })).written).toBe(2);
});
