import { createEngine, setup } from "@surgkit/engine-tfjs";
import { setup as setupKernels } from "@surgkit/temp-kernels";
import { testParity } from "../../surgtemp/test/parity-suite.js";
import { testTrainingParity } from "../../surgtemp/test/training-parity-suite.js";
import { testVideoMaeParity } from "../../videomae/test/parity-suite.js";

await Promise.all([setup(), setupKernels()]);
const engine = await createEngine();
testParity(engine);
testTrainingParity(engine);
testVideoMaeParity(engine);
