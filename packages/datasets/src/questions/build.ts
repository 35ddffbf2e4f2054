import { basename } from "node:path";
import type { Shard } from "@surgkit/base";
import { invalidArgument, shareOf, writeJson } from "@surgkit/base/internal";
import { findLeaks } from "../leaks/find-leaks.js";
import { leakError, type AuditRow } from "../leaks/index.js";
import { writeCodebook } from "../hospital/codebook-file.js";
import { Namer } from "../records/pseudonyms.js";
import type { Question } from "../records/question.js";
import type { Dataset, Licence, Part } from "../records/record.js";
import * as folder from "./folder.js";
import { generate, type Sheaf } from "./generator/generate.js";
import { withReplies, type Replies } from "./generator/replies.js";
import { settingsOf, type QuestionSetOptions, type Settings } from "./options.js";
import { saveAsBuilt } from "./review/as-built.js";
import { readGuidance, refineGuidance, type Guidance } from "./review/guidance.js";
import { readReviews, type Review } from "./review/review-file.js";
import { settle } from "./review/apply.js";
import { chooseSides } from "./sides.js";
import type { Source } from "./source.js";
import { countSides, countTasks, type SideCount, type TaskCount } from "./summary.js";
import { surveyDatasets, type Survey } from "./segment-datasets.js";
import { word, type WordingSettings } from "./wording.js";

const STAMP = { format: "surgkit-question-set", version: 1 };

export interface QuestionSetSummary {
  sides: Record<Part, SideCount>;
  /** Each task that was asked for, those with no pairs included. */
  tasks: TaskCount[];
  /** By dataset. */
  licences: Record<string, Licence>;
  warnings: string[];
}

/** Segments whose operations have a side. */
interface Plan extends Survey {
  sides: Map<string, Part>;
}

function fromTemplates({ segments, sides, warnings }: Plan, settings: Settings & WordingSettings): Sheaf[] {
  const { tasks, templates, everyWording = false } = settings;
  let revealing = 0;
  const sheaves = segments.map((segment) => {
    const drafts = segment.drafts.filter(
      ({ task, template }) => tasks.includes(task) && (templates?.includes(template) ?? true),
    );
    const every = everyWording && sides.get(segment.source.operation) === "train";
    const worded = drafts.map((draft) => word(segment, draft, settings, every));
    revealing += worded.filter(({ length }) => length === 0).length;
    return { segment, pairs: worded.flat() };
  });
  if (revealing > 0)
    warnings.push(`Left out ${revealing} pairs, since every wording of their questions gives the answer away.`);
  return sheaves;
}

/** Throws on a leak. It runs before any reply is paid for. */
async function audit(
  sources: readonly Source[],
  { sides, warnings }: Plan,
  { out, pixels, signal, onProgress }: Settings,
): Promise<void> {
  const rowsOn = (...parts: Part[]): AuditRow[] =>
    sources
      .filter(({ operation }) => parts.includes(sides.get(operation)!))
      .map((source) => ({ ...source, dataset: source.dataset.name, video: folder.recordingFile(out, source) }));
  const comparisons = [
    { seen: rowsOn("train"), unseen: rowsOn("val", "test"), pixels },
    // By names and ids, so that nothing is decoded twice.
    { seen: rowsOn("val"), unseen: rowsOn("test"), pixels: false },
  ];
  for (const { seen, unseen, ...options } of comparisons) {
    if (seen.length === 0 || unseen.length === 0) continue;
    const result = await findLeaks(seen, unseen, { ...options, signal, onProgress });
    if (!result.passed) throw leakError(result);
    warnings.push(...result.warnings.map((text) => `Audit: ${text}`));
  }
}

async function guidanceFor(reviews: readonly Review[], { out, refine }: Settings): Promise<Guidance> {
  if (!refine) return readGuidance(out);
  const feedback = reviews.filter(({ golden }) => !golden);
  if (feedback.length === 0)
    throw invalidArgument(`${out} has no reviews to refine from. Import a review sheet first.`);
  return refineGuidance(out, feedback);
}

