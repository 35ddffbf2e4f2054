import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomNormal } from "@surgkit/base/internal";
import { openStudy, writeCohort } from "@surgkit/study";
import { STAMP, writeTimeline } from "@surgkit/timeline/format";
import { parse } from "csv-parse/sync";
import { readXlsx } from "hucre/xlsx";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { H264, makeVideo, writeManifest } from "../../video/test/numbered.js";

const scratch = scratchFolders();
const data = process.env.SURGKIT_TEST_DATA;
const USUAL = { access: 200, dissection: 900, clipping: 150, removal: 600, closure: 200 };

function fileOf(rows, folder = scratch()) {
  const path = join(folder, "table.csv");
  writeFileSync(path, rows.map((row) => row.map((cell) => `"${String(cell).replaceAll('"', '""')}"`)).join("\n"));
  return path;
}

/** `change` is given each operation's `[phase, seconds]`. A phase that is null is a gap. */
function tableOf(
  count,
  change = (phases) => phases,
  { seed = 0, spread = 0.15, about = () => ["A", ""], folder } = {},
) {
  const rows = Array.from({ length: count }, (_, i) => {
    const noise = randomNormal({ seed, purpose: "lengths", sample: i }, 5);
    const drawn = Object.entries(USUAL).map(([phase, usual], j) => [
      phase,
      Math.ceil(usual * Math.exp(spread * noise[j])),
    ]);
    let time = 0;
    const spans = (change(drawn, i) ?? drawn).map(([phase, seconds]) => [`case${i}`, time, (time += seconds), phase]);
    return spans.filter((row) => row[3]).map((row) => [...row, ...about(i)]);
  });
  return fileOf([["operation", "start", "end", "phase", "surgeon", "date"], ...rows.flat()], folder);
}

const cohortOf = async (labels, options) => (await openStudy([], { labels })).cohort(options);
const marked = ({ operations }) =>
  operations.flatMap(({ name, outliers }) => outliers.map(({ kind, label }) => `${name} ${kind} ${label}`));

function plainSums(files) {
  const sums = {};
  for (const [[, , , task], ...rows] of files.map((file) => parse(readFileSync(file)))) {
    for (const [name, start, end, label] of rows) {
      const own = ((sums[name] ??= {})[task] ??= {});
      own[label] = (own[label] ?? 0) + (end - start);
    }
  }
  return sums;
}
const sumsIn = ({ operations }) => Object.fromEntries(operations.map(({ name, seconds }) => [name, seconds]));

test.skipIf(!data)("the 80 operations of Cholec80 have the tables' sums, and few are unusual", async () => {
  const labels = ["phases.csv", "instruments.csv"].map((name) => join(data, "cholec80-labels", name));
  const cohort = await cohortOf(labels);
  expect(sumsIn(cohort)).toEqual(plainSums(labels));
  const unusual = cohort.operations.filter(({ outliers }) => outliers.length > 0);
  expect([cohort.operations.length, unusual.length >= 4 && unusual.length <= 9]).toEqual([80, true]);
});

test("a long phase, a missing one, a rare one and an odd order are found, each with its reason", async () => {
  const changes = {
    1: (phases) => phases.with(2, ["clipping", 900]),
    2: (phases) => phases.toSpliced(2, 1),
    3: ([a, b, c, d, e]) => [a, b, d, c, e],
    4: (phases) => phases.toSpliced(4, 0, ["conversion", 100]),
    5: (phases) => phases.with(3, ["removal", 30]),
  };
  const labels = [
    tableOf(40, (phases, i) => changes[i]?.(phases), { spread: 0.1 }),
    fileOf([
      ["case", "start", "end", "instrument"],
      ["case0", 0.5, 9, "hook"],
      ["case0", 3, 5, "bag"],
    ]),
  ];
  const cohort = await cohortOf(labels);
  expect(sumsIn(cohort)).toEqual(plainSums(labels));
  expect(marked(cohort)).toEqual([
    "case1 long clipping",
    "case2 missing clipping",
    "case3 order clipping",
    "case4 rare conversion",
    "case5 short removal",
  ]);
  expect(cohort.operations[3].outliers[0].reason).toContain("clipping came after removal");
  expect(cohort.order.sequences[0]).toEqual({ labels: Object.keys(USUAL), operations: 37 });
  expect(JSON.parse(JSON.stringify(cohort))).toEqual(cohort);
});

test("few are marked, among three operations, a thousand, or two kinds", async () => {
  expect(marked(await cohortOf(tableOf(3, undefined, { spread: 1 })))).toEqual([]);
  const share = ({ operations }) => operations.filter(({ outliers }) => outliers[0]).length / operations.length;
  expect(share(await cohortOf(tableOf(1000, undefined, { spread: 0.5 })))).toBeLessThan(0.08);
  const mixed = await cohortOf(
    tableOf(100, (phases, i) => (i < 30 ? phases.with(1, ["dissection", 5000 + i]) : phases)),
  );
  expect([share(mixed), mixed.notices]).toEqual([0.1, [expect.stringContaining("A further 20")]]);
});

