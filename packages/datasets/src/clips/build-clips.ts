import { byCodeUnit, distinct, invalidArgument } from "@surgkit/base/internal";
import type { Dataset } from "../records/record.js";
import type { Ratios } from "../splits/split-groups.js";
import { IMBALANCE, repeatRare } from "./balance.js";
import { build, type ClipBuild } from "./build.js";
import { contextFor, type ClipBuildOptions } from "./options.js";
import type { ClipClass, ClipStrategy } from "./plan.js";

export interface ClipsOptions extends ClipBuildOptions {
  /** The default is every task that has classes. */
  tasks?: readonly string[];
  /** The most that a clip plays for, from 1 to 60. The default is 10. */
  seconds?: number;
  /** The real seconds in one second of a clip, from 1 to 1000. The default is 1. */
  speed?: number;
  /** An even number of pixels. The default is 320. */
  shortSide?: number;
  /** Of operations, where there is no `split`. The default is 70:10:20. */
  ratios?: Ratios;
  /** Training repeats a task's rare classes until its largest is at most this many times each. 10 by default; false repeats none. */
  imbalance?: number | false;
  /** Keeps a clip's classes in one row, and keeps clips that show none. No row is then repeated. */
  multiLabel?: boolean;
  /** Also cuts unlabelled clips from all but the held-out operations. The default is true if there is `unlabelled`. */
  pretraining?: boolean;
}

function checkRange(name: string, value: number, least: number, most: number): void {
  if (!(value >= least && value <= most))
    throw invalidArgument(`${name} must be from ${least} to ${most}, not ${value}.`);
}

/** Tasks are in order of name, and classes in their source's order. Datasets share a class that they name alike. */
function classesOf(datasets: readonly Dataset[], chosen: readonly string[] | undefined): ClipClass[] {
  const declared = datasets.flatMap(({ classes }) => Object.entries(classes));
  const tasks = distinct(declared.map(([task]) => task)).sort(byCodeUnit);
  const unknown = chosen?.find((task) => !tasks.includes(task));
  if (unknown !== undefined && datasets.length > 0) {
    throw invalidArgument(
      `No dataset has the task ${JSON.stringify(unknown)}. They have ${tasks.join(", ") || "none"}.`,
    );
  }
  return (chosen ?? tasks)
    .flatMap((task) => {
      const labels = new Set(declared.flatMap(([name, own]) => (name === task ? own : [])));
      return [...labels].map((label) => ({ task, label }));
    })
    .map((entry, id) => ({ id, listId: id, ...entry }));
}

/**
 * Cuts labelled clips from any datasets. Every class is kept, and only training is rebalanced, so that val and test
 * keep the real prevalence. Calling it again with the same arguments resumes it.
 */
export async function buildClips(datasets: readonly Dataset[], options: ClipsOptions): Promise<ClipBuild> {
  const { seconds = 10, speed = 1, multiLabel = false, pretraining = Boolean(options.unlabelled?.length) } = options;
  const { ratios = { train: 70, val: 10, test: 20 }, imbalance = multiLabel ? false : IMBALANCE } = options;
  checkRange("A clip's length in seconds", seconds, 1, 60);
  checkRange("The speed", speed, 1, 1000);
  if (imbalance !== false) checkRange("The imbalance", imbalance, 1, 1e6);
  if (imbalance !== false && multiLabel) {
    throw invalidArgument("A row with several classes cannot be repeated for one of them. Leave out the imbalance.");
  }
  if (options.split && options.ratios) throw invalidArgument("A split fixes the sides. Give it or ratios, not both.");
  const tasks = options.tasks && distinct(options.tasks).sort(byCodeUnit);
  const rule = { seconds, speed };
  const strategy: ClipStrategy = {
    kind: "clips",
    settings: {
      ...(tasks && { tasks }),
      ...rule,
      ...(!options.split && { ratios }),
      imbalance,
      multiLabel,
      pretraining,
    },
    ratios,
    ruleFor: (_, task) => (tasks?.includes(task) === false ? undefined : { ...rule, task, classOf: (label) => label }),
    pretraining: pretraining ? rule : undefined,
    multiLabel,
    classes: (read) => classesOf(read, tasks),
    balance: (samples) =>
      imbalance === false ? { chosen: [...samples], rejected: [] } : repeatRare(samples, imbalance),
    stages: (samples) => new Map([["pretrain", samples]]),
  };
  return build(datasets, contextFor(options, strategy, options.shortSide));
}
