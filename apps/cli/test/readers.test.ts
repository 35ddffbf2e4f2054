// Declining and validating, as a program meets them. Each drawn operation shows a hook in every other span.
import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endpointAnswerer } from "@surgkit/eval";
import { createChat } from "@surgkit/chat";
import { readQuestions } from "@surgkit/datasets";
import { surgTempReader, validateModel } from "@surgkit/study";
import { changeExclusions } from "@surgkit/video";
import { expect, onTestFinished, test, vi } from "vitest";
import { fixture, readyEngine, writeFrames } from "../../../packages/surgtemp/test/support.js";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import * as surgkit from "../src/index.js";
import { openConversation } from "../src/library/surgtemp/ask.js";
import { run, scratch, tiny } from "./support.js";

const engine = await readyEngine();
const folder = scratch();
const at = (...names) => join(folder, ...names);
const writeLines = (file, rows) => (writeFileSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join("")), file);

const NAMES = ["smith", "jones", "brown", "davis", "evans", "green"];
const videos = NAMES.map((name, i) => {
  mkdirSync(at(name));
  return writeFrames(at(name), [...Array(12).keys()], [30 + i, 24]);
});
const LIST = "Which instruments appear in this video?";
const instrumentsAt = (time) => [["grasper"], ["grasper", "hook"], ["hook"]][Math.floor(time / 2) % 3];
const listed = (time) => `The ${instrumentsAt(time).join(" and the ")} can be seen.`;
const instrument = { name: "instrument", definition: "In view", kind: "other", multiple: true, blankMeansAbsent: true };
writeFileSync(at("codebook.json"), JSON.stringify({ findings: [{ ...instrument, scale: ["grasper", "hook"] }] }));
const questions = writeLines(
  at("test.jsonl"),
  NAMES.flatMap((operation, i) =>
    [0, 2, 4, 6, 8, 10].flatMap((from) => {
      const shared = { video: videos[i], operation, span: { from, to: from + 2 } };
      const label = { finding: "instrument", values: instrumentsAt(from) };
      return [
        { ...shared, id: `${operation}/${from}/list`, question: LIST, reference: listed(from), label },
        { ...shared, id: `${operation}/${from}/smoke`, question: "Is there smoke?", reference: "No." },
        { ...shared, id: `${operation}/${from}/name`, question: `Is ${operation} well?`, reference: "Yes." },
      ].slice(0, from === 0 ? 3 : 2);
    }),
  ),
);
const SPAN = { from: 2, to: 4 };
const says = (question, time) => (/instrument|tool/.test(question) ? listed(time) : "No.");
const looking = ({ text }) => says(text, Number(/Frame at ([\d.]+)/.exec(text)?.[1] ?? 0));
const endpointAt = ({ baseUrl }, model = "mock") => ({ baseUrl, model, cache: false, retries: 0 });
const askOne = async (question, options) => (await surgkit.ask(videos[0], [question], { ...SPAN, ...options }))[0];

