import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { detectLoader } from "@surgkit/datasets";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { labelsAt, show } from "../labels/support.js";
import { addVideo, layout, lines } from "../loaders/support.js";

/** Reads one file by the loader that its kind suggests, and gives each operation's spans by task. */
async function read(name, content, { loader, others = {} } = {}) {
  const path = join(layout({ [name]: content, ...others }), name);
  const set = await labelsAt(loader ?? (await detectLoader(path)), path);
  const tasksOf = ({ labels }) =>
    Object.fromEntries(Object.entries(labels).map(([task, spans]) => [task, show(spans)]));
  return { ...set, by: Object.fromEntries(set.operations.map((own) => [own.name, tasksOf(own)])) };
}

const anvilFile = (tracks, video = "C:\\videos\\case1.mp4") =>
  `<annotation><head><video src="${video}"/></head>\n<body>${tracks}</body></annotation>`;
const el = (attributes, value, name = "type") =>
  `<el ${attributes}><attribute name="${name}">${value}</attribute></el>`;
const PHASES = `<track name="Phases" type="primary">${el('index="0" start="1" end="5"', "é")}${el('index="1" start="5" end="9"', "b")}</track>`;
const EAF = readFileSync(join(import.meta.dirname, "fixtures/steps.eaf"), "utf8");

