// One fold of the SurgTEMP recipe: a timeline model and an adapter that never see its test operations, and their answers.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "@surgkit/base/internal";
import { surgkit } from "./recipe.js";

/** More than any operation here has, so that all its labelled frames are ranked. */
const EVERY_FRAME = 512;

const CONFIG = {
  preset: "small",
  data: { train: "overlapping/train.jsonl", selection: "timing/train.jsonl", timelines: "timelines" },
  output: "run",
  frames: 4,
  topK: 2,
  maxSamples: 480,
  grounding: { steps: 150, frames: 24, exampleFrames: EVERY_FRAME },
};

export interface Dataset {
  source: string;
  operations: readonly string[];
  at: (...names: string[]) => string;
}

/** The files of one fold. `listing` and `timing` are its answers. */
export type Fold = Record<"adapter" | "training" | "listing" | "timing", string>;

const without = (operations: readonly string[]): string => `without-${operations.toSorted().join("-")}`;

/** For the commands that do not resume by themselves. Each writes `result` last. */
async function once(result: string, ...args: string[]): Promise<void> {
  if (!existsSync(result)) await surgkit(...args);
}

/** A training operation's model has not seen it either, so the adapter learns from timelines as fallible as a new one's. */
async function predictTimelines(
  { source, operations, at }: Dataset,
  test: readonly string[],
  out: string,
): Promise<void> {
  for (const name of operations) {
    const unseen = test.includes(name) ? test : [...test, name];
    const model = at("timeline-models", without(unseen));
    const labels = ["--labels", `cholect50=${source}`, "--task", "instrument"];
    await once(join(model, "model.json"), "timeline", "train", ...labels, "--test", unseen.join(), "--out", model);
    await once(
      join(out, `${name}.json`),
      "timeline",
      "predict",
      join(source, "videos", name),
      "--model",
      model,
      "--out",
      out,
    );
  }
}

export async function runFold(dataset: Dataset, test: readonly string[]): Promise<Fold> {
  const at = (...names: string[]): string => dataset.at(without(test), ...names);
  const build = (name: string, ...flags: string[]): Promise<void> =>
    once(
      at(name, "questions.json"),
      "data",
      "build",
      "qa",
      "cholect50",
      dataset.source,
      "--test",
      test.join(),
      "--out",
      at(name),
      ...flags,
    );
  const adapter = at("run", "adapter");
  const answer = async (name: string, ...flags: string[]): Promise<string> => {
    await surgkit("predict", at(name, "test.jsonl"), "--adapter", adapter, "--out", at(`${name}.jsonl`), ...flags);
    return at(`${name}.jsonl`);
  };

  // Training takes every window. In the test they do not overlap, so that each frame counts once.
  const windows = ["--templates", "instruments", "--segments", "window", "--window", `${CONFIG.frames}`];
  await build("overlapping", ...windows, "--stride", "1");
  // That build has compared the two sides' pictures.
  await build("listing", ...windows, "--stride", `${CONFIG.frames}`, "--no-pixels");
  // An operation has one such question for each instrument, too few for one wording each to stand for the others.
  await build("timing", "--templates", "timing", "--window", "all", "--every-wording", "--no-pixels");
  await predictTimelines(dataset, test, at("timelines"));
  await writeAtomically(at("train.json"), JSON.stringify(CONFIG, null, 2));
  await surgkit("train", at("train.json"));

  const others = test.length > 1 ? [] : ["--other-videos", at("listing", "train.jsonl")];
  const controls = ["--control", "no-video", "other-video", ...others];
  return {
    adapter,
    training: at("run", "report.html"),
    timing: await answer("timing", "--frames", `${EVERY_FRAME}`, "--max-tokens", "1"),
    listing: await answer("listing", "--max-tokens", "32", "--timelines", at("timelines"), ...controls),
  };
}
