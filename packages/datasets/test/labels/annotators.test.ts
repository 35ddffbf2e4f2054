import { readFileSync } from "node:fs";
import { join } from "node:path";
import { datasetOf, findLabelled, readAnnotators, readLabels } from "@surgkit/datasets";
import { writeXlsx } from "hucre/xlsx";
import { expect, test } from "vitest";
import { layout } from "../loaders/support.js";

const regions = (label) => [
  { from_name: "phase", type: "timelinelabels", value: { ranges: [{ start: 1, end: 50 }], timelinelabels: [label] } },
];
const rows = [
  ["Video", "Annotator", "Phase", "Start", "End"],
  ["Case 1", "Ann", "a", 0, 2],
  ["Case 1", "Bob", "b", 0, 2],
];
const FILES = [
  ["a.xlsx", await writeXlsx({ sheets: [{ name: "Phases", rows }] }), ["Ann: phase a 0-2", "Bob: phase b 0-2"]],
  [
    "a.anvil",
    `<annotation><head><video src="C:\\videos\\case1.mp4"/><info key="coder">Ann</info></head><body><track name="Phases" type="primary">
      <el index="0" start="1" end="5"><attribute name="type">a</attribute></el></track></body></annotation>`,
    ["Ann: phase a 1-5"],
  ],
  [
    "boris.csv",
    "Observation id,Behavior,Behavioral category,Behavior type,Time,Media file name\no,a,Phases,START,1,case1.mp4\no,a,Phases,STOP,2,case1.mp4\n",
    ["observation o: phase a 1-2"],
  ],
  [
    "a.json",
    JSON.stringify([
      {
        data: { video: "/data/upload/3/0a1b2c3d-case1.mp4", fps: 25 },
        annotations: [1, 2].map((id) => ({ completed_by: id, result: regions(`class ${id}`) })),
      },
    ]),
    ["1: phase class 1 0-2", "2: phase class 2 0-2"],
  ],
  ["phases.csv", "phase,start,end\na,0,2\n", ["undefined: phase a 0-2"]],
];

async function read(name, content) {
  const folder = layout({ "case1/0.png": "", "case2/0.png": "" });
  const paths = ["case1", "case2"].map((own) => join(folder, own));
  const { labels } = await readAnnotators(join(layout({ [name]: content }), name), {
    folder,
    paths,
    otherwise: paths[0],
  });
  expect(new Set(labels.map(({ path }) => path))).toEqual(new Set([paths[0]]));
  return labels;
}

test.each(FILES)(
  "%s keeps its annotators apart, on the recording that was offered",
  async (name, content, expected) => {
    const said = (await read(name, content)).flatMap(({ annotator, timelines }) =>
      timelines.flatMap(({ task, segments }) =>
        segments.map(({ label, span }) => `${annotator}: ${task} ${label} ${span.from}-${span.to}`),
      ),
    );
    expect(said).toEqual(expected);
  },
);

test("ELAN's tiers go to their own annotators", async () => {
  const labels = await read("steps.eaf", readFileSync(join(import.meta.dirname, "../annotations/fixtures/steps.eaf")));
  expect(labels.map(({ annotator, timelines }) => [annotator, timelines.length])).toEqual([
    [undefined, 4],
    ["AB", 1],
    ["CD", 1],
  ]);
});

test("a program's own labels read as any dataset, and a pinned operation is of no other file", async () => {
  const labels = {
    tool: [
      { span: { from: 1, to: 2 }, labels: [] },
      { span: { from: 2, to: 3 }, labels: ["hook"] },
    ],
  };
  const operation = {
    operation: "hospital/case1",
    name: "case1",
    footage: { path: "/a/case1.mp4", kind: "video" },
    pinned: true,
    labels,
  };
  const tasks = { tool: { classes: ["hook"], multiLabel: true } };
  const sources = { tasks, operations: [operation], warnings: [], predictions: [], details: [] };
  expect(await readLabels([datasetOf("/labels", async () => sources)])).toMatchObject({
    tasks,
    operations: [{ labels }],
  });
  const found = ["/a/case1.mp4", "Case 1", "/b/case1.mp4", "/a/case01.mp4"].map((name) => findLabelled(sources, name));
  expect(found).toEqual([operation, operation, undefined, undefined]);
});
