import { readFileSync } from "node:fs";
import { join } from "node:path";
import { radarChart, writeDocument } from "@surgkit/report";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const scratch = scratchFolders();

async function write(extension, blocks) {
  const file = join(scratch(), `report.${extension}`);
  await writeDocument(file, { title: "Title", sections: [{ title: "Section", blocks }] });
  return readFileSync(file, "utf8");
}

const scores = {
  title: "Scores",
  columns: [{ name: "Run" }, { name: "BLEU", group: "Overlap" }, { name: "Gain", group: "Overlap" }],
  rows: [
    ["ours", { value: 12.345, interval: { low: -1, high: 20 }, marked: true }, { value: 2, signed: true }],
    ["theirs", { value: null }, { value: -0.01, signed: true }],
  ],
};

test.each([
  ["md", "| ours | **12.3** (-1.0 to 20.0) | +2.0 |\n| theirs | – | 0.0 |"],
  ["tex", "ours & \\textbf{12.3} {\\scriptsize($-$1.0 to 20.0)} & +2.0 \\\\\ntheirs & -- & 0.0 \\\\"],
  ["csv", "Section,Scores,ours,Overlap,BLEU,12.345,-1,20\n"],
  ["html", "12.3<small>-1.0 to 20.0</small>"],
])("a table's figures read the same as %s", async (extension, expected) => {
  expect(await write(extension, [{ table: scores }])).toContain(expected);
});

test.each([
  ["md", "a|b\n# c <i> [d](e) $f$", "a\\|b \\# c &lt;i&gt; \\[d\\](e) \\$f\\$"],
  [
    "tex",
    "[1] 50% & \\x{y}_^^5c\n\n#",
    "{[}1{]} 50\\% \\& \\textbackslash{}x\\{y\\}\\_\\textasciicircum{}\\textasciicircum{}5c \\#",
  ],
  ["csv", " =1+1", "'=1+1"],
  ["csv", "a;@b", '"a;@b"'],
  ["html", '"><img src=x>', "&quot;&gt;&lt;img src=x&gt;"],
])("in %s, %j stays text wherever it is put", async (extension, text, escaped) => {
  const table = { title: text, note: text, columns: [{ name: "Id" }, { name: text }], rows: [[text, text]] };
  const written = await write(extension, [{ text }, { notice: text }, { table }]);
  expect(written.split(escaped).length - 1).toBeGreaterThanOrEqual(7);
});

test("an unknown ending is refused", async () => {
  await expect(write("pdf", [])).rejects.toThrow("End its name in");
});

test("a radar chart puts each value at its share of the radius, and skips one that is undefined", () => {
  const axes = ["<a>", "b", "c", "d"].map((name) => ({ name }));
  const chart = radarChart({
    title: "By task",
    axes,
    series: [{ name: "run", values: [100, 50, null, 25] }],
  }).toString();
  expect(chart).toContain('points="300,75 380,235 260,235"');
  expect(chart).toContain("&lt;a&gt;");
});
