import { copyFileSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { getPriority } from "node:os";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { fileError } from "@surgkit/base/internal";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { toApiError } from "../src/api-error.js";
import { JobBoard } from "../src/board/board.js";
import { readCard, taskFolder } from "../src/learning/cards.js";
import { folderOf } from "./labels-support.js";
import { edit, eventually, heldEncoder, mark, run, settled } from "./learning-support.js";
import { childIn, drawVideo, MARKUP, ok, scratch, send, start } from "./support.js";

const PHASES = [
  ["Preparation", 1, 8],
  [MARKUP, 8, 16],
  ["Closure", 16, 22],
];
const HOOK = [
  [null, 0, 24],
  ["hook", 8, 16],
];
const fixture = (name) => join(import.meta.dirname, "fixtures", name);

describe("the loop of indexing, training and predicting", () => {
  const held = heldEncoder();
  let folder, options, studio;
  const standing = () => ok(studio, "api/models");
  const phase = async () => (await standing()).tasks.find(({ name }) => name === "phase");
  const predictions = () => readdirSync(join(folder, ".surgkit/predictions")).sort();
  const modelFiles = () => readdirSync(join(folder, ".surgkit/models"), { recursive: true }).sort();

  beforeAll(async () => {
    folder = await folderOf("one.mp4", "two.mp4", "a/new.mp4", "b/new.mp4");
    writeFileSync(join(folder, "broken.mp4"), "no video");
    options = { encoder: held.encoder, cache: { directory: scratch() } };
    studio = await start(folder, options);
  });
  afterAll(() => studio.close());

  it("needs the token, and refuses what lies outside the folder", async () => {
    const stranger = { url: new URL("/", studio.url).href };
    expect((await send(stranger, "api/models")).status).toBe(401);
    for (const path of ["index", "train", "predict", "jobs/resume"])
      expect((await send(stranger, `api/${path}`, { body: {} })).status).toBe(401);
    const elsewhere = join(scratch(), "other.mp4");
    copyFileSync(join(folder, "one.mp4"), elsewhere);
    symlinkSync(elsewhere, join(folder, "link.mp4"));
    for (const path of ["api/index", "api/predict"])
      for (const name of ["../other.mp4", elsewhere, "link.mp4"])
        expect((await send(studio, path, { body: { recordings: [name] } })).status).toBe(403);
    expect(await settled(studio)).toEqual([]);
  });

  it("starts one job for a double click, nicely, and cancels it in the midst of a computation", async () => {
    held.hold();
    const [first, second] = await Promise.all([0, 1].map(() => ok(studio, "api/index", { body: {} })));
    expect(second.id).toBe(first.id);
    await eventually(held.isHeld).toBe(true);
    const threads = readdirSync(`/proc/${childIn("learning")}/task`);
    expect(Math.min(...threads.map((id) => getPriority(Number(id))))).toBeGreaterThanOrEqual(15);
    await ok(studio, "api/jobs/cancel", { body: { id: first.id } });
    expect(await settled(studio)).toMatchObject([{ state: "cancelled" }]);
    expect(childIn("learning")).toBeUndefined();
    held.release();
  });

  it("says which job was cut off, resumes it past an unreadable recording, and gives its memory back", async () => {
    held.hold();
    await ok(studio, "api/index", { body: {} });
    await eventually(held.isHeld).toBe(true);
    await studio.close();
    held.release();
    studio = await start(folder, options);
    const jobs = await settled(studio);
    expect(jobs).toMatchObject([{ title: "Index all operations", state: "failed", error: { code: "INTERRUPTED" } }]);
    await ok(studio, "api/jobs/resume", { body: { id: jobs[0].id } });
    // The link to outside is no operation.
    expect(await settled(studio)).toMatchObject([
      { outcome: "Indexed 4 of 5 operations.", notices: [expect.stringMatching(/^broken was left out/)] },
    ]);
    expect(childIn("learning")).toBeUndefined();
    await eventually(() => readdirSync(join(folder, ".surgkit/jobs"))).toEqual([]);
  });

  it("says what is lacking, and trains the tasks that have enough labels", async () => {
    expect(await standing()).toMatchObject({ operations: 4, tasks: [], unpredicted: 0 });
    const add = (name, classes, multiLabel) =>
      edit(studio, "api/tasks", { change: { do: "add task", name, classes, multiLabel } });
    await add("phase", ["Preparation", MARKUP, "Closure"], false);
    await add("instrument", ["hook"], true);
    await mark(studio, "one.mp4", "phase", PHASES);
    await mark(studio, "one.mp4", "instrument", HOOK);
    expect((await phase()).lack).toBe("Label at least two operations; one has labels of phase so far.");
    await mark(studio, "two.mp4", "phase", PHASES);
    expect(await run(studio, "train")).toMatchObject({
      outcome: "Trained a model of phase.",
      notices: expect.arrayContaining([expect.stringMatching(/one has labels of instrument/)]),
    });
    const { model, outdated } = await phase();
    expect(outdated).toBeUndefined();
    expect(model).toMatchObject({ seconds: 42, validation: { operations: 2 }, guess: { labels: [MARKUP] } });
    expect(model.guess.accuracy).toBeCloseTo(100 * (8 / 21));
    expect(model.validation.accuracy).toBeGreaterThan(80);
  });

  it("names a prediction as the whole folder does, and leads to what nobody has checked", async () => {
    expect((await run(studio, "predict", { recordings: ["a/new.mp4"] })).outcome).toBe("Predicted 1 operation.");
    expect(predictions()).toEqual(["a_new.json"]);
    expect(JSON.parse(readFileSync(join(folder, ".surgkit/predictions/a_new.json"))).operation).toBe("a/new");
    expect(await standing()).toMatchObject({ unpredicted: 3, doubtful: [{ recording: "a/new.mp4", seconds: 24 }] });
    const { tracks } = await ok(studio, "api/labels", { query: { recording: "a/new.mp4" } });
    expect(tracks).toMatchObject([{ task: "phase", kind: "model" }]);
  });

  it("learns from corrections and confirmations, and never from predictions that nobody has checked", async () => {
    expect(await phase()).toMatchObject({ labelled: 2 });
    expect((await phase()).outdated).toBeUndefined();
    await mark(studio, "a/new.mp4", "phase", [["Preparation", 0, 5]], "confirmed");
    await mark(studio, "a/new.mp4", "phase", [["Closure", 20, 22]]);
    expect(await standing()).toMatchObject({ doubtful: [{ seconds: 17 }] });
    expect(await phase()).toMatchObject({ labelled: 3, outdated: "labels" });
    await run(studio, "train", { tasks: ["phase"], predict: true });
    const { model } = await phase();
    const seconds = Object.entries(model.validation.classes).map(([label, own]) => [label, own.seconds]);
    expect(Object.fromEntries(seconds)).toEqual({ Preparation: 14 + 5, [MARKUP]: 16, Closure: 12 + 2 });
    expect(model).toMatchObject({ partial: 1, previous: { operations: 2 } });
    expect(modelFiles().filter((name) => name.endsWith("model.json"))).toHaveLength(1);
    expect(predictions()).toEqual(["a_new.json", "b_new.json", "one.json", "two.json"]);
  });

  it("takes a prediction from other footage that gets its name, and keeps the model through a cancelled training", async () => {
    await drawVideo(join(folder, "b/.next.mp4"));
    renameSync(join(folder, "b/.next.mp4"), join(folder, "b/new.mp4"));
    const { unpredicted, doubtful } = await standing();
    expect([unpredicted, doubtful.map(({ name }) => name).sort()]).toEqual([1, ["a/new", "one", "two"]]);
    expect((await ok(studio, "api/labels", { query: { recording: "b/new.mp4" } })).tracks).toEqual([]);

    await mark(studio, "b/new.mp4", "phase", PHASES);
    const [before, { model }] = [modelFiles(), await phase()];
    held.hold();
    const { id } = await ok(studio, "api/train", { body: { predict: true } });
    await eventually(held.isHeld).toBe(true);
    // As a job that is killed while it writes would leave them.
    mkdirSync(join(taskFolder({ state: join(folder, ".surgkit") }, "phase"), "model-2000-01-01-000000"));
    writeFileSync(join(folder, ".surgkit/predictions/.one.json.1.tmp"), "{");
    await ok(studio, "api/jobs/cancel", { body: { id } });
    expect((await settled(studio))[0]).toMatchObject({ id, state: "cancelled" });
    held.release();
    expect(modelFiles()).toEqual(before);
    expect(predictions()).not.toContain(".one.json.1.tmp");
    expect((await phase()).model).toEqual(model);
  });

  it("predicts nothing with a model that learnt from footage which is now excluded, until it is trained again", async () => {
    const question = { recording: "a/new.mp4", question: "How long did closure take?" };
    const source = async () => (await ok(studio, "api/answers", { body: question })).at(-1).result.source;
    const predicted = async () =>
      (await ok(studio, "api/operations")).operations.find(({ recording }) => recording === "a/new.mp4").predicted;
    expect(await source()).toBe("timeline");
    await eventually(predicted).toBeGreaterThan(0);
    const copied = { recording: "a/new.mp4" };
    const { shown } = await ok(studio, "api/privacy", { query: copied });
    await ok(studio, "api/privacy/check", { body: { ...copied, shown, author: "Ada", checked: true } });
    await run(studio, "copies", copied);
    expect((await ok(studio, "api/copies")).copies).toMatchObject([{ state: "ready" }]);
    await ok(studio, "api/exclusions", { body: { recording: "one.mp4", add: { exclude: [{ from: 0, to: 4 }] } } });
    expect((await phase()).outdated).toBe("footage");
    expect(await source()).not.toBe("timeline");
    await eventually(predicted).toBe(0);
    expect((await ok(studio, "api/copies")).copies).toMatchObject([{ state: "withdrawn" }]);
    const { tracks, notices } = await ok(studio, "api/labels", { query: { recording: "two.mp4" } });
    expect(tracks).toMatchObject([{ kind: "person" }]);
    expect(notices).toEqual([expect.stringMatching(/since been hidden/)]);
    await drawVideo(join(folder, "gone.mp4"));
    writeFileSync(
      join(folder, "gone.mp4.surgkit.json"),
      JSON.stringify({ format: "surgkit-recording", version: 1, exclude: [{ from: 0, to: 24 }] }),
    );
    expect((await run(studio, "predict")).error.message).toMatch(/since been hidden. Train it again/);
    await mark(studio, "two.mp4", "instrument", HOOK);
    await run(studio, "train", { predict: true });
    const { model, outdated } = await phase();
    expect(outdated).toBeUndefined();
    expect(model.validation.classes.Preparation.seconds).toBe(4 + 7 + 5 + 7);
    const { tasks } = JSON.parse(readFileSync(join(folder, ".surgkit/predictions/one.json")));
    const starts = Object.fromEntries(tasks.map(({ task, segments }) => [task, segments[0].span.from]));
    expect(starts).toEqual({ phase: 4, instrument: 8 });
    expect(await standing()).toMatchObject({ operations: 4, unpredicted: 0 });
    await edit(studio, "api/tasks", { change: { do: "rename class", task: "phase", label: "Closure", to: "End" } });
    expect(Object.keys((await phase()).model.validation.classes)).toEqual(["Preparation", MARKUP, "End"]);
  });

  it("keeps a renamed task's model, and leaves out only the operations whose names are too alike", async () => {
    const { model } = await phase();
    await edit(studio, "api/tasks", { change: { do: "rename task", task: "phase", to: "step" } });
    expect((await standing()).tasks.find(({ name }) => name === "step").model).toEqual(model);
    await drawVideo(join(folder, "a_new.mp4"));
    const { notices } = await run(studio, "predict");
    expect(notices).toContainEqual(expect.stringMatching(/^a.new and a.new were left out/));
    const { tracks } = await ok(studio, "api/labels", { query: { recording: "two.mp4" } });
    expect(tracks).toContainEqual(expect.objectContaining({ task: "step", kind: "model" }));
  });
});

it("opens the first version of a model's card and of an unfinished job", async () => {
  const folder = scratch();
  const config = { state: join(folder, ".surgkit") };
  for (const path of [taskFolder(config, "phase"), join(config.state, "jobs")]) mkdirSync(path, { recursive: true });
  copyFileSync(fixture("model-card-v1.json"), join(taskFolder(config, "phase"), "card.json"));
  copyFileSync(fixture("job-v1.json"), join(config.state, "jobs/1.json"));
  expect(await readCard(config, "phase")).toMatchObject({ task: "phase", validation: { operations: 7 } });
  await using studio = await start(folder);
  const [{ id, title }] = await settled(studio);
  expect(title).toBe("Train phase");
  expect(await ok(studio, "api/models")).toMatchObject({ operations: 0 });
  await ok(studio, "api/jobs/dismiss", { body: { id } });
  await eventually(() => readdirSync(join(config.state, "jobs"))).toEqual([]);
});

it.each([
  ["ENOSPC", "DISK_FULL", /Free some space/],
  ["EDQUOT", "DISK_FULL", /Free some space/],
  ["EROFS", "WRITE_FAILED", /read-only.*Ask for permission/],
  ["EACCES", "WRITE_FAILED", /read-only.*Ask for permission/],
])("says of %s that nothing was saved, and what to do", (code, expected, remedy) => {
  const raw = Object.assign(new Error(`${code}: open`), { code, syscall: "open", path: "/study/labels/.1.tmp" });
  const wrapped = fileError(raw, "write", "/study/labels/1");
  for (const error of [raw, wrapped, new Error("Cannot go on", { cause: wrapped })]) {
    const { code: given, message } = toApiError(error);
    expect([given, message]).toEqual([expected, expect.stringMatching(remedy)]);
    expect(message).toMatch(/^Nothing was saved, because .*\/study\/labels /);
  }
  if (code === "EACCES") expect(toApiError(fileError(raw, "read", "/study/1")).message).toMatch(/^Cannot read/);
});

it.each([
  ["SETUP_REQUIRED", 'libtorch is not set up. Run "surgkit setup", or call setup().', /not fully set up/],
  ["DOWNLOAD_FAILED", "Cannot list it: fetch failed. Set HF_ENDPOINT.", /reach the internet/],
  ["DISK_FULL", "The store is too small. Set SURGKIT_CACHE_GB to 9.", /^The store is too small. Ask whoever/],
  ["BAD_DATA", "It has no rate. Give one with --fps.", /^It has no rate. Ask whoever/],
])("gives %s a remedy that needs no terminal", async (code, message, plain) => {
  const board = new JobBoard(({ code, message }) => ({ code, message, type: "" }));
  const job = board.start({ kind: "index", title: "Index" }, () => Promise.reject(new SurgkitError(code, message)));
  await eventually(() => job.state).toBe("failed");
  expect(job).toMatchObject({ error: { message: expect.stringMatching(plain) }, cause: message });
});
