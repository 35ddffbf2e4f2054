import { extname } from "node:path";
import {
  badData,
  checked,
  FileFormat,
  invalidArgument,
  readJson,
  writeAtomically,
  type Origin,
} from "@surgkit/base/internal";
import { writeEditableCsv } from "@surgkit/report/internal";
import { z } from "zod";
import { findingSchema, type Codebook, type Finding } from "../records/codebook.js";
import { quoted } from "../tables/cells.js";
import type { WarningOptions } from "../tables/columns.js";
import { readFindingRows, SHEET_HEADER, sheetRow } from "./codebook-sheet.js";
import { spellingsOf, valueKey } from "./values.js";

// Strict, since a misspelt "phases" would have the finding assessed everywhere.
const writtenFinding = z.strictObject({ ...findingSchema.shape, kind: findingSchema.shape.kind.default("other") });
const schema = z.strictObject({ findings: z.array(writtenFinding) });
const FORMAT = new FileFormat({ name: "surgkit-codebook", version: 1, schema, handWritten: true });

function checkFinding(finding: Finding, names: Set<string>, origin: Origin): void {
  const { name, scale, synonyms = {} } = finding;
  const refuse = (problem: string, remedy: string): Error =>
    badData(origin, `The finding ${quoted(name)} ${problem}.`, remedy);
  if (names.has(name.toLowerCase())) throw refuse("is defined twice", "Keep one definition.");
  names.add(name.toLowerCase());
  if (name === "__proto__") throw refuse("has a name that cannot be used", "Rename it.");
  const stray = Object.keys(synonyms).find((value) => !scale.includes(value));
  if (stray !== undefined)
    throw refuse(`has synonyms for ${quoted(stray)}, which is not in its scale`, "Correct one of them.");
  if (new Set(scale.map(valueKey)).size < scale.length) throw refuse("has a value twice in its scale", "Keep one.");
  const meanings = new Map<string, string>();
  for (const [key, value] of spellingsOf(finding)) {
    const other = meanings.get(key) ?? value;
    if (other !== value)
      throw refuse(`has ${quoted(key)} for both ${quoted(other)} and ${quoted(value)}`, "Keep it for one.");
    meanings.set(key, value);
  }
}

function fromJson(json: unknown, file: string): Codebook {
  const { findings } = FORMAT.parse(json, { file });
  const names = new Set<string>();
  for (const finding of findings) checkFinding(finding, names, { file });
  return { findings };
}

/** Reads a codebook from JSON, or from a CSV, TSV or .xlsx table with a finding on each row. */
export async function readCodebook(file: string, options: { sheet?: string } & WarningOptions = {}): Promise<Codebook> {
  if (/\.json$/i.test(file)) return fromJson(await readJson(file), file);
  const names = new Set<string>();
  const findings = (await readFindingRows(file, options)).map(({ value, origin }) => {
    const finding = checked(writtenFinding, value, origin);
    checkFinding(finding, names, origin);
    return finding;
  });
  if (findings.length === 0) throw badData({ file }, "It has a header, but no findings.", "Add a row for each.");
  return { findings };
}

/** Whether a word holds what a spreadsheet's cell uses to part words. */
function hasSeparator({ scale, phases = [], synonyms = {} }: Finding): boolean {
  const words = Object.entries(synonyms).flat(2);
  return [...scale, ...phases].some((item) => /[|\n]/.test(item)) || words.some((word) => /[|\n;,:=]/.test(word));
}

/** Writes JSON, CSV or .xlsx, by the file's extension. */
export async function writeCodebook(file: string, codebook: { findings: readonly Finding[] }): Promise<void> {
  const { findings } = fromJson({ findings: codebook.findings }, file);
  const extension = extname(file).toLowerCase();
  if (extension === ".json") return FORMAT.write(file, { findings });
  if (![".csv", ".xlsx"].includes(extension)) throw invalidArgument(`${file} must end in .json, .csv or .xlsx.`);
  const awkward = findings.find(hasSeparator);
  if (awkward)
    throw invalidArgument(`A word of ${awkward.name} holds a separator, which ${file} would cut it at. Write JSON.`);
  if (extension === ".csv") return writeEditableCsv(file, SHEET_HEADER, findings.map(sheetRow));
  const { writeXlsx } = await import("hucre/xlsx");
  const rows = [SHEET_HEADER, ...findings.map(sheetRow)];
  return writeAtomically(file, await writeXlsx({ sheets: [{ name: "Codebook", rows }] }));
}
