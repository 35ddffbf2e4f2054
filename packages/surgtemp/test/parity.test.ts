import { testParity } from "./parity-suite.js";
import { readyEngine } from "./support.js";

testParity(await readyEngine());
