import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { badData, FileFormat } from "@surgkit/base/internal";
import { z } from "zod";
import { isFolder, list } from "../../loaders/layout.js";
import { USUAL_TASKS } from "../../spans/tasks.js";
import { PEOPLE_NAMES, SPAN_NAMES } from "../../tables/columns.js";
import { DEFAULT_SITE } from "../archive.js";
import { isZone, ZONE_REMEDY } from "../wall-time.js";

/** What a column can be for, and the names under which it is found with no mapping. */
export const USUAL_NAMES = {
  recording: [
    "recording",
    "video",
    "video id",
    "video name",
    "operation",
    "case",
    "case id",
    "file",
    "file name",
    "clip",
  ],
  operation: ["operation", "operation id", "case", "case id"],
  file: ["file", "file name"],
  endFile: ["end file"],
  from: SPAN_NAMES.from,
  to: [...SPAN_NAMES.to, "finish", "finish time", "stop time"],
  ...PEOPLE_NAMES,
  phase: USUAL_TASKS.phase.names,
  step: USUAL_TASKS.step.names,
  instrument: USUAL_TASKS.instrument.names,
  event: USUAL_TASKS.event.names,
  label: ["label", "class"],
  task: ["task"],
  source: ["source"],
  predicted: ["predicted"],
  truth: ["truth"],
  annotator: ["annotator", "annotator id"],
  caption: ["caption"],
} as const;
export type Role = keyof typeof USUAL_NAMES;
export const ROLES = Object.keys(USUAL_NAMES) as Role[];

const text = z.string().trim().min(1);

// Strict, since a misspelt "patient" would let one patient onto both sides of a split.
const schema = z.strictObject({
  table: text,
  /** Needed where several sheets could be meant, as `codebookSheet` is. */
  sheet: text.optional(),
  /** The folder of recordings. The default is the mapping's own. */
  recordings: text.default("."),
  codebook: text.optional(),
  codebookSheet: text.optional(),
  /** Keeps two hospitals' ids apart, and names the subset in reports. The default is `hospital`. */
  site: z
    .string()
    .regex(/^[\w.-]+$/, "use letters, digits and hyphens")
    .default(DEFAULT_SITE),
  /** The header of each column, such as `patient`. Null ignores a column that has a usual name. */
  columns: z.partialRecord(z.enum(ROLES), text.nullable()).default({}),
  /** The header of each task's column. */
  labels: z.record(text, text).default({}),
  /**
   * How times are written. By default `90`, `0:01:30` and `1 min 30 s` are read, and the ambiguous `1:30` is an error.
   * `mm:ss:00` reads `1:30:00` as 90 s, which is what a spreadsheet makes of a typed `1:30`. `clock` is the time of
   * day, for a recording that was imported with its start. It takes the recording's date, also past midnight, and a
   * time that a change of clocks makes ambiguous is an error. A time up to 2 s outside its recording, or 60 s by the
   * clock, moves to the edge with a warning.
   */
  times: z.enum(["seconds", "milliseconds", "minutes", "frames", "mm:ss", "hh:mm", "mm:ss:00", "clock"]).optional(),
  /** Whether a row with no end lasts until the next one starts. */
  untilNext: z.boolean().default(false),
  /**
   * For instruments, events and other tasks in which several classes may hold: whether an operation that has any row was
   * watched `throughout`, so that a class with no row is absent, or only during its `rows`.
   */
  watched: z.enum(["throughout", "rows"]).default("throughout"),
  /** Another table or mapping, whose phases give the times of rows that name only a phase. */
  phasesFrom: text.optional(),
  /** For times of day, where nothing else settles it, as `decimal` is for a number such as `1.234`. */
  timezone: z.string().refine(isZone, ZONE_REMEDY.slice(0, -1)).optional(),
  decimal: z.enum([".", ","]).optional(),
  /** The rate of times in `frames`, and of folders of frames. */
  fps: z.number().positive().optional(),
});
const FORMAT = new FileFormat({ name: "surgkit-mapping", version: 1, schema, handWritten: true });

/**
 * How to read a table. In a file, only `table` is required, and paths are relative to that file. Here they are
 * absolute.
 */
export type Mapping = z.infer<typeof schema>;

async function readMappingFile(file: string): Promise<Mapping> {
  const mapping = await FORMAT.read(file);
  if (mapping.times === "frames" && !mapping.fps) {
    throw badData({ file }, "Its times are frames, at no stated rate.", 'Add "fps".');
  }
  // Mappings are written on Windows too.
  const locate = (name: string): string => resolve(dirname(file), name.replaceAll("\\", "/"));
  const { table, recordings, codebook, phasesFrom } = mapping;
  if (!(await isFolder(locate(recordings)))) {
    throw badData({ file }, `There is no folder ${locate(recordings)}.`, 'Correct "recordings".');
  }
  return {
    ...mapping,
    table: locate(table),
    recordings: locate(recordings),
    codebook: codebook && locate(codebook),
    phasesFrom: phasesFrom && locate(phasesFrom),
  };
}

/** For a folder with no mapping, `tables` are all that it holds. */
export type MappedTables = Mapping & { tables?: string[] };

/** The tables of labels that may be in a folder, which a spreadsheet's lock files and lists of people are not. */
export async function tablesIn(folder: string): Promise<string[]> {
  return (await list(folder)).flatMap(({ name, path, isFolder }) =>
    !isFolder && /\.(csv|tsv|xls[xmb]?|ods)$/i.test(name) && !/^~\$|^(operations|patients)\.csv$/i.test(name)
      ? path
      : [],
  );
}

/** `path` is a mapping, a folder with a `mapping.json`, or a table or a folder of tables that need none. */
export async function readMapping(path: string): Promise<MappedTables> {
  if (/\.json$/i.test(path)) return readMappingFile(path);
  if (!(await isFolder(path))) return schema.parse({ table: path, recordings: dirname(path) });
  const file = join(path, "mapping.json");
  if (existsSync(file)) return readMappingFile(file);
  const tables = await tablesIn(path);
  if (tables.length > 0) return { ...schema.parse({ table: tables[0], recordings: path }), tables };
  throw badData(
    { file: path },
    "It holds no mapping.json, and no CSV, TSV or .xlsx table.",
    "Give the path of the table, or of its mapping.",
  );
}
