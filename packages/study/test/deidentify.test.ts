import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { Store } from "@surgkit/features";
import { findRecordings, openStudy } from "@surgkit/study";
import { openRecording, provenanceOf, writeVideo } from "@surgkit/video";
import jpeg from "jpeg-js";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { count, expectRefusal, ffmpeg, H264, makeVideo, numbersAt, writeManifest } from "../../video/test/numbered.js";
import { tellingTest } from "../src/deidentify/class-names.js";
import { readSheetNote } from "../src/deidentify/records.js";
import { redScreener } from "./red-screener.js";

const scratch = scratchFolders();
let next = 0;

/** 40 frames at 10 a second, of which the 10th to the 14th are red. Each call gives other footage, and its first number. */
async function record(path: string, red = "between(n,10,14)"): Promise<number> {
  mkdirSync(dirname(path), { recursive: true });
  const first = (next += 41);
  await makeVideo(path, `-vf drawbox=c=red:t=fill:enable='${red}' ${H264}`, { frames: 40, rate: "10", first });
  return first;
}

const numbers = (first: number, ...gone: [number, number][]): number[] =>
  count(40)
    .filter((i) => gone.every(([from, to]) => i < from || i >= to))
    .map((i) => first + i);
const numbersIn = async (video: string): Promise<number[]> => numbersAt(await openRecording(video));

async function run(root: string, { labels, paths = [join(root, "in")], ...options } = {}) {
  await using study = await openStudy(paths, { labels, cache: { directory: join(root, "store") } });
  return await study.deidentify({ out: join(root, "out"), screener: redScreener(), ...options });
}

test("a copy has exactly the frames that are left, and its labels read back onto the same frames", async () => {
  const root = scratch();
  const path = join(root, "in", "<b>one.mp4");
  const first = await record(path);
  await writeManifest(`${path}.surgkit.json`, { exclude: [{ from: 3, to: 3.5 }] });
  const table = join(root, "in", "labels.csv");
  const rows = ["0,1.25,Access,", "1.25,2.05,Dissection,", "2.5,4,Closure,", "0.5,1.7,,Hook", "1.1,1.3,,Clipper"];
  writeFileSync(table, ["video,start,end,phase,instrument", ...rows.map((row) => `<b>one,${row}`)].join("\n"));
  const predicted = join(root, "predicted.json");
  const segments = [{ span: { from: 0.5, to: 2 }, label: "Smoke", confidence: 0.7, source: "predicted" }];
  const stamp = { format: "surgkit-timeline", version: 2, covered: [{ from: 0, to: 3 }] };
  writeFileSync(predicted, JSON.stringify({ ...stamp, operation: "<b>one", task: "event", segments }));
  const before = readFileSync(path);

  const { operations, caveat, otherFiles } = await run(root, { labels: [table, predicted] });
  const [{ video, removed, sheet, masks }] = operations;
  const shown = await numbersIn(video);
  expect(shown).toEqual(numbers(first, [10, 15], [30, 35]));
  expect(removed).toEqual([
    { from: 0.95, to: 1.45, reason: "suggested" },
    { from: 3, to: 3.5, reason: "saved" },
  ]);
  expect([masks.length, caveat, otherFiles]).toEqual([1, redScreener().caveat, []]);
  expect(readFileSync(path).equals(before)).toBe(true);

  const out = join(root, "out");
  const [known] = (await (await openStudy(out, { labels: out })).operations()).operations;
  expect(known.footage.path).toBe(video);
  const holds = (spans, time: number): boolean => spans.some(({ from, to }) => from <= time && time < to);
  for (const { index, time } of (await openRecording(video)).sample(40)) {
    const was = (shown[index] - first) / 10;
    const at = (task: string): string[] =>
      known.tasks[task].segments.flatMap(({ span, label, source }) =>
        holds([span], time) ? `${source} ${label}` : [],
      );
    const phase = was < 1.25 ? "Access" : was < 2.05 ? "Dissection" : was >= 2.5 && "Closure";
    expect(at("phase")).toEqual(phase ? [`labelled ${phase}`] : []);
    expect(holds(known.tasks.phase.covered, time)).toBe(Boolean(phase));
    expect(at("instrument")).toEqual(was >= 0.5 && was < 1.7 ? ["labelled Hook"] : []);
    expect(holds(known.tasks.instrument.covered, time)).toBe(true);
    expect(at("event")).toEqual(was >= 0.5 && was < 2 ? ["predicted Smoke"] : []);
    expect(holds(known.tasks.event.predicted, time)).toBe(was < 3);
  }
  expect(JSON.parse(readFileSync(operations[0].labels, "utf8")).tasks[0].segments).toHaveLength(3);
  expect(Object.keys(known.labels).sort()).toEqual(["instrument", "phase"]);

  const page = readFileSync(sheet, "utf8");
  expect(page).toContain("This screener only knows &lt;red&gt;.");
  expect(page).not.toContain("<b>one");
  const pictured = [...page.matchAll(/riginal <b>0:0([\d.]+)</g)].map((match) => Number(match[1]));
  expect(pictured).toEqual(expect.arrayContaining([0.9, 1, 1.4, 1.5, 2.9, 3.5, 3.9]));
  expect(pictured.filter((time) => time >= 3 && time < 3.5)).toEqual([]);
  expect([dirname(sheet), statSync(sheet).mode & 0o777]).toEqual([join(root, "contact-sheets-out"), 0o600]);
});

