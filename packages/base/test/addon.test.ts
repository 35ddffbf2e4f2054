import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { addonPath, buildAddon, loadAddon, runSetupStep } from "@surgkit/base/internal";
import { afterEach, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const scratch = scratchFolders();
const root = join(import.meta.dirname, "../../..");
afterEach(() => vi.unstubAllEnvs());

/** A package with the smallest possible addon, and an empty cache. */
function makePackage() {
  const packageRoot = scratch();
  const folder = join(packageRoot, "native", "probe");
  mkdirSync(folder, { recursive: true });
  symlinkSync(join(root, "node_modules"), join(packageRoot, "node_modules"));
  cpSync(join(root, "native/include"), join(packageRoot, "native/include"), { recursive: true });
  cpSync(join(root, "native/torch/package.json"), join(folder, "package.json"));
  writeFileSync(
    join(folder, "CMakeLists.txt"),
    `cmake_minimum_required(VERSION 3.18)
     project(probe LANGUAGES CXX)
     include(../include/surgkit/addon.cmake)
     surgkit_add_addon(surgkit_probe probe.cc)
     target_compile_definitions(surgkit_probe PRIVATE ANSWER=\${ANSWER})`,
  );
  const source = join(folder, "probe.cc");
  writeFileSync(
    source,
    "#include <node_api.h>\nNAPI_MODULE_INIT() { napi_create_int32(env, ANSWER, &exports); return exports; }\n",
  );
  const cache = join(scratch(), "a cache");
  vi.stubEnv("SURGKIT_CACHE", cache);
  return {
    spec: { name: "probe", packageRoot, variant: "cpu", defines: { ANSWER: "42" } },
    source,
    addons: join(cache, "addons"),
  };
}

test("two builds at once compile once, into the cache alone", async () => {
  const { spec, source, addons } = makePackage();
  expect(() => loadAddon(spec)).toThrow('Run "surgkit setup"');
  const starts = [];
  const onProgress = ({ stage, total }) => stage.startsWith("Compiling") && !total && starts.push(stage);
  await Promise.all([buildAddon(spec, { onProgress }), buildAddon(spec, { onProgress })]);
  expect(starts).toHaveLength(1);
  expect(loadAddon(spec)).toBe(42);
  expect(readdirSync(addons)).toHaveLength(1);
  expect(readdirSync(join(source, ".."))).toHaveLength(3);
});

test("other sources or settings make another binary", () => {
  const { spec, source } = makePackage();
  const before = addonPath(spec);
  expect(addonPath({ ...spec, defines: { ANSWER: "1" } })).not.toBe(before);
  appendFileSync(source, "\n");
  expect(addonPath(spec)).not.toBe(before);
});

test("a build that fails or is stopped leaves nothing behind", async () => {
  const { spec, source, addons } = makePackage();
  const controller = new AbortController();
  const task = { signal: controller.signal, onProgress: ({ total }) => total && controller.abort() };
  await expect(buildAddon(spec, task)).rejects.toMatchObject({ name: "AbortError" });
  appendFileSync(source, "#error the compiler's own words\n");
  await expect(buildAddon(spec)).rejects.toMatchObject({
    code: "SETUP_FAILED",
    message: expect.stringContaining("own words"),
  });
  expect(readdirSync(addons)).toEqual([]);
});

test("what a killed build left, its lock included, is cleared by the next", async () => {
  const { spec, addons } = makePackage();
  for (const leftover of ["work-abc123/Release", "lock"])
    mkdirSync(`${addonPath(spec)}.${leftover}`, { recursive: true });
  utimesSync(`${addonPath(spec)}.lock`, 1, 1);
  await buildAddon(spec);
  expect([loadAddon(spec), readdirSync(addons).length]).toEqual([42, 1]);
});

test("a damaged binary is named with its remedy", () => {
  const { spec, addons } = makePackage();
  mkdirSync(addons, { recursive: true });
  writeFileSync(addonPath(spec), "not a library");
  expect(() => loadAddon(spec)).toThrow(`Delete ${addonPath(spec)}`);
});

test("a missing compiler is named with the command that installs it", async () => {
  const { spec } = makePackage();
  const bin = scratch();
  for (const name of ["dnf", "make"]) writeFileSync(join(bin, name), "", { mode: 0o755 });
  vi.stubEnv("PATH", bin);
  await expect(buildAddon(spec)).rejects.toThrow(/c\+\+, cmake\. Run: (sudo )?dnf install -y gcc-c\+\+ cmake$/);
});

test.skipIf(!existsSync("/proc"))("stopping a step stops its children", async () => {
  const controller = new AbortController();
  let child;
  const onLine = (line) => {
    child = line;
    controller.abort();
  };
  const step = runSetupStep("wait", ["sh", "-c", "sleep 600 & echo $!; wait"], { signal: controller.signal, onLine });
  await expect(step).rejects.toMatchObject({ name: "AbortError" });
  const isRunning = () => existsSync(`/proc/${child}`) && !readFileSync(`/proc/${child}/stat`, "utf8").includes(") Z");
  await expect.poll(isRunning).toBe(false);
});
