import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { distinct, Queue, readJsonLines } from "@surgkit/base/internal";
import { taskTitle } from "@surgkit/datasets";
import { evaluateAnswers, readPredictions, type AnswerEvaluation, type AnswerRow } from "@surgkit/eval";
import { whyWithdrawn, type Provenance } from "@surgkit/video";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { Folder } from "../folder/folder.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { noteCompared } from "../reviews/blind.js";
import { labelsOf, unequalRuns } from "../reviews/run-words.js";
import { afterReviews, setOf } from "../reviews/run-set.js";
import type { Comparison, ComparisonQuery } from "../reviews/schemas.js";
import { spanSchema, type Footage } from "../schemas.js";
import { signatureOf } from "../signature.js";
import { QuestionSets, type QuestionSet } from "./question-sets.js";

export type RunJobs = {
  /** `sets` may hold the runs' questions, with their videos and what reviews have made of them. */
  compare: (input: ComparisonQuery & { sets: string[] }, task: JobTask) => Promise<Comparison>;
};

/** No intervals are shown. */
const FEWEST_RESAMPLES = 100;
/** Of intervals, and of pairs that were rejected or corrected, which `afterReviews` words for a reviewer. */
const UNSHOWN_WARNINGS = /^Intervals |resamples, so|extra ids?, |unlike the question set's/;

const placeSchema = z.object({ id: z.string(), video: z.string(), span: spanSchema.optional() });

interface RunFile {
  rows: AnswerRow[];
  footage: Map<string, Footage>;
  provenances: Map<string, Provenance>;
}
type ScoredRun = AnswerEvaluation & RunFile & { set?: QuestionSet };

/** By id. `predict` writes each question's video beside its answer, and other programs need not. */
async function readRun(folder: Folder, path: string): Promise<RunFile> {
  const { rows } = await readPredictions(path);
  const provenances = new Map(rows.flatMap(({ id, footage }) => (footage ? [[id, footage]] : [])));
  const footage = new Map<string, Footage>();
  for await (const { value: fields } of /\.jsonl$/i.test(path) ? readJsonLines(path) : []) {
    const row = placeSchema.safeParse(fields).data;
    if (row) footage.set(row.id, { recording: folder.nameOf(resolve(dirname(path), row.video)), span: row.span });
  }
  return { rows, footage, provenances };
}

/** Whether today's exclusions withdraw the same answers as when the run was scored. */
async function isCurrent({ runs, provenances }: ScoredRun, signal: AbortSignal): Promise<boolean> {
  const valid: Provenance[] = [];
  for (const { id, withdrawn } of runs[0]!.answers) {
    const own = provenances.get(id);
    if (own && !withdrawn) valid.push(own);
    else if (own && !(await whyWithdrawn(own, { signal }))) return false;
  }
  return !(await whyWithdrawn({ origins: valid.flatMap(({ origins }) => origins) }, { signal }));
}

