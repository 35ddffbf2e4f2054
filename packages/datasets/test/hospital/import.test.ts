import { copyFileSync, cpSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { importRecordings } from "@surgkit/datasets";
import { openRecording } from "@surgkit/video";
import { internalsOf } from "@surgkit/video/internal";
import { expect, test } from "vitest";
import { H264, makeVideo } from "../../../video/test/numbered.js";
import { addVideo, layout, lines, load } from "../loaders/support.js";

const source = layout({});
await addVideo(source, "minute.mp4", 60, 1);

/** A folder in which every file lasts a minute. */
function archive(...names) {
  const folder = layout(Object.fromEntries(names.map((name) => [name, ""])));
  for (const name of names) copyFileSync(join(source, "minute.mp4"), join(folder, name));
  return folder;
}
const grouping = ({ operations }) => operations.map(({ files }) => files.map(({ path }) => basename(path)));
const edit = (file, from, to) => writeFileSync(file, readFileSync(file, "utf8").replace(from, to));

async function spansIn(folder, rows, mapping = {}) {
  writeFileSync(join(folder, "t.csv"), lines(...rows));
  writeFileSync(join(folder, "mapping.json"), JSON.stringify({ table: "t.csv", ...mapping }));
  return (await load("table", folder)).records.map(({ span }) => [span.from, span.to]);
}

const NIGHT = ["OR1_2024-03-15_23-58-00.mp4", "OR1_2024-03-15_23-59-00.mp4", "OR1_2024-03-16_00-00-30.mp4"];

test("proposes operations by time, reports gaps and overlaps, and writes no manifest until confirmed", async () => {
  const morning = ["OR1_2024-03-16_08-00-00.mp4", "OR1_2024-03-16_08-00-55.mp4"];
  const folder = archive(...NIGHT, ...morning);
  writeFileSync(join(folder, "broken.mp4"), "not a video");
  const proposed = await importRecordings(folder, { timezone: "Europe/Paris" });
  expect(grouping(proposed)).toEqual([NIGHT, morning]);
  expect(proposed.warnings.join("\n")).toMatch(/broken[^]*nothing was recorded for 0:00:30[^]*starts 0:00:05 before/);
  expect(proposed.operations[0].manifest).toBeUndefined();

  const [{ manifest }] = (await importRecordings(folder, { confirm: true })).operations;
  const recording = await openRecording(manifest);
  expect([recording.duration, recording.frameCount, recording.at([120])[0].time]).toEqual([210, 180, 150]);
});

test("times that count from a file, and times of day past midnight, land on the operation's clock", async () => {
  const before = archive(...NIGHT);
  await importRecordings(before, { timezone: "Europe/Paris" });
  edit(join(before, "operations.csv"), /^OR1[^,]*/gm, "night");
  await importRecordings(before, { confirm: true });
  const folder = `${before}-moved`;
  renameSync(before, folder);

  const expected = [[70, 160]];
  expect(await spansIn(folder, ["case,start,end,phase", "night,70,160,a"])).toEqual(expected);
  const byFile = ["case,file,end file,start,end,phase", `night,${NIGHT[1]},${NIGHT[2]},10,10,a`];
  expect(await spansIn(folder, byFile)).toEqual(expected);
  const byClock = (from) => spansIn(folder, ["case,start,end,phase", `night,${from},00:00:40,a`], { times: "clock" });
  for (const from of ["23:59:10", "11:59:10 PM", "15/03/2024 23:59:10", "2024-03-15T22:59:10Z"]) {
    expect(await byClock(from), from).toEqual(expected);
  }
  await expect(byClock("14:00:00")).rejects.toThrow("is outside night, which ran from");
});

test("without times, only counters that count pieces join files", async () => {
  const result = await importRecordings(archive("a_part1.mp4", "a_part3.mp4", "case1.mp4", "case2.mp4"));
  expect(grouping(result)).toEqual([["a_part1.mp4", "a_part3.mp4"], ["case1.mp4"], ["case2.mp4"]]);
  expect(result.warnings.join()).toContain("a file seems to be missing between a_part1.mp4 and a_part3.mp4");
});

test("a date or an hour that could be either of two is never guessed", async () => {
  const folder = archive("03-04-2024 10.00.00.mp4");
  await expect(importRecordings(folder)).rejects.toThrow("day first or month first");
  const { operations } = await importRecordings(folder, { dateOrder: "dmy" });
  expect(operations[0].files[0].start).toBe("2024-04-03T10:00:00");
  const autumn = importRecordings(archive("2024-10-27_02-30-00.mp4"), { timezone: "Europe/Paris", confirm: true });
  await expect(autumn).rejects.toThrow("occurred twice in Europe/Paris");
});

test("confirming again keeps what a manifest hides, and refuses a plan that would show it", async () => {
  const folder = archive(...NIGHT);
  // Copies of one file would share its exclusions.
  await addVideo(folder, "other.mp4", 120, 2);
  renameSync(join(folder, "other.mp4"), join(folder, NIGHT[1]));
  const [{ manifest }] = (await importRecordings(folder, { confirm: true })).operations;
  edit(manifest, "{", '{ "exclude": [{ "from": 60, "to": 120 }],');
  await importRecordings(folder, { confirm: true });
  expect((await openRecording(manifest)).sample(1000)).toHaveLength(120);
  edit(join(folder, "operations.csv"), "T23:59:00", "T23:59:10");
  await expect(importRecordings(folder, { confirm: true })).rejects.toThrow("would bring that footage into view");
});

test("--out leaves the recordings' folder as it was", async () => {
  const [folder, out] = [archive("a.mp4"), layout({})];
  await importRecordings(folder, { confirm: true, out });
  expect(
    ["operations.csv", "a.surgkit.json"].flatMap((name) => [folder, out].map((at) => existsSync(join(at, name)))),
  ).toEqual([false, true, false, true]);
});

test("a manifest that --out wrote applies to its file, and confirming again keeps one of version 2", async () => {
  const [folder, out] = [archive("a.mp4"), layout({})];
  const [{ manifest }] = (await importRecordings(folder, { confirm: true, out })).operations;
  edit(
    manifest,
    '"version": 1',
    '"version": 2, "exclude": [{ "from": 0, "to": 10 }], "skip": [{ "from": 50, "to": 60 }]',
  );
  const shown = async (path) => (await openRecording(path)).sample(1000).length;
  expect(await shown(join(folder, "a.mp4"))).toBe(50);
  expect((await importRecordings(folder, { confirm: true, out })).warnings).toEqual([]);
  expect([await shown(join(folder, "a.mp4")), await shown(manifest)]).toEqual([50, 40]);
});

test("an import takes one patient in any spelling, and lists a column that it does not read", async () => {
  const folder = archive("a.mp4", "b.mp4");
  writeFileSync(
    join(folder, "operations.csv"),
    lines("operation,file,patient,MRN", "x,a.mp4,AB-1043,7", "x,b.mp4,ab1043,7"),
  );
  expect((await importRecordings(folder)).warnings).toEqual([expect.stringContaining('are not read: "MRN"')]);
});

test("version 1 of an import still places times of day", async () => {
  const folder = layout({});
  cpSync(join(import.meta.dirname, "fixtures/import-v1"), folder, { recursive: true });
  expect(await spansIn(folder, ["case,start,end,phase", "case,14:01,14:05,a"], { times: "clock" })).toEqual([
    [60, 300],
  ]);
});

test.each([
  ["VOB", "-f lavfi -i sine=d=4 -c:v mpeg2video -bf 2 -vf noise=alls=8:allf=t"],
  ["mkv", H264],
])("a stream that was cut into %s files is imported on the clock that it is read by", async (ending, args) => {
  const bytes = readFileSync(await makeVideo(join(layout({}), `whole.${ending}`), args, { frames: 100 }));
  const [folder, cut] = [layout({}), 2048 * Math.floor(bytes.length / 4096)];
  writeFileSync(join(folder, `VTS_01_1.${ending}`), bytes.subarray(0, cut));
  writeFileSync(join(folder, `VTS_01_2.${ending}`), bytes.subarray(cut));
  const { plan } = await importRecordings(folder);
  writeFileSync(plan, lines("operation,file", `case,VTS_01_1.${ending}`, `case,VTS_01_2.${ending}`));
  await importRecordings(folder);
  const [{ manifest, duration, files }] = (await importRecordings(folder, { confirm: true })).operations;
  const recording = await openRecording(manifest);
  expect([recording.frameCount, recording.duration, duration]).toEqual([100, 4, 4]);
  expect(files[1].offset).toBeCloseTo(internalsOf(recording).parts[1].place.start, 6);
});
