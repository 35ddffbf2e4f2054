import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolders } from "../../testing/scratch.js";
import { importFaults } from "../imports.js";

const scratch = scratchFolders();

function faultsIn(files) {
  const root = scratch();
  const dependencies = { "@surgkit/base": "", "@surgkit/core": "" };
  for (const [file, source] of Object.entries(files)) {
    for (const folder of ["apps", "packages", dirname(file)]) mkdirSync(join(root, folder), { recursive: true });
    writeFileSync(join(root, file), source);
    writeFileSync(join(root, file.split("/src/")[0], "package.json"), JSON.stringify({ dependencies }));
  }
  return importFaults(root);
}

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
  ["apps/cli/src/a.ts", 'import "@surgkit/base/internal";', undefined],
  ["apps/cli/src/a.ts", 'await import("@surgkit/core/internal");', "not public"],
  ["packages/datasets/src/clips/a.ts", 'import "../splits/a.js"; import "./b.js";', undefined],
  ["packages/datasets/src/splits/deep/a.ts", 'import type { A } from "../../clips/a.js";', "later layer"],
  ["packages/datasets/src/clips/a.ts", 'import "../index.js";', "index.js is not a layer"],
  ["packages/datasets/src/loose.ts", 'import "./tables/a.js";', "loose.ts is not a layer"],
])("%s with %s", (file, source, objection) => {
  expect(faultsIn({ [file]: source })).toEqual(objection ? [expect.stringContaining(objection)] : []);
});

test("a circle is named with all its files, and no others", () => {
  const graph = { a: "bd", b: "c", c: "ad", d: "", e: "af", f: "d" };
  const files = Object.entries(graph).map(([name, imported]) => [
    `packages/video/src/${name}.ts`,
    [...imported].map((other) => `import type { T } from "./${other}.js";`).join(""),
  ]);
  const names = [..."abc"].map((name) => `packages/video/src/${name}.ts`).join(", ");
  expect(faultsIn(Object.fromEntries(files))).toEqual([`These import each other in a circle: ${names}.`]);
});
