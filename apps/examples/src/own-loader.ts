// A loader for phases that were written as subtitles, with NAME.srt beside each NAME.mp4, and a report on what it loads.
//   node own-loader.js FOLDER REPORT.html
import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { inspectDataset, openDataset, registerLoader, writeInspectionReport } from "@surgkit/datasets";
import { parseTime } from "@surgkit/video";

const seconds = (stamp: string): number => parseTime(stamp.replace(",", "."));

registerLoader({
  name: "subtitles",
  licence: { name: "private", terms: "For use inside the hospital.", credit: "Our surgeons", redistributable: false },
  async *read(folder) {
    for (const name of (await readdir(folder)).filter((name) => name.endsWith(".srt"))) {
      const [file, stem] = [join(folder, name), basename(name, ".srt")];
      for (const [, from, to, phase] of (await readFile(file, "utf8")).matchAll(/^(\S+) --> (\S+)\s+(.+)/gm)) {
        yield {
          operation: `subtitles/${stem}`,
          footage: { path: join(folder, `${stem}.mp4`), kind: "video" },
          span: { from: seconds(from!), to: seconds(to!) },
          labels: { phase: [phase!.trim()] },
          origin: { file },
        };
      }
    }
  },
});

const [folder = ".", report = "report.html"] = process.argv.slice(2);
const inspection = await inspectDataset(await openDataset("subtitles", folder));
await writeInspectionReport(report, inspection);
console.log([JSON.stringify(inspection.labels), ...inspection.warnings].join("\n"));
