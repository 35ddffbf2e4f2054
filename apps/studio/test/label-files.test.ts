import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { clientOf, folderOf, mark, PHASE, TOOLS } from "./labels-support.js";
import { drawVideo, MARKUP, ok, send, start } from "./support.js";

let folder, studio, api;
const FORMULA = "=1+1";
const PHASES = [
  mark(0, 4, "Red"),
  mark(4, 8.2, "Red", "confirmed"),
  mark(8.2, 12, MARKUP),
  mark(12, 14, null),
  mark(16, 24, FORMULA),
];
const INSTRUMENTS = [{ ...mark(0, 10, null), sought: TOOLS.classes }, mark(2, 6, "Hook"), mark(4, 14, "Clipper")];

beforeAll(async () => {
  folder = await folderOf("a/case.mp4", "b/case.mp4", "other.mp4", "third.mp4");
  studio = await start(folder);
  api = clientOf(studio);
  await api.tasks({ do: "add task", ...PHASE, classes: [...PHASE.classes, MARKUP, FORMULA] });
  await api.tasks({ do: "add task", ...TOOLS });
  await api.edit("b/case.mp4", "Ann", "phase", PHASES);
  await api.edit("b/case.mp4", "Ann", "Tools", INSTRUMENTS);
  await api.edit("other.mp4", "Ann", "phase", [mark(0, 24, "Blue")]);
});
afterAll(() => studio.close());

async function exported(query) {
  const response = await fetch(`${studio.url}api/labels/export?${new URLSearchParams(query)}`);
  expect(response.status).toBe(200);
  const file = decodeURIComponent(response.headers.get("content-disposition").split("UTF-8''")[1]);
  return { file, text: Buffer.from(await response.arrayBuffer()) };
}

const bodyOf = ({ file, text }, author, more) => ({
  id: randomUUID(),
  author,
  file,
  base64: Buffer.from(text).toString("base64"),
  ...more,
});
const importing = (...given) => ok(studio, "api/labels/import", { body: bodyOf(...given) });

async function marksBy(recording, author) {
  const { tracks } = await api.read(recording);
  const own = tracks.filter((track) => track.author === author);
  return own.map(({ task, marks }) => [task, marks]);
}

it.each(["json", "csv", "vtt", "label-studio"])("brings back all that it exported as %s", async (form) => {
  await importing(await exported({ form, recording: "b/case.mp4", author: "ann" }), form);
  expect(await marksBy("b/case.mp4", form)).toEqual([
    ["phase", PHASES],
    ["Tools", INSTRUMENTS],
  ]);
  if (form === "vtt") return;
  await importing(await exported({ form, author: "Ann" }), `all ${form}`);
  for (const video of ["a/case.mp4", "b/case.mp4", "other.mp4"])
    expect(await marksBy(video, `all ${form}`)).toEqual(await marksBy(video, "Ann"));
});

it("exports a study's pages as one, its subtitles as an archive, and names as text", async () => {
  const page = (await exported({ form: "html" })).text.toString();
  expect(page).toMatch(/Timeline of b\/case.*Timeline of other/s);
  expect(page).not.toContain("<img src=x");
  expect((await exported({ form: "csv" })).text.toString()).not.toContain(`,${FORMULA}`);
  const archive = await exported({ form: "vtt" });
  expect([archive.file, ...archive.text.toString("latin1").match(/\w+\.vtt(?=WEBVTT)/g)]).toEqual([
    "labels.zip",
    "b_case.vtt",
    "other.vtt",
  ]);
});

it("exports no excluded or disputed time", async () => {
  await drawVideo(join(folder, `${MARKUP}.mp4`));
  const recording = `${MARKUP}.mp4`;
  await api.edit(recording, "Ann", "phase", [mark(0, 24, "Red")]);
  await api.edit(recording, "Bob", "phase", [mark(20, 24, "Blue")]);
  await ok(studio, "api/exclusions", { body: { recording, add: { exclude: [{ from: 4, to: 8 }] } } });
  for (const query of [{ recording }, {}]) {
    const { tasks } = JSON.parse((await exported(query)).text);
    const { segments } = tasks.find(({ operation }) => operation === MARKUP);
    expect(segments.map(({ span }) => [span.from, span.to])).toEqual([
      [0, 4],
      [8, 20],
    ]);
  }
});

