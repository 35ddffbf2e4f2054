import { basename, dirname, join } from "node:path";
import { append } from "@surgkit/base/internal";
import type { Part } from "../../records/record.js";
import { openTable, type Row } from "../../tables/table.js";
import { Layout } from "../layout.js";
import { restricted, type Loader } from "../loader.js";
import { tableRows } from "../rows.js";
import { Tally } from "../tally.js";

const ACTIONS = ["cutting", "tying", "suturing", "background", "abstain", "none"];
const COLUMNS = ["video_id", "start_seconds", "end_seconds", "label"];

/** The lists' header is not known, so every cell is taken as a possible id. */
async function readParts(layout: Layout): Promise<Map<string, Part[]>> {
  const parts = new Map<string, Part[]>();
  for (const file of await layout.find(/^(train|test)\.csv$/i)) {
    const part = /^train/i.test(basename(file)) ? "train" : "test";
    for await (const { cells } of (await openTable(file, { header: false })).rows) {
      for (const cell of cells) append(parts, cell, part);
    }
  }
  return parts;
}

/**
 * Reads the spans of `open_surgery_temporal_annotations_Jan16.csv` as the task `action`. It uses their seconds, since
 * frame numbers depend on the download.
 */
export const avos: Loader = {
  name: "avos",
  licence: restricted("AVOS terms", "Academic research only. Redistribution is prohibited.", "Goodman et al., 2024"),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const file = await layout.one(/^open_surgery_temporal_annotations.*\.(csv|xlsx)$/i);
    if (!file) throw layout.lacks("open_surgery_temporal_annotations_Jan16.csv");
    context.declare("action", ACTIONS);
    const rows = new Map<string, Row[]>();
    for await (const row of await tableRows(file, COLUMNS)) append(rows, row.text("video_id"), row);
    const [parts, videos] = [await readParts(layout), await layout.videosByStem()];
    const empty = new Tally();
    for (const [id, spans] of rows) {
      const [part, another] = new Set(parts.get(id));
      if (another) context.warn(`${id} is in both train.csv and test.csv, so it is in neither part.`);
      const footage = { path: videos.get(id) ?? join(dirname(file), `${id}.mp4`), kind: "video" } as const;
      const shared = { operation: `avos/${id}`, part: another ? undefined : part, footage };
      // The frame columns depend on the rate at which a video was downloaded, and the seconds do not.
      for (const row of spans.sort((a, b) => a.number("start_seconds") - b.number("start_seconds"))) {
        const span = { from: row.number("start_seconds"), to: row.number("end_seconds") };
        const labels = { action: [row.text("label").toLowerCase()] };
        if (span.from === span.to) empty.add(`line ${row.origin.line}`);
        else yield { ...shared, span, labels, origin: row.origin };
      }
    }
    if (empty.count > 0)
      context.warn(`Left out ${empty.count} spans that end as they start, such as at ${empty.first} of ${file}.`);
  },
};
