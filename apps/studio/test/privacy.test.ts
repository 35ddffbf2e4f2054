import { appendFileSync, cpSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Decisions } from "@surgkit/study/privacy";
import { afterAll, beforeAll, expect, test } from "vitest";
import { writeManifest } from "../../../packages/video/test/numbered.js";
import { json } from "../../cli/test/support.js";
import { privacyStates } from "../src/privacy/checked.js";
import { Copies } from "../src/privacy/copies.js";
import { drawSpliced, expectCutOff, finished, startScreening, suggestText, TEXT } from "./privacy-support.js";
import { MARKUP, ok, scratch, send } from "./support.js";

const folder = scratch();
const state = join(folder, ".surgkit");
const at = (name) => join(folder, name);
let studio;
let made = 0;

beforeAll(async () => {
  const labels = join(scratch(), "labels.csv");
  writeFileSync(labels, "operation,phase,start,end\nshared,Access,0,8\nshared,Okafor's way,8,24\n");
  studio = await startScreening(folder, { labels });
});
afterAll(() => studio.close());

const privacyOf = (recording) => ok(studio, "api/privacy", { query: { recording } });
const listed = async (name) => (await privacyStates({ folder, state }, [name]))[0];
const change = (recording, fields) => ok(studio, "api/exclusions", { body: { recording, ...fields } });
const decide = (body) => send(studio, "api/privacy/decisions", { body });
const decision = (recording, { id, turn }, verdict, hide) => ({
  id: `decision-${made++}`,
  recording,
  author: "Ada Okafor",
  suggestion: { id, turn, verdict },
  hide,
});
const check = async (recording, shown) =>
  send(studio, "api/privacy/check", {
    body: { recording, author: MARKUP, checked: true, shown: shown ?? (await privacyOf(recording)).shown },
  });
const addressOf = async (footage, part) =>
  new URL((await ok(studio, "api/copies/ticket", { body: { footage, part } })).url, new URL(studio.url).origin);

async function screened(name) {
  await drawSpliced(at(name));
  expect(await finished(studio, "api/privacy/screen", { recording: name })).toMatchObject({
    outcome: "3 suggestions wait for a decision.",
  });
  return privacyOf(name);
}

test("a copy keeps what was dismissed or narrowed, loses what nobody decided, and names nobody", async () => {
  const recording = "shared.mp4";
  const { footage, suggestions, screening } = await screened(recording);
  expect(suggestions.map(({ span }) => span)).toEqual([2, 10, 18].map((from) => ({ from, to: from + 4 })));
  expect(screening).toMatchObject({ lookedOutside: true, caveat: expect.stringContaining("tested") });
  await decide(decision(recording, suggestions[0], "dismissed"));
  await decide(decision(recording, suggestions[1], "accepted", { span: { from: 11, to: 12 } }));
  await finished(studio, "api/privacy/screen", { recording });
  expect((await privacyOf(recording)).suggestions.map(({ status, author }) => [status, author])).toEqual([
    ["dismissed", "Ada Okafor"],
    ["accepted", "Ada Okafor"],
    ["waiting", undefined],
  ]);
  expect(await listed(recording)).toEqual({ state: "waiting", suggestions: 1 });
  expect((await check(recording)).status).toBe(409);

  expect(await finished(studio, "api/copies", { recording })).toMatchObject({ state: "done" });
  const { copy } = await privacyOf(recording);
  expect(copy).toMatchObject({ state: "ready", made: { duration: 19, undecided: 1, hasLabels: true } });
  const encoder = join(import.meta.dirname, "fixtures/blue-outside-encoder.mjs");
  const flags = ["--encoder", encoder, "--decisions", join(state, "screenings"), "--out", join(scratch(), "out")];
  expect((await json(["deidentify", at(recording), ...flags])).operations).toMatchObject([{ duration: 19 }]);
  const address = await addressOf(footage, "video");
  const response = await fetch(address);
  expect(response.headers.get("content-disposition")).toBe(`attachment; filename="${copy.made.name}.mp4"`);
  const bytes = Buffer.from(await response.arrayBuffer());
  expect([bytes.length, bytes.includes("shared")]).toEqual([copy.made.bytes, false]);
  expect(address.href).not.toMatch(new RegExp(`shared|${studio.token}|${footage}`));
  expect((await fetch(address)).status).toBe(401);
  const labels = await (await fetch(await addressOf(footage, "labels"))).text();
  expect(labels).toContain("Access");
  expect(labels).not.toMatch(/Okafor|shared/);
  const sheet = await fetch(await addressOf(footage, "sheet"));
  expect(sheet.headers.get("content-security-policy")).toContain("sandbox");
  expect(await sheet.text()).toContain("Do not pass this page on");
  const inState = `.surgkit/.copies/${footage}/copy/${copy.made.name}.mp4`;
  expect((await send(studio, "api/privacy", { query: { recording: inState } })).status).toBe(400);

  // The sheet pictures this span, and the copy does not.
  await decide(decision(recording, suggestions[2], "accepted", { span: suggestions[2].span }));
  expect((await privacyOf(recording)).copy).toMatchObject({ state: "ready", hasSheet: false });
  expect((await send(studio, "api/copies/ticket", { body: { footage, part: "sheet" } })).status).toBe(410);

  const early = await addressOf(footage, "labels");
  await decide(decision(recording, { ...suggestions[0], turn: 1 }, "reopened"));
  expect((await fetch(early)).status).toBe(410);
  await ok(studio, "api/copies/delete", { body: { footage } });
  expect(readdirSync(join(state, ".copies"))).toEqual([]);
});

