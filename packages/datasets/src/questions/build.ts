import { basename } from "node:path";
import type { Shard } from "@surgkit/base";
import { distinct, invalidArgument, shareOf } from "@surgkit/base/internal";
import { writeCodebook } from "../hospital/codebook-file.js";
import { refuseLeaks } from "../leaks/find-leaks.js";
import type { AuditRow } from "../leaks/types.js";
import { Pseudonymizer } from "../records/pseudonyms.js";
import type { Question } from "../records/question.js";
import type { Dataset, Licence, Part } from "../records/record.js";
import * as folder from "./folder.js";
import { generate, type SegmentPairs } from "./generator/generate.js";
import { withReplies, type Replies } from "./generator/replies.js";
import { settingsOf, type QuestionSetOptions, type Settings } from "./options.js";
import { resolveReviews } from "./review/apply.js";
import { saveAsBuilt } from "./review/as-built.js";
import { readGuidance, refineGuidance, type Guidance } from "./review/guidance.js";
import { readReviews, type Review } from "./review/review-file.js";
import { sourcesOf } from "./segment.js";
import { segmentDatasets, type Segmentation } from "./segment-datasets.js";
import { chooseSides } from "./sides.js";
import type { QuestionSource } from "./source.js";
import { countSides, countTasks, type SideCount, type TaskCount } from "./summary.js";
import { wordDraft, type WordingSettings } from "./wording.js";

export interface QuestionSetSummary {
  sides: Record<Part, SideCount>;
  /** Each task that was asked for, those with no pairs included. */
  tasks: TaskCount[];
  /** By dataset. */
  licences: Record<string, Licence>;
  warnings: string[];
}

/** Segments whose operations have a side. */
interface Plan extends Segmentation {
  sides: Map<string, Part>;
  sources: QuestionSource[];
}

function fromTemplates({ segments, sides, warnings }: Plan, settings: WordingSettings): SegmentPairs[] {
  const { tasks, templates, everyWording = false } = settings;
  let revealing = 0;
  const segmentPairs = segments.map((segment) => {
    const drafts = segment.drafts.filter(
      ({ task, template }) => tasks.includes(task) && (templates?.includes(template) ?? true),
    );
    const every = everyWording && sides.get(segment.source.operation) === "train";
    const worded = drafts.map((draft) => wordDraft(segment, draft, settings, every));
    revealing += worded.filter(({ length }) => length === 0).length;
    return { segment, pairs: worded.flat() };
  });
  if (revealing > 0)
    warnings.push(`Left out ${revealing} pairs, since every wording of their questions gives the answer away.`);
  return segmentPairs;
}

/** Throws on a leak. It runs before any reply is paid for. */
async function audit({ sources, sides, warnings }: Plan, { out, pixels, signal, onProgress }: Settings): Promise<void> {
  const rowsOn = (...parts: Part[]): AuditRow[] =>
    sources
      .filter(({ operation }) => parts.includes(sides.get(operation)!))
      .map((source) => ({ ...source, dataset: source.dataset.name, video: folder.recordingFile(out, source) }));
  const audits = [
    await refuseLeaks(rowsOn("train"), rowsOn("val", "test"), { pixels, signal, onProgress }),
    // By names and ids, so that nothing is decoded twice.
    await refuseLeaks(rowsOn("val"), rowsOn("test"), { pixels: false, signal, onProgress }),
  ];
  warnings.push(...audits.flatMap((result) => result?.warnings ?? []).map((text) => `Audit: ${text}`));
}

async function guidanceFor(reviews: readonly Review[], { out, refine }: Settings): Promise<Guidance> {
  if (!refine) return readGuidance(out);
  const feedback = reviews.filter(({ golden }) => !golden);
  if (feedback.length === 0)
    throw invalidArgument(`${out} has no reviews to refine from. Import a review sheet first.`);
  return refineGuidance(out, feedback);
}

