import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readTimelines, STAMP } from "@surgkit/timeline/format";
import { withoutSteps } from "@surgkit/timeline/format/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";

const file = join(scratchFolders()(), "case.json");
const segments = [{ span: { from: 0, to: 1 }, label: "a", confidence: 1, source: "predicted" }];
const timeline = (task, steps, rest = {}) => ({
  ...STAMP,
  operation: "Müller",
  task,
  classes: ["a"],
  segments,
  steps,
  ...rest,
});
const stepsOf = (starts, scores) => starts.map((from) => ({ span: { from, to: from + 0.5 }, scores }));

test("reading without scores says the same, whatever the names and gaps", async () => {
  const names = fc.oneof(fc.string(), fc.constantFrom("}}]", 'é,"steps":[{"span":{"from":', "a}},"));
  const starts = fc.uniqueArray(fc.nat(40).map((half) => half / 2));
  await fc.assert(
    fc.asyncProperty(starts, names, fc.boolean(), fc.boolean(), async (times, name, inOrder, isDecoded) => {
      const steps = stepsOf(inOrder ? times.toSorted((a, b) => a - b) : times, { a: 1e-7, [name]: 0.9 });
      const tasks = [
        timeline("tools", steps, { notices: [name], ...(inOrder && { classes: undefined }) }),
        timeline("tool", steps, isDecoded ? {} : { segments: undefined }),
      ];
      writeFileSync(file, JSON.stringify({ ...STAMP, operation: "Müller", tasks }));
      const [quick, full] = [await readTimelines(file, { scores: false }), await readTimelines(file)];
      expect(quick.map(withoutSteps)).toEqual(full.map(withoutSteps));
    }),
  );
});

test("scores are passed over, but not the truth beside them", async () => {
  const steps = stepsOf(
    Array.from({ length: 9000 }, (_, i) => i / 2),
    { a: 1 },
  );
  writeFileSync(file, JSON.stringify(timeline("phase", steps)));
  expect(await readTimelines(file, { scores: false })).toMatchObject([{ steps: [], covered: [{ from: 0, to: 4500 }] }]);
  writeFileSync(file, JSON.stringify(timeline("phase", steps.with(9, { ...steps[9], labels: ["a"] }))));
  expect((await readTimelines(file, { scores: false }))[0].steps[9].labels).toEqual(["a"]);
});
