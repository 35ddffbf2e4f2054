import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeCodebook } from "@surgkit/datasets";
import { openStudy } from "@surgkit/study";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { writeLabels, writeTable } from "./asked.js";

const scratch = scratchFolders();
const [PREPARATION, CALOT, CLIPPING, DISSECTION, PACKAGING] =
  "Preparation CalotTriangleDissection ClippingCutting GallbladderDissection GallbladderPackaging".split(" ");

/** " | " parts a conversation, of which the last answer is given. */
async function asker(options = { labels: writeLabels(scratch()) }) {
  const study = await openStudy([], options);
  return (conversation) => {
    const earlier = conversation.split(" | ");
    return study.ask("case1", earlier.pop(), { earlier });
  };
}

async function expectValues(cases, options) {
  const ask = await asker(options);
  const given = [];
  for (const [question] of cases) {
    const { source, value } = await ask(question);
    given.push([question, source === "labels" ? value : source]);
  }
  expect(given).toEqual(cases);
}

describe("a question is computed", () => {
  test("about presence, with negation", () =>
    expectValues([
      ["Was the clip applier used?", true],
      ["any suction?", false],
      ["Wasn't the hook used?", true],
      ["Is it true that the irrigator was never used?", true],
      ["was the hook absent during clipping", true],
      ["Was the hook ever out of view during Calot's dissection?", true],
      ["Was the grasper in view throughout Calot?", true],
      ["Was the grasper visible the whole time?", false],
      ["Was there any time with no instrument in view?", true],
      ["Were both the hook and the scissors used?", true],
      ["Were the hook and the scissors used together?", false],
      ["Was neither the hook nor the bag used in clipping?", true],
      ["Was cleaning skipped?", true],
      ["Was the clipper used more than twice?", false],
      ["Did Calot take over 4 minutes?", true],
      ["Didn't Calot take more than 6 minutes?", false],
      ["Wasn't the clipper used more than twice?", false],
      ["Was the hook ever out of view for more than 3 minutes?", false],
      ["Was Calot done before 5:00?", false],
      ["Was there an instrument that was not used?", true],
      ["Was any phase skipped?", true],
      ["Was any instrument other than the grasper used from 1:00 to 2:00?", true],
      ["No, was the hook used?", true],
      ["Did the hook stay in view during Calot?", false],
      ["When clipping started, was the grasper in view?", true],
      ["Did the hook come back after clipping?", true],
      ["Did the scissors come back after Calot?", false],
      ["Was the clipper used in Calot or clipping?", true],
      ["Was the bag used in preparation, Calot or clipping?", false],
      ["Was the clipper only used during clipping?", true],
      ["Was the hook used just in Calot?", false],
      ["Was the irrigator only used in Calot?", false],
      ["Was the bag only used once?", true],
      ["Was any phase repeated?", false],
      ["OK, can you check if the hook was used?", true],
      ["Was the hook used between 1 and 2 minutes?", true],
    ]));

  test("about times, lengths and counts", () =>
    expectValues([
      ["When did the hook first appear?", 70],
      ["hook last seen", 700],
      ["When was the second time the clipper appeared?", 400],
      ["when did the irigator first appear", null],
      ["When is the hook first seen after clipping?", 490],
      ["When did the longest phase end?", 360],
      ["How long did the dissection of the gallbladder last?", 240],
      ["how lnog was the hook used in the first 2 min", 50],
      ["How long was the hook in view without the grasper?", 10],
      ["How long was the hook out of view in case 1?", 330],
      ["How long did it take the surgeon to package the gallbladder?", 80],
      ["How long until the clipper appeared?", 370],
      ["How long after clipping did packaging start?", 240],
      ["How long after clipping did the hook appear?", 10],
      ["How long before clipping was the hook last used?", 10],
      ["How long before the end did the bag appear?", 70],
      ["How long did it take for the hook to appear?", 70],
      ["How far into clipping did the scissors appear?", 90],
      ["How many minutes in Calot was the hook used?", 260],
      ["How long were both the clipper and the grasper visible?", 20],
      ["When did they finally use the bag?", 730],
      ["longest gap between hook uses", 140],
      ["What was the longest continuous use of the hook?", 210],
      ["How long did the operation take?", 800],
      ["What percentage of the time was Calot?", 37.5],
      ["How many times was the hook used between 1 and 5 minutes?", 2],
      ["How many instruments were used?", 5],
      ["How much longer was Calot than clipping?", 180],
      ["How much longer than clipping was Calot?", 180],
      ["How much shorter was Calot than clipping?", -180],
      ["How long was the hook used in Calot or gallbladder dissection?", 470],
      ["How many seconds in did the hook appear?", 70],
      ["When was the clipper used, in seconds?", 370],
      ["What time was spent on Calot?", 300],
      ["When did the hook first go out of view?", 200],
      ["When did the grasper come in during gallbladder dissection?", 500],
    ]));

  test("about classes and their order", () =>
    expectValues([
      ["In what order did the phases come?", [PREPARATION, CALOT, CLIPPING, DISSECTION, PACKAGING]],
      ["What phase is it at 6:00?", CLIPPING],
      ["what was happening at 5 min 59 s", CALOT],
      ["Which instruments are in view at 6:20?", ["Grasper", "Clipper"]],
      ["Which tools were not used?", ["Irrigator"]],
      ["Which phases had no hook?", [PREPARATION, CLIPPING, PACKAGING]],
      ["In which phase was the hook last seen?", DISSECTION],
      ["What came after clipping?", DISSECTION],
      ["Clipping was preceded by what?", CALOT],
      ["What came before preparation?", null],
      ["Which instrument came after the clipper?", "Scissors"],
      ["Which phase was shortest?", PREPARATION],
      ["Which instrument appeared most often?", "Hook"],
      ["Which came first, the scissors or the clipper?", "Clipper"],
      ["Was the hook used after the clipper?", true],
      ["Did the hook come after the clipper?", false],
      ["Was packaging shorter than clipping?", true],
      ["Was Calot the longest phase?", true],
      ["What was the second to last phase?", DISSECTION],
      ["What phase is it 5 minutes from the end?", DISSECTION],
      ["Apart from the grasper, what was used in Calot?", ["Hook"]],
      ["Which tool other than the grasper was used most?", "Hook"],
      ["Compared to clipping, was Calot longer?", true],
      ["Was clipping longer than the first phase?", true],
      ["Which tools were used more than once?", ["Grasper", "Hook", "Clipper"]],
      ["what's in view at 5:00", ["Grasper", "Hook"]],
    ]));

  test("as a follow-up", () =>
    expectValues([
      ["How long was the hook used? | and the clipper?", 30],
      ["How long was the hook used? | and the grasper? | what about during clipping?", 40],
      ["How long was the hook used during Calot? | and gallbladder dissection?", 210],
      ["How long was the hook used during Calot? | how many times?", 2],
      ["How long was the hook used during Calot? | How long was the grasper used?", 680],
      ["What phase is it at 2:00? | what came after that? | and after that?", DISSECTION],
      ["What came after clipping? | and before?", CALOT],
      ["When did the clipper first appear? | which instruments were in view then?", ["Grasper", "Clipper"]],
      ["Which phase was longest? | which tools were used in it?", ["Grasper", "Hook"]],
      ["How long did dissection take? | gallbladder dissection", 240],
      ["How long was the hook used? | How long was the stapler used? | when did it first appear?", "none"],
      ["Which instruments were used? | how long was it used?", "none"],
      ["and the clipper?", "none"],
      ["How long was the hook used? | and the stapler? | and the clipper?", 30],
      ["How long was the hook used? | no, the clipper", 30],
      ["How long was the clipper's first use? | and in total?", 30],
      ["How long was the hook out of view? | how many times?", 4],
      ["How long was the hook used in the first 2 minutes? | and the last?", 20],
      ["Which tools were not used? | how many?", 1],
      ["Which phase was longest? | and the second?", DISSECTION],
      ["What phase is it at 7:35? | which tools?", ["Scissors"]],
      ["When was the hook last seen? | was the clipper used after that?", false],
      ["When did clipping start? | were the scissors used after that?", true],
      ["longest hook stretch | when was that?", 490],
      ["longest gap between hook uses | when?", 350],
      ["When was the second time the clipper appeared? | how long was that?", 10],
      ["How long was packaging? | which tools?", ["Grasper", "SpecimenBag"]],
      ["When did the clipper first appear? | which phase?", CLIPPING],
      ["How long was the hook used in clipping? | and before that?", 260],
      ["Was Calot longer than clipping? | by how much?", 180],
    ]));
});

