import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, symlink, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  applyReviews,
  auditSplit,
  exportLlava,
  findWithdrawnClips,
  readClips,
  readQuestions,
  readQuestionSet,
  refuseWithdrawnClips,
} from "@surgkit/datasets";
import { openRecording } from "@surgkit/video";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { allIndices, count, expectRefusal, writeManifest } from "../../video/test/numbered.js";
import { numbersIn } from "./clips/support.js";
import { projectIn } from "./project.js";

const scratch = scratchFolders();
const LATE = { exclude: [{ from: 3, to: 4 }] };
const MASK = { masks: [{ x: 0, y: 0, width: 16, height: 16 }] };

async function verdicts(file, options = {}) {
  const { withdrawn, unchecked } = await findWithdrawnClips(await readClips(file, { check: false }), options);
  return [
    ...withdrawn.map(({ clip, reason }) => `${clip.sourceFrames.first} ${reason}`),
    ...unchecked.map(({ sourceFrames }) => `${sourceFrames.first} unchecked`),
  ];
}

describe.each([
  ["a new build", "new"],
  ["a build of version 1", "clips"],
])("%s", (_, out) => {
  async function built() {
    const project = await projectIn(scratch());
    if (out === "new") await project.clips(out);
    return { ...project, list: project.at(out, "train.jsonl") };
  }

  test("is refused after an exclusion, and rebuilt without the clip", async () => {
    const { at, clips, hide, list } = await built();
    const [early, late] = await readClips(list);
    await hide(LATE);
    await expectRefusal(readClips(list), "EXCLUDED_FOOTAGE", "000020-abbb7aa8.mp4", "1 with", "--rebuild");
    await expectRefusal(auditSplit(list, at(out, "test.jsonl")), "EXCLUDED_FOOTAGE");
    await refuseWithdrawnClips([early.video]);
    await expectRefusal(refuseWithdrawnClips([late.video]), "EXCLUDED_FOOTAGE", "has since been excluded");
    await symlink(late.video, at("link.mp4"));
    await refuseWithdrawnClips([early.video, at("raw/rec_a.mp4"), at("absent.json")]);
    await expectRefusal(refuseWithdrawnClips([early.video, at("link.mp4")]), "EXCLUDED_FOOTAGE", "000020", "--rebuild");
    await expectRefusal(exportLlava(at("x.json"), [{ id: "a", video: late.video }]), "EXCLUDED_FOOTAGE");
    expect(await readClips(at(out, "test.jsonl"))).toHaveLength(2);

    await expectRefusal(clips(out), "INVALID_ARGUMENT", "--rebuild");
    await clips(out, { rebuild: true });
    expect(existsSync(late.video)).toBe(false);
    expect((await numbersIn(await readClips(list), scratch())).map((numbers) => [...new Set(numbers)])).toEqual([
      count(20),
      count(10, 20),
    ]);
  });

  test("is withdrawn by a new mask, until that is lifted", async () => {
    const { at, hide, list } = await built();
    await hide(MASK);
    expect(await verdicts(list)).toEqual(["0 masked", "20 masked"]);
    await utimes(at("raw/rec_a.mp4"), 1, 1);
    expect(await verdicts(list)).toEqual(["0 masked", "20 masked"]);
    await hide({});
    expect(await verdicts(list)).toEqual([]);
  });

  test("follows a recording that is renamed, moved and then excluded", async () => {
    const { at, list } = await built();
    const moved = join(scratch(), "other.mp4");
    await rename(at("raw/rec_a.mp4"), moved);
    await writeManifest(`${moved}.surgkit.json`, LATE);
    await openRecording(moved);
    expect(await verdicts(list)).toEqual(["20 excluded"]);
  });

  test("loses its withdrawn clips even where nothing is left to build", async () => {
    const { at, clips, hide } = await built();
    await hide({ exclude: [{ from: 0, to: 4 }] });
    await writeManifest(at("raw/rec_b.mp4.surgkit.json"), { exclude: [{ from: 0, to: 4 }] });
    await expect(clips(out, { rebuild: true })).rejects.toThrow("No clip could be cut");
    expect((await readdir(at(out), { recursive: true })).filter((name) => name.endsWith(".mp4"))).toEqual([]);
  });
});

test("clips of version 1 stay in use only where their build shows that they had today's masks and crop", async () => {
  const { at, hide } = await projectIn(scratch());
  const list = at("masked/train.jsonl");
  const then = { ...MASK, crop: { x: 0, y: 0, width: 80, height: 32 }, exclude: [{ from: 0, to: 0.5 }] };
  await hide(then);
  expect(await verdicts(list)).toEqual([]);
  await hide({ ...then, exclude: [...then.exclude, ...LATE.exclude] });
  expect(await verdicts(list)).toEqual(["20 excluded"]);
  await hide({ ...then, masks: [...then.masks, { x: 40, y: 30, width: 20, height: 1 }] });
  expect(await verdicts(list)).toEqual(["5 masked", "20 masked"]);
  await hide(then);
  await utimes(at("raw/rec_a.mp4"), 1, 1);
  await expectRefusal(readClips(list), "EXCLUDED_FOOTAGE", "unless their build shows", "--rebuild");
});

