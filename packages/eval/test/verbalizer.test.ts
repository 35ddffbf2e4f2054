import { createChat } from "@surgkit/chat";
import { CVS_FINDINGS } from "@surgkit/datasets";
import { verbalize } from "@surgkit/eval";
import fc from "fast-check";
import { expect, test } from "vitest";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { bleeding } from "./support.js";

const finding = (name, scale, more) => ({
  name,
  definition: "",
  kind: "other",
  scale,
  blankMeansAbsent: false,
  ...more,
});
const codebook = {
  findings: [
    ...CVS_FINDINGS,
    bleeding,
    finding("adhesions", ["absent", "present"]),
    finding("instrument", ["grasper", "hook", "clipper", "scissors"], {
      multiple: true,
      synonyms: { clipper: ["clip applier"] },
    }),
    finding("verb", ["grasp", "dissect", "clip", "cut"], { multiple: true }),
    finding("phase", ["Preparation", "GallbladderDissection", "dissection"]),
    finding("dexterity", ["1", "2", "3", "4", "5"], { kind: "skill" }),
  ],
};
const read = async (finding, answer, question) =>
  (await verbalize([{ finding, answer, question }], { codebook })).labels[0];

// Model-labelled.
test.each([
  ["bleeding", "**Yes** - from the liver bed.", ["present"]],
  ["bleeding", "No.", ["absent"]],
  ["bleeding", "Answer: **No** — the field is dry", ["absent"]],
  ["bleeding", "No the bleeding is not visible", ["absent"]],
  ["bleeding", "With no smoke in the way, the bleeding is plain.", ["present"]],
  ["bleeding", "There isn’t any bleeding.", ["absent"]],
  ["bleeding", "No bleeding is seen.", ["absent"]],
  ["bleeding", "No active bleeding is present.", ["absent"]],
  ["bleeding", "Bleeding is not observed.", ["absent"]],
  ["bleeding", "Bleeding is absent.", ["absent"]],
  ["bleeding", "Bleeding: none", ["absent"]],
  ["bleeding", "Bleeding is not absent.", ["present"]],
  ["bleeding", "The bleeding is not controlled.", ["present"]],
  ["bleeding", "The field is free of bleeding.", ["absent"]],
  ["bleeding", "No adhesions are seen, but the liver bed is bleeding.", ["present"]],
  ["bleeding", "Adhesions are absent and bleeding is present.", ["present"]],
  ["bleeding", "There is bleeding and no adhesions.", ["present"]],
  ["bleeding", "There is neither bleeding nor adhesions.", ["absent"]],
  ["bleeding", "There is not only bleeding but also smoke.", ["present"]],
  ["bleeding", "There appears to be some oozing.", ["present"]],
  ["bleeding", "Adhesions are present.", null],
  ["bleeding", "There may be bleeding.", null],
  ["bleeding", "Bleeding cannot be ruled out.", null],
  ["bleeding", "I can't tell whether there is bleeding.", null],
  ["bleeding", "Is there bleeding?", null],
  ["bleeding", "There is bleeding. There is no bleeding.", null],
  ["bleeding", "A hand holds a syringe.", null],
  ["bleeding", "", null],
  ["cystic_plate", "The cystic plate criterion is achieved.", ["achieved"]],
  ["cystic_plate", "The criterion has not yet been met.", ["not achieved"]],
  ["cystic_plate", "The cystic plate criterion is not achieved.", ["not achieved"]],
  ["cystic_plate", "The cystic plate is not visible.", ["not achieved"]],
  ["cystic_plate", "It is only partially achieved.", ["not achieved"]],
  ["cystic_plate", "The two structures criterion is met, but the cystic plate criterion is not.", ["not achieved"]],
  ["cystic_plate", "The cystic plate is a fibrous layer.", null],
  ["instrument", "Two graspers and a clip applier.", ["grasper", "clipper"]],
  ["instrument", "The grasper is visible and the hook is not.", ["grasper"]],
  ["instrument", "The grasper and the hook are not seen.", []],
  ["instrument", "A grasper, not a hook.", ["grasper"]],
  ["instrument", "There is no grasper, hook or clipper, only scissors.", ["scissors"]],
  ["instrument", "The grasper is not holding anything. Perhaps a hook.", ["grasper"]],
  ["instrument", "No instruments are in view.", []],
  ["instrument", "A syringe.", null],
  ["verb", "The clip applier waits while the scissors are cutting.", ["cut"]],
  ["verb", "The hook is in view but idle.", []],
  ["phase", "This is gallbladder dissection.", ["GallbladderDissection"]],
  ["phase", "It is dissection rather than preparation.", ["dissection"]],
  ["phase", "Preparation or dissection.", null],
  ["dexterity", "On a scale of 1 to 5, I rate it four.", ["4"]],
  ["dexterity", "1. Dexterity: 3/5", ["3"]],
])("the rules read %s in %j as %j", async (finding, answer, values) => {
  expect(await read(finding, answer)).toEqual(values);
});

test("a yes to a negative question denies the finding", async () => {
  expect(await read("bleeding", "Yes.", "Is the field free of bleeding?")).toEqual(["absent"]);
});

test("any text gives values of the scale or none", async () => {
  const words = fc.array(
    fc.oneof(fc.constantFrom("no", "not", "hook", "and", ",", ".", "only", "yet", "is"), fc.string()),
  );
  await fc.assert(
    fc.asyncProperty(words, fc.constantFrom(...codebook.findings), async (text, { name, scale }) => {
      expect(scale).toEqual(expect.arrayContaining((await read(name, text.join(" "))) ?? []));
    }),
    { seed: 1 },
  );
});

test("a model reads answers by the codebook, and the rules stand in when it cannot", async () => {
  await using server = await startMockChat(({ text }) => {
    if (text.includes("crimson")) return { json: { committed: true, values: ["present"] } };
    return {
      json: text.includes("Who knows") ? { committed: false, values: [] } : { committed: true, values: ["torrential"] },
    };
  });
  const chat = createChat({ baseUrl: server.baseUrl, model: "mock", cache: false });
  const statements = ["All is crimson.", "Who knows", "No.", ""].map((answer) => ({ finding: "bleeding", answer }));
  expect(await verbalize(statements, { codebook, chat })).toEqual({
    labels: [["present"], null, ["absent"], null],
    fallbacks: 1,
  });
  expect(server.requests[0].text).toContain("Blood leaves a vessel.");
});