test("a question that is understood only in part is never computed", () =>
  expectValues(
    `How long was the stapler used?
    How long was the left grasper in view?
    How long was the second grasper used?
    How many clips were applied?
    How many graspers were used?
    How many times was the hook inserted?
    How long was the hook on?
    How long is the hook?
    How much irrigation was used?
    Was the grasper in the bag?
    Is the bag full?
    Was the hook used for clipping?
    Was coagulation used?
    Was there clipping during preparation?
    Was Calot's triangle visible?
    Was the clipper slipping?
    When was the duct clipped?
    How long were the hook and the clipper used?
    Was the hook used but not the clipper?
    How long was the hook used in the last case?
    How long was the hook used in case 2?
    What is the average duration of clipping?
    What percentage of hook time was in Calot?
    What phase is it at 300?
    What phase is it at 14:00?
    Was the hook used during cleaning?
    Was Calot not longer than 10 minutes?
    Did Calot last until 10:00?
    Was the hook used from the start?
    Was the hook always with the grasper?
    Was any instrument used for more than 12 minutes?
    How long was the first instrument in view?
    Did cutting come after clipping?
    Did Calot end with the hook?
    hook vs grasper time
    When did the bag break?
    Did the hook leave during Calot?
    Which tools were in view when clipping was done?
    Was the bag full during packaging?
    Was the hook outside the bag?
    Is the hook in Calot's triangle?
    What is the biggest instrument?
    What part of the hook is visible?
    Were both graspers in view?
    Is the hook in view now?
    What phase is it at 10:30 am?
    When was the video recorded?
    Was the hook used in any operation?
    Was just the grasper used?
    Did they only use the hook in Calot?
    Did clipping go OK?
    Did they check Calot?
    Was clipping passed?
    Was the hook running at 5:00?
    Was the surgeon present during clipping?
    Which tools were different in clipping?
    Was the clipper about to be used at 5:00?
    Which tools had been used at 7:00?
    Which phases were over by 7:00?
    Which phases started after 7:00?
    Which tools were used for the whole of clipping?
    Was the whole hook visible at 5:00?
    How much of the hook is visible?
    Is the hook longer than the grasper?
    Was a second grasper used?
    What percentage of the tools were used?
    How many times was Calot skipped?
    How many times longer was Calot than clipping?
    Did the hook go out of view during Calot?
    Was the hook or the irrigator missing?
    Did we get through Calot without the hook?
    Did clipping go beyond 2 minutes?
    Did clipping take between 1 and 3 minutes?
    Was Calot over in 2 minutes?
    In Calot, was the hook used in the first 3 minutes?
    How long after clipping was the hook used?
    When did Calot start after 5:00?
    When did the grasper come in during clipping?
    When was clipping again?
    constructor
    Was the hook used; $(touch x)`
      .split(/\n\s*/)
      .map((question) => [question, "none"]),
  ));

