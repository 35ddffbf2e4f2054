// Installs the tarballs into empty folders outside the checkout, and uses them as a user would.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findProgram } from "@surgkit/base/internal";
import { writeVideo } from "@surgkit/video";
import { beforeAll, describe, expect, test } from "vitest";
import { scratchFolders } from "../../testing/scratch.js";
import { entryPoints, publishedWorkspaces, ROOT } from "../../workspace.js";
import { packAll, packPrebuilt, tarballPath } from "../tarballs.js";

const LONG = 1_200_000;
const MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct";
const TINY = join(ROOT, "packages/surgtemp/test/fixtures/models/smolvlm");
const PREBUILT = `@surgkit/temp-kernels-${process.platform}-${process.arch}`;
const packages = publishedWorkspaces();
const scratch = scratchFolders();
const out = scratch();

// Without what `npm test` adds, so that nothing can be found in the checkout.
const userEnvironment = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_local)|NODE_PATH|VITEST)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.startsWith(ROOT))
    .join(delimiter),
};

function attempt(cwd, [program, ...args], env = {}) {
  return spawnSync(program, args, { cwd, env: { ...userEnvironment, ...env }, encoding: "utf8" });
}

function run(cwd, command, env) {
  const { status, stdout, stderr } = attempt(cwd, command, env);
  expect(status, `${command.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

function install(names, flags = []) {
  const folder = scratch();
  writeFileSync(join(folder, "package.json"), '{ "private": true }');
  run(folder, [
    "npm",
    "install",
    "--no-audit",
    "--no-fund",
    "--prefer-offline",
    ...flags,
    ...names.map((name) => tarballPath(out, name)),
  ]);
  return folder;
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => [name, lstatSync(join(folder, name))]);
const codeBlocks = (readme) =>
  [...readFileSync(readme, "utf8").matchAll(/^```js\n([^]*?)^```$/gm)].map(([, code]) => code);

beforeAll(async () => {
  await packPrebuilt(out, "cpu");
  packAll(out);
}, LONG);

test.each(packages.map(({ manifest }) => manifest.name))("%s passes publint and are-the-types-wrong", (name) => {
  const tarball = tarballPath(out, name);
  const bin = (tool) => join(ROOT, "node_modules/.bin", tool);
  run(out, [bin("publint"), "run", "--strict", tarball]);
  // Node's own require() loads ES modules in every version that we support; the tests below use it.
  run(out, [bin("attw"), "--profile=esm-only", "--no-definitely-typed", tarball]);
  expect(run(out, ["tar", "-tzf", tarball]).split("\n")).toEqual(
    expect.arrayContaining(["package/README.md", "package/LICENSE"]),
  );
});

describe("@surgkit/temp-kernels alone", { timeout: LONG }, () => {
  const alone = ["@surgkit/base", "@surgkit/temp-kernels"];
  const [example] = codeBlocks(join(ROOT, "packages/temp-kernels/README.md"));
  const node = (code) => [process.execPath, "--input-type=module", "--eval", code];

  test("is under 10 MB, has no engine, and runs its prebuilt binary with no compiler", () => {
    const folder = install([...alone, PREBUILT]);
    const files = filesIn(join(folder, "node_modules"));
    expect(files.reduce((bytes, [, { size }]) => bytes + size, 0)).toBeLessThan(10e6);
    expect(files.filter(([name]) => /torch|tensorflow|@surgkit\/core/.test(name))).toEqual([]);
    const cache = scratch();
    expect(run(folder, node(example), { PATH: "", SURGKIT_CACHE: cache })).toContain("2227");
    expect(readdirSync(cache)).toEqual([]);
  });

  test("compiles its own sources when the prebuilt binary does not load, and writes nothing beside them", () => {
    const folder = install([...alone, PREBUILT]);
    const prebuilt = join(folder, "node_modules", PREBUILT);
    writeFileSync(
      join(
        prebuilt,
        readdirSync(prebuilt).find((name) => name.endsWith(".node")),
      ),
      "for another glibc",
    );
    const env = { SURGKIT_CACHE: scratch() };
    expect(attempt(folder, node(example.replace(/^await setup.*/m, "")), env).stderr).toMatch(
      /does not load.*"surgkit setup"/,
    );
    expect(attempt(folder, node(example), { ...env, PATH: "" }).stderr).toContain(
      "Needed but not on PATH: c++, cmake, make",
    );

    const snapshot = () => filesIn(folder).map(([name, { mtimeMs }]) => [name, mtimeMs]);
    const before = snapshot();
    expect(run(folder, node(example), env)).toContain("2227");
    expect(snapshot()).toEqual(before);
  });
});

test(
  "@surgkit/video alone reads a file with no set-up, and writes nothing beside its sources",
  { timeout: LONG },
  () => {
    const folder = install(["@surgkit/base", "@surgkit/video"]);
    const snapshot = () => filesIn(join(folder, "node_modules")).map(([name, { mtimeMs }]) => [name, mtimeMs]);
    const before = snapshot();
    writeFileSync(join(folder, "example.mjs"), codeBlocks(join(ROOT, "packages/video/README.md"))[0]);
    const example = [process.execPath, "example.mjs", join(ROOT, "packages/video/test/fixtures/numbered.mp4")];
    const env = { SURGKIT_CACHE: scratch() };
    expect(attempt(folder, example, { ...env, PATH: "" }).stderr).toMatch(/Needed but not .*c\+\+, cmake, make/);
    expect(run(folder, example, env)).toContain("frame 79 is at 3.16 s");
    expect(snapshot()).toEqual(before);
  },
);

describe("every package together", { timeout: LONG }, () => {
  const specifiers = packages.flatMap(entryPoints).map(({ specifier }) => specifier);
  const nodes = [process.execPath, ...(process.env.SURGKIT_TEST_NODES?.split(delimiter) ?? [])];
  let project;
  const surgkit = (...args) => ["npx", "--no-install", "surgkit", ...args];

  beforeAll(async () => {
    const tools = ["typescript@~6.0", "@types/node@20"];
    project = install([PREBUILT, ...packages.map(({ manifest }) => manifest.name)], tools);
    const frame = (i) => ({
      width: 64,
      height: 64,
      data: new Uint8Array(64 * 64 * 3).map((_, at) => (at * (i + 1) * (1 + (at % 3))) % 251),
    });
    await writeVideo(join(project, "case.mp4"), [0, 1].map(frame), { fps: 1 });
    await writeVideo(join(project, "longer.mp4"), [...Array(16).keys()].map(frame), { fps: 1 });
    for (const engine of ["torch", "tfjs"]) run(project, surgkit("setup", "--engine", engine));
  }, LONG);

  test("nothing that was installed has an install script", () => {
    const lock = JSON.parse(readFileSync(join(project, "package-lock.json"), "utf8"));
    expect(Object.keys(lock.packages).filter((name) => lock.packages[name].hasInstallScript)).toEqual([]);
  });

  test.each(nodes)("%s imports and requires each entry point, and answers on both engines", (node) => {
    const script = `for (const name of ${JSON.stringify(specifiers)}) {
      const required = Object.keys(require(name));
      import(name).then((imported) => assert.deepEqual(Object.keys(imported), required));
      assert.notEqual(required.length, 0);
    }`;
    run(project, [node, "--eval", script]);
    const ask = [
      "node_modules/.bin/surgkit",
      "ask",
      "longer.mp4",
      "What?",
      "--model",
      TINY,
      "--dtype=float32",
      "--max-tokens=8",
      "--no-cache",
    ];
    const [torch, tfjs] = ["torch", "tfjs"].map((engine) => run(project, [node, ...ask, "--engine", engine]));
    expect(torch).toMatch(/Unverified guess: \S/);
    expect(tfjs).toBe(torch);
  });

  test("the declarations compile, from an ES module and from CommonJS", () => {
    const source = specifiers
      .map((name, i) => `import * as entry${i} from "${name}";\nconsole.log(entry${i});\n`)
      .join("");
    for (const name of ["types.mts", "types.cts"]) writeFileSync(join(project, name), source);
    const options = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2023", "--types", "node"];
    run(project, ["node_modules/.bin/tsc", ...options, "types.mts", "types.cts"]);
  });

  test.skipIf(!process.env.SURGKIT_TEST_DATA)("both engines give one answer about a real clip", () => {
    const clip = join(process.env.SURGKIT_TEST_DATA, "clips/cholec80-video26-32s.mp4");
    const ask = [
      "ask",
      clip,
      "Which instruments appear?",
      "--model",
      MODEL,
      "--frames=3",
      "--top-k=2",
      "--max-tokens=16",
      "--dtype=float32",
      "--no-cache",
    ];
    const [torch, tfjs] = ["torch", "tfjs"].map((engine) => run(project, surgkit(...ask, "--engine", engine)));
    expect(torch).toMatch(/Unverified guess: [A-Z][\w\s,.'"-]{10,}/);
    expect(tfjs).toBe(torch);
  });

  const readmes = ["README.md", ...packages.map(({ folder }) => `${folder}/README.md`)];
  test.each(readmes)("the code in %s runs", (readme) => {
    const blocks = codeBlocks(join(ROOT, readme));
    expect(blocks).not.toEqual([]);
    for (const code of blocks) {
      writeFileSync(join(project, "example.mjs"), code);
      expect(run(project, [process.execPath, "example.mjs", "case.mp4"]).trim()).not.toBe("");
    }
  });

  test("a user's own kernel builds against the packed headers, has the right gradient, and changes the selection", () => {
    const example = join(project, "custom-kernel");
    cpSync(join(ROOT, "apps/examples/custom-kernel"), example, { recursive: true });
    run(example, ["npm", "run", "build"]);
    expect(existsSync(join(example, "build/CMakeFiles/max_similarity.dir/launch.cu.o"))).toBe(!!findProgram("nvcc"));
    expect(run(example, [process.execPath, "dist/check.js"])).toContain("Largest errors");
    const selections = run(example, [process.execPath, "dist/ask.js", "../longer.mp4", "Which?", TINY]).match(
      /frames [\d, ]+/g,
    );
    expect(new Set(selections).size).toBe(2);
  });
});
