// Do timelines learn from real surgery? docs/explanation/recipes.md has the method.
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { invalidArgument, writeAtomically } from "@surgkit/base/internal";
import { openDataset, readLabels } from "@surgkit/datasets";
import type { ClassificationEvaluation } from "@surgkit/eval";
import { formatNpy } from "../npy.js";
import { placesFor, surgkit, type RecipeOptions, type RecipeResult } from "./recipe.js";

type At = (...names: string[]) => string;
type TaskScores = ClassificationEvaluation["runs"][number]["tasks"][number];

const LAST_TRAINED = 40;
/** Smoothing was developed on those between. */
const FIRST_SMOOTHED = 49;

const numberOf = (text: string): number => Number(/^video(\d+)/.exec(text)?.[1]);

async function score(predictions: string, labels: string, at: At): Promise<(task: string) => TaskScores> {
  const flags = ["--labels", labels, "--report", at(`${predictions}.html`)];
  const { runs } = await surgkit<ClassificationEvaluation>("eval", at(predictions), ...flags);
  return (task) => runs[0]!.tasks.find(({ name }) => name === task)!;
}

/** Each operation is predicted by a model that chose its settings on the other four. */
async function fromPixels(source: string, at: At): Promise<Record<string, number>> {
  const [labels, videos] = [`cholect50=${source}`, join(source, "videos")];
  await surgkit("index", videos);
  for (const name of await readdir(videos)) {
    const model = at(`without-${name}`);
    await surgkit(
      "timeline",
      "train",
      "--labels",
      labels,
      "--task",
      "phase,instrument",
      "--test",
      name,
      "--out",
      model,
    );
    await surgkit("timeline", "predict", join(videos, name), "--model", model, "--out", at("pixels"));
  }
  await surgkit("timeline", "convert", at("pixels"), "--to", "html", "--labels", labels, "--out", at("pages"));
  const scored = await score("pixels", labels, at);
  return {
    phaseBalancedAccuracy: scored("phase").metrics.balancedAccuracy! / 100,
    instrumentMap: scored("instrument").metrics.meanAveragePrecision! / 100,
    instrumentAuc: scored("instrument").metrics.meanAuc! / 100,
  };
}

/** A row for each second, with a 1 for each instrument that is in view. */
async function writeInstruments(source: string, at: At): Promise<void> {
  const tables = await Promise.all(
    ["phases", "instruments"].map((name) => openDataset("table", join(source, `${name}.csv`))),
  );
  const { tasks, operations } = await readLabels(tables);
  const { classes } = tasks.instrument!;
  for (const { name, labels } of operations) {
    const seconds = labels.phase!.at(-1)!.span.to;
    const rows = new Float32Array(seconds * classes.length);
    for (const { span, labels: present } of labels.instrument!) {
      for (let second = span.from; second < Math.min(span.to, seconds); second++)
        for (const instrument of present) rows[second * classes.length + classes.indexOf(instrument)] = 1;
    }
    await writeAtomically(
      at(numberOf(name) <= LAST_TRAINED ? "train" : "test", `${name}.npy`),
      formatNpy(rows, classes.length),
    );
  }
}

async function fromLabels(source: string, at: At): Promise<Record<string, number>> {
  const copyRows = async (from: string, to: string, isKept: (operation: number) => boolean): Promise<string> => {
    const [header, ...rows] = (await readFile(join(source, from), "utf8")).split("\n");
    await writeAtomically(at("tables", to), [header, ...rows.filter((row) => isKept(numberOf(row)))].join("\n"));
    return at("tables", to);
  };
  const training = await copyRows("phases.csv", "training.csv", (operation) => operation <= LAST_TRAINED);
  const truth = join(source, "phases.csv");
  await writeInstruments(source, at);
  const scores: Record<string, number> = {};
  for (const [name, flags] of Object.entries({ offline: [], causal: ["--causal"] })) {
    const model = at(`${name}-model`);
    await surgkit("timeline", "train", "--labels", training, "--features", at("train"), ...flags, "--out", model);
    await surgkit("timeline", "predict", "--features", at("test"), "--model", model, "--out", at(name));
    const { accuracy, segments } = (await score(name, truth, at))("phase").timeline!;
    Object.assign(scores, { [`${name}Accuracy`]: accuracy.mean, [`${name}Segments`]: segments.predicted });
  }
  const predictions = await copyRows(
    "predicted-phases.csv",
    "predicted.csv",
    (operation) => operation >= FIRST_SMOOTHED,
  );
  await surgkit("timeline", "smooth", predictions, "--labels", training, "--out", at("smoothed"));
  const { accuracy, jaccard, segments } = (await score("smoothed", truth, at))("phase").timeline!;
  return {
    ...scores,
    smoothedAccuracy: accuracy.mean!,
    smoothedJaccard: jaccard.mean!,
    smoothedSegments: segments.predicted,
  };
}

export async function timelineRecipe(options: RecipeOptions): Promise<RecipeResult> {
  const { source, at } = placesFor("timeline", { ...options, test: "all" });
  const labels = join(options.data, "cholec80-labels");
  if (!existsSync(labels))
    throw invalidArgument(`${labels} does not exist. Name the folder that holds it with --data.`);
  return {
    scores: { ...(await fromPixels(source, at)), ...(await fromLabels(labels, at)) },
    files: {
      pixels: at("pixels.html"),
      pages: at("pages"),
      offline: at("offline.html"),
      causal: at("causal.html"),
      smoothed: at("smoothed.html"),
    },
    warnings: [
      "Five operations of sparse frames say little about a sixth.",
      "The offline and causal scores take the true instruments as features. They test the temporal model, and are no scores for video.",
    ],
  };
}
