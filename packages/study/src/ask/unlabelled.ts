// Gives an operation that nobody has labelled the timeline that the study's own model predicts.
import { basename } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import type { Timeline, TimelineModel } from "@surgkit/timeline";
import { withoutSteps } from "@surgkit/timeline/format/internal";
import { readExclusions, type Recording } from "@surgkit/video";
import { withoutTime } from "../operations/excluded.js";
import { addPredictions } from "../operations/read-operations.js";
import { trackOf, type TrackOptions } from "../timelines/tracks.js";
import type { Subject } from "./subject.js";

export class Predictor {
  /** By a recording's id and exclusions. */
  readonly #timelines = new Map<string, Timeline[]>();

  constructor(
    private readonly model: TimelineModel,
    private readonly load: (task: TaskOptions) => Promise<TrackOptions>,
  ) {}

  /** Adds the model's tasks that the operation has nothing of. */
  async complete(subject: Subject, task: TaskOptions): Promise<Subject> {
    const { operation, recording } = subject;
    const isLacking = (own: { task: string }): boolean => !Object.hasOwn(operation.tasks, own.task);
    if (!recording || !this.model.tasks.some(isLacking)) return subject;
    const timelines = (await this.#predict(subject, recording, task)).filter(isLacking);
    const of = { operation: "study/asked", name: "asked" };
    const known = { tasks: structuredClone(subject.tasks), operations: [], warnings: [] };
    await addPredictions(
      known,
      timelines.map((timeline) => ({ path: recording.path, of, timeline })),
    );
    const [{ tasks } = operation] = known.operations as Subject["operation"][];
    const completed = withoutTime({ ...operation, tasks: { ...tasks, ...operation.tasks } }, operation.excluded);
    return { ...subject, operation: completed, tasks: known.tasks };
  }

  async #predict({ operation, opening }: Subject, recording: Recording, task: TaskOptions): Promise<Timeline[]> {
    const key = JSON.stringify([recording.id, await readExclusions(recording)]);
    if (!this.#timelines.has(key)) {
      const { model } = this;
      const [options, name] = [await this.load(task), basename(operation.name)];
      model.checkEncoder(options.encoder?.id ?? "none");
      const source = { name, path: recording.path, ...opening };
      const { track } = await trackOf(source, "1 of 1", { ...options, ...task, every: model.every });
      this.#timelines.set(key, (await model.predict(track, { ...task, operation: name })).map(withoutSteps));
    }
    return this.#timelines.get(key)!;
  }
}