/** Every segment's pairs, of which an LLM words all, or those of `shard` alone. */
async function draftPairs(
  plan: Plan,
  settings: Settings,
  replies: Replies,
  shard: Shard = { index: 0, count: 1 },
): Promise<{ segmentPairs: SegmentPairs[]; reviews: Review[] }> {
  const { sources, findings, warnings } = plan;
  const { out, chat } = settings;
  const reviews = await readReviews(out, settings);
  const wording = { ...settings, findings, guidance: await guidanceFor(reviews, settings) };
  const segmentPairs = fromTemplates(plan, wording);
  await folder.writeRecordings(out, sources, settings.pseudonymizer);
  await audit(plan, settings);
  if (chat) {
    const prompted = segmentPairs.filter(({ segment }) => segment.promptContext);
    warnings.push(...(await generate(shareOf(prompted, shard), { ...wording, chat, replies })));
  }
  return { segmentPairs, reviews };
}

async function write(plan: Plan, settings: Settings, replies: Replies): Promise<QuestionSetSummary> {
  const { sources, findings, warnings } = plan;
  const { out, chat, seed, window, stride, tasks, templates, pseudonymizer } = settings;
  const { segmentPairs, reviews } = await draftPairs(plan, settings, replies);
  const aboutSource = (source: QuestionSource): Pick<Question, "video"> & Partial<Question> => ({
    video: folder.recordingFile(out, source),
    sourceIds: source.sourceIds,
    operation: pseudonymizer.name("operation", source.operation),
    ...pseudonymizer.people(source),
    pseudonyms: pseudonymizer.marker,
    part: plan.sides.get(source.operation),
  });
  const rows = new Map(sources.map((source) => [source, aboutSource(source)]));
  const questions = segmentPairs.flatMap(({ segment: { source }, pairs }) =>
    pairs.map((pair): Question => ({
      ...pair,
      ...rows.get(source)!,
      id: source.alias + pair.id.slice(source.name.length),
    })),
  );
  await pseudonymizer.key.save(settings);
  warnings.push(
    ...pseudonymizer.warnings(sources.map((source) => ({ ...source, name: basename(source.footage.path) }))),
  );
  if (questions.length === 0)
    throw invalidArgument(
      "These labels support none of the tasks, templates and segments that were named. Name others.",
    );
  const reviewed = resolveReviews(questions, reviews, findings);
  await writeCodebook(folder.codebookFile(out), { findings });
  await saveAsBuilt(out, questions, reviews);
  await folder.writeSet(out, reviewed);
  await folder.sweepRecordings(out, sources);

  const licences = Object.fromEntries(sources.map(({ dataset }) => [dataset.name, dataset.licence]));
  const about = {
    seed,
    window: window === Infinity ? "all" : window,
    stride,
    templates,
    segments: settings.segments,
    everyWording: settings.everyWording,
    model: chat?.model,
    pseudonyms: pseudonymizer.marker,
    licences,
  };
  await folder.writeAbout(out, about);
  const counts = countSides(reviewed.kept);
  if (counts.test.questions === 0) warnings.push("The set has no test questions.");
  // With templates or segments named, a task may be empty although the labels support it.
  const listed = countTasks(reviewed.kept, tasks).filter(({ needs }) => !needs || !(templates ?? settings.segments));
  return { sides: counts, tasks: listed, licences, warnings: distinct([...warnings, ...reviewed.warnings]) };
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
  const pseudonymizer = await Pseudonymizer.open(options.out, options);
  await folder.checkPseudonyms(options.out, pseudonymizer.marker);
  const settings = { ...checked, pseudonymizer, split: pseudonymizer.matchPseudonyms(options.split) };
  const segmentation = await segmentDatasets(datasets, settings);
  if (segmentation.segments.length === 0) {
    const remedy =
      "Questions need phases, instruments, triplets, captions or a codebook's findings, and their footage.";
    throw invalidArgument(["These datasets support no question.", remedy, ...segmentation.warnings].join(" "));
  }
  const sides = chooseSides(segmentation.segments, settings, segmentation.warnings);
  const segments = segmentation.segments.filter(
    ({ source, kind }) => sides.has(source.operation) && (settings.segments?.includes(kind) ?? true),
  );
  const plan = { ...segmentation, segments, sides, sources: sourcesOf(segments) };
  return withReplies(
    settings.out,
    settings,
    (replies) => write(plan, settings, replies),
    async (replies, shard) => settings.chat && draftPairs({ ...plan, warnings: [] }, settings, replies, shard),
  );
}
