import { extname } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { badData, getOrInsert, some } from "@surgkit/base/internal";
import { bodyFilter } from "./body.js";
import { nameKey, quoted, type Grid } from "./cells.js";
import { delimitedGrids } from "./delimited.js";
import { findHeader, noHeader, type RequiredColumns } from "./header.js";
import { provenMarks, type DecimalMark } from "./numbers.js";
import { Row, TableSchema } from "./row.js";

export type { Row };

export interface TableOptions {
  /** Names that the header must have. They locate it under any title rows. */
  columns?: RequiredColumns;
  /** False where the first row is data. */
  header?: boolean;
  /** A workbook's sheet. Needed only where several have the columns. */
  sheet?: string;
  /** Needed only where nothing else settles a number such as 1.234. */
  decimal?: DecimalMark;
}

export interface Table {
  file: string;
  /** As the header spells them. Empty where there is no header. */
  columns: string[];
  /** The rows that are not empty. Each iteration starts from the top, and nothing is open between two. */
  rows: AsyncIterable<Row>;
}

async function sheetsOf(file: string, { sheet, decimal = "." }: TableOptions): Promise<Grid[]> {
  // Loaded on demand, since most tables are text.
  const sheets = await (await import("./workbook.js")).workbookGrids(file, decimal);
  if (sheet === undefined) return sheets.filter(({ hidden }) => !hidden);
  const named =
    sheets.find((grid) => grid.sheet === sheet) ?? sheets.find((grid) => nameKey(grid.sheet!) === nameKey(sheet));
  if (named) return [named];
  const names = some(sheets.map((grid) => quoted(grid.sheet!)));
  throw badData({ file }, `It has no sheet ${quoted(sheet)}. It has ${names}.`, "Name one of those.");
}

function gridsOf(file: string, options: TableOptions): Promise<Grid[]> {
  const extension = extname(file).toLowerCase();
  if (/^\.(xls|xlsb|ods|fods|numbers)$/.test(extension)) {
    const message = `${file}: ${extension} files are not read. Save it as .xlsx, or as CSV in UTF-8.`;
    throw new SurgkitError("UNSUPPORTED_FORMAT", message);
  }
  return /^\.xls[xm]$/.test(extension) ? sheetsOf(file, options) : delimitedGrids(file);
}

/** The header of each sheet that has these columns, by the sheet's name. Text has no sheets. */
export async function sheetsWith(file: string, columns: RequiredColumns): Promise<Map<string, string[]>> {
  const grids = /\.xls[xm]$/i.test(file) ? await sheetsOf(file, {}) : [];
  const headers = grids.map((grid) => [grid.sheet!, findHeader(grid, columns)?.cells] as const);
  return new Map(headers.filter((entry): entry is [string, string[]] => entry[1] !== undefined));
}

/** What the first numbers of a column prove. Failing that, a table that is cut at commas has decimal points. */
function likelyMarks({ head, separator }: Grid): (index: number) => DecimalMark | undefined {
  const known = new Map<number, DecimalMark | undefined>();
  const infer = (index: number): DecimalMark | undefined => {
    const cells = head.map(({ cells }) => cells[index] ?? "");
    // A sheet's numbers were given a point here, so only a comma in a text cell leaves any doubt.
    if (!separator) return cells.some((cell) => cell.includes(",")) ? undefined : ".";
    const proven = provenMarks(cells);
    if (proven.length > 0) return proven.length === 1 ? proven[0] : undefined;
    return separator === "," && !cells.some((cell) => cell.includes(",")) ? "." : undefined;
  };
  return (index) => getOrInsert(known, index, () => infer(index));
}

/** Opens a CSV, TSV or .xlsx file. Text is read as it is iterated, and a workbook at once. */
export async function openTable(file: string, options: TableOptions = {}): Promise<Table> {
  const { columns: required = [], header: hasHeader = true } = options;
  const grids = await gridsOf(file, options);
  const fitting = grids.filter((grid) => (hasHeader ? findHeader(grid, required) : (grid.separator ?? grid.head[0])));
  const grid = fitting[0];
  if (!grid) throw noHeader(file, grids, required);
  if (grid.sheet !== undefined && fitting.length > 1) {
    const problem = `The table could be on any of the sheets ${some(fitting.map(({ sheet }) => quoted(sheet!)))}.`;
    throw badData({ file }, problem, 'Name one as "sheet" in a mapping, or hide or delete the others.');
  }
  const header = hasHeader ? findHeader(grid, required) : undefined;
  const columns = header?.cells ?? [];
  const decimal = { stated: options.decimal, likely: likelyMarks(grid) };
  const schema = new TableSchema({ file, line: header?.line }, columns, decimal);
  const rows = {
    async *[Symbol.asyncIterator](): AsyncGenerator<Row, void> {
      const isData = header && bodyFilter(file, grid, header);
      for await (const page of grid.pages()) {
        for (const row of page) if (!isData || isData(row)) yield new Row(schema, row.cells, row.line);
      }
    },
  };
  return { file, columns, rows };
}