it("imports a table under its annotators' names, once, and replaces no mark", async () => {
  await api.edit("third.mp4", "Cat", "phase", [mark(0, 4, "Blue")]);
  const rows = ["third;Cat;red;0;8", "third;Dan;Green;0;8", "third;Dan;Purple;8;9", "gone;Dan;Green;0;8"];
  const body = bodyOf({ file: "phases.csv", text: `video;annotator;Phase;start;end\n${rows.join("\n")}\n` }, "Eve");
  const reply = await ok(studio, "api/labels/import", { body });
  expect(await api.tracks("third.mp4")).toEqual({
    "phase Cat": "Blue 0-4, Red 4-8",
    "phase Dan": "Green 0-8, Purple 8-9",
  });
  expect(reply.imported).toEqual(["third.mp4: 1 mark of phase, by Cat.", "third.mp4: 2 marks of phase, by Dan."]);
  expect(reply.notices.join()).toMatch(/differs from marks.*no recording called gone/);
  expect(await ok(studio, "api/labels/import", { body })).toEqual(reply);
});

it("puts a file of one unknown recording on the open one, without its predictions", async () => {
  const text =
    "operation,task,from,to,label,source\nelsewhere,phase,0,5,Red,confirmed\nelsewhere,phase,5,9,Blue,predicted\n";
  const { notices } = await importing({ file: "../../x.csv", text }, "Fay", { recording: "a/case.mp4" });
  expect(await api.tracks("a/case.mp4")).toEqual({ "phase Fay": "Red 0-5" });
  expect(notices.join()).toMatch(/“elsewhere”.*only a model has predicted/);
  expect(readdirSync(join(folder, ".surgkit")).filter((name) => /scratch|x\.csv/.test(name))).toEqual([]);
});

it("refuses what is no file of labels, is too large, or leads outside the folder", async () => {
  const outer = await folderOf("outer.mp4");
  const refusal = async (file, text, more) => {
    const { status, body } = await send(studio, "api/labels/import", { body: bodyOf({ file, text }, "Gus", more) });
    return `${status} ${body.error.message}`;
  };
  expect(await refusal("a.pdf", "%PDF")).toMatch(/^422 a\.pdf is no file of labels/);
  expect(await refusal("a.csv", "")).toMatch(/^400 a\.csv is empty/);
  expect(await refusal("a.json", "{}")).toMatch(/^422 a\.json is no file of labels/);
  expect(await refusal("a.json", JSON.stringify({ table: join(outer, "labels.csv") }))).toMatch(
    /^422.*It is a mapping/,
  );
  expect(await refusal("a.csv", `video,phase,start,end\n${join(outer, "outer.mp4")},Red,0,99\n`)).toMatch(
    /^400.*no recording called outer\./,
  );
  expect(await refusal("a.csv", "video,phase,start,end\nlong,Red,0,99\n", { recording: "other.mp4" })).toMatch(
    /^400.*run to 1:39/,
  );
  expect(await refusal("a.csv", "x", { recording: "../outer.mp4" })).toMatch(/^403/);
  expect(await refusal("a.csv", Buffer.alloc(24 * 1024 ** 2 + 1))).toMatch(/^413/);
  expect((await send(studio, "api/labels/export", { query: { recording: "../outer.mp4" } })).status).toBe(403);
  expect((await send(studio, "api/labels/export", { query: { author: "Nobody" } })).status).toBe(404);
  const bare = { url: new URL("/", studio.url).href };
  expect((await send(bare, "api/labels/export")).status).toBe(401);
  expect((await send(bare, "api/labels/import", { body: {} })).status).toBe(401);
});