test("exports all that are checked, and cuts a download off once more is masked", async () => {
  const recording = `${MARKUP}.mp4`;
  await drawSpliced(at(recording));
  expect(await finished(studio, "api/copies", {})).toMatchObject({
    error: { message: expect.stringMatching(/^No recording/) },
  });
  await check(recording);
  expect(await finished(studio, "api/copies", {})).toMatchObject({ outcome: expect.stringMatching(/^1 copy/) });
  const { copies } = await ok(studio, "api/copies");
  expect(copies).toMatchObject([{ recording, state: "ready", made: { duration: 12, undecided: 3 } }]);
  // What the copy hid unasked can now be overruled.
  expect(await listed(recording)).toEqual({ state: "waiting", suggestions: 3 });
  const [{ footage, made: copy }] = copies;
  expect(await (await fetch(await addressOf(footage, "sheet"))).text()).not.toContain("<img src=x");

  const mask = () => change(recording, { add: { masks: [{ x: 0, y: 0, width: 4, height: 4 }] } });
  const file = join(state, ".copies", footage, "copy", `${copy.name}.mp4`);
  await expectCutOff(file, await addressOf(footage, "video"), mask);
  expect((await privacyOf(recording)).copy.state).toBe("withdrawn");
  await ok(studio, "api/copies/delete", { body: { footage } });
});

test("a decision that comes twice or late undoes nothing newer", async () => {
  const recording = "late.mp4";
  const { footage, suggestions } = await screened(recording);
  const { span } = suggestions[0];
  const accepted = { ...decision(recording, suggestions[0], "accepted", { span }), footage };
  await decide(accepted);
  await change(recording, { remove: { exclude: [span] } });
  expect((await decide(accepted)).status).toBe(200);
  expect((await ok(studio, "api/recording", { query: { recording } })).exclude).toEqual([]);
  expect((await privacyOf(recording)).suggestions[0]).toMatchObject({ status: "waiting", turn: 1 });
  expect((await decide(decision(recording, suggestions[0], "dismissed"))).body.error).toMatchObject({
    code: "CONFLICT",
    message: expect.stringContaining("Ada Okafor has accepted"),
  });
  await drawSpliced(at(recording));
  expect((await decide({ ...accepted, id: "another-one" })).status).toBe(409);
});

test("a check follows its footage, and lapses when something shows again or the file is replaced", async () => {
  await drawSpliced(at("first.mp4"));
  await suggestText(folder, "first.mp4");
  const { suggestions, shown } = await privacyOf("first.mp4");
  const mask = { x: TEXT.x, y: TEXT.y, width: 6, height: 4 };
  await decide(decision("first.mp4", suggestions[0], "accepted", { mask }));
  expect((await check("first.mp4", shown)).status).toBe(409);
  await check("first.mp4");
  const checked = { state: "checked", by: MARKUP, at: expect.any(String) };
  await change("first.mp4", { add: { exclude: [{ from: 0, to: 2 }] } });
  expect(await listed("first.mp4")).toEqual(checked);

  for (const ending of ["", ".surgkit.json"]) renameSync(at(`first.mp4${ending}`), at(`second.mp4${ending}`));
  expect([await listed("first.mp4"), await listed("second.mp4")]).toEqual(Array(2).fill({ state: "unchecked" }));
  await privacyOf("second.mp4");
  expect(await listed("second.mp4")).toEqual(checked);

  await change("second.mp4", { remove: { masks: [mask] }, add: { masks: [{ ...mask, width: 5 }] } });
  expect(await listed("second.mp4")).toEqual({ state: "unchecked" });
  expect(await privacyOf("second.mp4")).toMatchObject({ privacy: { state: "unchecked" }, check: { lapsed: true } });
  await check("second.mp4");
  expect(await listed("second.mp4")).toEqual(checked);
  // Its id stays the same.
  appendFileSync(at("second.mp4"), Buffer.from("\0\0\0\x08free", "latin1"));
  expect([await listed("second.mp4"), (await privacyOf("second.mp4")).privacy]).toEqual(
    Array(2).fill({ state: "unchecked" }),
  );
});

