import { access } from "node:fs/promises";
import { fileError, invalidArgument, readJson } from "@surgkit/base/internal";
import { STAMP } from "@surgkit/timeline/format";
import { isBorisExport } from "../annotations/boris-export.js";
import { isElanExport } from "../annotations/elan-export.js";
import { isLabelStudio } from "../annotations/label-studio.js";
import { isTimelineTable } from "../annotations/timelines.js";
import { isManifest } from "../hospital/archive.js";
import { IMPORT_RECORD_NAME } from "../hospital/import/import-record.js";
import { tablesIn } from "../hospital/table/mapping.js";
import { isFolder, list } from "../loaders/layout.js";

/** The endings that only one program gives. */
const BY_ENDING = new Map([
  ["anvil", "anvil"],
  ["eaf", "elan"],
  ["boris", "boris"],
]);

const endingOf = (name: string): string => /\.(\w+)$/.exec(name)?.[1]!.toLowerCase() ?? "";

async function ofFolder(folder: string): Promise<string | undefined> {
  const names = (await list(folder)).map(({ name }) => name);
  if (names.includes("mapping.json")) return "table";
  const kinds = new Set(names.flatMap((name) => BY_ENDING.get(endingOf(name)) ?? []));
  if (
    kinds.size === 0 &&
    !names.some((name) => /\.(json|vtt)$/i.test(name) && !isManifest(name) && name !== IMPORT_RECORD_NAME)
  ) {
    for (const file of await tablesIn(folder)) {
      if (await isTimelineTable(file)) return "timelines";
      kinds.add((await ofFile(file))!);
    }
  }
  const [loader = "timelines", another] = kinds;
  return another ? undefined : loader;
}

function ofJson(document: unknown): string | undefined {
  const fields = (document ?? {}) as Record<string, unknown>;
  if (fields.format === STAMP.format) return "timelines";
  if (fields.table !== undefined) return "table";
  return isLabelStudio(document) ? "label-studio" : undefined;
}

async function ofFile(file: string): Promise<string | undefined> {
  const ending = endingOf(file);
  if (ending === "json") return ofJson(await readJson(file));
  if (ending === "vtt") return "timelines";
  // The table's reader says what to do with the spreadsheets that it cannot read.
  if (!/^(csv|tsv|txt|xls[xmb]?|ods)$/.test(ending)) return BY_ENDING.get(ending);
  if (await isBorisExport(file)) return "boris";
  return (await isElanExport(file)) ? "elan" : "table";
}

/**
 * The name of the loader for a file or folder of your own labels, by its ending or its content. A folder is one of
 * timelines, unless it holds a `mapping.json`, the files of Anvil, ELAN or BORIS, or only tables. It throws where that
 * is not plain.
 */
export async function detectLoader(path: string): Promise<string> {
  await access(path).catch((error: unknown) => {
    throw fileError(error, "read", path);
  });
  const name = (await isFolder(path)) ? await ofFolder(path) : await ofFile(path);
  if (name) return name;
  throw invalidArgument(
    `It is not plain what kind of labels ${path} holds. Give it as NAME=PATH, as in table=${path}.`,
  );
}
