// Makes up the labels of a department's operations, as three tables, and writes their cohort report beside them.
//   node made-up-cohort.js FOLDER [OPERATIONS]
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { openStudy, writeCohort } from "surgkit";

const [folder = "made-up", count = "36"] = process.argv.slice(2);

/** Each with its usual minutes, and its instruments. */
const PHASES: [string, number, string[]][] = [
  ["Access", 4, ["Grasper"]],
  ["Exposure", 14, ["Grasper", "Hook"]],
  ["Clipping", 3, ["Grasper", "Clip applier", "Scissors"]],
  ["Dissection", 11, ["Grasper", "Hook", "Bipolar"]],
  ["Haemostasis", 3, ["Bipolar", "Irrigator"]],
  ["Extraction", 3, ["Grasper", "Bag"]],
];
const SURGEONS = ["A", "B", "C", "A", "B", "C", "A", "B", "C", "A", "B", "Locum"];

// Park and Miller's generator, so that every run makes the same operations.
let state = 2024;
const uniform = (): number => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
/** Times are skewed: they vary by factors. */
const factor = (spread: number): number =>
  Math.exp(spread * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()));

const tables = {
  phases: ["operation,start,end,phase"],
  instruments: ["operation,start,end,instrument"],
  cases: ["operation,surgeon,date"],
};
for (let i = 0; i < Number(count); i++) {
  const [name, surgeon, elapsed] = [`case${i + 1}`, SURGEONS[i % SURGEONS.length]!, i / Number(count)];
  tables.cases.push(`${name},${surgeon},${new Date(Date.UTC(2024, 0, 8 + 700 * elapsed)).toISOString().slice(0, 10)}`);
  const difficulty = factor(0.15);
  let time = 0;
  for (const [phase, minutes, instruments] of PHASES) {
    // One has no clips, one bleeds, one surgeon takes more care over exposure, and dissection gets quicker.
    if (phase === "Clipping" && i % 100 === 20) continue;
    const effect =
      { Haemostasis: i % 100 === 7 ? 7 : 1, Exposure: surgeon === "B" ? 1.6 : 1, Dissection: 1.3 - 0.6 * elapsed }[
        phase
      ] ?? 1;
    const end = time + Math.round(60 * minutes * effect * difficulty * factor(0.18));
    tables.phases.push(`${name},${time},${end},${phase}`);
    for (const instrument of instruments) {
      for (let from = time + Math.round(10 * factor(0.5)); from < end;) {
        const to = Math.min(end, from + Math.ceil(20 * factor(0.8)));
        tables.instruments.push(`${name},${from},${to},${instrument}`);
        from = to + Math.ceil(8 * factor(0.8));
      }
    }
    time = end;
  }
}

await mkdir(folder, { recursive: true });
const labels = Object.keys(tables).map((name) => join(folder, `${name}.csv`));
// With "wx", it writes over nobody's real labels.
for (const [i, rows] of Object.values(tables).entries())
  await writeFile(labels[i]!, `${rows.join("\n")}\n`, { flag: "wx" });

await using study = await openStudy([], { labels });
const cohort = await study.cohort({ by: "surgeon" });
await writeCohort(join(folder, "cohort.html"), {
  ...cohort,
  notices: ["These operations are made up.", ...cohort.notices],
});
console.log(cohort.findings.join("\n"));
