// What run.sh runs on the other machine. main.ts bundles it with the kernels' sources and their test cases.
import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { findProgram, messageOf } from "@surgkit/base/internal";
import type { FloatType } from "@surgkit/core";
import { conformanceCases } from "@surgkit/core/conformance";
import { sumOverRanks } from "@surgkit/core/internal";
import { createEngine, setup as setupEngine } from "@surgkit/engine-torch";
import { Command } from "commander";
import { execa } from "execa";
import { setup as setupKernels } from "../../packages/temp-kernels/src/index.js";
import { tensorCases } from "../../packages/temp-kernels/test/support/tensor-checks.js";
import { inScratchFolder } from "../bench/process.js";
import { showProgress } from "../bench/progress.js";
import { buildDeviceTime, measureDeviceTime } from "./device-time.js";
import { describeStages, runLargeJobs, writeInputs, type Measured } from "./large-jobs.js";
import { runSuites } from "./suites.js";

/** What is left of ten minutes. */
const SANITIZER_MILLISECONDS = 120_000;

const { device, testsOnly, kernelsOnly } = new Command("run.sh")
  .description("Build, test and time both addons.")
  .option("--device <device>", "cuda, cuda:N, or cpu for a rehearsal", "cuda")
  .option("--tests-only", "time nothing, which needs no large model and no transformers")
  .option("--kernels-only", "run the kernels' cases alone, as is done under compute-sanitizer")
  .parse()
  .opts<{ device: string; testsOnly?: boolean; kernelsOnly?: boolean }>();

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
  deviceSeconds: {} as Record<string, number>,
  jobs: {} as Record<string, Measured>,
  skipped: [] as string[],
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
  } finally {
    save();
  }
}

async function checkType(dtype: FloatType, hasKernels: boolean): Promise<void> {
  const engine = await createEngine({ device, dtype });
  report.libtorch = engine.version;
  const suites = { ...(!kernelsOnly && { conformance: conformanceCases }), ...(hasKernels && { TEMP: tensorCases }) };
  for (const [suite, cases] of Object.entries(suites)) {
    showProgress({ stage: `${suite} in ${dtype}, ${cases.length} cases` });
    for (const { name, run } of cases) await attempt(`${suite}, ${dtype}, ${name}`, () => run(engine));
  }
}

async function timeOnDevice(): Promise<void> {
  report.deviceSeconds = await measureDeviceTime(device);
  console.log(`  TEMP on the GPU's own clock: ${describeStages(report.deviceSeconds)}`);
}

/** The kernels' cases again, with each access to the GPU's memory checked. The allocator's cache would hide overruns. */
async function sanitize(): Promise<void> {
  const sanitizer = device === "cpu" ? undefined : findProgram("compute-sanitizer");
  if (!sanitizer) return void report.skipped.push("compute-sanitizer, which needs a GPU and a place on PATH");
  await attempt("the kernels under compute-sanitizer", async () => {
    const check = [process.execPath, import.meta.filename, "--device", device, "--kernels-only"];
    const env = { OUT: "", PYTORCH_NO_CUDA_MEMORY_CACHING: "1" };
    await execa(sanitizer, ["--error-exitcode", "1", ...check], { env, timeout: SANITIZER_MILLISECONDS });
  });
}

/** One rank sums with itself, which on a GPU still makes each of the calls to NCCL. */
async function sumAlone(): Promise<void> {
  if (!findProgram("mpirun")) return void report.skipped.push("a sum over ranks, which needs Open MPI");
  await attempt("a sum over one rank", async () => {
    const engine = await createEngine({ device, dtype: "float32", distributed: true });
    const tensors = [engine.full([3], 2)];
    sumOverRanks(engine, tensors);
    deepStrictEqual([...tensors[0]!.toFloat32Array()], [2, 2, 2]);
  });
}

/** After each attempt, so that a run that is cut short still leaves what it found. */
function save(): void {
  if (process.env.OUT) writeFileSync(join(process.env.OUT, "gpu-check.json"), JSON.stringify(report, null, 2));
}

console.log(`Checking ${device} on ${report.machine}`);
await inScratchFolder(async (folder) => {
  const timing = !kernelsOnly && !testsOnly;
  const [hasKernels, hasEngine, hasInputs, hasTimer] = await Promise.all([
    attempt("building the kernels", () => setupKernels({ device, onProgress: showProgress })),
    attempt("building the engine", () => setupEngine({ device, onProgress: showProgress })),
    timing && attempt("writing a random model", () => writeInputs(folder, device)),
    timing && device !== "cpu" && attempt("building the timer", buildDeviceTime),
  ]);
  if (!hasEngine) return;
  // First, while nothing else holds the GPU or its memory.
  if (hasTimer) await attempt("timing the kernels", timeOnDevice);
  if (hasInputs && hasKernels) await runLargeJobs(folder, device, report.jobs, attempt);
  for (const dtype of ["float32", "bfloat16"] as const)
    await attempt(`the engine in ${dtype}`, () => checkType(dtype, hasKernels));
  if (kernelsOnly) return;
  showProgress({ stage: "Testing the models, and the kernels under compute-sanitizer" });
  await Promise.all([attempt("running the tests", () => runSuites(device, attempt)), hasKernels && sanitize()]);
  // Last, since Open MPI ends the process when it fails.
  await sumAlone();
});
save();
for (const skipped of report.skipped) console.log(`Skipped ${skipped}.`);
console.log(`${report.passed} passed, ${report.failures.length} failed.`);
process.exitCode = report.failures.length > 0 ? 1 : 0;
