// What the routes share.
import { join } from "node:path";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import { LRUCache } from "lru-cache";
import { Folder } from "./folder/folder.js";
import { listContents, type Contents } from "./folder/listing.js";
import { History } from "./history/files.js";
import type { ClassifierJobs } from "./jobs/classifier.js";
import type { MediaJobs } from "./jobs/media.js";
import type { Answered, ModelJobs } from "./jobs/model.js";
import type { Located } from "./jobs/opened.js";
import type { RunJobs } from "./jobs/runs.js";
import type { SetJobs } from "./jobs/sets.js";
import type { Config } from "./options.js";
import { Child } from "./processes/child.js";
import { Line } from "./processes/line.js";
import type { JobTask } from "./processes/protocol.js";
import { bodyOf, Refusal, refusalOf } from "./refusal.js";
import type { Asked } from "./schemas.js";
import { watch } from "./watch.js";

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

const RELIST_MILLISECONDS = 3000;

export class Context {
  readonly folder: Folder;
  readonly history: History;
  readonly media: Child<MediaJobs>;
  readonly model: Child<ModelJobs>;
  readonly classifier: Child<ClassifierJobs>;
  readonly sets: Child<SetJobs>;
  readonly runs: Child<RunJobs>;
  readonly questions = new Line();
  readonly timelines = new Line();
  readonly #contents: LRUCache<"all", Contents>;

  constructor(readonly config: Config) {
    this.folder = new Folder(config.folder);
    this.history = new History(join(config.state, "history"));
    this.media = new Child("media", config);
    this.model = new Child("model", config);
    this.classifier = new Child("classifier", config);
    this.sets = new Child("sets", config);
    this.runs = new Child("runs", config);
    this.#contents = new LRUCache({ max: 1, ttl: RELIST_MILLISECONDS, fetchMethod: () => listContents(this.folder) });
  }

  contents(): Promise<Contents> {
    return this.#contents.forceFetch("all");
  }

  /** Refuses at once what it can. The function that it returns waits its turn, and stops `work` if the recording changes. */
  async prepare<T>(
    line: Line,
    recording: string,
    left: AbortSignal,
    work: (located: Located, task: JobTask) => Promise<T>,
  ): Promise<(task: JobTask) => Promise<T>> {
    line.checkRoom();
    await this.media.call("locate", { recording }, { signal: left });
    line.checkRoom();
    return (task) =>
      line.run(task, async () => {
        const stop = new AbortController();
        const signal = AbortSignal.any([task.signal, stop.signal]);
        const located = await this.media.call("locate", { recording }, { signal });
        const changed = new Refusal(
          409,
          "EXCLUSIONS_CHANGED",
          "This recording, or what is excluded from it, has just changed. Try again.",
        );
        void watch(this.media, recording, signal, (sighting) => {
          if ("located" in sighting && sighting.located.version !== located.version) stop.abort(changed);
          if ("refusal" in sighting && sighting.refusal.status < 500) stop.abort(sighting.refusal);
        });
        try {
          const result = await work(located, { ...task, signal });
          const { version } = await this.media.call("locate", { recording }, { signal, owed: true });
          if (version !== located.version) throw changed;
          return result;
        } finally {
          stop.abort();
        }
      });
  }

  prepareAnswer(asked: Asked, left: AbortSignal): Promise<(task: JobTask) => Promise<Answered>> {
    return this.prepare(this.questions, asked.recording, left, async ({ path, version }, task) => {
      const { answer, source } = await this.model.call("ask", { ...asked, path, version }, task);
      return { answer: { ...answer, notices: answer.notices.map((notice) => this.folder.shorten(notice)) }, source };
    });
  }

  describe(error: unknown): { status: number; body: ReturnType<typeof bodyOf> } {
    const { status, code, message } = refusalOf(error);
    return { status, body: bodyOf(new Refusal(status, code, this.folder.shorten(message))) };
  }

  async close(): Promise<void> {
    await Promise.all([this.media, this.model, this.classifier, this.sets, this.runs].map((child) => child.close()));
  }
}
