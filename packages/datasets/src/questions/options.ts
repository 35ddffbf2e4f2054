import type { Shard, TaskOptions } from "@surgkit/base";
import { checkChoice, checkInteger, invalidArgument } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import type { Codebook } from "../records/codebook.js";
import type { Pseudonymizer, PseudonymOptions } from "../records/pseudonyms.js";
import type { Split } from "../records/record.js";
import { SEGMENT_KINDS } from "./segment.js";
import { TASKS, TEMPLATES, type Task } from "./tasks.js";

export interface QuestionSetOptions extends TaskOptions, PseudonymOptions {
  /** A new or empty folder, or a set to build again. Its reviews and the replies that it has paid for are kept. */
  out: string;
  /** From `readSplit`. Operations that it does not list are left out. The default is the paper's split. */
  split?: Split;
  /** Operations to test on, such as `VID70`. Those that no source's own split places are then for training. */
  test?: readonly string[];
  /** Operations to validate on, likewise. */
  val?: readonly string[];
  /** Decides the split, the balancing and the wording. The default is 0. */
  seed?: number;
  /** Write only these tasks, such as `TP` or `order`. */
  tasks?: readonly string[];
  /** Write only from these templates, such as `presence`. */
  templates?: readonly string[];
  /** Ask only about these kinds of segment, such as `window`. */
  segments?: readonly string[];
  /** Labelled frames in each window. The default is 32, well over the 10 that SurgTEMP selects. `Infinity` takes them all. */
  window?: number;
  /** Labelled frames from the start of one window to the next. The default is half a window. */
  stride?: number;
  /** On the training side, writes each template's pair in all its wordings. The default is one, drawn by the seed. */
  everyWording?: boolean;
  /** Findings to ask about, besides those of the datasets' own codebooks, and in their place where names are equal. */
  codebook?: Codebook;
  /** Has an LLM word the pairs. It is sent labels, definitions and captions. */
  chat?: Chat;
  /** Sends `chat` each keyframe too, with its boxes drawn in. The default is false. */
  sendKeyframes?: boolean;
  /** Shares the work with other processes that make the same call at about the same time. Each returns the whole result. */
  shard?: Shard;
  /** First turns the set's reviews into `guidance.json`, which this build and later ones follow. */
  refine?: boolean;
  /** False has the audit compare names and ids alone. */
  pixels?: boolean;
}

export type Settings = QuestionSetOptions & {
  seed: number;
  window: number;
  stride: number;
  tasks: Task[];
  pseudonymizer: Pseudonymizer;
};

export function settingsOf(options: QuestionSetOptions): Omit<Settings, "pseudonymizer"> {
  const { seed = 0, window = 32, stride = Math.max(1, window >> 1), templates = [], split, test, val } = options;
  const known = Object.keys(TASKS) as Task[];
  const spelt = options.tasks?.map((name) => known.find((task) => task.toLowerCase() === name.toLowerCase()) ?? name);
  checkInteger("seed", seed, 0);
  if (window !== Infinity) checkInteger("window", window, 3, 10_000);
  checkInteger("stride", stride, 1);
  for (const task of spelt ?? []) checkChoice("A task", task, known);
  for (const template of templates) checkChoice("A template", template, TEMPLATES);
  for (const kind of options.segments ?? []) checkChoice("A segment", kind, SEGMENT_KINDS);
  if (split && (test ?? val))
    throw invalidArgument("A split has its own sides. Give it, or name operations, but not both.");
  if (options.sendKeyframes && !options.chat)
    throw invalidArgument("Keyframes are sent to an endpoint, and none is named.");
  if (options.everyWording && options.chat)
    throw invalidArgument(
      "An endpoint replaces the templates' wordings. Name one, or ask for every wording, but not both.",
    );
  return { ...options, seed, window, stride, tasks: known.filter((task) => spelt?.includes(task) ?? true) };
}
