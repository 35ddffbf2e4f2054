import { randomUniform } from "@surgkit/base/internal";
import { expect, test } from "vitest";
import { describeKinds } from "../src/ask/look/validation/describe.js";
import { gistOf, gistWith } from "../src/ask/look/validation/wording.js";
import { judgeKinds, wouldAnswer } from "../src/index.js";

/** `count` questions for each operation, about spans that do not overlap. */
const rowsOf = (operations, count, fields) =>
  Array.from({ length: operations * count }, (_, i) => {
    const [operation, place] = [Math.floor(i / count), i % count];
    const span = { from: 10 * place, to: 10 * place + 10 };
    return { kind: "k", operation: `op${operation}`, span, ...fields(operation, place, i) };
  });
const judge = (rows) => judgeKinds(rows)[0];
const draws = (seed, count) => randomUniform({ seed, purpose: "test" }, count);

test("p is the share of all ways to swap operations with their controls that do as well", () => {
  for (let seed = 0; seed < 20; seed++) {
    const u = draws(seed, 200);
    const rows = rowsOf(9, 11, (_, __, i) => ({ right: u[i] < 0.65, rightWithOtherVideo: u[100 + i] < 0.5 }));
    const total = (swaps) =>
      rows.reduce((sum, row, i) => {
        const gain = row.right - row.rightWithOtherVideo;
        return sum + ((swaps >> Math.floor(i / 11)) & 1 ? -gain : gain);
      }, 0);
    const asGood = Array.from({ length: 512 }, (_, swaps) => total(swaps)).filter((sum) => sum >= total(0));
    expect(judge(rows)).toMatchObject({ testedBy: "operations", p: expect.closeTo(asGood.length / 512, 12) });
  }
});

test.each([3, 8])("a model that ignores the video is seldom validated on %i operations, however right", (count) => {
  const outcomes = Array.from({ length: 300 }, (_, seed) => {
    const u = draws(seed, 400);
    return judge(rowsOf(count, 20, (_, __, i) => ({ right: u[i] < 0.9, rightWithOtherVideo: u[200 + i] < 0.9 })))
      .outcome;
  });
  expect(outcomes.filter((outcome) => outcome !== "blind").length).toBeLessThan(0.06 * 300);
});

test("one operation, or many questions about one span, cannot carry the test", () => {
  const gains = (operation) => ({ right: true, rightWithOtherVideo: operation > 0 });
  expect(judge(rowsOf(1, 50, gains)).outcome).toBe("few");
  expect(judge(rowsOf(4, 50, gains)).outcome).toBe("blind");
  const perfect = rowsOf(2, 50, () => ({ right: true, rightWithOtherVideo: false }));
  expect(judge(perfect)).toMatchObject({ outcome: "validated", testedBy: "spans", threshold: null });
  expect(judge(perfect.map((row) => ({ ...row, span: { from: 0, to: 9 } })))).toMatchObject({
    outcome: "blind",
    p: 0.25,
  });
  const oneLoses = rowsOf(4, 50, (own, place) => ({ right: own + place > 0, rightWithOtherVideo: own === 0 }));
  expect(judge(oneLoses).outcome).toBe("blind");
});

test("sure answers do not pay for hopeless ones, and without a confidence all must be good enough", () => {
  const rows = rowsOf(6, 10, (_, place) => ({
    right: place < 7,
    rightWithOtherVideo: false,
    confidence: 1 - place / 10,
  }));
  const results = judgeKinds(rows);
  expect(results[0]).toMatchObject({ outcome: "validated", answered: 42, answeredRight: 42 });
  expect(rows.map((row) => wouldAnswer(results, row))).toEqual(rows.map(({ right }) => right));
  expect([{ kind: "k" }, { kind: "other", confidence: 1 }].some((reply) => wouldAnswer(results, reply))).toBe(false);
  expect(judge(rows.map((row) => ({ ...row, confidence: undefined }))).outcome).toBe("inaccurate");
});

test("a threshold that holds only where it was fitted does not validate", () => {
  const rows = rowsOf(6, 12, (operation, place) => ({
    right: operation === 0 || place < 5,
    rightWithOtherVideo: false,
    confidence: operation === 0 ? 0.9 : 0.5,
  }));
  expect(judge(rows).outcome).toBe("inaccurate");
});

test.each([
  [
    "Which instruments appear in this video?",
    ["what tools are being used", "List the instruments that can be seen.", "Can you name all the tools in view?"],
    ["Which instruments are not used?", "Which instruments aren't visible?", "Is the instrument near the bile duct?"],
    ["Which instrument is used first?", "What is the instrument used for?", "Which instruments can be used?"],
    ["Which instruments should be used?", "How many instruments appear?", "Which instruments appear on the left?"],
    [
      "Which instruments are unused?",
      "Which instruments disappear?",
      "Which instruments appear 左?",
      "Instruments OK?",
    ],
  ],
  [
    "Is the hook visible at any point in this video?",
    ["Can you see the hook?", "is there a hook", "Does the hook come into view?"],
    ["Is the hook always visible?", "Is the hook in use?", "Is the clipper visible?", "When is the hook visible?"],
    ["Is the hook invisible?", "Is only the hook visible?", "Is the hook or the grasper visible?", "What is the hook?"],
  ],
  ["Which phase of the operation is this?", ["What's the current stage?"], ["Which phase is next?"]],
  ["Is the hook left of the duct?", ["is hook left of duct"], ["Is the duct left of the hook?"]],
])("the gist of %j is that of its rewordings alone", (question, same, ...others) => {
  expect(same.filter((own) => gistOf(own) !== gistOf(question))).toEqual([]);
  expect(others.flat().filter((own) => gistOf(own) === gistOf(question))).toEqual([]);
});

test("an instrument may go by any of its names in the codebook", () => {
  const gist = gistWith({ findings: [{ name: "instrument", synonyms: { clipper: ["clip applier"] } }] });
  expect(gist("can you see the clipper")).toBe(gist("Is the clip applier visible?"));
  expect(gist("can you see the clip")).not.toBe(gist("Is the clip applier visible?"));
});

test("being right about single frames does not validate long spans", () => {
  const graded = rowsOf(6, 12, (_, place) => ({ right: place < 10, rightWithOtherVideo: false }));
  const rows = graded.map(({ right }) => ({ question: "Is it?", reference: "Yes.", duration: right ? 1 : 200 }));
  expect(describeKinds(rows, graded, { findings: [] })).toMatchObject([{ outcome: "validated", seconds: 1 }]);
});