test("no name or date that went in is anywhere in the output folder", async () => {
  const root = scratch();
  const [plain, folder] = [join(root, "plain.mp4"), join(root, "in", "Lindqvist 2024-03-15")];
  await record(plain);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(root, "words.srt"), "1\n00:00:00,000 --> 00:00:02,000\nSubtitle Okonkwo\n");
  writeFileSync(join(root, "chapters.txt"), ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=2\ntitle=Vasquez\n");
  const original = join(folder, "Müller_Annika_19570412.mov");
  await ffmpeg([
    ...[plain, join(root, "words.srt"), join(root, "chapters.txt")].map((input) => ["-i", input]),
    "-f lavfi -i sine=d=4 -map 0 -map 1 -map 3 -map_chapters 2 -c:v copy -c:s mov_text -timecode 09:41:07:00",
    "-bsf:v h264_metadata=sei_user_data=086f3693-b7b3-4f2c-9653-21492feee5b8+Thornbury",
    "-metadata title=Papadopoulos -metadata:s:v handler_name=Fairweather -metadata creation_time=2024-03-15T09:41:07Z",
    [original],
  ]);
  const table = join(root, "in", "Rasmussen.csv");
  const people = "Müller_Annika_19570412,Kowalczyk,Abernathy,2024-03-15,Ferreira,wife Giuliana waits";
  const phases = ["Preparation", "Abernathy takes over", "redo of 15.03.2024", "MULLER stitch"];
  const lines = phases.map((phase, i) => `${people},${i},${i + 1},${phase}`);
  writeFileSync(table, ["video,patient,surgeon,date,annotator,comment,start,end,phase", ...lines].join("\n"));

  const { operations, notices } = await run(root, { labels: table });
  const inVideo = ["Okonkwo", "Vasquez", "Thornbury", "Papadopoulos", "Fairweather", "x264", "Lavf", "tmcd", "soun"];
  const secrets = [
    ...inVideo,
    ...["Lindqvist", "Müller", "Muller", "Annika", "19570412", "Rasmussen", "Kowalczyk", "Abernathy", "Ferreira"],
    ...["Giuliana", "2024-03", "15.03", "09:41", basename(root)],
  ];
  // MP4 counts seconds from 1904.
  const created = Buffer.alloc(4);
  created.writeUInt32BE((Date.parse("2024-03-15T09:41:07Z") - Date.UTC(1904, 0)) / 1000);
  const foundIn = (bytes: Buffer): string[] => [
    ...secrets.filter((secret) =>
      [secret, secret.toUpperCase(), secret.normalize("NFD")].some((text) =>
        [Buffer.from(text), Buffer.from(text, "utf16le"), Buffer.from(text, "utf16le").swap16()].some((form) =>
          bytes.includes(form),
        ),
      ),
    ),
    ...(bytes.includes(created) ? ["created"] : []),
  ];
  expect(foundIn(readFileSync(original))).toEqual([...inVideo, "created"]);
  const names = readdirSync(join(root, "out"));
  expect(names).toHaveLength(2);
  for (const name of names) {
    const path = join(root, "out", name);
    expect(foundIn(Buffer.concat([Buffer.from(name), readFileSync(path)]))).toEqual([]);
    expect(statSync(path).mtime.getUTCFullYear()).toBe(1990);
  }
  const [{ classes }] = JSON.parse(readFileSync(operations[0].labels, "utf8")).tasks;
  expect(classes).toEqual(["Preparation", ...count(3).map(() => expect.stringMatching(/^class-/))]);
  expect(notices.filter((notice) => notice.includes("in the copies' labels"))).toHaveLength(3);
});

