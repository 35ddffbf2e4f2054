import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { writeEditableCsv } from "@surgkit/report/internal";
import { writeXlsx } from "hucre/xlsx";
import { describe, expect, test } from "vitest";
import { openTable } from "../../src/internal.js";
import { layout } from "../loaders/support.js";

const fileWith = (content, name = "t.csv") => join(layout({ [name]: content }), name);

async function read(file, cellsOf = (row) => [row.text("case"), row.number("start time")], options = {}) {
  const rows = [];
  for await (const row of (await openTable(file, { columns: ["case"], ...options })).rows) rows.push(cellsOf(row));
  return rows;
}

const CLEAN = [
  ["é 1", 1.5],
  ["B", 20],
];

test.each([
  ["plainly", "case,start time\né 1,1.5\nB,20\n"],
  ["on Windows", "\ufeffcase,start time\r\né 1,1.5\r\nB,20"],
  ["with semicolons and decimal commas", "case;start time\né 1;1,5\nB;20\n"],
  ["with tabs, other capitals and other accents", "CASE\tStart_Time\ne\u0301\u00a01\t1.5\nB\t20\n"],
  ["with a separator line", "sep=|\ncase|start time\né 1|1.5\nB|20\n"],
  ["under a title, with empty rows", "Our cases, 2024\n\ncase,start time\n,\né 1,1.5\n\nB,20\n,\n"],
  ["with moved columns, quotes and spaces", 'start time, note, case\n1.5, "a ""b""", "é 1"\n20,"x\ny", B\n'],
  ["joined to another, with its header", "case,start time\né 1,1.5\ncase,start time\nB,20\n"],
])("a table saved %s gives the same rows", async (_, text) => {
  expect(await read(fileWith(text))).toEqual(CLEAN);
});

test.each([
  ["case;start time\nA;1.234\n", /line 2.*could be 1.234 or 1234/],
  ["case,start time\nA,1\nB,soon\n", /line 3.*"soon".*not a number/],
  ['case,start time\n"a\nb",1\nB,\n', /line 4.*is blank/],
  ["case,start time\nA,1\nB,2\nC,3,4\n", /line 4.*3 cells/],
  ["case,start time\nA,1\nTotal,1\n", /line 3.*a total/],
  ["case,start time\nA,#REF!\n", /line 2.*spreadsheet's error/],
  ['case,start time\nA,1\n"B,2\n', /line 3.*quoted cell/],
  ["case,start time,Start-Time2,start time\nA,1,2,3\n", /both named "start time"/],
  ["name,start time\nA,1\n", /no column "case". It has "name", "start time"/],
  [Buffer.from("case,start time\n\xe9,1\n", "latin1"), /UTF-8/],
  ["", /no table/],
])("%j is refused with its cause", async (text, message) => {
  const file = fileWith(text);
  await expect(read(file)).rejects.toThrow(message);
  await expect(read(file)).rejects.toThrow(file);
});

describe("workbooks", () => {
  const workbook = async (...sheets) => fileWith(await writeXlsx({ sheets }), "t.xlsx");
  const rows = [["Our cases"], [], ["Case", "Start time"], ...CLEAN];

  test("the table is found among the sheets, unless two could be it", async () => {
    const notes = { name: "Notes", rows: [["Ask the registrar"]] };
    expect(await read(await workbook(notes, { name: "2024", rows }))).toEqual(CLEAN);
    const both = await workbook({ name: "2023", rows: rows.slice(0, 4) }, { name: "2024", rows });
    await expect(read(both)).rejects.toThrow('any of the sheets "2023", "2024"');
    expect(await read(both, undefined, { sheet: "2024" })).toEqual(CLEAN);
  });

  test("a merged cell speaks for each of its rows", async () => {
    const merges = [{ startRow: 3, endRow: 4, startCol: 0, endCol: 0 }];
    const file = await workbook({ name: "S", rows: [...rows.slice(0, 4), [null, 20]], merges });
    expect((await read(file)).map(([name]) => name)).toEqual(["é 1", "é 1"]);
  });

  test("what is no .xlsx says how to save it", async () => {
    await expect(read(fileWith("case\nA\n", "t.xlsx"))).rejects.toThrow("not an .xlsx workbook");
    await expect(read(fileWith("", "t.xls"))).rejects.toThrow("Save it as .xlsx");
  });
});

test("any text that we write is read back, and no cell starts a formula", async () => {
  const unit = fc.constantFrom(..."=+-@'\",;|\n aé");
  const cell = fc.string({ unit, maxLength: 6 }).map((text) => text.trim());
  const file = fileWith("");
  await fc.assert(
    fc.asyncProperty(fc.array(cell, { minLength: 1, maxLength: 4 }), async (cells) => {
      await writeEditableCsv(file, ["case", "text"], [...cells.entries()]);
      expect(readFileSync(file, "utf8")).not.toMatch(/^\d,"?[=+\-@]/m);
      expect(await read(file, (row) => row.optional("text") ?? "")).toEqual(cells);
    }),
  );
});

test("a Markdown fence, and the prose around it, are not rows", async () => {
  const read = async (...rows) => {
    const table = await openTable(join(layout({ "t.csv": rows.join("\n") }), "t.csv"));
    const found = [table.columns];
    for await (const { cells } of table.rows) found.push(cells);
    return found.join(" ");
  };
  expect(await read("```csv", "a,b", "1,2", "```")).toBe("a,b 1,2");
  expect(await read("Here it is, as asked:", "```", "a,b", "1,2", "```", "Anything else?")).toBe("a,b 1,2");
  expect(await read("a,b", "1,2", "```")).toBe("a,b 1,2");
  await expect(read("```", "a,b", "1,2", "```", "3,4")).rejects.toThrow(/line 5: .* outside the Markdown fence/);
});
