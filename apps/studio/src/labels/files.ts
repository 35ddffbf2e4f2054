// The files of `--labels` and `--predictions`, and which recording each of their operations is of. They are only read.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { groupBy } from "@surgkit/base/internal";
import { findLabelled, type Identity, type LabelledOperation, type Prediction, type Sources } from "@surgkit/datasets";
import { sourceReader, type NamedRecording } from "@surgkit/study";
import type { Labels } from "@surgkit/timeline/format";
import type { Config } from "../options.js";
import { identitiesOf } from "../study/identities.js";
import { placeOf } from "../study/places.js";
import { marksOfLabels } from "./agree.js";
import { perStudio } from "./per-studio.js";
import type { Mark, Task } from "./schemas.js";
import type { Vocabulary } from "./vocabulary.js";

export interface Files {
  sources: Sources;
  /** By the recording's path. */
  labelled: Map<string, LabelledOperation>;
  predicted: Map<string, Prediction[]>;
}

export const NO_SOURCES: Sources = { tasks: {}, operations: [], warnings: [], predictions: [], details: [] };

const pathIn = (value: string): string => (existsSync(value) ? value : value.replace(/^[\w.-]+=/, ""));

/** Where they are beside a recording, that must be the same footage. Otherwise their name must fit one recording alone. */
async function placeAmong<Own extends Identity>(
  config: Config,
  all: readonly Own[],
  recordings: readonly NamedRecording[],
): Promise<Map<string, Own>> {
  const placed = new Map<string, Own>();
  if (all.length === 0) return placed;
  const set = { ...NO_SOURCES, operations: all.map((own) => ({ ...own, labels: {}, own })) };
  const meant = groupBy(recordings, ({ path }) => {
    try {
      return (findLabelled(set, path) as { own: Own } | undefined)?.own;
    } catch {
      return undefined;
    }
  });
  const idOf = async (path: string): Promise<string> => (await identitiesOf(config).of(path)).id;
  const isSame = async (a: string, b: string): Promise<boolean> => a === b || (await idOf(a)) === (await idOf(b));
  for (const [own, fitting] of meant) {
    if (!own) continue;
    const beside = own.footage && existsSync(own.footage.path) ? own.footage.path : undefined;
    for (const { path } of fitting)
      if (beside ? await isSame(beside, path).catch(() => false) : fitting.length === 1) placed.set(path, own);
  }
  return placed;
}

class FileReader {
  readonly read: () => Promise<Sources>;
  #last: { recordings: readonly NamedRecording[]; sources: Sources; files: Promise<Files> } | undefined;

  constructor(
    private readonly config: Config,
    labels: readonly string[],
    predictions: readonly string[] = [],
  ) {
    const isEmpty = labels.length + predictions.length === 0;
    this.read = isEmpty ? () => Promise.resolve(NO_SOURCES) : sourceReader(labels, predictions);
  }

  async among(recordings: readonly NamedRecording[]): Promise<Files> {
    const sources = await this.read();
    if (this.#last?.sources !== sources || this.#last.recordings !== recordings)
      this.#last = { recordings, sources, files: this.#place(sources, recordings) };
    return this.#last.files;
  }

  async #place(sources: Sources, recordings: readonly NamedRecording[]): Promise<Files> {
    const groups = groupBy(sources.predictions, ({ of }) => `${of.operation}\0${of.name}`);
    const subjects = [...groups.values()].map((predictions) => ({ ...predictions[0]!.of, predictions }));
    const predicted = [...(await placeAmong(this.config, subjects, recordings))];
    return {
      sources,
      labelled: await placeAmong(this.config, sources.operations, recordings),
      predicted: new Map(predicted.map(([path, { predictions }]) => [path, predictions])),
    };
  }
}

/** `all` merges them as the command line does, and `each` reads one by itself. */
export const filesOf = perStudio((config) => {
  // The studio's own folder of labels would bring back each mark that a person deletes.
  const labels = [config.labels ?? []].flat().filter((own) => resolve(pathIn(own)) !== placeOf(config, "labels"));
  const all = new FileReader(config, labels, [config.predictions ?? []].flat());
  const each = labels.map((value) => ({
    name: basename(pathIn(value)),
    reader: labels.length === 1 ? all : new FileReader(config, [value]),
  }));
  return { all, each };
});

export function tasksIn({ tasks, predictions }: Sources): Task[] {
  const predicted = groupBy(predictions, ({ timeline }) => timeline.task);
  return [
    ...Object.entries(tasks).map(([name, own]) => ({ name, ...own })),
    ...[...predicted].map(([name, own]) => ({
      name,
      multiLabel: own[0]!.timeline.multiLabel,
      classes: [...new Set(own.flatMap(({ timeline }) => timeline.classes))],
    })),
  ];
}

/** By task, under the names that the study has for them. */
export function marksInFile(labels: Labels, vocabulary: Vocabulary): Map<Task, Mark[]> {
  return new Map(
    Object.entries(labels).map(([name, spans]) => {
      const task = vocabulary.task(name) ?? vocabulary.add({ name, multiLabel: false, classes: [] });
      const spell = (label: string): string => vocabulary.label(task, label) ?? label;
      const respelt = spans.map(({ span, labels: own }) => ({ span, labels: own.map(spell) }));
      return [task, marksOfLabels(respelt, task)];
    }),
  );
}