describe("Anvil", () => {
  test("every kind of track has its times", async () => {
    const tracks = [
      `<track name="quality" type="singleton" ref="Phases">${el('ref="1"', "poor", "view")}</track>`,
      PHASES,
      `<track name="part" type="span" ref="Phases">${el('start="0" end="1"', "all")}</track>`,
      `<track name="steps" type="subdivision" ref="Phases"><el-group ref="0">${el("", "x")}${el('start="2"', "y")}</el-group></track>`,
      '<track name="clip" type="primarypoint"><el time="3"/></track>',
    ];
    expect((await read("a.anvil", anvilFile(tracks.join("")))).by).toEqual({
      case1: {
        phase: ["1-5 é", "5-9 b"],
        "quality.view": ["5-9 poor"],
        part: ["1-9 all"],
        step: ["1-2 x", "2-5 y"],
        event: ["0-3", "3-4 clip", "4-Infinity"],
      },
    });
  });

  test.each([
    Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${anvilFile(PHASES)}`, "latin1"),
    Buffer.from(`\ufeff<?xml version="1.0" encoding="UTF-16"?>${anvilFile(PHASES)}`, "utf16le"),
  ])("its encodings are read", async (bytes) => {
    expect((await read("a.anvil", bytes)).by.case1.phase[0]).toBe("1-5 é");
  });

  test.each([
    [
      `<!DOCTYPE annotation [<!ENTITY x "y">]>${anvilFile(PHASES.replace("é", "&x;"))}`,
      /line 2: .*entity isn't defined/,
    ],
    ["<a>".repeat(1e5), /nested too deeply/],
    [anvilFile(PHASES.replace('end="5"', 'end="soon"')), /line 2: <el> has the end "soon"/],
    [anvilFile(PHASES.replace('end="5"', 'end="0"')), /runs back from 1 to 0 s/],
    [anvilFile('<track name="a" type="span" ref="a"/>'), /refers to the track "a"/],
    [EAF, /starts with <ANNOTATION_DOCUMENT>/],
  ])("a faulty file is refused with its cause", async (text, message) => {
    await expect(read("a.anvil", text)).rejects.toThrow(message);
  });

  test("a file of an imported operation is moved to its clock, and a span past its end is refused", async () => {
    const manifest = { format: "surgkit-recording", version: 1, files: ["a.mp4", { path: "b.mp4", gap: 5 }] };
    const folder = layout({
      "recordings/op.surgkit.json": manifest,
      "labels/x.anvil": anvilFile(PHASES, "b.mp4"),
      "late/x.anvil": anvilFile(PHASES.replace('"9"', '"99"'), "b.mp4"),
    });
    for (const name of ["a", "b"]) await addVideo(folder, `recordings/${name}.mp4`, 10, 1);
    const [own] = (await labelsAt("anvil", folder, "labels")).operations;
    expect(own).toMatchObject({
      operation: "hospital/op",
      footage: { path: join(folder, "recordings/op.surgkit.json") },
    });
    expect(show(own.labels.phase)).toEqual(["16-20 é", "20-24 b"]);
    await expect(labelsAt("anvil", folder, "late")).rejects.toThrow("ends at 0:01:39, after b.mp4");
  });
});

describe("ELAN", () => {
  test("a file that pympi wrote", async () => {
    expect((await read("x.eaf", EAF)).by).toEqual({
      "case 1": {
        step: ["2-6.5 Präparation", "6.5-11 cut & clip"],
        difficulty: ["6.5-11 hard"],
        instrument: ["0-3", "3-4 hook", "4-5 hook+grasper", "5-6 grasper", "6-Infinity"],
        event: ["0-8", "8-9 smoke", "9-Infinity"],
        phase: ["2-7 access", "8-11 closure"],
      },
    });
  });

  const clock = (seconds) => `00:00:${seconds.toFixed(3).padStart(6, "0")}`;
  const SPANS = [
    [0, 4.5, "1"],
    [4.5, 9, "2"],
  ];
  const rowsOf = (cells) => SPANS.map(([from, to, value]) => cells(from, to, value).join("\t"));
  const forms = (...times) => times.flatMap((time) => [clock(time), time]);
  test.each([
    rowsOf((from, to, value) => ["phase", "", ...forms(from, to, to - from), value]),
    rowsOf((from, to, value) => ["phase", "Dr A", from, to, value]),
    rowsOf((from, to, value) => ["phase", 1000 * from, 1000 * to, 1000 * (to - from), value]),
    [
      "Begin Time - msec\tEnd Time - msec\tDuration - msec\tphase\tnotes",
      ...rowsOf((a, b, value) => [1000 * a, 1000 * b, 4500, value]),
    ],
  ])("an export such as %j", async (...rows) => {
    const { by } = await read("case1.txt", lines(...rows), { loader: "elan" });
    expect(by).toEqual({ case1: { phase: ["0-4.5 1", "4.5-9 2"] } });
  });

  test("the default export is known by its content, and two in a folder are two annotators", async () => {
    const text = lines(...rowsOf((from, to, value) => ["phase", "", ...forms(from, to, to - from), value]));
    const folder = layout({ "case1.mp4": "", "case1_AB.txt": text, "case1_CD.txt": text, "notes.txt": "Hello" });
    expect(await detectLoader(join(folder, "case1_AB.txt"))).toBe("elan");
    const { operations, warnings } = await labelsAt("elan", folder);
    expect(operations.map(({ name }) => name)).toEqual(["case1"]);
    expect(warnings.join()).toContain("several annotators labelled phase");
  });
});

describe("BORIS", () => {
  const EXPECTED = {
    case1: { phase: ["0-20.12 access", "20.12-59 cut"], event: ["0-30", "30-31 clip", "31-Infinity"] },
  };
  const project = (events, more = {}) => ({
    behaviors_conf: {
      0: { code: "access", type: "State event", category: "Phases" },
      1: { code: "cut", type: "State event", category: "Phases" },
      2: { code: "clip", type: "Point event", category: "" },
      3: { code: "tool", type: "State event" },
    },
    observations: {
      one: {
        type: "MEDIA",
        file: { 1: ["/home/a/case1.mp4"], 2: [] },
        events: events.map(([time, code, modifier = ""]) => [time, "", code, modifier, "", 7]),
        ...more,
      },
      unused: { type: "LIVE", file: [], events: [] },
    },
  });
  const EVENTS = [
    [0, "access"],
    [20.12, "access"],
    [20.12, "cut"],
    [30, "clip"],
    [59, "cut"],
  ];
  const STATUS = ["START", "STOP", "START", "POINT", "STOP"];
  const tabular = (cells) =>
    EVENTS.map(([time, code], i) => cells(time, code, code === "clip" ? "" : "Phases", STATUS[i]).join());

  test.each([
    ["p.boris", project(EVENTS)],
    [
      "p.boris",
      project(
        EVENTS.map(([time, code]) => [time + 100, code]),
        { "time offset": 100 },
      ),
    ],
    [
      "aggregated.tsv",
      lines(
        "Observation id\tSource\tTime offset (s)\tSubject\tBehavior\tBehavioral category\tBehavior type\tStart (s)\tStop (s)\tDuration (s)\tMedia file name",
        "one\tplayer #1:D:/case1.mp4|player #2:b.mp4\t1.0\tNo focal subject\taccess\tPhases\tSTATE\t1.000\t21.120\t20.120\tD:/case1.mp4",
        "one\tplayer #1:D:/case1.mp4|player #2:b.mp4\t1.0\tNo focal subject\tcut\tPhases\tSTATE\t21.120\t60.000\t38.880\tD:/case1.mp4",
        "one\tplayer #1:D:/case1.mp4|player #2:b.mp4\t1.0\tNo focal subject\tclip\tNot defined\tPOINT\t31.000\t31.000\tNA\tD:/case1.mp4",
      ),
    ],
    [
      "tabular.csv",
      lines(
        "Observation id,Subject,Behavior,Behavioral category,Behavior type,Time,Media file name",
        ...tabular((time, code, category, status) => ["one", "", code, category, status, time, "case1.mp4"]),
      ),
    ],
    [
      "version7.csv",
      lines(
        ...["Observation id,one", "", "Player #1,case1.mp4", "Time offset (s),5.0", ""].map((row) => `${row},,,`),
        "Time,Media file path,Behavior,Behavioral category,Status",
        ...tabular((time, code, category, status) => [(time + 5).toFixed(3), "case1.mp4", code, category, status]),
      ),
    ],
  ])("%s", async (name, content) => {
    expect((await read(name, content)).by).toEqual(EXPECTED);
  });

  test("a modifier says which instrument, and a state that never stops is refused", async () => {
    const events = [
      [1, "tool", "hook"],
      [2, "tool", "bag"],
      [3, "tool", "hook"],
      [4, "tool", "bag"],
    ];
    const { instrument } = (await read("p.boris", project(events))).by.case1;
    expect(instrument).toEqual(["0-1", "1-2 hook", "2-3 hook+bag", "3-4 bag", "4-Infinity"]);
    await expect(read("p.boris", project(events.slice(0, 3)))).rejects.toThrow('"tool" at 0:00:02 has no stop');
  });

  test("an observation of two videos is cut where the first ends, and stays one operation", async () => {
    const more = { file: { 1: ["a.mp4", "b.mp4"] }, media_info: { length: { "a.mp4": 25, "b.mp4": 40 } } };
    const { by, operations } = await read("p.boris", project(EVENTS, more));
    expect([by.a.phase, by.b.phase, by.b.event[1]]).toEqual([
      ["0-20.12 access", "20.12-25 cut"],
      ["0-34 cut"],
      "5-6 clip",
    ]);
    expect(operations.map(({ operation }) => operation)).toEqual(["hospital/a", "hospital/a"]);
  });
});

describe("Label Studio", () => {
  const result = (...regions) =>
    regions.map(([start, end, label]) => ({
      from_name: "phase",
      type: "timelinelabels",
      value: { ranges: [{ start, end }], timelinelabels: [label] },
    }));
  const task = (more = {}, data = {}) => ({
    data: { video: "/data/upload/3/0a1b2c3d-case1.mp4", ...data },
    annotations: [
      { completed_by: 1, result: result([1, 10, "a"], [11, 20, "b"]) },
      { completed_by: 2, was_cancelled: true, result: result([1, 20, "skipped"]) },
    ],
    drafts: [{ result: result([1, 20, "draft"]) }],
    predictions: [{ result: result([1, 40, "guess"]) }],
    ...more,
  });

  test.each([
    [{ fps: 5 }, {}, 2],
    [{}, { "config.xml": '<View><View><Video name="video" frameRate="10.0"/></View></View>' }, 1],
    [{ rate: 2 }, { "config.xml": '<View><Video frameRate="$rate"/></View>' }, 5],
    [{}, { "config.xml": "<View><Video/></View>" }, 0.416667],
  ])("frames count at the rate of %j or %j", async (data, others, end) => {
    const { by, tasks } = await read("export.json", [task({}, data)], { others });
    expect(by.case1.phase[0]).toBe(`0-${end} a`);
    expect(tasks.phase.classes).toEqual(["a", "b"]);
  });

  test("failing that they count at the video's rate, with a warning, and with no video they are refused", async () => {
    const folder = layout({ "export.json": [task()] });
    await expect(labelsAt("label-studio", folder)).rejects.toThrow("does not say how many make a second");
    await addVideo(folder, "case1.mp4", 20, 10);
    const { operations, warnings } = await labelsAt("label-studio", folder);
    expect(show(operations[0].labels.phase)).toEqual(["0-1 a", "1-2 b"]);
    expect(warnings.join()).toContain("each video's own is used");
  });

  test("predictions alone are no labels", async () => {
    await expect(read("export.json", [task({ annotations: [] }, { fps: 1 })])).rejects.toThrow("only predictions");
  });

  test("annotators vote, unless one is the ground truth", async () => {
    const second = { completed_by: 3, result: result([1, 12, "a"], [13, 20, "b"]) };
    const phases = async (other) =>
      (await read("export.json", [task({ annotations: [task().annotations[0], other] }, { fps: 1 })])).by.case1.phase;
    expect(await phases(second)).toEqual(["0-10 a", "12-20 b"]);
    expect(await phases({ ...second, ground_truth: true })).toEqual(["0-12 a", "12-20 b"]);
  });
});

test("a damaged file is read or refused, and never crashes its loader", async () => {
  const samples = [
    ["anvil", "a.anvil", anvilFile(PHASES)],
    ["elan", "a.eaf", EAF],
    [
      "elan",
      "a.txt",
      "phase\t\t00:00:00.000\t0.0\t00:00:04.500\t4.5\tx\nphase\t\t00:00:04.500\t4.5\t00:00:09.000\t9.0\ty\n",
    ],
    ["boris", "a.csv", "Observation id,Behavior,Behavior type,Time\no,a,START,1\no,a,STOP,2\n"],
  ];
  const edits = fc.tuple(
    fc.constantFrom(...samples),
    fc.nat(),
    fc.nat(12),
    fc.constantFrom("", "-", '"', "\n", "\t", "9e99", "<"),
  );
  const survives = fc.asyncProperty(edits, async ([[loader, name, text], place, length, insert]) => {
    const at = place % text.length;
    const outcome = await read(name, text.slice(0, at) + insert + text.slice(at + length), { loader }).catch(
      (error) => error,
    );
    if (outcome instanceof Error) expect(outcome).toBeInstanceOf(SurgkitError);
    else expect(JSON.stringify(outcome.by)).not.toContain("NaN");
  });
  await fc.assert(survives, { seed: 1, numRuns: 200 });
});
