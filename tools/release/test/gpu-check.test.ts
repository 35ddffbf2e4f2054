// The bundle leaves the workspace, so only running it shows that it carries all that it loads.
import { execa } from "execa";
import { expect, test } from "vitest";
import { chosenLibtorch } from "../../../packages/engine-torch/src/setup.js";
import { ROOT } from "../../workspace.js";

test.skipIf(process.platform !== "linux")("the bundle for a GPU builds both addons and passes on the CPU", async () => {
  const run = execa({ cwd: ROOT, preferLocal: true, env: { LIBTORCH: chosenLibtorch().path, OUT: "" } });
  await run`tsx tools/gpu-check/main.ts`;
  const { stdout } = await run`sh gpu-check/run.sh --device cpu --tests-only`;
  expect(stdout).toMatch(/^\d{2,} passed, 0 failed\.$/m);
});
