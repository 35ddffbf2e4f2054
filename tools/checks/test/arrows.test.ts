import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolders } from "../../testing/scratch.js";
import { brokenArrows } from "../arrows.js";

const scratch = scratchFolders();

test.each([
  ["packages/video/src/a.ts", 'import "@surgkit/base/internal"; import "node:fs";', undefined],
  ["packages/video/src/a.ts", 'import type { Tensor } from "@surgkit/core";', "against the arrows"],
  ["packages/video/src/a.ts", 'await import("@surgkit/core/weights");', "against the arrows"],
  ["packages/video/src/a.ts", 'export * from "../../core/src/index.js";', "outside the package"],
  ["packages/video/src/a.ts", 'import "zod";', "does not list"],
  ["packages/unheard-of/src/a.ts", 'import "@surgkit/core";', "against the arrows"],
  ["packages/temp-kernels/src/tensor/a.ts", 'import "@surgkit/core";', undefined],
  ["packages/temp-kernels/src/a.ts", 'import "@surgkit/core";', "against the arrows"],
  ["packages/temp-kernels/src/a.ts", 'import "./tensor/temp.js";', "needs core"],
  ["apps/cli/src/a.ts", 'import "@surgkit/core";', undefined],
])("%s with %s", (file, source, objection) => {
  const root = scratch();
  for (const folder of ["apps", "packages", dirname(file)]) mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(join(root, file), source);
  const dependencies = { "@surgkit/base": "", "@surgkit/core": "" };
  writeFileSync(join(root, file.split("/src/")[0], "package.json"), JSON.stringify({ dependencies }));
  expect(brokenArrows(root)).toEqual(objection ? [expect.stringContaining(objection)] : []);
});
