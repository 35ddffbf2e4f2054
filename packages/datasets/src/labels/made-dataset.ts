// Labels that a program has put together itself, as a dataset.
import { resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { OWN_DATA } from "../hospital/archive.js";
import { recordsOfSpans } from "../loaders/consensus.js";
import type { Codebook } from "../records/codebook.js";
import type { DataRecord, Dataset } from "../records/record.js";
import type { Sources } from "./sources.js";
import { findCases } from "./same-operation.js";

export class MadeDataset implements Dataset {
  readonly name = "labels";
  readonly licence = OWN_DATA;
  classes: Dataset["classes"] = {};
  multiLabel: Dataset["multiLabel"];
  codebook?: Codebook;
  warnings: readonly string[] = [];

  constructor(
    readonly path: string,
    private readonly read: (task: TaskOptions) => Promise<Sources>,
  ) {}

  /** A copy, since whoever merges them adds to it. */
  async sources({ signal, onProgress }: TaskOptions): Promise<Sources> {
    const given = await this.read({ signal, onProgress });
    const tasks = Object.entries(structuredClone(given.tasks));
    this.classes = Object.fromEntries(tasks.map(([name, { classes }]) => [name, classes]));
    this.multiLabel = Object.fromEntries(tasks.map(([name, { multiLabel }]) => [name, multiLabel]));
    this.codebook = given.codebook;
    this.warnings = given.warnings;
    const operations = given.operations.map((own) => ({ ...own }));
    const sources = { ...given, tasks: Object.fromEntries(tasks), operations, warnings: [...given.warnings] };
    // So that a split keeps a patient's operations together.
    const cases = given.details.flatMap(({ of }) => (of.patient ? of : []));
    for (const [i, same] of (await findCases(sources, cases)).entries())
      for (const own of same) own.patient ??= cases[i]!.patient;
    return sources;
  }

  async *records(task: TaskOptions = {}): AsyncGenerator<DataRecord, void> {
    const { tasks, operations } = await this.sources(task);
    const origin = { file: this.path };
    for (const { operation, name, patient, surgeon, labels, ...rest } of operations) {
      const footage = rest.footage ?? { path: resolve(this.path, name), kind: "video" };
      const subject = { dataset: this.name, licence: this.licence.name, operation, patient, surgeon, footage, origin };
      for (const [own, spans] of Object.entries(labels))
        for (const record of recordsOfSpans(own, spans, tasks[own]!.multiLabel)) yield { ...subject, ...record };
    }
  }
}

/**
 * A dataset of whatever `read` gives, each time that it is read. `path` names it in messages. Where it is a study's only
 * source, that takes its names, predictions and details just as they are.
 */
export const datasetOf = (path: string, read: (task: TaskOptions) => Promise<Sources>): Dataset =>
  new MadeDataset(path, read);