test("an answer says how it was read, and cites its spans", async () => {
  const ask = await asker();
  expect(await ask("clipper time")).toMatchObject({
    answer: "The clipper was in view for 30 s in all, in 2 stretches between 6:10 and 6:50.",
    reading: { text: "The total time in which the clipper was in view.", by: "rules" },
    evidence: [
      { from: 370, to: 390, task: "instrument", label: "Clipper" },
      { from: 400, to: 410, task: "instrument", label: "Clipper" },
    ],
  });
  expect((await ask("Was the irrigator used?")).evidence).toEqual([{ from: 0, to: 800 }]);
  expect((await ask("How long was the stapler used?")).answer).toMatch(/do not track "stapler"/);
  expect((await ask("How long did dissection take?")).answer).toMatch(/triangle dissection or gallbladder dissection/);
});

test("a department's own names come from its labels and its codebook", async () => {
  const folder = scratch();
  const codebook = join(folder, "codebook.json");
  const finding = { definition: "", kind: "other", blankMeansAbsent: false };
  const findings = [
    {
      ...finding,
      name: "instrument",
      scale: ["LS-2", "__proto__"],
      multiple: true,
      synonyms: { "LS-2": ["the blue one"] },
    },
  ];
  await writeCodebook(codebook, { findings });
  const rated = join(folder, "bleeding.csv");
  writeFileSync(rated, "operation,start,end,phase,bleeding\ncase1,0,30,P1 Port placement,none\ncase1,30,50,End,mild");
  const labels = [rated, writeTable(folder, "instrument", [["LS-2", 5, 9]], ["__proto__"])];
  await expectValues(
    [
      ["How long did port placement take?", 30],
      ["How many ports were placed?", "none"],
      ["How long was the End phase?", 20],
      ["When did port placement end?", 30],
      ["Was the LS-2 used?", true],
      ["How long was the blue one in view?", 4],
      ["Was __proto__ used?", false],
    ],
    { labels, codebook },
  );
});