test("a name in a file's name is told from a surgical word that it starts with", () => {
  const names = ["Stephens", "Casey", "Toole", "Livermore", "Leakey", "Colonna", "Robotham", "Tasker", "Labelle"];
  const words = ["Step", "Case", "Tools", "Liver", "Leak", "Colon", "Robotic", "Surgery"];
  const recordings = [...names, ...words].map((name) => ({ name, path: `/${name}.mp4` }));
  const isTelling = tellingTest({ tasks: {}, operations: [], warnings: [] }, recordings);
  expect([...names, ...words].filter((word) => isTelling(`${word} stitch`))).toEqual(names);
});

test("a sheet pictures only the longest of very many cuts, and says so", async () => {
  const root = scratch();
  mkdirSync(join(root, "in"));
  await makeVideo(join(root, "in", "a.mp4"), H264, { frames: 620, rate: "100", first: 0 });
  const short = count(150).map((i) => ({ from: (4 * i + 1) / 100, to: (4 * i + 2) / 100 }));
  const screen = () => Promise.resolve({ outside: [...short, { from: 6.05, to: 6.15 }], masks: [] });
  const encode = vi.spyOn(jpeg, "encode").mockReturnValue({ data: Buffer.alloc(1), width: 1, height: 1 });
  onTestFinished(() => encode.mockRestore());
  const [{ sheet, removed }] = (await run(root, { screener: { ...redScreener(), screen } })).operations;
  const page = readFileSync(sheet, "utf8").replace(/\s+/g, " ");
  expect(removed).toHaveLength(151);
  expect(page.match(/<h3>[^<]*<\/h3>/g)!.filter((heading) => !heading.includes("copy"))).toHaveLength(100);
  for (const text of ["100 longest of its 151 cuts", "100 longest of 151 spans", "<h3>0:06.05 to 0:06.15 of"])
    expect(page).toContain(text);
  for (const time of ["0:06.04", "0:06.15", "0:06.19"]) expect(page).toContain(`original <b>${time}<`);
  expect(encode.mock.calls.length).toBeLessThan(320);
});

test("a copy is made again only when what decides it has changed", async () => {
  const root = scratch();
  const [path, table] = [join(root, "in", "a.mp4"), join(root, "labels.csv")];
  const first = await record(path);
  const label = (phase: string): void => writeFileSync(table, `video,start,end,phase\na,0,4,${phase}\n`);
  label("Access");
  const [{ video, labels, sheet }] = (await run(root, { labels: table })).operations;
  const [made, screener] = [statSync(video).ino, redScreener()];

  // A mistyped table costs no copy, even where another screening would replace it.
  await expect(run(root, { labels: `${table}x`, screener: redScreener("red-2") })).rejects.toThrow("labels.csvx");
  expect(existsSync(video)).toBe(true);

  label("Closure");
  writeFileSync(join(root, "out", "talk.pptx"), "mine");
  const again = await run(root, { labels: table, screener });
  expect([again.operations[0].reused, statSync(video).ino, screener.screened]).toEqual([true, made, 0]);
  expect(readFileSync(labels, "utf8")).toContain("Closure");
  expect(again.otherFiles).toEqual([join(root, "out", "talk.pptx")]);

  writeFileSync(labels, "corrected by hand");
  const other = await run(root, { screener: redScreener("red-2") });
  expect([other.operations[0].video, other.operations[0].reused, existsSync(labels)]).toEqual([video, false, false]);
  const aside = join(other.sheets, ".replaced");
  expect(readdirSync(aside).map((name) => readFileSync(join(aside, name), "utf8"))).toEqual(["corrected by hand"]);

  // The stale copy and its sheet go even though no new one can be made.
  await writeManifest(`${path}.surgkit.json`, { exclude: [{ from: 0, to: 0.5 }] });
  const broken = { ...redScreener(), screen: () => Promise.reject(new Error("broken")) };
  await expect(run(root, { screener: broken })).rejects.toThrow("broken");
  expect([readdirSync(join(root, "out")), existsSync(sheet)]).toEqual([["talk.pptx"], false]);
  await run(root);
  expect(await numbersIn(video)).toEqual(numbers(first, [0, 5], [10, 15]));

  await writeManifest(`${path}.surgkit.json`, { exclude: [{ from: 0, to: 4 }] });
  expect(await run(root)).toMatchObject({ operations: [], empty: [{ name: "a" }], failed: [] });
  expect([readdirSync(join(root, "out")), existsSync(sheet)]).toEqual([["talk.pptx"], false]);
});

