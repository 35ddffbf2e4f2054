import { testParity } from "./parity-suite.js";
import { readyEngine } from "./support.js";
import { testTrainingParity } from "./training-parity-suite.js";

const engine = await readyEngine();
testParity(engine);
testTrainingParity(engine);
