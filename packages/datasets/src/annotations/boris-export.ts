// BORIS's aggregated events, with a row for each span, and its tabular events, with a row for each start and stop.
import { parse } from "node:path";
import { badData, distinct, groupBy } from "@surgkit/base/internal";
import { nameKey } from "../tables/cells.js";
import { columnsNamed } from "../tables/columns.js";
import type { Row } from "../tables/row.js";
import { openTable } from "../tables/table.js";
import { ANNOTATOR, type BorisEvent, type Observation } from "./boris-observation.js";
import { collect, peek, secondsAt, secondsIn } from "./cells.js";

const HEADER = [
  ["Behavior", "Behaviour"],
  ["Start (s)", "Start", "Time"],
];

const KINDS = new Map<string, BorisEvent["kind"]>([
  ["start", "start"],
  ["stop", "stop"],
  ["point", "whole"],
]);

export async function isBorisExport(file: string): Promise<boolean> {
  return (await peek(file)).some(({ cells }) => {
    const keys = cells.map(nameKey);
    return keys.includes("behavior") && (keys.includes("behaviortype") || keys.includes("mediafilepath"));
  });
}

/** The first player's part of a cell such as `player #1:a.mp4;b.mp4|player #2:c.mp4`. */
const ofFirstPlayer = (text = ""): string[] =>
  text
    .split("|", 1)[0]!
    .replace(/^player #1: */i, "")
    .split(";")
    .map((item) => item.trim())
    .filter(Boolean);

/** Until version 8, the tabular export had the observation's details above its header, each after its name. */
async function readPreamble(file: string, rows: readonly Row[]): Promise<(name: string) => string[]> {
  const above = (await peek(file)).filter(({ origin }) => origin.line < (rows[0]?.origin.line ?? 0)).slice(0, -1);
  const byName = groupBy(above, ({ cells }) => (ANNOTATOR.test(cells[0]!) ? "annotator" : nameKey(cells[0]!)));
  return (name) => (byName.get(nameKey(name)) ?? []).flatMap(({ cells }) => cells[1] || []);
}

export async function readBorisExport(file: string): Promise<Observation[]> {
  const { columns, rows: lines } = await openTable(file, { columns: HEADER });
  const named = (...names: string[]): string | undefined => columnsNamed(columns, names)[0];
  const cell = (row: Row, column: string | undefined): string | undefined => {
    const text = column === undefined ? undefined : row.optional(column);
    return text === "NA" || text === "Not found" ? undefined : text;
  };
  const [behavior, subject, category] = [named(...HEADER[0]!)!, named("Subject"), named("Behavioral category")];
  const stop = named("Stop");
  const [start, status] = stop ? [named("Start"), undefined] : [named("Time"), named("Status", "Behavior type")];
  if (!start || !(stop ?? status)) {
    const problem = 'It has neither "Start (s)" with "Stop (s)", nor "Time" with "Behavior type" or "Status".';
    throw badData({ file }, problem, "Export the aggregated or the tabular events again.");
  }
  const modifiers = columns.filter((name) => /^modifiers?( ?#?\d+)?$/i.test(name));
  const eventOf = (row: Row): BorisEvent => {
    const kind = status ? KINDS.get(row.text(status).toLowerCase()) : "whole";
    if (!kind) throw row.error(status!, "is not START, STOP or POINT", "Correct it.");
    return {
      time: secondsAt(row, start),
      stop: stop ? secondsAt(row, stop) : undefined,
      kind,
      subject: cell(row, subject) ?? "",
      behavior: row.text(behavior),
      category: cell(row, category) ?? "",
      modifiers: modifiers.flatMap((column) => row.optional(column)?.split("|") ?? []),
      origin: row.origin,
    };
  };

  const rows = await collect(lines);
  const preamble = await readPreamble(file, rows);
  const [idColumn, source] = [named("Observation id"), named("Source")];
  const playing = named("Media file name", "Media file path", "Media file");
  return [...groupBy(rows, (row) => cell(row, idColumn))].map(([stated, own]) => {
    const first = own[0]!;
    const listed = /^player #/i.test(cell(first, source) ?? "")
      ? ofFirstPlayer(cell(first, source))
      : preamble("Player #1");
    const paths = listed.length > 0 ? listed : distinct(own.flatMap((row) => cell(row, playing) ?? []));
    const durations = listed.length > 0 ? ofFirstPlayer(cell(first, named("Media duration"))).map(secondsIn) : [];
    const offsetColumn = named("Time offset");
    const offset = cell(first, offsetColumn)
      ? secondsAt(first, offsetColumn!)
      : secondsIn(preamble("Time offset (s)")[0]);
    return {
      id: stated ?? preamble("Observation id")[0] ?? parse(file).name,
      file,
      media: paths.map((path, i) => ({ path, duration: durations[i] })),
      offset: offset ?? 0,
      annotator:
        cell(
          first,
          columns.find((name) => ANNOTATOR.test(name)),
        ) ?? preamble("annotator")[0],
      events: own.map(eventOf),
    };
  });
}
