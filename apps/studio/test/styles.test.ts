import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const page = join(import.meta.dirname, "../page");
const read = (pattern) =>
  readdirSync(page, { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => readFileSync(join(page, name), "utf8"));

test("a view's rules reach no other view", () => {
  const sheets = read(/style\.css$/);
  expect(sheets.length).toBeGreaterThan(0);
  for (const sheet of sheets) expect(sheet.match(/^\S.*/gm)).toEqual([expect.stringContaining("[data-view="), "}"]);
});

test("every class that has a rule is named in the page", () => {
  const words = new Set(read(/\.tsx?$/).flatMap((source) => source.match(/[\w-]+/g)));
  const classes = read(/\.css$/).flatMap((sheet) => sheet.match(/(?<=\.)[a-z][\w-]*/g));
  expect(classes.filter((name) => !words.has(name))).toEqual([]);
});
