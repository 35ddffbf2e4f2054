import { readFile, rename, writeFile } from "node:fs/promises";
import {
  auditSplit,
  exportLlava,
  importLlava,
  readClips,
  readQuestions,
  readQuestionSet,
  readSplit,
  writeReviewSheet,
} from "@surgkit/datasets";
import { changeExclusions, openRecording } from "@surgkit/video";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { allIndices, count, expectRefusal } from "../../video/test/numbered.js";
import { projectIn, textIn } from "./project.js";

const scratch = scratchFolders();
const PEOPLE = /ab.1043|cd.2077|dr.zed/i;
const NAMES = /ab.1043|cd.2077|dr.zed|case[12]|rec_[ab]/i;

test("sets name no person by default, and the audit still knows them in older sets and users' tables", async () => {
  const { at, clips, questions } = await projectIn(scratch());
  await clips("a");
  await questions("b");
  expect(await textIn(at("qa"))).toMatch(PEOPLE);
  expect((await textIn(at("a"))) + (await textIn(at("b")))).not.toMatch(PEOPLE);
  const [[clip], [pair]] = [await readClips(at("a/test.jsonl")), await readQuestions(at("b/test.jsonl"))];
  expect(pair).toMatchObject({ operation: "hospital/case2", patient: clip.patient, surgeon: clip.surgeon });
  expect(pair.pseudonyms).toBeUndefined();
  expect((await readQuestions(at("b/test.jsonl"), { key: true }))[0].patient).toBe("hospital/cd-2077");

  await writeFile(at("own.csv"), "path,case,patient\nx.mp4,other,hospital/CD 2077\n");
  const reasons = async (train, test) =>
    (await auditSplit(at(train), at(test), { pixels: false })).overlaps.map(({ reason }) => reason);
  for (const side of ["a/test.jsonl", "b/test.jsonl"]) {
    expect(await reasons("own.csv", side)).toEqual(["patient"]);
    expect(await reasons("qa/train.jsonl", side)).toEqual(["surgeon"]);
  }
  vi.stubEnv("SURGKIT_HOME", scratch());
  const elsewhere = await auditSplit(at("own.csv"), at("a/test.jsonl"), { pixels: false }).finally(vi.unstubAllEnvs);
  expect(elsewhere.warnings.join()).toMatch(/patients and surgeons .* could not be compared/);
});

test("with pseudonyms, nothing that is written names an operation or a file, and the set still works", async () => {
  const { at, clips, hide, questions } = await projectIn(scratch());
  await questions("out/set", { pseudonyms: true });
  await clips("out/clips", { pseudonyms: true });
  const pairs = await readQuestionSet(at("out/set"));
  await writeReviewSheet(at("out/sheet.csv"), pairs);
  await exportLlava(at("out/own.json"), pairs, { clips: false });
  await exportLlava(at("out/old.json"), await readQuestions(at("qa/train.jsonl")), { pseudonyms: true });
  expect(await textIn(at("out"))).not.toMatch(NAMES);
  const [clip] = await readClips(at("out/clips/train.jsonl"));
  expect(pairs[0]).toMatchObject({ operation: clip.operation, pseudonyms: clip.pseudonyms });
  expect(pairs.map(({ question }) => question)).toEqual(
    (await readQuestionSet(at("qa"))).map(({ question }) => question),
  );

  await questions("out/again", { pseudonyms: true, split: await readSplit(at("out/clips/split.json")) });
  expect(await textIn(at("out/again"))).toBe(await textIn(at("out/set")));
  await expectRefusal(questions("out/set"), "INVALID_ARGUMENT", "holds a set with pseudonyms");
  await expectRefusal(questions("qa", { pseudonyms: true }), "INVALID_ARGUMENT", "reviews");
  await expectRefusal(questions("x", { pseudonyms: at("x/key.json") }), "INVALID_ARGUMENT", "would be shared");

  await hide({ exclude: [{ from: 3, to: 4 }] });
  await changeExclusions(await openRecording(pairs[0].video), (own) => ({ ...own, exclude: [{ from: 2, to: 3 }] }));
  expect(allIndices(await openRecording(pairs[0].video))).toEqual(count(20));
  expect(await textIn(at("out"))).not.toMatch(NAMES);
  vi.stubEnv("SURGKIT_HOME", scratch());
  await expectRefusal(openRecording(pairs[0].video).finally(vi.unstubAllEnvs), "FILE_NOT_FOUND", "built it");
});

test("a key of version 1 gives the pseudonyms that it gave", async () => {
  const { at, clips } = await projectIn(scratch());
  const names = async () =>
    (await readClips(at("hidden/train.jsonl"), { check: false })).map((row) => [row.id, row.operation, row.patient]);
  const before = await names();
  await expectRefusal(
    clips("hidden", { pseudonyms: at("key.json") }),
    "INVALID_ARGUMENT",
    "earlier release",
    "--rebuild",
  );
  await clips("hidden", { pseudonyms: at("key.json"), rebuild: true });
  expect(await names()).toEqual(before);
});

test("a build says when a file's name gives its patient away, and an import hides people", async () => {
  const { at, questions } = await projectIn(scratch());
  expect((await questions("a")).warnings.join()).not.toContain("--pseudonyms");
  await rename(at("ops/case1.surgkit.json"), at("ops/AB1043 left.surgkit.json"));
  await writeFile(at("phases.csv"), (await readFile(at("phases.csv"), "utf8")).replaceAll("case1", "AB1043 left"));
  expect((await questions("a", { split: undefined })).warnings.join()).toMatch(/AB1043 left.*add --pseudonyms/);

  const conversations = ["human", "gpt"].map((from) => ({ from, value: "Yes?" }));
  await writeFile(at("theirs.json"), JSON.stringify([{ video: "a.mp4", conversations, surgkit: { patient: "Ann" } }]));
  expect((await importLlava(at("theirs.json")))[0].patient).toMatch(/^patient-[0-9a-f]{16}$/);
});