test("tells where an operation's file writes its exclusions", async () => {
  for (const name of ["a.mp4", "b.mp4"]) await drawSpliced(at(name));
  await writeManifest(at("b.mp4.surgkit.json"), { exclude: [{ from: 1.5, to: 4 }] });
  await writeManifest(at("whole.surgkit.json"), { files: ["a.mp4", "b.mp4"] });
  expect((await privacyOf("whole.surgkit.json")).others).toMatchObject([
    { owner: "b.mp4", offset: 24, duration: 24, span: { from: 1.5, to: 4 } },
  ]);
});

test("says that an encoder cannot look outside, and then copies only what a person has checked", async () => {
  const own = scratch();
  await drawSpliced(join(own, "plain.mp4"));
  await using plain = await startScreening(own, { encoder: join(import.meta.dirname, "fixtures/colour-encoder.mjs") });
  const body = { recording: "plain.mp4" };
  await finished(plain, "api/privacy/screen", {});
  const { screening, shown } = await ok(plain, "api/privacy", { query: body });
  expect(screening).toMatchObject({ lookedOutside: false, caveat: expect.stringContaining("not looked for") });
  expect((await finished(plain, "api/copies", body)).error.message).toContain("mark it as checked first");
  await ok(plain, "api/privacy/check", { body: { ...body, shown, author: "Ada", checked: true } });
  expect((await finished(plain, "api/copies", body)).state).toBe("done");
});

test("says who hid, edited and restored what, and saves none of these under no name", async () => {
  const recording = "signed.mp4";
  await drawSpliced(at(recording));
  const [wide, narrow] = [8, 4].map((to) => ({ span: { from: 0, to } }));
  const by = (author, fields) => decide({ id: `decision-${made++}`, recording, author, ...fields });
  expect((await by(undefined, { hide: wide })).status).toBe(400);
  await by("Ada", { hide: wide });
  await by("Ben", { hide: narrow, restore: wide });
  await by(MARKUP, { restore: narrow });
  expect((await privacyOf(recording)).changes).toMatchObject([
    { author: MARKUP, restored: [narrow] },
    { author: "Ben", hid: narrow, restored: [wide] },
    { author: "Ada", hid: wide, restored: [] },
  ]);
  expect((await ok(studio, "api/recording", { query: { recording } })).exclude).toEqual([]);
});

test("lists an export that a stop cut off, and resumes it", async () => {
  const own = scratch();
  await drawSpliced(join(own, "cut.mp4"));
  {
    await using first = await startScreening(own);
    await ok(first, "api/copies", { body: { recording: "cut.mp4" } });
  }
  await using again = await startScreening(own);
  const { jobs } = await ok(again, "api/jobs");
  expect(jobs).toMatchObject([{ title: "De-identifying cut.mp4", error: { code: "INTERRUPTED" } }]);
  expect(await finished(again, "api/jobs/resume", { id: jobs[0].id })).toMatchObject({ state: "done" });
  await expect.poll(() => readdirSync(join(own, ".surgkit/jobs"))).toEqual([]);
});

test("opens the first version of its files", async () => {
  const old = { folder: scratch(), state: scratch() };
  cpSync(join(import.meta.dirname, "fixtures/privacy-v1"), old.state, { recursive: true });
  const footage = "0123456789abcdef0123456789abcdef";
  const decisions = new Decisions(join(old.state, "screenings"));
  expect(await decisions.dismissed(footage)).toEqual(["b2"]);
  expect(await privacyStates(old, ["case.mp4"])).toMatchObject([{ state: "checked", by: "Ada" }]);
  renameSync(join(old.state, "copies"), join(old.state, ".copies"));
  expect(await new Copies(old.state, decisions).list()).toMatchObject([{ recording: "case.mp4", state: "unfinished" }]);
});
