import { expect, test } from "vitest";
import { fixed } from "../page/numbers.js";
import { endsOf } from "../page/time.js";

test("a span's ends are never rounded past their frames, and a zero has no sign", () => {
  expect(endsOf({ from: 2 / 3, to: 1.001 })).toEqual({ from: "0:00.666", to: "0:01.001" });
  expect([fixed(-0.0001, 3), fixed(-0.001, 3)]).toEqual(["0.000", "-0.001"]);
});