export function createJobs(config: Config): RunJobs {
  const folder = new Folder(config.folder);
  const [questionSets, queue] = [new QuestionSets(folder), new Queue()];
  const scored = new LRUCache<string, ScoredRun>({ max: 6 });
  const files = new LRUCache<string, RunFile>({ max: 6 });

  async function score(name: string, sets: readonly QuestionSet[], signal: AbortSignal): Promise<ScoredRun> {
    const path = folder.locate(name);
    await folder.checkLinks(dirname(path), /\.run\.json$/);
    const fileKey = path + signatureOf([path]);
    const file = files.get(fileKey) ?? (await readRun(folder, path));
    files.set(fileKey, file);
    const videos = [...file.footage].flatMap(([id, { recording }]) =>
      recording === null ? [] : [[id, join(folder.root, recording)] as const],
    );
    const set = await setOf(path, file.rows, new Map(videos), sets);
    const key = `${fileKey} ${set?.key ?? ""}`;
    const known = scored.get(key);
    if (known && (await isCurrent(known, signal))) return known;
    return queue.run(undefined, async () => {
      if (!scored.has(key) || scored.get(key) === known) {
        const { questions, notices } = afterReviews(name, file.rows, set);
        const codebook = set && questions && questionSets.codebookOf(set);
        const evaluation = await evaluateAnswers(path, {
          signal,
          questions,
          codebook,
          resamples: FEWEST_RESAMPLES,
          openVideos: false,
        });
        const others = evaluation.warnings.filter((text) => !UNSHOWN_WARNINGS.test(text));
        scored.set(key, { ...evaluation, ...file, set, warnings: [...notices, ...others] });
      }
      return scored.get(key)!;
    });
  }

  return {
    async compare(
      { run, other, reviewer, sets: setNames, task, metric, least = -Infinity, most = Infinity, order, offset, limit },
      { signal },
    ) {
      const names = other === undefined ? [run] : [run, other];
      const sets = await questionSets.readable(setNames);
      const evaluations = await Promise.all(names.map((name) => score(name, sets, signal)));
      const [first, second] = evaluations.map(({ runs }) => runs[0]!.answers);
      const beside = second && new Map(second.map((answer) => [answer.id, answer]));
      // Two sets may both number their questions from 1.
      const differing = first!.filter(({ id, question, references }) => {
        const own = beside?.get(id);
        return own && !(own.question === question && isDeepStrictEqual(own.references, references));
      });
      for (const { id } of differing) beside!.delete(id);
      const warnings = evaluations.flatMap((evaluation) => evaluation.warnings);
      if (second) warnings.unshift(...unequalRuns(names, [first!, second]));
      for (const set of distinct(evaluations.flatMap((evaluation) => evaluation.set ?? []))) {
        if ((await questionSets.standings(set)).every(({ applied }) => applied)) continue;
        warnings.unshift(
          `Some reviews of ${set.name} have not been applied, so these scores do not follow them. Apply them in Review.`,
        );
      }
      if (differing.length > 0) {
        warnings.push(
          `${other!} has another question or reference under ${differing.length} of these ids, such as ${differing[0]!.id}. ` +
            "Those answers are not shown, and the two runs' scores are not comparable.",
        );
      }
      const quotable = first!.filter(({ id, withdrawn }) => !withdrawn && !beside?.get(id)?.withdrawn);
      if (quotable.length < first!.length)
        warnings.push("Answers that rest on footage which has since been excluded or masked are not listed.");
      const matching = quotable.filter(
        (own) => (task === undefined || own.task === task) && own[metric] >= least && own[metric] <= most,
      );
      if (order !== "file") matching.sort((a, b) => (order === "worst" ? 1 : -1) * (a[metric] - b[metric]));
      const rows = matching.slice(offset, offset + limit).map((answer): Comparison["rows"][number] => {
        const answers = beside ? [answer, beside.get(answer.id)] : [answer];
        const { id, task, question, references } = answer;
        const shown = answers.map((own) => (own ? { prediction: own.prediction, score: own[metric] } : null));
        return { id, task, question, references, answers: shown, recording: null, ...evaluations[0]!.footage.get(id) };
      });
      for (const row of rows.filter(({ recording }) => recording === null)) {
        const pair = evaluations[0]!.set?.byId.get(row.id)?.stored;
        if (pair && (row.question ?? pair.question) === pair.question) Object.assign(row, questionSets.footageOf(pair));
      }
      if (reviewer !== undefined) await noteCompared(folder, sets, reviewer, rows);
      const labels = labelsOf(names);
      const tasks = distinct(evaluations.flatMap(({ runs }) => runs[0]!.breakdowns.task.map(({ name }) => name)));
      return {
        runs: evaluations.map(({ count, metrics, runs }, i) => ({
          ...{ run: names[i]!, label: labels[i]!, count, metrics },
          byTask: runs[0]!.breakdowns.task.map((own) => ({ task: own.name, count: own.count, metrics: own.metrics })),
        })),
        warnings: distinct(warnings),
        tasks: distinct(first!.flatMap((answer) => answer.task ?? [])).sort(),
        taskTitles: tasks.map((name) => [name, taskTitle(name)]),
        total: matching.length,
        rows,
      };
    },
  };
}
