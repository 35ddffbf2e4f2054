import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createChat } from "@surgkit/chat";
import { openStudy } from "@surgkit/study";
import { describe, expect, test } from "vitest";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { H264, makeVideo, numbersAt, writeManifest } from "../../video/test/numbered.js";
import { writeLabels } from "./asked.js";

const scratch = scratchFolders();

/** A frame shows `first` plus its second. The reader keeps each question, and the seconds that it could really decode. */
async function operation(first, frames = 800) {
  const [folder, seen] = [scratch(), []];
  const video = await makeVideo(join(folder, "case1.mp4"), H264, { frames, first, rate: "1" });
  const reader = {
    name: "spy",
    async look({ recording, question }) {
      seen.push({ question, seconds: (await numbersAt(recording)).map((number) => (number - first) & 1023) });
      return { text: "A scalpel.", model: "spy", frames: recording.sample(1) };
    },
  };
  const study = await openStudy(folder, { labels: writeLabels(scratch()), reader });
  return { video, seen, ask: (question, options) => study.ask("case1", question, options) };
}

const secondsOf = (spans) => spans.flatMap(([from, to]) => Array.from({ length: to - from }, (_, i) => from + i));

test("a span that starts at the recording's end is refused, with that end", async () => {
  const { ask } = await operation(3000);
  await expect(ask("How long was the hook used?", { from: 800 })).rejects.toThrow(/case1.mp4 ends at .* Start before/);
  expect(await ask("How long did packaging take?", { from: 799 })).toMatchObject({ source: "labels", value: 1 });
});

describe("a model looks", () => {
  test("at the span that the labels pick, and its words stay a guess", async () => {
    const { ask, seen } = await operation(0);
    const cases = [
      ["Is the cystic duct clear before clipping?", "Is the cystic duct clear?", [300, 360]],
      ["Was there any smoke before clipping?", "Was there any smoke?", [0, 360]],
      ["During packaging, is there bile?", "is there bile?", [720, 800]],
      ["What colour is the liver at 5:00?", "What colour is the liver?", [298, 302]],
      ["Is the clipper slipping?", "Is the clipper slipping?", [370, 390], [400, 410]],
      ["Is the liver fatty?", "Is the liver fatty?", [0, 800]],
      ["Did the gallbladder rupture after clipping?", "Did the gallbladder rupture?", [480, 800]],
      ["Is the duct close to the scissors?", "Is the duct close to the scissors?", [450, 470]],
      ["Is there fat in Calot's triangle?", "Is there fat in Calot's triangle?", [60, 360]],
      ["Was there smoke during Calot or clipping?", "Was there smoke during Calot or clipping?", [0, 800]],
    ];
    for (const [question, given, ...spans] of cases) {
      const { answer, ...rest } = await ask(question);
      const evidence = spans.map(([from, to]) => ({ from, to }));
      expect(rest).toMatchObject({ source: "none", value: null, guess: "A scalpel.", evidence });
      expect(answer).toMatch(/^This is not established\.(?!.*scalpel)/);
      expect(seen.at(-1)).toEqual({ question: given, seconds: secondsOf(spans) });
    }
    expect((await ask(cases[0][0])).answer).toMatch(/looked at 5:00 to 6:00, the minute before .*as it is labelled/);
    await ask("and during packaging?", { earlier: [cases[0][0]] });
    expect(seen.at(-1)).toEqual({ question: cases[0][1], seconds: secondsOf([[720, 800]]) });
    await ask("Is it bent?", { earlier: ["How long was the clipper used?"] });
    expect(seen.at(-1).question).toBe("Is the clipper bent?");
  });

  test("never at what is computed, what frames cannot measure, or what is excluded", async () => {
    const { ask, seen, video } = await operation(1000);
    for (const question of ["clipper time", "How long was the stapler used?", "Is there smoke during cleaning?"])
      await ask(question);
    await ask("Is the liver fatty?", { reader: false });
    await writeManifest(`${video}.surgkit.json`, { exclude: [{ from: 340, to: 480 }] });
    expect((await ask("Is there smoke at 7:00?")).answer).toMatch(/not established.*excluded/);
    expect(seen).toEqual([]);
    expect((await ask("Which instruments were used?")).value).toEqual(["Grasper", "Hook", "SpecimenBag"]);
    await ask("Is there smoke during Calot?");
    expect(seen[0].seconds).toEqual(secondsOf([[60, 340]]));
  });

  test("not where the labels are on another clock", async () => {
    const { ask, seen } = await operation(2000, 32);
    expect((await ask("Is there smoke during preparation?")).notices).toEqual([expect.stringContaining("its clock")]);
    expect(seen).toEqual([]);
  });
});

test("labels are not used for other footage of the same name, but are for a copy", async () => {
  const [folder, elsewhere] = [scratch(), scratch()];
  const video = await makeVideo(join(folder, "case1.mp4"), H264, { frames: 9, first: 3000, rate: "1" });
  writeFileSync(join(folder, "labels.csv"), "video,start,end,phase\ncase1.mp4,0,9,access\n");
  const study = await openStudy([], { labels: join(folder, "labels.csv") });
  copyFileSync(video, join(elsewhere, "case1.mp4"));
  expect((await study.ask(join(elsewhere, "case1.mp4"), "access time")).value).toBe(9);
  const other = await makeVideo(join(scratch(), "case1.mp4"), H264, { frames: 9, first: 3100, rate: "1" });
  expect(await study.ask(other, "access time")).toMatchObject({
    source: "none",
    notices: [expect.stringContaining("other footage")],
  });
});

test("a chat model may propose a query, which is checked and computed here", async () => {
  let reply;
  await using server = await startMockChat(() => reply);
  const chat = createChat({ baseUrl: server.baseUrl, model: "mock", cache: false, retries: 0 });
  const study = await openStudy([], { labels: writeLabels(scratch()), chat });
  const lengthOf = (label, rest) => ({
    ask: "duration",
    what: { terms: [{ task: "instrument", label }] },
    within: [],
    ...rest,
  });
  const ask = (question, query, unexpressed = []) => {
    reply = { json: { unexpressed, query } };
    return study.ask("case1", question);
  };

  expect((await ask("clipper time", lengthOf("Hook"))).value).toBe(30);
  expect((await ask("Tot up the stapler for me", lengthOf("Clipper"))).source).toBe("none");
  expect(server.requests).toEqual([]);
  const question = "Tot up the clipper for me";
  expect(await ask(question, lengthOf("Clipper"))).toMatchObject({ value: 30, reading: { by: "endpoint" } });
  expect(server.requests[0].text).not.toMatch(/case1|370/);
  const refused = [
    [question, lengthOf("Hook")],
    [question, lengthOf("../Clipper")],
    [question, lengthOf("Clipper", { value: 5 })],
    [question, lengthOf("Clipper"), ["for me"]],
    [question, null],
    ["Tot up the clipper after 6:30", lengthOf("Clipper")],
    ["Tot up the time without the clipper", lengthOf("Clipper")],
  ];
  for (const own of refused) expect(await ask(...own), own[0]).toMatchObject({ source: "none", value: null });
});