/** Every segment's pairs, of which an LLM words all, or those of `shard` alone. */
async function draft(
  plan: Plan,
  settings: Settings,
  replies: Replies,
  shard: Shard = { index: 0, count: 1 },
): Promise<{ sheaves: Sheaf[]; sources: Source[]; reviews: Review[] }> {
  const { segments, findings, warnings } = plan;
  const { out, chat, tasks, templates } = settings;
  const reviews = await readReviews(out, settings);
  const guidance = await guidanceFor(reviews, settings);
  const sheaves = fromTemplates(plan, { ...settings, findings, retired: guidance.retired });
  const sources = [...new Set(segments.map(({ source }) => source))];
  await folder.writeRecordings(out, sources, settings.namer);
  await audit(sources, plan, settings);
  if (chat) {
    const extraTasks = templates ? [] : tasks;
    const own = shareOf(
      sheaves.filter(({ segment }) => segment.brief),
      shard,
    );
    warnings.push(...(await generate(own, { ...settings, chat, replies, findings, guidance, extraTasks })));
  }
  return { sheaves, sources, reviews };
}

/** What all of a source's rows share. */
function aboutSource(
  source: Source,
  { sides }: Plan,
  { out, namer }: Settings,
): Pick<Question, "video"> & Partial<Question> {
  return {
    video: folder.recordingFile(out, source),
    sourceIds: source.sourceIds,
    operation: namer.name("operation", source.operation),
    ...namer.people(source),
    pseudonyms: namer.marker,
    part: sides.get(source.operation),
  };
}

async function write(plan: Plan, settings: Settings, replies: Replies): Promise<QuestionSetSummary> {
  const { findings, warnings } = plan;
  const { out, chat, seed, window, stride, tasks, templates, namer } = settings;
  const { sheaves, sources, reviews } = await draft(plan, settings, replies);
  const rows = new Map(sources.map((source) => [source, aboutSource(source, plan, settings)]));
  const questions = sheaves.flatMap(({ segment: { source }, pairs }) =>
    pairs.map((pair): Question => ({
      ...pair,
      ...rows.get(source)!,
      id: source.alias + pair.id.slice(source.name.length),
    })),
  );
  await namer.key.save(settings);
  warnings.push(...namer.warnings(sources.map((source) => ({ ...source, name: basename(source.footage.path) }))));
  if (questions.length === 0)
    throw invalidArgument(
      "These labels support none of the tasks, templates and segments that were named. Name others.",
    );
  const settled = settle(questions, reviews, findings);
  await writeCodebook(folder.codebookFile(out), { findings });
  await saveAsBuilt(out, questions, reviews);
  await folder.writeSet(out, settled);
  await folder.sweepRecordings(out, sources);

  const licences = Object.fromEntries(sources.map(({ dataset }) => [dataset.name, dataset.licence]));
  const made = {
    seed,
    window: window === Infinity ? "all" : window,
    stride,
    templates,
    segments: settings.segments,
    everyWording: settings.everyWording,
    model: chat?.model,
    pseudonyms: namer.marker,
    licences,
  };
  await writeJson(folder.aboutFile(out), { ...STAMP, ...made });
  const counts = countSides(settled.kept);
  if (counts.test.questions === 0) warnings.push("The set has no test questions.");
  // With templates or segments named, a task may be empty although the labels support it.
  const listed = countTasks(settled.kept, tasks).filter(({ needs }) => !needs || !(templates ?? settings.segments));
  return { sides: counts, tasks: listed, licences, warnings: [...new Set([...warnings, ...settled.warnings])] };
}

/**
 * Writes questions and answers on `datasets` into a folder, split by operation and audited for leaks.
 * The same seed gives the same bytes. A build that was stopped resumes without asking the endpoint anything twice.
 */
export async function buildQuestionSet(
  datasets: readonly Dataset[],
  options: QuestionSetOptions,
): Promise<QuestionSetSummary> {
  const checked = settingsOf(options);
  await folder.checkFolder(options.out);
  const namer = await Namer.open(options.out, options);
  await folder.checkPseudonyms(options.out, namer.marker);
  const settings = { ...checked, namer, split: namer.understand(options.split) };
  const survey = await surveyDatasets(datasets, settings);
  if (survey.segments.length === 0) {
    const remedy =
      "Questions need phases, instruments, triplets, captions or a codebook's findings, and their footage.";
    throw invalidArgument(["These datasets support no question.", remedy, ...survey.warnings].join(" "));
  }
  const sides = chooseSides(survey.segments, settings, survey.warnings);
  const segments = survey.segments.filter(
    ({ source, kind }) => sides.has(source.operation) && (settings.segments?.includes(kind) ?? true),
  );
  const plan = { ...survey, segments, sides };
  return withReplies(
    settings.out,
    settings,
    (replies) => write(plan, settings, replies),
    async (replies, shard) => settings.chat && draft({ ...plan, warnings: [] }, settings, replies, shard),
  );
}
