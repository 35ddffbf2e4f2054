// Label Studio's tasks with TimelineLabels, as it exports them in JSON or JSON-MIN. Frames count from 1, ends included.
import { posix } from "node:path";
import { badData, checked, distinct, groupBy, invalidArgument, readJson, type Origin } from "@surgkit/base/internal";
import { z } from "zod";
import { assemble } from "../assemble.js";
import { parseDraft, type Draft } from "../schema.js";
import type { Segment, SegmentSource, Timeline } from "../timeline.js";

/** One video in Label Studio. A timeline's `task` is the name of its TimelineLabels tag. */
export interface LabelStudioTask {
  /** The video's file name, without its address or the prefix that an upload gets. */
  video: string;
  /** The name that Surgkit exported it under, or else the video's without its ending. */
  operation: string;
  /** Each person's latest submission. Drafts and skipped tasks are left out. */
  annotations: { annotator: string; groundTruth: boolean; timelines: Timeline[] }[];
  /** Those of the latest model. */
  predictions: Timeline[];
}

type Fields = Record<string, unknown>;

const TYPE = "timelinelabels";
const VIDEO = /\.(mp4|m4v|mov|mkv|avi|webm|mpe?g|ogv|wmv|m?ts)(?:$|[?&#])/i;
/** The ids that `formatLabelStudio` gives to what a person had said before the export. */
const CARRIED = /^(labelled|confirmed)-\d+-\d+$/;

const regionSchema = z.object({
  id: z.string().nullish(),
  from_name: z.string(),
  origin: z.string().nullish(),
  score: z.number().nullish(),
  value: z.object({
    ranges: z.array(
      z
        .object({ start: z.int().min(0), end: z.int() })
        .refine(({ start, end }) => end >= start, "ends before it starts"),
    ),
    timelinelabels: z.array(z.string()).default([]),
  }),
});
type Region = z.infer<typeof regionSchema>;

const person = z.union([z.number(), z.string(), z.object({ id: z.number().optional(), email: z.string().optional() })]);
const submissionSchema = z.object({
  result: z.array(z.looseObject({ type: z.string().optional() })).nullish(),
  completed_by: person.nullish(),
  was_cancelled: z.boolean().nullish(),
  ground_truth: z.boolean().nullish(),
  parent_prediction: z.unknown().optional(),
  model_version: z.string().nullish(),
  updated_at: z.string().nullish(),
});
type Submission = z.infer<typeof submissionSchema>;

const taskSchema = z.object({
  data: z.record(z.string(), z.unknown()),
  annotations: z.array(submissionSchema).default([]),
  // An export may give only the predictions' numbers.
  predictions: z.array(z.union([z.number(), submissionSchema])).default([]),
});

const isFields = (value: unknown): value is Fields => typeof value === "object" && value !== null;
const holdsRanges = (value: unknown): value is Fields[] =>
  Array.isArray(value) && isFields(value[0]) && "ranges" in value[0];

/** JSON-MIN has a flat row for each annotation. */
function unflatten(rows: readonly Fields[]): Fields[] {
  return [...groupBy(rows, (row) => row.id ?? row).values()].map((own) => ({
    data: own[0],
    annotations: own.map((row) => ({
      completed_by: row.annotator,
      updated_at: row.updated_at,
      result: Object.entries(row).flatMap(([name, values]) =>
        holdsRanges(values) ? values.map((value) => ({ type: TYPE, from_name: name, value })) : [],
      ),
    })),
  }));
}

/** Undefined for JSON of another kind. */
function tasksIn(document: unknown): Fields[] | undefined {
  const items = [document].flat();
  if (items.length === 0 || !items.every(isFields)) return undefined;
  if (items.every(({ data }) => isFields(data) && !Array.isArray(data))) return items;
  return items.some((item) => Object.values(item).some(holdsRanges)) ? unflatten(items) : undefined;
}

/** Other programs' JSON may have `data` too, so this asks for what only Label Studio adds. */
export const isLabelStudio = (document: unknown): boolean =>
  (tasksIn(document) ?? []).some(
    ({ annotations, predictions }) =>
      Array.isArray(annotations) ||
      (Array.isArray(predictions) && predictions.some((one) => isFields(one) && "result" in one)),
  );

function videoIn(data: Fields, origin: Origin): string {
  const texts = [data.video, data.video_url, ...Object.values(data)].filter((value) => typeof value === "string");
  const address = texts.find((text) => VIDEO.test(text)) ?? data.video;
  if (typeof address !== "string") throw badData(origin, "Its data names no video.", 'Put the address under "video".');
  const [path = "", query = ""] = /^(\w+:\/)?\//.test(address) ? address.split("?") : [address];
  const parameters = new URLSearchParams(query);
  const stored = parameters.get("fileuri");
  // URLSearchParams decodes without throwing, but would take a plus for a space.
  const decoded =
    path === address && !path.includes("/")
      ? path
      : new URLSearchParams(`p=${path.replace(/[+&]/g, encodeURIComponent)}`).get("p")!;
  const name = posix.basename(
    (parameters.get("d") ?? (stored ? Buffer.from(stored, "base64").toString() : decoded)).replaceAll("\\", "/"),
  );
  return /(^|\/)upload\//.test(path) ? name.replace(/^[0-9a-f]{8}-/, "") : name;
}

/** The rate is set in the project's labelling config, which an export leaves out, unless that takes it from the data. */
function rateIn(data: Fields, origin: Origin): number {
  const rate = Number(Object.entries(data).find(([key]) => /^(fps|frame_?rate)$/i.test(key))?.[1]);
  // Label Studio takes a value below 1 for a frame's length.
  if (rate > 0 && rate < Infinity) return rate < 1 ? 1 / rate : rate;
  const remedy =
    "Give the frameRate of the labelling config with --fps, or as \"fps\" in each task's data. It is 24 where the config sets none, whatever the video's own.";
  throw badData(origin, "It counts frames, and does not say how many make a second.", remedy);
}

function regionsOf({ result }: Submission, origin: Origin): Region[] {
  return (result ?? []).filter(({ type }) => type === TYPE).map((region) => checked(regionSchema, region, origin));
}

function sourceOf({ id, origin }: Region): SegmentSource {
  const carried = CARRIED.exec(id ?? "")?.[1] as SegmentSource | undefined;
  return carried ?? (origin?.startsWith("prediction") ? "confirmed" : "labelled");
}

function annotatorOf({ completed_by: by }: Submission, place: number): string {
  return String((isFields(by) ? (by.email ?? by.id) : by) ?? `annotation ${place + 1}`);
}

function parseTask(item: Fields, origin: Origin, fps: number | undefined): LabelStudioTask {
  const { data, annotations, predictions } = checked(taskSchema, item, origin);
  const video = videoIn(data, origin);
  const details = Array.isArray(data.surgkit) ? data.surgkit.map((one) => parseDraft(one, origin)) : [];
  const operation = details[0]?.operation ?? posix.parse(video).name;
  const segmentsIn = (regions: Region[], source: (region: Region) => SegmentSource): (Segment & { task: string })[] =>
    regions.flatMap((region) => {
      const { from_name: task, score, value } = region;
      const rate = fps ?? rateIn(data, origin);
      const spans = value.ranges.map(({ start, end }) => ({
        from: Math.max(0, start - 1) / rate,
        to: Math.max(1, end) / rate,
      }));
      return spans.flatMap((span) =>
        value.timelinelabels.map((label) => ({ task, span, label, confidence: score ?? 1, source: source(region) })),
      );
    });
  const timelinesOf = (
    segments: (Segment & { task: string })[],
    more: Partial<Draft>,
    others: Draft[] = [],
  ): Timeline[] => {
    const byTask = groupBy(segments, ({ task }) => task);
    return distinct([...others.map(({ task }) => task), ...byTask.keys()]).map((task) => {
      const own = (byTask.get(task) ?? []).map(({ span, label, confidence, source }) => ({
        span,
        label,
        confidence,
        source,
      }));
      const known = details.find((one) => one.task === task) ?? { operation, task, recording: video };
      return assemble({ ...known, ...more, segments: own }, origin);
    });
  };

  const latest = predictions.filter((one) => typeof one === "object").at(-1);
  const offered = latest ? regionsOf(latest, origin).filter(({ id }) => !CARRIED.test(id ?? "")) : [];
  const predicted = segmentsIn(offered, () => "predicted");
  const submitted = annotations
    .map((one, place) => ({ one, annotator: annotatorOf(one, place), regions: regionsOf(one, origin) }))
    .filter(({ one }) => !one.was_cancelled)
    .sort((a, b) => (a.one.updated_at ?? "").localeCompare(b.one.updated_at ?? ""));
  const said = [...new Map(submitted.map((own) => [own.annotator, own])).values()].map(
    ({ one, annotator, regions }) => {
      // What Surgkit wrote as a person's says nothing of the predictions that it wrote beside it.
      const isCarried =
        !one.parent_prediction && regions.length > 0 && regions.every(({ id }) => CARRIED.test(id ?? ""));
      const own = segmentsIn(regions, sourceOf);
      const timelines = isCarried
        ? timelinesOf([...own, ...predicted], {}, details)
        : timelinesOf(own, { watched: undefined });
      return { annotator, groundTruth: one.ground_truth ?? false, timelines, isCarried };
    },
  );
  const fresh = said.filter(({ isCarried }) => !isCarried);
  const model = details.length === 0 && latest?.model_version ? { model: latest.model_version } : {};
  return {
    video,
    operation,
    annotations: (fresh.length > 0 ? fresh : said).map(({ annotator, groundTruth, timelines }) => ({
      annotator,
      groundTruth,
      timelines,
    })),
    predictions: timelinesOf(predicted, { ...model, ...(said.length > 0 && { watched: undefined }) }, details),
  };
}

export function parseLabelStudio(document: unknown, file: string, fps?: number): LabelStudioTask[] | undefined {
  if (fps !== undefined && !(fps > 0 && fps < Infinity)) throw invalidArgument(`fps must be above 0, not ${fps}.`);
  return tasksIn(document)?.map((item, i) => parseTask(item, { file: `${file}, task ${i + 1}` }, fps));
}

/**
 * Reads Label Studio's tasks, with each person's submission apart, and the predictions apart from all of them.
 * `fps` is the `frameRate` of the project's labelling config. It is needed unless each task's data gives it.
 */
export async function readLabelStudio(path: string, { fps }: { fps?: number } = {}): Promise<LabelStudioTask[]> {
  const tasks = parseLabelStudio(await readJson(path), path, fps);
  if (tasks) return tasks;
  throw badData({ file: path }, "It holds no tasks of Label Studio.", "Export the project as JSON.");
}
