import { randomNormal, randomUniform } from "@surgkit/base/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { philox } from "../src/random.js";

// The known answers that Philox's authors publish with Random123.
test.each([
  [
    [0, 0, 0, 0],
    [0, 0],
    [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
  ],
  [Array(4).fill(0xffffffff), [0xffffffff, 0xffffffff], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]],
  [
    [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
    [0xa4093822, 0x299f31d0],
    [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
  ],
])("Philox gives its known answer for counter %j", (counter, key, expected) => {
  const words = Uint32Array.from(counter);
  philox(words, ...key);
  expect([...words]).toEqual(expected);
});

test("a stream depends on each part of its key, and not on how much is drawn", () => {
  const keys = fc.record({ seed: fc.nat(), purpose: fc.string(), step: fc.nat(), sample: fc.nat() });
  fc.assert(
    fc.property(keys, fc.integer({ min: 2, max: 20 }), (key, count) => {
      const drawn = randomUniform(key, count);
      expect(randomUniform(key, 21).subarray(0, count)).toEqual(drawn);
      expect(drawn.every((value) => value > 0 && value < 1)).toBe(true);
      for (const part of Object.keys(key))
        expect(randomUniform({ ...key, [part]: key[part] + 1 }, count)).not.toEqual(drawn);
    }),
  );
});

test("normal draws have the right moments", () => {
  const values = randomNormal({ seed: 1, purpose: "test" }, 100_000);
  const moment = (power) => values.reduce((sum, value) => sum + value ** power, 0) / values.length;
  expect(moment(1)).toBeCloseTo(0, 1);
  expect(moment(2)).toBeCloseTo(1, 1);
  expect(moment(4)).toBeCloseTo(3, 0);
});