test("an endpoint's words are an answer only for what was validated, and as it was validated", async () => {
  let reply = looking;
  await using server = await startMockChat((request) => reply(request));
  const options = { endpoint: endpointAt(server), chat: undefined, frames: 2 };
  const guessed = async (question, changes) => {
    const { source, value, guess, answer } = await askOne(question, { ...options, ...changes });
    expect([source, value, answer.includes(guess)]).toEqual(["none", null, false]);
    return answer;
  };
  expect(await guessed(LIST)).toMatch(/not established.*0:02 to 0:04.*has not been validated.*surgkit validate/);

  const out = at("endpoint.jsonl");
  const { kinds, file, notices } = await surgkit.validate(questions, { ...options, out });
  expect(kinds.map(({ kind, outcome, right }) => [kind, outcome, right])).toEqual([
    ["instrument", "validated", 36],
    ["Is there smoke?", "blind", 36],
  ]);
  expect(notices.join()).toMatch(/does not say what it was trained on.*no confidence.*Left out 6 questions/);
  expect(readFileSync(file, "utf8")).not.toMatch(new RegExp([...NAMES, "127.0.0.1"].join("|")));
  const sent = server.requests.length;
  for (const again of [questions, out])
    expect((await surgkit.validate(again, { ...options, out })).kinds).toEqual(kinds);
  expect(server.requests).toHaveLength(sent);

  const answer = await askOne("what tools are in view", options);
  expect(answer).toMatchObject({ source: "model", value: ["grasper", "hook"], evidence: [SPAN] });
  expect(answer.answer).toMatch(/^The grasper and the hook can be seen\. .*6 test operations.*36 of 36/);
  expect(answer.guess).toBeUndefined();
  const gapped = await askOne(LIST, { ...options, from: 2, to: 6, exclude: [{ from: 3, to: 5 }] });
  expect([answer, gapped].map((own) => /is excluded, and could change/.test(own.answer))).toEqual([false, true]);
  expect(await guessed("Which instruments are not used?")).toMatch("not validated for this kind");
  expect(await guessed("Is there smoke?")).toMatch("with the wrong video");
  expect(await guessed(LIST, { frames: 3 })).toMatch("frames is 3, not 2");
  expect(await guessed(LIST, { imageSize: 20 })).toMatch("imageSize is 20, not 512");
  expect(await guessed(LIST, { to: 12 })).toMatch("spans of about 2 s");
  expect(await guessed(LIST, { endpoint: endpointAt(server, "other") })).toMatch("has not been validated");

  reply = () => ({ content: "The hook", finishReason: "length" });
  expect(await guessed(LIST)).toMatch("did not finish");
  reply = () => "I cannot tell.";
  expect(await guessed(LIST)).toMatch("unlike those");
  reply = () => "A hook has cut the <b>bile duct</b>.";
  const wordy = await askOne(LIST, { ...options, report: at("wordy.html") });
  expect(wordy).toMatchObject({ source: "model", value: ["hook"], guess: reply() });
  expect(wordy.answer).not.toMatch("duct");
  expect(readFileSync(at("wordy.html"), "utf8")).toMatch(/Unverified guess:<\/strong>\s*A hook has cut the &lt;b/);

  const other = { endpoint: endpointAt(server, "other") };
  await expect(surgkit.validate(out, other)).rejects.toThrow("another model, mock");
  writeFileSync(out, readFileSync(out, "utf8").replace(/.*\n/, ""));
  await expect(surgkit.validate(out, options)).rejects.toThrow("its run asked 78");
  rmSync(at("endpoint.run.json"));
  await expect(surgkit.validate(out, options)).rejects.toThrow("nothing shows which model");
});

test("the command prints each kind's result, and refuses predictions without the control", async () => {
  await using server = await startMockChat(looking);
  const answerer = endpointAnswerer(createChat(endpointAt(server)), { frames: 1 });
  await surgkit.predict(questions, answerer, { out: at("bare.jsonl") });
  await expect(surgkit.validate(at("bare.jsonl"), { endpoint: endpointAt(server) })).rejects.toThrow(
    "--control other-video",
  );
  await surgkit.predict(questions, answerer, { out: at("bare.jsonl"), controls: ["otherVideo"] });
  const { stdout, code } = await run([
    "validate",
    at("bare.jsonl"),
    "--endpoint",
    server.baseUrl,
    "--endpoint-model",
    "mock",
  ]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/instrument +36 +100% .* validated\n[^]*Validated 1 of 2/)]);
});

