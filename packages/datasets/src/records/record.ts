import type { TaskOptions } from "@surgkit/base";
import type { Timeline } from "@surgkit/timeline/format";
import { z } from "zod";
import type { Codebook } from "./codebook.js";

export const spanSchema = z
  .object({ from: z.number().min(0), to: z.number() })
  .refine(({ from, to }) => to > from, "a span must end after it starts");

export const partSchema = z.enum(["train", "val", "test"]);
/** One side of a split. */
export type Part = z.infer<typeof partSchema>;
export const PARTS = partSchema.options;

/** One split, or one fold of several. */
export interface Split {
  /** Undefined for an operation that it does not list. */
  partOf(operation: string): Part | undefined;
}

const footageSchema = z.object({
  /** Absolute: a video file, a folder of numbered frames, a recording's manifest, or a still image. It may be absent. */
  path: z.string(),
  kind: z.enum(["video", "frames", "image"]),
  /** The rate at which the frames are numbered, where it is known. */
  fps: z.number().positive().optional(),
  /** In a folder that several operations share, what this one's file names start with. */
  prefix: z.string().optional(),
});
/** Where a record's pixels are. */
export type Footage = z.infer<typeof footageSchema>;

export const recordSchema = z.object({
  /** The loader's name. */
  dataset: z.string(),
  /** Unique across datasets, and equal where two hold the same operation, as in `cholec/05`. */
  operation: z.string().min(1),
  /** Joins operations that a split must keep together: a patient, a lesion or a student. Unique across datasets. */
  patient: z.string().optional(),
  /** Stands in for `patient` where only names suggest one. A new split heeds it, and a given split overrules it. */
  presumedPatient: z.string().optional(),
  /** Unique across datasets. */
  surgeon: z.string().optional(),
  /** A short name, such as `CC-BY-NC-SA-4.0`. */
  licence: z.string(),
  /** In the source's own split. */
  part: partSchema.optional(),
  /** In the source's own cross-validation, numbered as the source does. */
  fold: z.int().min(0).optional(),
  footage: footageSchema,
  /** The `index` in `footage` of a labelled frame. A record with neither this nor `span` labels the whole footage. */
  frame: z.int().min(0).optional(),
  /** That frame's index in the original video, where `footage` numbers it otherwise. */
  sourceFrame: z.int().min(0).optional(),
  /** Of `frame`, in seconds. Absent when the footage's rate is not known. */
  time: z.number().min(0).optional(),
  /** Seconds. What a record labels, in a source that lists spans. */
  span: spanSchema.optional(),
  /** Each task's classes. An empty list means that none is present, and a missing task that nobody looked. */
  labels: z.record(z.string(), z.array(z.string())),
  /**
   * For a task in which several classes may hold, a recording's spans are otherwise taken to be all that there is. True
   * says that `span` was watched, and that time outside such spans and the labelled ones was not. False says that it was not.
   */
  watched: z.record(z.string(), z.boolean()).optional(),
  /** A model gave the labels, and no person has confirmed them. `records` leaves these out, unless it is asked for them. */
  predicted: z.boolean().optional(),
  /** Ratings, such as the share of raters who saw a criterion met. */
  scores: z.record(z.string(), z.number()).optional(),
  /** As fractions of the frame, from its top left. */
  boxes: z
    .array(z.object({ label: z.string(), x: z.number(), y: z.number(), width: z.number(), height: z.number() }))
    .optional(),
  /** A clinician's description. */
  caption: z.string().optional(),
  /** Where the label was read. */
  origin: z.object({ file: z.string(), line: z.int().optional() }),
});
/** One labelled frame, span or recording, from any source. */
export type DataRecord = z.infer<typeof recordSchema>;
export type Box = NonNullable<DataRecord["boxes"]>[number];

export const licenceSchema = z.object({
  name: z.string(),
  terms: z.string(),
  /** Who made and labelled the data. */
  credit: z.string(),
  /** Whether clips cut from it may be passed on. False where the terms are not known. */
  redistributable: z.boolean(),
});
/** A source's terms, as its owners state them. */
export type Licence = z.infer<typeof licenceSchema>;

/**
 * How far a task's annotators agree, over the time that at least two of them labelled. They agree when they give the same
 * classes, or all give none.
 */
export interface Agreement {
  annotators: string[];
  operations: number;
  seconds: number;
  /** Of that time, from 0 to 1: the mean over the pairs of annotators at each moment. */
  share: number;
  /** Fleiss's. Absent where everybody gave the same throughout. */
  kappa?: number;
  /** The same for each two annotators, with Cohen's kappa. */
  pairs: { annotators: [string, string]; operations: number; seconds: number; share: number; kappa?: number }[];
}

/** Whose something is. */
export type Subject = Pick<DataRecord, "operation" | "footage" | "patient" | "surgeon">;

/** Takes what a source holds besides people's labels. A source may then hold no labels at all. */
export interface Aside {
  /** A model's row, which is then not among the records. */
  predicted(record: DataRecord): void;
  /** A timeline on its recording's clock. What it predicts then makes no records. */
  timeline(subject: Subject, timeline: Timeline, annotator?: string): void;
  /** By column, what a table says of a whole operation, such as its date. */
  details(subject: Subject, details: Map<string, string>): void;
}

/** The only recordings that a file of labels may be of, wherever that lies itself. */
export interface RecordingChoice {
  /** Their names count from here. */
  folder: string;
  /** Absolute: videos, manifests and folders of frames. */
  paths: readonly string[];
  /** The one that a file is of which names none. */
  otherwise?: string;
}

export interface RecordsOptions extends TaskOptions {
  /** @internal Each record then keeps its `annotator`, and no majority is taken. */
  importing?: RecordingChoice;
  /** @internal */
  aside?: Aside;
  /** @internal Told of each operation in a table, which may then be a table of cases, with no labels. */
  onCase?: (subject: Subject) => void;
  /** Also gives what a model predicted, which may be shown but is never the truth. */
  predicted?: boolean;
  /** False for a job that needs no recordings, so that having none at all is no cause for a warning. */
  pixels?: boolean;
  /** False for a job that puts no operations on sides, so that naming no patient is no cause for a warning. */
  splitting?: boolean;
}

export interface Dataset {
  /** The loader's name. */
  readonly name: string;
  readonly path: string;
  readonly licence: Licence;
  /** Reads the files again on each call. The records of one footage come together; each task's frames are in order. */
  records(task?: RecordsOptions): AsyncIterable<DataRecord>;
  /** Each task's classes in the source's order, those that never occur included. Whole once `records` has ended. */
  readonly classes: Readonly<Record<string, readonly string[]>>;
  /** Whether several classes may hold at once, for the tasks of which the source says. Whole once `records` has ended. */
  readonly multiLabel?: Readonly<Record<string, boolean>>;
  /** By task, where several annotators labelled one recording. The records are their majority. Whole once those have ended. */
  readonly agreement?: Readonly<Record<string, Agreement>>;
  /** What its findings mean, where the source says. Set once `records` has given a record. */
  readonly codebook?: Codebook;
  /** What the user should be told. Whole once `records` has ended. */
  readonly warnings: readonly string[];
}
