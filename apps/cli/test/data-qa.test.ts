import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeImage } from "@surgkit/video";
import { expect, test } from "vitest";
import { json, scratch } from "./support.js";

test(
  "builds questions from a table of captions, and verifies, disputes and settles one through sheets",
  { timeout: 60_000 },
  async () => {
    const folder = scratch();
    const [table, set, sheet] = ["data/captions.csv", "set", "sheet.csv"].map((name) => join(folder, name));
    const image = encodeImage({ width: 8, height: 8, data: new Uint8Array(192) }, "png");
    for (const name of ["left", "right"]) {
      mkdirSync(join(folder, "data", name), { recursive: true });
      for (const frame of [0, 1]) writeFileSync(join(folder, "data", name, `${frame}.png`), image);
    }
    writeFileSync(table, "recording,caption\nleft,The duct is clipped.\nright,The field is dry.\n");

    const built = await json(["data", "build", "qa", "table", table, "--test", "right", "--no-pixels", "--out", set]);
    expect(built.tasks.find(({ task }) => task === "SSD")).toMatchObject({ train: 1, val: 0, test: 1 });
    expect(built.tasks.find(({ task }) => task === "CVSA").needs).toMatch(/criteria/);

    expect(await json(["data", "qa", "sample", set, "--part", "test", "--out", sheet])).toEqual({ rows: 1, of: 1 });
    writeFileSync(sheet, readFileSync(sheet, "utf8").replace(/,,,\n$/, "accept,,,\n"));
    expect(await json(["data", "qa", "review", set, sheet, "--reviewer", "A"])).toMatchObject({
      saved: 1,
      verified: 1,
    });
    const row = JSON.parse(readFileSync(join(set, "test.jsonl"), "utf8"));
    expect(row).toMatchObject({ reference: "The field is dry.", subset: "hospital", verified: true });

    const review = (file, reviewer, cells) => {
      const filled = join(folder, "filled.csv");
      writeFileSync(filled, readFileSync(file, "utf8").replace(/(?<=dry\.,,,,,,)(accept)?,,,/, cells));
      return json(["data", "qa", "review", set, filled, "--reviewer", reviewer]);
    };
    await review(sheet, "a", "edit,,It is wet.,");
    expect(await review(sheet, "B", "reject,,,")).toMatchObject({ verified: 0, disputed: 1 });
    expect((await json(["data", "qa", "status", set])).disputed).toEqual([row.id]);
    const disputes = join(folder, "disputes.csv");
    await json(["data", "qa", "sample", set, "--disputed", "--out", disputes]);
    expect(readFileSync(disputes, "utf8")).toContain('A: edit to ""It is wet.""\nB: reject');
    expect(await review(disputes, "B", "edit,,It is wet.,")).toMatchObject({ verified: 1, disputed: 0, warnings: [] });
  },
);