test("pseudonyms follow the footage, and a sheet of another run goes once it shows excluded footage", async () => {
  const root = scratch();
  const [a, b] = ["a", "b"].map((name) => join(root, name, "video.mp4"));
  await Promise.all([record(a), record(b)]);
  const copyOf = async (path: string) => (await run(root, { paths: [path] })).operations[0];
  const [ofA, ofB] = [await copyOf(a), await copyOf(b)];
  expect(readdirSync(join(root, "out"))).toHaveLength(2);

  await writeManifest(`${a}.surgkit.json`, { exclude: [{ from: 1, to: 1.5 }] });
  renameSync(b, join(root, "b", "renamed.mp4"));
  expect(await copyOf(join(root, "b", "renamed.mp4"))).toMatchObject({ video: ofB.video, reused: true });
  expect([existsSync(ofA.video), existsSync(ofA.sheet)]).toEqual([true, false]);

  await record(join(root, "b", "renamed.mp4"));
  const replaced = await copyOf(join(root, "b", "renamed.mp4"));
  expect(readdirSync(join(root, "out")).sort()).toEqual([ofA, replaced].map(({ video }) => basename(video)).sort());
  expect(readdirSync(join(root, "contact-sheets-out", ".replaced"))).toHaveLength(1);
});

test("two jobs at once share a folder, and neither a bad file, a twin nor one with nothing left stops the rest", async () => {
  const root = scratch();
  const first = await record(join(root, "in", "good.mp4"));
  await record(join(root, "in", "red.mp4"), "1");
  copyFileSync(join(root, "in", "good.mp4"), join(root, "in", "twin.mp4"));
  writeFileSync(join(root, "in", "bad.mp4"), "junk");
  const results = await Promise.all([run(root), run(root)]);
  expect(results.map(({ operations }) => operations[0].reused).sort()).toEqual([false, true]);
  for (const { operations, empty, failed, notices } of results) {
    expect([operations, empty, failed].map((list) => list.map(({ name }) => name))).toEqual([
      ["good"],
      ["red"],
      ["bad"],
    ]);
    expect(notices.join()).toContain("shares its copy");
    expect(readFileSync(empty[0].sheet, "utf8")).toContain("Nothing is left");
    expect(readdirSync(join(root, "out"))).toEqual([basename(operations[0].video)]);
  }
  expect(await numbersIn(results[0].operations[0].video)).toEqual(numbers(first, [10, 15]));
});

test("places that would mix copies with originals or secrets are refused", async () => {
  const root = scratch();
  const [out, path] = [join(root, "out"), join(root, "in", "a.mp4")];
  mkdirSync(dirname(path));
  writeFileSync(path, "never opened");
  mkdirSync(join(root, "elsewhere"));
  symlinkSync(join(root, "elsewhere"), join(root, "in", "more"));
  symlinkSync(join(root, "in"), join(root, "way-in"));
  symlinkSync(out, join(root, "way-out"));
  for (const [options, phrase] of [
    [{ sheets: join(root, "way-out") }, "contact sheets"],
    [{ sheets: join(out, "sheets") }, "contact sheets"],
    [{ key: join(out, "key.json") }, "key"],
    [{ key: join(root, "way-out", "key.json") }, "key"],
    [{ out: join(root, "in", "shared") }, `such as ${join(root, "shared")}.`],
    [{ out: join(root, "way-in") }, "taken for originals"],
    [{ out: join(root, "elsewhere", "copies") }, "taken for originals"],
    [{ out: join(root, "in"), paths: [path] }, "holds the original"],
    [{ out: root }, "holds the original"],
  ])
    await expectRefusal(run(root, options), "INVALID_ARGUMENT", phrase);
  expect([readdirSync(out), readdirSync(join(root, "in"))]).toEqual([[], ["a.mp4", "more"]]);
});

const hasSecondDrive = existsSync("/dev/shm") && statSync("/dev/shm").dev !== statSync(tmpdir()).dev;

