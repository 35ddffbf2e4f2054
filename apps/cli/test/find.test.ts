import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeFolder } from "../../../packages/video/test/numbered.js";
import { emptyCache, run, scratch } from "./support.js";

test("find takes examples in any number of flags, and by label needs no encoder", async () => {
  const [folder, module, table] = [scratch(), join(scratch(), "own.mjs"), join(scratch(), "phases.csv")];
  await makeFolder(join(folder, "one"), [0, 1, 2, 3, 4, 5], 300);
  await makeFolder(join(folder, "two"), [2, 3, 4, 5, 6, 7], 400);
  const encode = "async ([{ time }]) => ({ data: new Float32Array(8).fill(1, time, time + 1), shape: [8] })";
  writeFileSync(module, `export default { id: "one-hot clock", frames: 1, encode: ${encode} };`);
  const examples = ["--like", "one@3", "one@0:03.5", "--like", `${join(folder, "one")}@3`, "--unlike", "one@0"];
  const like = await run(["find", folder, ...examples, "--encoder", module, "--top", "1", "--json"], emptyCache());
  expect(JSON.parse(like.stdout).moments).toMatchObject([{ recording: join(folder, "two"), from: 3, to: 4, time: 3 }]);

  // Its best frame is at 2.02 s, and 0:02 could not be given back as an example.
  const late = await run(["find", folder, "--like", "one@2.1", "--fps", "0.99", "--encoder", module, "--top", "1"]);
  expect(late.stdout).toMatch(/two +0:00:02 +0:00:03 +0:00:02\.1 /);

  writeFileSync(table, "video,start,end,phase\none,1,3,Clipping\ntwo,4,6,Clipping\n");
  const flags = ["--label", "clipping", "--labels", table, "--top", "1", "--encoder", "absent.mjs"];
  const { stdout, stderr } = await run(["find", folder, ...flags]);
  expect(stdout).toMatch(/1 +one +0:00:01 +0:00:03 +Clipping +labelled\n$/);
  expect(stderr).toContain("1 of 2 moments");

  const predicted = await run(["find", folder, "--label", "clipping", "--predictions", table]);
  expect(predicted.stdout).toMatch(/two .* predicted.*\nSome are predicted by a model that has no validation/);
});
