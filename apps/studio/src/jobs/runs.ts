import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { distinct, Queue, readJsonLines } from "@surgkit/base/internal";
import { evaluateAnswers, readPredictions, type AnswerEvaluation } from "@surgkit/eval";
import { whyWithdrawn, type Provenance } from "@surgkit/video";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { Folder, signatureOf } from "../folder/folder.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import type { Comparison, ComparisonQuery } from "../reviews/schemas.js";
import { spanSchema, type Footage } from "../schemas.js";
import { QuestionSets } from "./question-sets.js";

export type RunJobs = {
  /** Where a run does not name its videos, they are looked for in `sets`. */
  compare: (input: ComparisonQuery & { sets: string[] }, task: JobTask) => Promise<Comparison>;
};

const placeSchema = z.object({ id: z.string(), video: z.string(), span: spanSchema.optional() });

type ScoredRun = AnswerEvaluation & { footage: Map<string, Footage>; provenances: Map<string, Provenance> };

/** By id. `predict` writes each question's video beside its answer, and other programs need not. */
async function footageIn(folder: Folder, path: string): Promise<Pick<ScoredRun, "footage" | "provenances">> {
  const { rows } = await readPredictions(path);
  const provenances = new Map(rows.flatMap(({ id, footage }) => (footage ? [[id, footage]] : [])));
  const footage = new Map<string, Footage>();
  for await (const { value: fields } of /\.jsonl$/i.test(path) ? readJsonLines(path) : []) {
    const row = placeSchema.safeParse(fields).data;
    if (row) footage.set(row.id, { recording: folder.nameOf(resolve(dirname(path), row.video)), span: row.span });
  }
  return { footage, provenances };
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

  async function score(name: string, signal: AbortSignal): Promise<ScoredRun> {
    const path = await folder.locate(name);
    await folder.checkLinks(dirname(path), /\.run\.json$/);
    const key = path + (await signatureOf([path]));
    const known = scored.get(key);
    if (known && (await isCurrent(known, signal))) return known;
    return queue.run(undefined, async () => {
      if (!scored.has(key) || scored.get(key) === known) {
        const evaluation = await evaluateAnswers(path, { signal, openVideos: false });
        scored.set(key, { ...evaluation, ...(await footageIn(folder, path)) });
      }
      return scored.get(key)!;
    });
  }

  return {
    async compare(
      { run, other, sets, task, metric, least = -Infinity, most = Infinity, order, offset, limit },
      { signal },
    ) {
      const names = other === undefined ? [run] : [run, other];
      const evaluations = await Promise.all(names.map((name) => score(name, signal)));
      const [first, second] = evaluations.map(({ runs }) => runs[0]!.answers);
      const beside = second && new Map(second.map((answer) => [answer.id, answer]));
      // Two sets may both number their questions from 1.
      const differing = first!.filter(({ id, question, references }) => {
        const own = beside?.get(id);
        return own && !(own.question === question && isDeepStrictEqual(own.references, references));
      });
      for (const { id } of differing) beside!.delete(id);
      const warnings = evaluations.flatMap((evaluation) => evaluation.warnings);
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
      for (const name of sets) {
        const unplaced = rows.filter(({ recording }) => recording === null);
        const set = unplaced.length > 0 ? await questionSets.get(name).catch(() => undefined) : undefined;
        for (const row of unplaced) {
          const question = set?.byId.get(row.id);
          if (question && question.question === row.question && row.references.includes(question.reference)) {
            Object.assign(row, questionSets.footageOf(question));
          }
        }
      }
      return {
        runs: evaluations.map(({ count, metrics }, i) => ({ run: names[i]!, count, metrics })),
        warnings: distinct(warnings).map((warning) => folder.shorten(warning)),
        tasks: distinct(first!.flatMap((answer) => answer.task ?? [])).sort(),
        total: matching.length,
        rows,
      };
    },
  };
}