test("clips of version 1 get their recording's ids, while it is surely the file that they were cut from", async () => {
  const { at } = await projectIn(scratch());
  const ids = async () => (await readClips(at("clips/train.jsonl"))).map(({ sourceIds }) => sourceIds);
  const { sourceIds } = await openRecording(at("raw/rec_a.mp4"));
  expect(await ids()).toEqual([sourceIds, sourceIds]);
  await writeFile(at("raw/rec_a.mp4"), await readFile(at("raw/rec_b.mp4")));
  expect(await ids()).toEqual([undefined, undefined]);
});

test("clips of version 1 are checked through their key, and the user is told where they cannot be", async () => {
  const { at, hide } = await projectIn(scratch());
  const list = at("hidden/train.jsonl");
  await hide(LATE);
  const warnings = [];
  expect(await readClips(list, { onWarning: (text) => warnings.push(text) })).toHaveLength(2);
  expect(warnings).toEqual([expect.stringMatching(/2 rows .* could not be checked.*--rebuild/)]);
  expect(await verdicts(list, { key: at("key.json") })).toEqual(["20 excluded"]);
});

describe.each([
  ["a new question set", "new"],
  ["a question set of version 1", "qa"],
])("%s", (_, out) => {
  test("hides what its operation's manifest comes to exclude, and leaves out pairs with nothing left", async () => {
    const { at, hide, questions } = await projectIn(scratch());
    if (out === "new") await questions(out);
    const [file, exported, warnings] = [at(out, "train.jsonl"), at("llava/train.json"), []];
    const options = { onWarning: (text) => warnings.push(text) };
    await exportLlava(exported, await readQuestions(file, options));
    expect([await readdir(at("llava/train-clips")), warnings]).toMatchObject([{ length: 2 }, []]);

    await hide({ exclude: [{ from: 1, to: 4 }] });
    const left = await readQuestions(file, options);
    expect(left.map(({ span }) => span)).toEqual([{ from: 0, to: 2 }]);
    expect(warnings).toEqual([expect.stringMatching(/Left out 1 pairs.*phase-2-4/)]);
    expect(allIndices(await openRecording(left[0].video))).toEqual(count(10));
    expect(await readQuestionSet(at(out), options)).toHaveLength(3);

    await exportLlava(exported, left);
    const clips = (await readdir(at("llava/train-clips"))).map((name) => ({ video: at("llava/train-clips", name) }));
    expect(await numbersIn(clips, scratch())).toEqual([count(10)]);

    // A withdrawn pair is not lost: it returns when the exclusion is lifted.
    await applyReviews(at(out));
    await hide({});
    expect(await readQuestions(file)).toHaveLength(2);
  });
});

test("a question set of version 1 says which operations it cannot check, and keeps its reviews when built again", async () => {
  const { at, questions } = await projectIn(scratch());
  const verified = async () => (await readQuestionSet(at("qa"))).flatMap(({ id, verified }) => (verified ? id : []));
  expect(await verified()).toEqual(["table-hospital-case1/phase-0-2/phase"]);
  await rename(at("ops"), at(".ops"));
  const warnings = [];
  await readQuestions(at("qa/train.jsonl"), { onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual([expect.stringMatching(/could not be checked.*hospital\/case1/)]);
  await rename(at(".ops"), at("ops"));
  await questions("qa");
  expect(await verified()).toEqual(["table-hospital-case1/phase-0-2/phase"]);
  expect(await readFile(at("qa/train.jsonl"), "utf8")).not.toMatch(/1043|zed/i);
});

test("a question set of version 1 finds manifests around its footage, and warns of a file named as its operation", async () => {
  const { at, hide } = await projectIn(scratch());
  await hide({ exclude: [{ from: 2, to: 4 }] });
  const set = join(scratch(), "home/user/study/qa");
  await mkdir(join(set, "recordings"), { recursive: true });
  await writeManifest(join(set, "recordings/table-hospital-case1.json"), { files: [at("raw/rec_a.mp4")] });
  await rename(at("qa/train.jsonl"), join(set, "train.jsonl"));
  const warnings = [];
  const read = () => readQuestions(join(set, "train.jsonl"), { onWarning: (text) => warnings.push(text) });
  expect([await read(), warnings.splice(0)]).toMatchObject([{ length: 1 }, [expect.stringMatching(/^Left out 1/)]]);

  await rename(at("raw/rec_b.mp4"), at("raw/case1.mp4"));
  await writeManifest(at("raw/case1.mp4.surgkit.json"), {});
  await writeManifest(join(set, "recordings/table-hospital-case1.json"), { files: [at("raw/case1.mp4")] });
  expect([await read(), warnings]).toMatchObject([{ length: 2 }, [expect.stringMatching(/not be checked.*build qa/)]]);
});

test.each(["new", "order"])(
  "an order in the set %s is withdrawn when part of its span is newly hidden",
  async (out) => {
    const { at, hide, questions } = await projectIn(scratch());
    const then = { from: 0.5, to: 1 };
    await hide({ exclude: [then] });
    if (out === "new") await questions(out, { templates: ["phase-order"] });
    const read = () => readQuestions(at(out, "train.jsonl"), { onWarning() {} });
    expect(await read()).toMatchObject([{ reference: "Access, then closure." }]);
    await hide({ exclude: [{ from: 0, to: 2 }] });
    expect(await read()).toEqual([]);
  },
);