test("no phase is missing from an operation that is mostly one gap", async () => {
  const mostlyGap = ([access, dissection, , , closure]) => [access, [null, 1900], dissection.with(1, 100), closure];
  const labels = tableOf(12, (phases, i) => (i === 0 ? mostlyGap(phases) : undefined));
  expect(marked(await cohortOf([labels])).filter((mark) => mark.includes("missing"))).toEqual([]);
});

test("unlabelled time makes no phase short or missing, and stays out of the distributions", async () => {
  const changes = {
    1: (phases) => phases.toSpliced(1, 1, ["dissection", 20], [null, 880]),
    2: (phases) => phases.with(2, [null, 150]),
    3: (phases) => [phases[0], ["dissection", 20]],
    4: (phases) => phases.with(0, [null, 200]),
  };
  const cohort = await cohortOf(tableOf(30, (phases, i) => changes[i]?.(phases), { spread: 0.05 }));
  expect(marked(cohort)).toEqual([]);
  expect(cohort.operations[1].coverage.phase).toMatchObject({
    unlabelledSeconds: 880,
    partlySeen: ["dissection", "clipping"],
  });
  expect(cohort.operations[3].length).toBeNull();
  const { percentiles, ...dissection } = cohort.distributions.find(({ label }) => label === "dissection");
  expect([dissection.partlySeen, percentiles[0] > 800]).toEqual([4, true]);
  expect(cohort.distributions.map(({ absent }) => absent)).toEqual([0, 0, 0, 0, 0, 0]);
});

test("pauses that every operation has lose no figure, but labels that mostly stop early do", async () => {
  const paused = await cohortOf(tableOf(8, (phases) => phases.flatMap((own) => [[null, 60], own])));
  expect(paused.distributions.map(({ operations }) => operations)).toEqual([8, 8, 8, 8, 8, 8]);
  const begun = await cohortOf(tableOf(20, (phases, i) => (i < 14 ? [phases[0], ["dissection", 99]] : phases)));
  expect(begun.distributions.map(({ operations }) => operations)).toEqual([6, 20, 6, 6, 6, 6]);
});

test("spot checks give no length of any phase", async () => {
  const checked = await cohortOf(
    tableOf(8, (phases) =>
      phases.flatMap(([phase]) => [
        [phase, 1],
        [null, 60],
      ]),
    ),
  );
  expect(checked.distributions.filter(({ label }) => label !== null)).toEqual([]);
  expect([marked(checked), checked.findings.join()]).toEqual([[], expect.not.stringContaining("longest")]);
});

