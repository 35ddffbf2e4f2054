import { expect, test } from "vitest";
import { fixed } from "../page/numbers.js";
import { endsOf, lengthText } from "../page/time.js";

test("a span's ends are never rounded past their frames, and a zero has no sign", () => {
  expect(endsOf({ from: 2 / 3, to: 1.001 })).toEqual({ from: "0:00.666", to: "0:01.001" });
  expect([fixed(-0.0001, 3), fixed(-0.001, 3)]).toEqual(["0.000", "-0.001"]);
});

test("a long length keeps its minutes", () => {
  expect([0.25, 89, 100, 3599, 7500].map(lengthText)).toEqual(["0.25 s", "89 s", "1.7 min", "1 h", "2 h 5 min"]);
});
