import { createHash } from "node:crypto";
import { resize, type ResizeOptions, type RgbImage } from "@surgkit/video";
import fc from "fast-check";
import { expect, test } from "vitest";
import pillow from "./fixtures/resize.json" with { type: "json" };

const FILTERS = ["bilinear", "bicubic", "lanczos"] as const;
const side = fc.integer({ min: 1, max: 60 });
const size = fc.record({ width: side, height: side });
const filter = fc.constantFrom(...FILTERS);

function noise(width: number, height: number): RgbImage {
  const data = createHash("shake128", { outputLength: width * height * 3 })
    .update("resize")
    .digest();
  return { width, height, data: new Uint8Array(data) };
}

test.each(pillow.cases)("gives Pillow's bytes from $from to $to", ({ from, to, sha256 }) => {
  const image = noise(from[0]!, from[1]!);
  const digests = FILTERS.map((filter) => {
    const { data } = resize(image, { width: to[0]!, height: to[1]!, filter });
    return [filter, createHash("sha256").update(data).digest("hex").slice(0, 16)];
  });
  expect(Object.fromEntries(digests)).toEqual(sha256);
});

test("a flat colour stays the same colour", () => {
  fc.assert(
    fc.property(size, size, filter, fc.uint8Array({ minLength: 3, maxLength: 3 }), (from, to, filter, colour) => {
      const { data } = resize({ ...from, data: Buffer.alloc(from.width * from.height * 3, colour) }, { ...to, filter });
      return Buffer.alloc(to.width * to.height * 3, colour).equals(data);
    }),
  );
});

test("the same size gives a copy", () => {
  fc.assert(
    fc.property(size, filter, ({ width, height }, filter) => {
      const image = noise(width, height);
      const { data } = resize(image, { width, height, filter });
      return data.buffer !== image.data.buffer && Buffer.from(data).equals(image.data);
    }),
  );
});

test("refuses impossible sizes, unknown filters and RGBA", () => {
  const options: ResizeOptions = { width: 4, height: 4, filter: "bicubic" };
  expect(() => resize(noise(2, 2), { ...options, width: 0 })).toThrow("width must be a whole number from 1 to 8192");
  expect(() => resize(noise(2, 2), { ...options, height: 1.5 })).toThrow("height must be");
  expect(() => resize(noise(2, 2), { ...options, filter: "nearest" as "bicubic" })).toThrow('not "nearest"');
  expect(() => resize({ width: 2, height: 2, data: new Uint8Array(16) }, options)).toThrow("12 bytes, not 16");
});
