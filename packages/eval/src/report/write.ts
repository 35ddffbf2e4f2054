import { groupBy } from "@surgkit/base/internal";
import { writeDocument, type Block, type ReportDocument } from "@surgkit/report";
import type { Evaluation } from "../evaluate/evaluate.js";
import { nameOf } from "../evaluate/metric-names.js";
import type { RunSummary } from "../evaluate/runs.js";
import { plural } from "../phrases.js";
import { answerSections } from "./answers.js";
import { describeSize } from "./cells.js";
import { classificationSections } from "./classifications.js";
import { hideNames, Redactor } from "./redactor.js";

const textTable = (title: string, headings: readonly [string, string], rows: string[][]): Block => ({
  table: { title, columns: headings.map((name) => ({ name, prose: true })), rows },
});

function provenance({ name, files, records }: RunSummary): Block[] {
  const rows = records.flatMap(({ model, weights, settings, data }) => [
    ["Model", model],
    ...weights.map(({ file, sha256 }) => [file, `SHA-256 ${sha256}`]),
    [
      "Settings",
      Object.entries(settings)
        .map(([key, value]) => `${key} ${typeof value === "string" ? value : JSON.stringify(value)}`)
        .join(", "),
    ],
    ["Questions", `${data.count}${data.file === undefined ? "" : ` from ${data.file}`}, SHA-256 ${data.sha256}`],
  ]);
  if (files.length === 0) return [];
  return [textTable(`How ${name} was made`, ["Item", "Value"], [["Predictions", files.join(", ")], ...rows])];
}

function methodBlocks({ variants, method, runs }: Evaluation): Block[] {
  const definitions = [...groupBy(Object.entries(variants), ([, definition]) => definition)].map(
    ([definition, own]) => [own.map(([metric]) => nameOf(metric)).join(", "), definition],
  );
  if (method !== null)
    definitions.push(["Intervals", `${method}. Resamples that leave a score undefined are left out of its interval`]);
  return [textTable("What each name means", ["Name", "Definition"], definitions), ...runs.flatMap(provenance)];
}

/** What was scored, in one line. */
export function describeScope(evaluation: Evaluation): string {
  const { kind, count, runs } = evaluation;
  if (kind === "answers") return describeSize(count, "question", runs[0]!.operations);
  const { tasks } = runs[0]!;
  if (!tasks.some(({ unit }) => unit)) return describeSize(count, "row", null);
  return tasks
    .map(({ name, count, unit = "row", operations }) => `${name}: ${describeSize(count, unit, operations)}`)
    .join("; ");
}

function documentOf(evaluation: Evaluation, redactor: Redactor): ReportDocument {
  const { runs, warnings, method } = evaluation;
  const [scores, ...details] =
    evaluation.kind === "answers" ? answerSections(evaluation, redactor) : classificationSections(evaluation);
  const cautions = { title: "Warnings", blocks: warnings.map((notice) => ({ notice })) };
  const methods = { title: "Method", blocks: methodBlocks(evaluation) };
  const intervals = method === null ? "" : ` Ranges are ${method.split(" ")[0]!} intervals over operations.`;
  return {
    title: `Evaluation of ${runs.length > 3 ? plural(runs.length, "run") : runs.map(({ name }) => name).join(", ")}`,
    subtitle: `${describeScope(evaluation)}. Scores are times 100, and higher is better.${intervals}`,
    sections: [scores!, cautions, ...details, methods].filter(({ blocks }) => blocks.length > 0),
  };
}

/**
 * Writes a page, Markdown, CSV or LaTeX, as `path` ends in `.html`, `.md`, `.csv` or `.tex`. Operations, people, videos
 * and rows go by pseudonyms, from the user's own key.
 */
export async function writeEvaluation(path: string, evaluation: Evaluation): Promise<void> {
  await writeDocument(
    path,
    await Redactor.over(evaluation, (redactor) => documentOf(hideNames(evaluation, redactor), redactor)),
  );
}
