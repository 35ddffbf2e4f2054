import { writeFile } from "node:fs/promises";
import { predict } from "@surgkit/eval";
import { expect, test } from "vitest";
import { projectIn } from "../../../packages/datasets/test/project.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { ask, openStudy } from "../src/index.js";
import { refuseWithdrawn } from "../src/library/withdrawn.js";

const scratch = scratchFolders();

test("an excluded clip of version 1 is refused as a command's video, and in a table of questions", async () => {
  const { at, hide } = await projectIn(scratch());
  const clip = at("clips/clips/hospital-case1-670dbe858a/000020-abbb7aa8.mp4");
  await refuseWithdrawn(clip, {});
  await hide({ exclude: [{ from: 3, to: 4 }] });
  const refusal = { code: "EXCLUDED_FOOTAGE" };
  await expect(refuseWithdrawn(clip, {})).rejects.toMatchObject(refusal);
  await expect(ask(clip, ["What is this?"], { reader: false })).rejects.toMatchObject(refusal);
  await expect((await openStudy(clip, { reader: false })).ask(clip, "What is this?")).rejects.toMatchObject(refusal);
  await writeFile(at("q.csv"), `video,question,reference\n${clip},What is this?,Closure.\n`);
  await expect(predict(at("q.csv"), () => "Closure.", { out: at("a.jsonl") })).rejects.toMatchObject(refusal);
});
