import { dirname, join } from "node:path";
import { append, mean } from "@surgkit/base/internal";
import { openTable, type Row } from "../../tables/table.js";
import { Layout } from "../layout.js";
import { creativeCommons, type Loader } from "../loader.js";

const ITEMS = ["RESPECT", "MOTION", "INSTRUMENT", "SUTURE", "FLOW", "KNOWLEDGE", "PERFORMANCE", "FINAL_QUALITY"];
const LEVELS = ["novice", "intermediate", "proficient"];

/** The mean over the raters. */
function meanOf(rows: readonly Row[], column: string, least: number, most: number): number {
  const values = rows.map((row) => {
    const value = row.number(column);
    if (value < least || value > most) throw row.error(column, `is not from ${least} to ${most}`, "Correct it.");
    return value;
  });
  return mean(values);
}

/**
 * Reads `OSATS.xlsx`, with a record for each video. Scores are the raters' mean, and the task `skill` cuts their total
 * at 16 and 24. A student's videos share a `patient`.
 */
export const aixSuture: Loader = {
  name: "aixsuture",
  licence: creativeCommons("CC-BY-NC-ND-4.0", "University Hospital RWTH Aachen (Hoffmann et al., 2024)"),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const file = await layout.one(/^OSATS\.(xlsx|csv)$/i);
    if (!file) throw layout.lacks("OSATS.xlsx");
    context.declare("skill", LEVELS);
    const table = await openTable(file, {
      columns: ["STUDENT", "VIDEO", "INVESTIGATOR", ...ITEMS.map((item) => `OSATS_${item}`)],
    });
    // The published workbook misspells it.
    const total = table.columns.find((name) => /^global?.?rating.?score$/i.test(name)) ?? "GLOBA_RATING_SCORE";
    const ratings = new Map<string, Row[]>();
    for await (const row of table.rows) append(ratings, row.text("VIDEO"), row);
    const videos = await layout.videosByStem();
    for (const [video, rows] of ratings) {
      const student = rows[0]!.text("STUDENT");
      const raters = new Set<string>();
      for (const row of rows) {
        if (row.text("STUDENT") !== student)
          throw row.error("STUDENT", `differs from the first row of ${video}`, "Correct one of them.");
        if (raters.has(row.text("INVESTIGATOR")))
          throw row.error("INVESTIGATOR", `rates ${video} twice`, "Keep one row.");
        raters.add(row.text("INVESTIGATOR"));
      }
      const counted = rows.filter((row) => row.optional("SUTURES") !== undefined);
      const scores = {
        ...Object.fromEntries(ITEMS.map((item) => [item.toLowerCase(), meanOf(rows, `OSATS_${item}`, 1, 5)])),
        total: meanOf(rows, total, 8, 40),
        ...(counted.length > 0 && { sutures: meanOf(counted, "SUTURES", 0, Infinity) }),
      };
      yield {
        operation: `aixsuture/${video}`,
        // Each student is filmed before and after training, and a split must keep both together.
        patient: `aixsuture/${student}`,
        surgeon: `aixsuture/${student}`,
        footage: { path: videos.get(video) ?? join(dirname(file), `${video}.mp4`), kind: "video" },
        labels: { skill: [LEVELS[scores.total < 16 ? 0 : scores.total < 24 ? 1 : 2]!] },
        scores,
        origin: rows[0]!.origin,
      };
    }
  },
};
