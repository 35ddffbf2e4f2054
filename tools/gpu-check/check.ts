// What run.sh runs on the other machine. main.ts bundles it with the kernels' sources and their test cases.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { messageOf } from "@surgkit/base/internal";
import type { FloatType } from "@surgkit/core";
import { conformanceCases } from "@surgkit/core/conformance";
import { createEngine, setup as setupEngine } from "@surgkit/engine-torch";
import { Command } from "commander";
import { setup as setupKernels } from "../../packages/temp-kernels/src/index.js";
import { tensorCases } from "../../packages/temp-kernels/test/support/tensor-checks.js";
import { showProgress } from "../bench/progress.js";
import { timeAddons } from "./timings.js";

const { device } = new Command("run.sh")
  .description("Build, test and time both addons.")
  .option("--device <device>", "cuda, cuda:N, or cpu for a rehearsal", "cuda")
  .parse()
  .opts<{ device: string }>();

function describeMachine(): string {
  if (device === "cpu") return cpus()[0]?.model ?? process.arch;
  const query = spawnSync("nvidia-smi", ["--query-gpu=name,driver_version", "--format=csv,noheader"], {
    encoding: "utf8",
  });
  return query.status === 0 ? query.stdout.trim() : "a machine where nvidia-smi does not run";
}

const report = {
  device,
  machine: describeMachine(),
  libtorch: "",
  passed: 0,
  failures: [] as { name: string; message: string }[],
  milliseconds: {} as Partial<Record<FloatType, Record<string, number>>>,
};

/** Records a failure and goes on, since a turn on a GPU is too scarce to end at the first. */
async function attempt(name: string, work: () => unknown): Promise<boolean> {
  try {
    await work();
    report.passed++;
    return true;
  } catch (error) {
    report.failures.push({ name, message: messageOf(error) });
    console.log(`FAILED ${name}: ${messageOf(error)}`);
    return false;
  }
}

async function checkType(dtype: FloatType, hasKernels: boolean): Promise<void> {
  const engine = await createEngine({ device, dtype });
  report.libtorch = engine.version;
  const suites = { conformance: conformanceCases, ...(hasKernels && { TEMP: tensorCases }) };
  for (const [suite, cases] of Object.entries(suites)) {
    showProgress({ stage: `${suite} in ${dtype}, ${cases.length} cases` });
    for (const { name, run } of cases) await attempt(`${suite}, ${dtype}, ${name}`, () => run(engine));
  }
  if (!hasKernels) return;
  const timings = (report.milliseconds[dtype] = timeAddons(engine));
  for (const [job, time] of Object.entries(timings)) console.log(`  ${job}, ${dtype}: ${time.toPrecision(3)} ms`);
}

console.log(`Checking ${device} on ${report.machine}`);
const hasKernels = await attempt("building the kernels", () => setupKernels({ device, onProgress: showProgress }));
if (await attempt("building the engine", () => setupEngine({ device, onProgress: showProgress }))) {
  for (const dtype of ["float32", "bfloat16"] as const)
    await attempt(`the engine in ${dtype}`, () => checkType(dtype, hasKernels));
}
if (process.env.OUT) writeFileSync(join(process.env.OUT, "gpu-check.json"), JSON.stringify(report, null, 2));
console.log(`${report.passed} passed, ${report.failures.length} failed.`);
process.exitCode = report.failures.length > 0 ? 1 : 0;
