// Asks several questions about every recording in a folder, and prints a CSV table. Each video is encoded once.
//   node questions-table.js [--model M] FOLDER QUESTION... > answers.csv
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { stringify } from "csv-stringify/sync";
import { loadSurgTemp, SurgkitError } from "surgkit";

const { values, positionals } = parseArgs({ options: { model: { type: "string" } }, allowPositionals: true });
const [folder = ".", ...questions] = positionals;

// A spreadsheet must not take an answer that starts with "=" for a formula.
const printRow = (...cells: string[]): boolean => process.stdout.write(stringify([cells], { escape_formulas: true }));

using model = await loadSurgTemp({ model: values.model });
printRow("recording", "question", "answer", "notes");
for (const name of (await readdir(folder)).filter((file) => /\.(mp4|mov|mkv|avi|mpg|webm)$/i.test(file)).sort()) {
  try {
    const video = await model.encode(join(folder, name), { frames: 16 });
    for (const question of questions) {
      const { answer, notices } = await model.ask(video, question, { maxTokens: 64 });
      printRow(name, question, answer, notices.join(" "));
    }
  } catch (error) {
    // One damaged recording should neither stop the rest nor vanish from the table.
    if (!(error instanceof SurgkitError && error.code === "UNREADABLE_VIDEO")) throw error;
    printRow(name, "", "", error.message);
    process.exitCode = 1;
  }
}