test("a name that is a common word, or that fits two instruments, is not passed over", () => {
  const folder = scratch();
  const rows = (text) => text.split(", ").map((row) => row.split(":"));
  const labels = [
    writeTable(folder, "phase", rows("Access:0:100, Check:100:130, Closing:130:200")),
    writeTable(folder, "instrument", rows("Circular stapler:10:20"), ["Linear stapler"]),
  ];
  return expectValues(
    [
      ["How long was the check?", 30],
      ["Was the circular stapler used during closing?", false],
      ["Was the stapler used?", "none"],
    ],
    { labels },
  );
});

test("a column that is not read is named, with a remedy that works", async () => {
  const folder = scratch();
  const [table, mapping] = [join(folder, "rated.csv"), join(folder, "mapping.json")];
  const rows = ["case1,0,30,access,mild,TAPP", "case1,30,50,repair,severe,TAPP", "case1,50,60,closure,none,TAPP"];
  writeFileSync(table, ["operation,start,end,phase,bleeding,approach", ...rows].join("\n"));
  const ask = await asker({ labels: table });
  expect((await ask("Was there bleeding?")).answer).toMatch(/column "bleeding", but it is not read.*mapping/);
  expect((await ask("Which approach was used?")).answer).toMatch(/column "approach"/);
  writeFileSync(mapping, JSON.stringify({ table: "rated.csv", labels: { bleeding: "bleeding" } }));
  const { answer } = await (await asker({ labels: mapping }))("Was the bleeding mild?");
  expect(answer).toMatch(/^Yes\..*also rated "severe"/);
});

test("phases may return, events recur, and one class's name may end another's", async () => {
  const folder = scratch();
  const rows = (text) => text.split(", ").map((row) => row.split(":"));
  const labels = [
    writeTable(folder, "phase", rows("access:20:100, repair:100:300, Not in body:300:400, repair:400:460, 0:460:800")),
    writeTable(folder, "event", rows("bleeding:150:200, tear:190:210, bleeding:410:415, smoke:600:610")),
    writeTable(folder, "instrument", rows("Left grasper:100:200, Tacker:500:520"), ["Grasper"]),
  ];
  await expectValues(
    [
      ["When did access start?", 20],
      ["Which phase was longest?", "0"],
      ["When did the fourth phase start?", 400],
      ["What phase is it at 7:00? | what came before that?", "Not in body"],
      ["What phase is it at 7:00? | how long did it last?", 60],
      ["What phase is it at 7:00? | how long did it last? | and in total?", 260],
      ["What phase is it at 7:00? | how many times did it occur?", 2],
      ["Which phases were repeated?", ["repair"]],
      ["Was the tacker used in the first repair?", "none"],
      ["How many events were there?", 4],
      ["How many different events were there?", 3],
      ["How long was the bleeding?", 55],
      ["When was the second bleed?", 410],
      ["What was used after the bleeding?", ["Tacker"]],
      ["Was there bleeding from the left grasper?", "none"],
      ["What led to the tear?", "none"],
      ["Which came first, the bleeding or the tacker?", "none"],
      ["Was the grasper used?", "none"],
    ],
    { labels },
  );
  const { answer } = await (await asker({ labels }))("Was there a tear after repair?");
  expect(answer).toMatch(/^No\..*Repair took place twice, and its end is that of the last time/);
});

test("any string of known words gives an answer or a refusal, and never an error", async () => {
  const ask = await asker();
  const words =
    `how long|how many times|when|which|what|was|not|no|and|or|than|more|first|last|longest|start|end|during|before|after|at|between|from
    to|with|without|it|then|phase|instruments|hook|clipper|irrigator|calot|cleaning|operation|10:00|5 minutes|second|used|order|gap|percent|while|of| | `.split(
      /\||\n\s*/,
    );
  const question = fc
    .array(fc.constantFrom(...words), { minLength: 1, maxLength: 6 })
    .map((own) => `${own.join(" ")}?`);
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom("", "hook time | ", "longest phase | ", "when did calot end | "),
      question,
      async (before, own) => {
        const { source, value, answer, evidence } = await ask(before + own);
        expect(answer).not.toMatch(/undefined|NaN|Infinity/);
        expect(source === "none" ? value === null : evidence.length > 0).toBe(true);
      },
    ),
    { seed: 19, numRuns: 400 },
  );
});
