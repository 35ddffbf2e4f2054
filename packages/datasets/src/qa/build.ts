import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { checkChoice, checkInteger, invalidArgument } from "@surgkit/base/internal";
import type { Codebook } from "../codebook.js";
import { writeJson } from "../files/json.js";
import { writeCodebook } from "../hospital/codebook-file.js";
import type { Question } from "../question.js";
import type { Dataset, Licence, Part } from "../record.js";
import { checkFolder, codebookFile, recordingFile, writeRecordings, writeSet } from "./folder.js";
import { chooseSides, type SideOptions } from "./sides.js";
import { countSides, countTasks, type SideCount, type TaskCount } from "./summary.js";
import { surveyDatasets } from "./survey.js";
import { TASKS, type Task } from "./tasks.js";
import { word } from "./wording.js";

export interface QuestionSetOptions extends TaskOptions, SideOptions {
  out: string;
  seed?: number;
  tasks?: readonly string[];
  templates?: readonly string[];
  window?: number;
  stride?: number;
  codebook?: Codebook;
}

export interface QuestionSetSummary {
  sides: Record<Part, SideCount>;
  tasks: TaskCount[];
  licences: Record<string, Licence>;
  warnings: string[];
}

export async function buildQuestionSet(
  datasets: readonly Dataset[],
  options: QuestionSetOptions,
): Promise<QuestionSetSummary> {
  const { out, seed = 0, window = 32, stride = window >> 1, tasks = Object.keys(TASKS) } = options;
  checkInteger("window", window, 3);
  checkInteger("stride", stride, 1);
  for (const task of tasks) checkChoice("A task", task, Object.keys(TASKS));
  await checkFolder(out);
  const { segments, findings, warnings } = await surveyDatasets(datasets, { ...options, seed, window, stride });
  const sides = chooseSides(segments, { ...options, seed }, warnings);
  const placed = segments.filter(({ source }) => sides.has(source.operation));
  const kept = placed.flatMap((segment) =>
    segment.drafts.flatMap((draft): Question | [] => {
      const pair =
        tasks.includes(draft.task) &&
        (options.templates?.includes(draft.template) ?? true) &&
        word(segment, draft, { seed, findings, retired: [] });
      return pair ? { ...pair, video: recordingFile(out, segment.source), part: sides.get(pair.operation!) } : [];
    }),
  );
  if (kept.length === 0) throw invalidArgument("These datasets support no question.");
  await writeRecordings(out, [...new Set(placed.map(({ source }) => source))]);
  await writeCodebook(codebookFile(out), { findings });
  await writeSet(out, { kept, rejected: [], golden: [] });
  const licences = Object.fromEntries(datasets.map(({ name, licence }) => [name, licence]));
  const summary = { sides: countSides(kept), tasks: countTasks(kept, tasks as Task[]), licences };
  await writeJson(join(out, "questions.json"), { format: "surgkit-question-set", version: 1, ...summary });
  return { ...summary, warnings };
}
