// The suite comes first, since it mocks the addon.
import { testTarget } from "./target-suite.js";
import { addon } from "../src/addon.js";

const { simdPaths } = addon("cpu");
for (const simd of ["avx512", "avx2", "neon", "portable"])
  testTarget({ name: simd, available: simdPaths.includes(simd), simd });
