import { join } from "node:path";
import { openStudy } from "@surgkit/study";
import { Decisions } from "@surgkit/study/privacy";
import { openRecording } from "@surgkit/video";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { H264, makeVideo } from "../../video/test/numbered.js";

const scratch = scratchFolders();

test("a copy leaves a dismissed mask off, but not other text in its place, nor what only an earlier screening found", async () => {
  const root = scratch();
  const path = await makeVideo(join(scratch(), "case.mp4"), H264, { frames: 80, rate: "10", first: 700 });
  const line = { x: 20, y: 4, width: 60, height: 8, seen: { from: 0, to: 1 } };
  const [recording, decisions] = [await openRecording(path), new Decisions(join(root, "decisions"))];
  await decisions.suggest(recording, { outside: [{ from: 1, to: 2 }], masks: [line] }, { id: "first", caveat: "" });
  const { id } = (await decisions.review(recording)).suggestions.find(({ mask }) => mask);
  await decisions.decide(recording, { id: "one", author: "Ada", decision: { suggestion: id, verdict: "dismissed" } });

  const [drifted, longer, later] = [
    { ...line, x: 18, width: 66 },
    { ...line, width: 120 },
    { ...line, seen: { from: 6, to: 7 } },
  ];
  const screener = { id: "second", caveat: "", screen: async () => ({ outside: [], masks: [drifted, longer, later] }) };
  await using study = await openStudy(path, { cache: { directory: join(root, "store") } });
  const options = { out: join(root, "out"), screener };
  await expect(study.deidentify({ ...options, decisions: join(root, "typo") })).rejects.toThrow("not a folder");
  const { operations } = await study.deidentify({ ...options, decisions: join(root, "decisions") });
  expect(operations).toMatchObject([{ removed: [{ from: 1, to: 2, reason: "suggested" }], masks: [longer, later] }]);
});