test("an endpoint is sent no excluded frame, and an exclusion purges its kept reply", async () => {
  await using server = await startMockChat(["Something."]);
  const [video, cache] = [writeFrames(scratch(), [0, 1, 2, 3], [44, 24]), scratch()];
  const kept = () =>
    readdirSync(join(cache, "footage"), { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes("Something."),
    );
  await using study = await surgkit.openStudy(video, { endpoint: { ...endpointAt(server), cache } });
  const pictures = () => server.requests.map(({ images }) => images).filter(({ length }) => length > 0);
  for (let i = 0; i < 2; i++) await study.ask(video, "Is the field tidy?");
  expect([pictures().length, kept().length]).toEqual([1, 1]);
  await changeExclusions(await surgkit.openRecording(video), () => ({ masks: [], exclude: [{ from: 1, to: 3 }] }));
  expect(kept()).toEqual([]);
  const { frames } = await study.ask(video, "Is the field tidy?");
  expect(frames.map(({ time }) => time)).toEqual([0, 3]);
  expect(pictures()[1]).toEqual([pictures()[0][0], pictures()[0][3]]);
  const narrower = await study.ask(video, "Is the field dry?", { exclude: [{ from: 0, to: 1 }] });
  expect([narrower.frames.length, pictures()[2]]).toEqual([1, [pictures()[0][3]]]);
  await changeExclusions(await surgkit.openRecording(video), (now) => ({
    ...now,
    masks: [{ x: 0, y: 0, width: 44, height: 24 }],
  }));
  await study.ask(video, "Is the field tidy?");
  const [first, last] = pictures()[3];
  expect([first.equals(last), first.equals(pictures()[0][0])]).toEqual([true, false]);
});

/** A tiny adapter writes nonsense, so its words and confidence are replaced. It is unsure and wrong from 10 s on. */
async function scripted(adapter) {
  const model = await surgkit.loadSurgTemp({ engine, model: tiny("smolvlm"), adapter });
  const real = model.ask.bind(model);
  let first;
  vi.spyOn(model, "ask").mockImplementation(async (video, question, options) => {
    const { from } = video.span;
    const frames = video.frames.map((frame) => ({ ...frame, score: 0, rank: null }));
    const words =
      from < 10 ? { answer: says(question, from), confidence: 0.9 } : { answer: listed(0), confidence: 0.2 };
    return {
      ...(first ??= await real(video, question, { ...options, maxTokens: 1 })),
      ...words,
      frames,
      stopReason: "end",
    };
  });
  return model;
}

const copyOf = (name) => {
  const copy = join(scratch(), "adapter");
  cpSync(fixture(`adapters/${name}`), copy, { recursive: true });
  return copy;
};

async function askWith(model, options = {}, span = SPAN) {
  await using study = await surgkit.openStudy(videos[0], { reader: surgTempReader(model, { frames: 2, ...options }) });
  return await study.ask(videos[0], LIST, span);
}

test.each([
  ["smolvlm-v1", "that it had not seen"],
  ["smolvlm-peft", "may or may not have been trained on"],
])("the stored adapter %s is validated, and the record travels with its weights alone", async (name, basis) => {
  const adapter = copyOf(name);
  using model = await scripted(adapter);
  const out = at(`${name}.jsonl`);
  await validateModel(model, questions, { out, frames: 2 });
  const moved = join(scratch(), "moved");
  cpSync(adapter, moved, { recursive: true });
  using copy = await scripted(moved);
  const answer = await askWith(copy);
  expect(answer).toMatchObject({ source: "model", validation: { operations: 6, asked: 36, answered: 30, right: 30 } });
  expect(answer.answer).toMatch(basis);
  expect((await askWith(copy, {}, { from: 10, to: 12 })).answer).toMatch("less sure");
  expect((await askWith(copy, { memory: "full" })).answer).toMatch("memory is full, not temp");
  expect((await askWith(copy, { selector: () => [0] })).source).toBe("none");

  const reader = surgTempReader(copy, { frames: 2 });
  const weights = readFileSync(join(moved, "adapter_model.safetensors"));
  weights[weights.length - 4] ^= 1;
  writeFileSync(join(moved, "adapter_model.safetensors"), weights);
  expect((await askOne(LIST, { reader })).answer).toMatch("changed since it was loaded");
  using retrained = await scripted(moved);
  expect((await askWith(retrained)).answer).toMatch("of other weights");
  await expect(validateModel(retrained, out)).rejects.toThrow("These are the answers of");
  appendFileSync(join(adapter, "validation.json"), "}");
  await expect(askWith(model)).rejects.toThrow("validation.json");
});

test("a record of version 1 is still read", async () => {
  const adapter = copyOf("smolvlm-v1");
  cpSync(join(import.meta.dirname, "fixtures/validation-v1.json"), join(adapter, "validation.json"));
  using model = await scripted(adapter);
  expect((await askWith(model)).source).toBe("model");
});

test.each(["trained", "validated"])("operations that an adapter was %s on are refused", async (side) => {
  const adapter = copyOf("smolvlm-v1");
  const record = JSON.parse(readFileSync(join(adapter, "surgkit.json"), "utf8"));
  record.operations[side].push("jones");
  writeFileSync(join(adapter, "surgkit.json"), JSON.stringify(record));
  using model = await scripted(adapter);
  const out = at(`${side}.jsonl`);
  await expect(validateModel(model, questions, { out })).rejects.toMatchObject({ code: "DATA_LEAK" });
  expect(model.ask).not.toHaveBeenCalled();
  const some = (await readQuestions(questions)).filter(({ id }) => id.endsWith("/0/list"));
  await surgkit.predict(some, model.answerer({ frames: 1 }), { out, controls: ["otherVideo"], allowSeen: true });
  await expect(validateModel(model, out)).rejects.toMatchObject({ code: "DATA_LEAK" });
});

test("questions about one view encode it once, and a guess never reaches onText", async () => {
  using model = await surgkit.loadSurgTemp({ engine, model: tiny("smolvlm") });
  const [encode, onText] = [vi.spyOn(model, "encode"), vi.fn()];
  const reader = surgTempReader(model, { frames: 2, maxTokens: 3 });
  const answers = await surgkit.ask(videos[0], ["Is the field tidy?", "Is the field dry?"], { reader, onText });
  expect(encode).toHaveBeenCalledOnce();
  expect(onText.mock.calls.flat()).toEqual(answers.map(({ answer }) => answer));
  const own = await model.ask(await model.encode(videos[0], { frames: 2 }), "Is the field dry?", { maxTokens: 3 });
  expect(answers[1]).toMatchObject({ source: "none", guess: own.answer, frames: own.frames, tokens: own.tokens });
  expect(answers[1].answer).toMatch("no surgical training");
});

const labels = at("phases.csv");
writeFileSync(labels, "Case,Start,End,Phase\nsmith,0,8,access\nsmith,8,12,closure\nlost,0,5,access\n");

test("an adapter that reads a timeline is given the view's, and is not trusted without it", async () => {
  const adapter = copyOf("smolvlm-v1");
  const edit = (file, change) =>
    writeFileSync(join(adapter, file), JSON.stringify(change(JSON.parse(readFileSync(join(adapter, file), "utf8")))));
  cpSync(join(import.meta.dirname, "fixtures/validation-v1.json"), join(adapter, "validation.json"));
  edit("surgkit.json", (record) => ({ ...record, contextTasks: ["phase"] }));
  edit("validation.json", (record) => ({ ...record, settings: { ...record.settings, contextTasks: ["phase"] } }));
  using model = await scripted(adapter);
  expect((await askOne(LIST, { labels, reader: surgTempReader(model, { frames: 2 }) })).source).toBe("model");
  expect(model.ask.mock.lastCall[2].context).toBe("Timeline: phase: access.");
  expect((await askWith(model)).answer).toMatch("a timeline that cover");
  await expect(validateModel(model, questions)).rejects.toThrow("--timelines");
});

test("labels answer without a model or a video, and a default model that cannot be had costs only its guess", async () => {
  const [length, open] = ["How long did access take?", "Is the field dry?"];
  const [computed] = await surgkit.ask("lost", [length], { labels, engine: "none such", report: at("lost.html") });
  expect(computed).toMatchObject({ source: "labels", value: 5 });
  expect(readFileSync(at("lost.html"), "utf8")).toMatch(/Computed from labels[^]*Evidence[^]*00:05\.0/);

  vi.stubEnv("HF_HUB_OFFLINE", "1").stubEnv("HF_HOME", scratch()).stubEnv("HF_HUB_CACHE", scratch());
  onTestFinished(() => vi.unstubAllEnvs());
  const [declined, after] = await surgkit.ask(videos[0], [open, length], { labels, engine });
  expect([declined.source, declined.guess, after.value]).toEqual(["none", undefined, 8]);
  expect(declined.notices.join()).toMatch("could not be loaded");
  for (const options of [{}, { labels, model: "someone/else" }])
    await expect(surgkit.ask(videos[0], [open], { ...options, engine })).rejects.toMatchObject({
      code: "DOWNLOAD_FAILED",
    });
});

test("a report pictures an operation that is only named, takes a hidden span, and drops what was excluded since", async () => {
  const own = scratch();
  mkdirSync(join(own, "case7"));
  const video = writeFrames(join(own, "case7"), [...Array(6).keys()], [52, 24]);
  const [table, report] = [join(own, "phases.csv"), join(own, "report.html")];
  writeFileSync(table, "Case,Start,End,Phase\ncase7,0,6,suturing\n");
  await using server = await startMockChat(["A name badge."]);
  const options = { labels: table, endpoint: endpointAt(server), frames: 2, report };
  const pageOf = async (name, more) => {
    await surgkit.ask(name, ["Is there smoke?", "How long did suturing take?"], { ...options, ...more });
    return readFileSync(report, "utf8");
  };
  expect((await pageOf("case7")).match(/data:image\/jpeg/g)).toHaveLength(2);
  expect(await pageOf(video, { from: 1, to: 2, exclude: [{ from: 0, to: 3 }] })).toMatch("Not established");
  await expect(pageOf(video, { from: 100 })).rejects.toThrow("ends at 6 s");

  const recording = await surgkit.openRecording(video);
  await using conversation = await openConversation(video, options);
  for (const question of ["Is there smoke?", "How long did suturing take?"]) await conversation.ask(question);
  await changeExclusions(recording, () => ({ masks: [], exclude: [{ from: 0, to: 2 }] }));
  await conversation.ask("When did suturing end?");
  await conversation.writeReport();
  expect(readFileSync(report, "utf8").match(/since been excluded|badge|Computed from labels/g)).toEqual([
    ...Array(2).fill("since been excluded"),
    "Computed from labels",
  ]);
});