test("excluded time is shown, and counts for no phase", async () => {
  const folder = scratch();
  await makeVideo(join(folder, "case0.mp4"), H264, { frames: 21, rate: "1/100", first: 877 });
  await writeManifest(join(folder, "case0.mp4.surgkit.json"), { exclude: [{ from: 300, to: 1300 }] });
  const cohort = await cohortOf(tableOf(10, undefined, { spread: 0, folder }));
  const [own] = cohort.operations;
  expect(own).toMatchObject({ excludedSeconds: 1000, outliers: [], coverage: { phase: { unlabelledSeconds: 50 } } });
  expect(own.seconds.phase).toEqual({ access: 200, dissection: 100, removal: 550, closure: 200 });
  await writeCohort(join(folder, "cohort.html"), cohort);
  expect(readFileSync(join(folder, "cohort.html"), "utf8")).toMatch(/<path fill="url\(#excluded\)" d="M[\d.]+ /);
});

const about = (i) => [
  i < 3 ? "Locum" : "ABC"[i % 3],
  new Date(Date.UTC(2024, 0, 1 + 7 * i)).toISOString().slice(0, 10),
];
const differences = ({ distributions }) =>
  distributions.flatMap(({ label, groups, trend }) =>
    [...groups, { name: "time", ...trend }].flatMap(({ name, difference }) =>
      difference ? `${label} ${name} ${difference}` : [],
    ),
  );

test("groups and dates show what was planted, and a small group is not compared", async () => {
  const change = (phases, i) =>
    phases.with(2, ["clipping", phases[2][1] * (i % 3 === 1 ? 2 : 1)]).with(0, ["access", 300 - 3 * i]);
  const cohort = await cohortOf(tableOf(45, change, { about }), { by: "Surgeon" });
  expect(differences(cohort).filter((text) => !/clipping [AC] shorter/.test(text))).toEqual([
    "access time shorter",
    "clipping B longer",
  ]);
  expect(cohort.distributions[0].groups.at(-1)).toMatchObject({ name: "Locum", interval: null, others: null });
  expect(cohort.findings.join(" ")).toMatch(/Too small to compare.*Locum \(3\)/);
  await expect(cohortOf(tableOf(2), { by: "room" })).rejects.toThrow("Choose from surgeon");
});

test("chance alone seldom gives a difference, among 24 comparisons", async () => {
  let finding = 0;
  for (let seed = 0; seed < 20; seed++)
    if (differences(await cohortOf(tableOf(45, undefined, { seed, spread: 0.5, about }), { by: "surgeon" }))[0])
      finding++;
  expect(finding).toBeLessThanOrEqual(4);
});

test("every form marks predictions with their error, keeps names as text, and leaves out the patient and the day", async () => {
  const [folder, out, name] = [scratch(), scratch(), '=1+1<img src="x">'];
  const segments = ["__proto__", name].map((label, i) => ({
    span: { from: 10 * i, to: 10 * i + 10 },
    label,
    confidence: 1,
    source: "predicted",
  }));
  const validation = { operations: 4, accuracy: 82.5, balancedAccuracy: 70, classes: {} };
  const timeline = { ...STAMP, task: "phase", classes: [], multiLabel: false, segments, steps: [], notices: [] };
  await writeTimeline(join(folder, "a.json"), { ...timeline, operation: name, model: "m1", validation });
  await writeTimeline(join(folder, "b.json"), { ...timeline, operation: "b" });
  const cases = fileOf([
    ["case", "patient", "born", "date", "room"],
    ["b", "Zebedee", "1931-02-03", "2024-03-27", name],
  ]);
  const cohort = await cohortOf([folder, cases], { by: "room" });
  expect(Object.entries(cohort.operations[0].seconds.phase)).toEqual([
    ["__proto__", 10],
    [name, 10],
  ]);
  expect(cohort.operations.map(({ predicted }) => predicted)).toEqual([true, true]);

  const [page, csv, xlsx] = ["html", "csv", "xlsx"].map((ending) => join(out, `cohort.${ending}`));
  for (const path of [page, csv, xlsx, csv, xlsx]) await writeCohort(path, cohort);
  const { sheets } = await readXlsx(readFileSync(xlsx));
  const texts = [readFileSync(page, "utf8"), readFileSync(csv, "utf8"), JSON.stringify(sheets.map(({ rows }) => rows))];
  for (const text of texts) {
    expect(text).toMatch(/predicted by the model m1, which was wrong 17.5% of the time/);
    expect(text).toContain("has not been validated");
    expect(text).not.toMatch(/zebedee|1931|03-27/i);
  }
  expect(texts[0]).not.toMatch(/<img|NaN|undefined/);
  expect(parse(texts[1], { bom: true })[1][0]).toBe(`'${name}`);
  expect(sheets[1].rows[1][0]).toBe(name);
  expect(sheets.flatMap(({ cells }) => [...(cells?.values() ?? [])]).filter(({ formula }) => formula)).toEqual([]);
  await expect(writeCohort(cases, cohort)).rejects.toThrow("would be lost");
});

test("a reason gives the median as the tables do", async () => {
  const change = (phases, i) => phases.with(4, ["closure", i === 0 ? 600 : 63]);
  const { operations } = await cohortOf(tableOf(9, change, { spread: 0 }));
  expect(operations[0].outliers[0].reason).toContain(`the median of ${(63 / 60).toFixed(1)} min`);
});

test("five times the median is long among twelve operations that vary as real ones do", async () => {
  const times = [4500, 300, 400, 500, 650, 850, 900, 1100, 1400, 1700, 2000, 800];
  const change = (phases, i) => phases.with(1, ["dissection", times[i]]);
  expect(marked(await cohortOf(tableOf(12, change, { spread: 0 })))).toEqual(["case0 long dissection"]);
});

test.each([12, 30, 80])("a missing first, middle or last phase is listed among %i operations", async (count) => {
  const cohort = await cohortOf(
    tableOf(count, (phases, i) => (i < 3 ? phases.toSpliced(2 * i, 1) : phases), { spread: 0.05 }),
  );
  expect(marked(cohort)).toEqual(["case0 missing access", "case1 missing clipping", "case2 missing closure"]);
  expect(cohort.operations[2].outliers[0].reason).toContain("may only stop early");
});

test("a prediction that lacks the last phase was seen whole", async () => {
  const predictions = tableOf(12, (phases, i) => (i === 0 ? phases.slice(0, -1) : phases), { spread: 0 });
  const cohort = await (await openStudy([], { predictions })).cohort();
  expect([marked(cohort), cohort.operations[0].length]).toEqual([["case0 missing closure"], 1850]);
});

test("four long phases among thirty operations are all listed", async () => {
  const change = (phases, i) => (i < 4 ? phases.with(i, [phases[i][0], 6 * phases[i][1]]) : phases);
  const { operations } = await cohortOf(tableOf(30, change, { spread: 0.05 }));
  expect(operations.filter(({ outliers }) => outliers[0]).map(({ name }) => name)).toEqual(
    [0, 1, 2, 3].map((i) => `case${i}`),
  );
});

test("the chart of a few dated operations has its line, and points to one that is off its scale", async () => {
  const change = (phases, i) => (i === 5 ? phases.with(1, ["dissection", 50_000]) : phases);
  const page = join(scratch(), "cohort.html");
  await writeCohort(page, await cohortOf(tableOf(14, change, { about })));
  expect(readFileSync(page, "utf8")).toMatch(/↑[^]*class="trend" d="M[\d. ]+L[\d. ]+"/);
});
