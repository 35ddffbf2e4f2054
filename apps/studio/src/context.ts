// What the routes share.
import { join } from "node:path";
import type { Answer } from "@surgkit/surgtemp";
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
import { History } from "./history.js";
import type { ClassifierJobs } from "./jobs/classifier.js";
import type { MediaJobs } from "./jobs/media.js";
import type { ModelJobs } from "./jobs/model.js";
import type { RunJobs } from "./jobs/runs.js";
import type { SetJobs } from "./jobs/sets.js";
import type { Config } from "./options.js";
import { Child } from "./processes/child.js";
import { Line } from "./processes/line.js";
import type { JobTask } from "./processes/protocol.js";
import { Purges } from "./purges.js";
import { bodyOf, Refusal, refusalOf } from "./refusal.js";
import type { Asked, Span } from "./schemas.js";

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
  readonly purges: Purges;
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
    this.purges = new Purges(join(config.state, "purges"), (sources) => this.#purge(sources));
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

  /** Refuses at once what it can. The function that it returns waits its turn, and answers. */
  async prepareAnswer(asked: Asked, signal: AbortSignal): Promise<(task: JobTask) => Promise<Answer & { span: Span }>> {
    const { recording } = asked;
    this.questions.checkRoom();
    const { sources } = await this.media.call("locate", { recording }, { signal });
    this.questions.checkRoom();
    return (outer) =>
      this.questions.run(sources, outer, async (task) => {
        const { path, version } = await this.media.call("locate", { recording, fresh: true }, task);
        const answer = await this.model.call("ask", { ...asked, path, version }, task);
        return { ...answer, notices: answer.notices.map((notice) => this.folder.shorten(notice)) };
      });
  }

  describe(error: unknown): { status: number; body: ReturnType<typeof bodyOf> } {
    const { status, code, message } = refusalOf(error);
    return { status, body: bodyOf(new Refusal(status, code, this.folder.shorten(message))) };
  }

  async close(): Promise<void> {
    await Promise.all([this.media, this.model, this.classifier, this.sets, this.runs].map((child) => child.close()));
  }

  async #purge(sources: string[]): Promise<void> {
    await Promise.all([this.questions.interrupt(sources), this.timelines.interrupt(sources)]);
    if (this.model.running) void this.model.call("forget", undefined).catch(() => undefined);
    await this.media.call("purge", { sources }, { owed: true });
  }
}