test.skipIf(!hasSecondDrive)("a drive that only the copies are on gets no contact sheets", async () => {
  const [root, stick] = [scratch(), mkdtempSync("/dev/shm/surgkit-")];
  onTestFinished(() => rmSync(stick, { recursive: true }));
  await record(join(root, "in", "a.mp4"));
  const [{ sheet }] = (await run(root, { out: join(stick, "talk") })).operations;
  expect(readdirSync(stick)).toEqual(["talk"]);
  expect([dirname(dirname(sheet)), existsSync(sheet)]).toEqual([
    join(process.env.SURGKIT_HOME!, "contact-sheets"),
    true,
  ]);
});

test("a job that is killed while it writes leaves no partial copy, and resumes", async () => {
  const root = scratch();
  const [out, firsts] = [
    join(root, "out"),
    [await record(join(root, "in", "a.mp4")), await record(join(root, "in", "b.mp4"))],
  ];
  const program = `
    import { findRecordings, openStudy } from "@surgkit/study";
    const screener = { id: "none", caveat: "", screen: async () => ({ outside: [{ from: 1, to: 1.5 }], masks: [] }) };
    let frames = 0;
    const onProgress = ({ stage }) => stage.startsWith("Copying") && ++frames === 55 && process.kill(process.pid, "SIGKILL");
    const study = await openStudy(process.argv[1], { cache: { directory: process.argv[3] } });
    await study.deidentify({ out: process.argv[2], screener, onProgress });`;
  const args = ["--input-type=module", "-e", program, join(root, "in"), out, join(root, "store")];
  const [, signal] = await once(spawn(process.execPath, args, { cwd: import.meta.dirname, stdio: "inherit" }), "exit");
  expect(signal).toBe("SIGKILL");
  const left = readdirSync(out);
  expect(left.map((name) => name.split(".").at(-1)).sort()).toEqual(["lock", "mp4", "tmp"]);
  expect(readFileSync(join(out, ".surgkit.lock"), "utf8")).toBe("");

  const screener = redScreener("none");
  const { operations } = await run(root, { screener });
  expect([operations.map(({ reused }) => reused).sort(), screener.screened]).toEqual([[false, true], 0]);
  expect(readdirSync(out).sort()).toEqual(operations.map(({ video }) => basename(video)).sort());
  for (const [i, { video }] of operations.entries())
    expect(await numbersIn(video)).toEqual(numbers(firsts[i], [10, 15]));
});

test("what a screening found goes with a purge of any of its footage, and with an exclusion", async () => {
  const root = scratch();
  const [path, store] = [join(root, "in", "a.mp4"), new Store({ directory: join(root, "store") })];
  await record(path);
  const entries = (): string[] => readdirSync(store.directory).filter((name) => !name.startsWith("."));
  await run(root);
  expect([entries().length, existsSync(join(process.env.SURGKIT_HOME!, "copies"))]).toEqual([1, false]);
  await store.forget(await openRecording(path), { from: 2, to: 2.1 });
  expect(entries()).toEqual([]);

  expect((await run(root)).operations[0].reused).toBe(false);
  await writeManifest(`${path}.surgkit.json`, { exclude: [{ from: 2, to: 2.1 }] });
  await openRecording(path);
  expect(entries()).toEqual([]);
});

test("version 1 of a sheet's note still reads", async () => {
  const note = await readSheetNote(join(import.meta.dirname, "fixtures", "contact-sheet-v1.json"));
  expect(note?.shown.origins).toHaveLength(1);
});

test("a reel among the recordings gets no copy, since its captions name them", async () => {
  const root = scratch();
  const [path, reel] = ["one.mp4", "reel.mp4"].map((name) => join(root, "in", name));
  await record(path);
  const recording = await openRecording(path);
  const frames = recording.at([0, 1, 2]);
  const madeFrom = [await provenanceOf(recording, frames)];
  await writeVideo(reel, recording.frames(frames), { fps: 10, madeFrom, isReel: true });
  const { operations, failed } = await run(root);
  expect(operations.map(({ source }) => source)).toEqual([path]);
  expect(failed).toEqual([]);
  expect((await findRecordings([reel])).map(({ path }) => path)).toEqual([reel]);
  // Its copy is an operation anywhere but beside it.
  copyFileSync(operations[0].video, join(root, "in", basename(operations[0].video)));
  expect(await findRecordings([join(root, "in")])).toEqual([{ name: "one", path }]);
  expect(await findRecordings([dirname(operations[0].video)])).toHaveLength(1);
});
