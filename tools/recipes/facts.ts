// Are computed answers true? docs/explanation/facts.md has the method.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { cachePath, invalidArgument, messageOf, writeAtomically } from "@surgkit/base/internal";
import { openDataset, readLabels } from "@surgkit/datasets";
import { openStudy, smoothTimelines, type StudyAnswer, type StudyOptions } from "@surgkit/study";
import { DEVELOPMENT } from "./facts/development.js";
import { ABOUT_PHASES } from "./facts/predicted.js";
import { isRight, oneEach, questionsOf, type Question } from "./facts/questions.js";
import { ANSWERABLE } from "./facts/test-answerable.js";
import { BEYOND_THE_LABELS } from "./facts/test-unanswerable.js";
import { readSeconds } from "./facts/truth.js";
import type { RecipeOptions, RecipeResult } from "./recipe.js";

/** How many seconds a predicted time or duration may be off. */
const TOLERANCE = 30;
const LAST_TRAINED = 40;

interface Result extends Question {
  outcome: "right" | "wrong" | "declined";
  given: Pick<StudyAnswer, "answer"> & Partial<Pick<StudyAnswer, "value" | "source">> & { reading?: string };
}

async function askAll(questions: Question[], sources: StudyOptions): Promise<Result[]> {
  const [source, tolerance] = sources.labels ? ["labels", 0] : ["timeline", TOLERANCE];
  await using study = await openStudy([], { ...sources, reader: false });
  const results: Result[] = [];
  for (const question of questions) {
    const { operation, text, earlier } = question;
    try {
      const { answer, value, reading, ...said } = await study.ask(operation, text, { earlier });
      const isTrue = said.source === source && isRight(question, value, tolerance);
      const outcome = said.source === "none" ? "declined" : isTrue ? "right" : "wrong";
      results.push({ ...question, outcome, given: { answer, value, source: said.source, reading: reading?.text } });
    } catch (error) {
      // Its message may quote a test wording, so it goes to the file with the other failures.
      results.push({ ...question, outcome: "wrong", given: { answer: `It threw: ${messageOf(error)}` } });
    }
  }
  return results;
}

const isAnswerable = ({ kind }: Question): boolean => kind !== "unanswerable";
const share = (results: Result[], outcome: Result["outcome"]): number =>
  results.filter((own) => own.outcome === outcome).length / results.length;

/** `right` and `declined` are shares of the questions that can be answered, and `wrong` is a share of all. */
const scoresOf = (results: Result[]): Record<string, number> => ({
  questions: results.length,
  right: share(results.filter(isAnswerable), "right"),
  wrong: share(results, "wrong"),
  declined: share(results.filter(isAnswerable), "declined"),
});

const capitalised = (word: string): string => word[0]!.toUpperCase() + word.slice(1);
const named = (prefix: string, scores: Record<string, number>): Record<string, number> =>
  Object.fromEntries(Object.entries(scores).map(([name, score]) => [prefix + capitalised(name), score]));

function byKind(results: Result[]): Record<string, number> {
  const kinds = [...new Set(results.map(({ kind }) => kind))];
  const rightOf = (kind: string): number =>
    share(
      results.filter((own) => own.kind === kind),
      "right",
    );
  return { ...scoresOf(results), ...named("right", Object.fromEntries(kinds.map((kind) => [kind, rightOf(kind)]))) };
}

function writeFailures(path: string, results: Result[]): Promise<void> {
  const failures = results.filter((own) => own.outcome !== (isAnswerable(own) ? "right" : "declined"));
  return writeAtomically(path, failures.map((own) => `${JSON.stringify(own)}\n`).join(""));
}

/** Decodes the predictions by the labels of operations that they do not cover. */
async function smooth(predictions: string, phases: string, folder: string): Promise<string> {
  const [header, ...rows] = (await readFile(phases, "utf8")).split("\n");
  const [training, out] = [join(folder, "training.csv"), join(folder, "smoothed")];
  const isTrained = (row: string): boolean => Number(/^video(\d+)/.exec(row)?.[1]) <= LAST_TRAINED;
  await writeAtomically(training, [header, ...rows.filter(isTrained)].join("\n"));
  await smoothTimelines(predictions, { labels: await readLabels([await openDataset("table", training)]), out });
  return out;
}

export async function factsRecipe({ data, out = cachePath("recipes", "facts") }: RecipeOptions): Promise<RecipeResult> {
  const source = join(data, "cholec80-labels");
  if (!existsSync(source))
    throw invalidArgument(`${source} does not exist. Name the folder that holds it with --data.`);
  const [phases, predictions] = [join(source, "phases.csv"), join(source, "predicted-phases.csv")];
  const labels = [phases, join(source, "instruments.csv")];
  const operations = readSeconds(...labels);

  const test = await askAll(oneEach([...ANSWERABLE, ...BEYOND_THE_LABELS], operations), { labels });
  const development = await askAll(oneEach(DEVELOPMENT, operations), { labels });
  const files = {
    developmentFailures: join(out, "development-failures.jsonl"),
    testFailures: join(out, "sealed", "test-failures.jsonl"),
  };
  await writeFailures(files.developmentFailures, development);
  await writeFailures(files.testFailures, test);

  const covered = readSeconds(predictions);
  const aboutPhases = ABOUT_PHASES.flatMap((wording) =>
    [...questionsOf(wording, 0, operations)].filter(({ operation }) => covered.has(operation)),
  );
  const predicted = await askAll(aboutPhases, { predictions });
  const smoothed = await askAll(aboutPhases, { predictions: await smooth(predictions, phases, out) });
  return {
    scores: {
      ...scoresOf(test),
      unanswerable: test.filter((own) => !isAnswerable(own)).length,
      ...named("development", scoresOf(development)),
      ...named("predicted", byKind(predicted)),
      ...named("smoothed", byKind(smoothed)),
    },
    files,
    warnings: [
      "The wordings are model-written. People may word their questions in other ways.",
      "Whoever reads the test failures must move those wordings to the development set.",
      `A predicted time or duration counts as right within ${TOLERANCE} seconds.`,
    ],
  };
}
