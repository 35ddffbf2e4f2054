// Two test files run at once. If each engine took every core, its threads would spend their time waiting for one another.
// So each file, with the processes that it starts, gets half. The engines' and kernels' own tests keep every core.
import { availableParallelism } from "node:os";
import { expect } from "vitest";

const TESTS_OF_THREADING = /packages\/(engine-torch|temp-kernels)\//;

if (!TESTS_OF_THREADING.test(expect.getState().testPath!)) {
  const threads = String(Math.ceil(availableParallelism() / 2));
  for (const name of ["OMP_NUM_THREADS", "SURGKIT_TEMP_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"])
    process.env[name] ??= threads;
}
