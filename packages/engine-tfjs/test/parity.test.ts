import { createEngine, setup } from "@surgkit/engine-tfjs";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import { testParity } from "../../surgtemp/test/parity-suite.js";

await Promise.all([setup(), setupKernels()]);
testParity(await createEngine());
