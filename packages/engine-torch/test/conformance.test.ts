import { conformanceCases } from "@surgkit/core/conformance";
import { createEngine, setup } from "@surgkit/engine-torch";
import { describe, expect, test } from "vitest";
import { loadTorch } from "../src/addon.js";

await setup();
const { addon } = loadTorch();

for (const device of ["cpu", "cuda"]) {
  for (const dtype of ["float32", "bfloat16"] as const) {
    describe.skipIf(device === "cuda" && addon.describeCuda().devices === 0)(`${device}, ${dtype}`, () => {
      test.each(conformanceCases)("$name", async ({ run }) => {
        const before = addon.handleCount();
        run(await createEngine({ device, dtype }));
        expect(addon.handleCount()).toBe(before);
      });
    });
  }
}
