// What the routes share.
import { getOrInsert } from "@surgkit/base/internal";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import { LRUCache } from "lru-cache";
import type { GivenAnswer, SavedAnswer } from "./answer-schemas.js";
import { ApiError, toApiError } from "./api-error.js";
import { JobBoard } from "./board/board.js";
import { Folder } from "./folder/folder.js";
import { listContents, type Contents } from "./folder/listing.js";
import type { Asked, AskInput } from "./jobs/asking.js";
import type { ClassifierJobs } from "./jobs/classifier.js";
import type { MediaJobs } from "./jobs/media.js";
import type { ModelJobs } from "./jobs/model.js";
import type { RecordingInfo } from "./jobs/recording-cache.js";
import type { RunJobs } from "./jobs/runs.js";
import type { SetJobs } from "./jobs/sets.js";
import type { StudyJobs } from "./jobs/study.js";
import type { Config } from "./options.js";
import { JobProcess } from "./processes/job-process.js";
import { ModelQueue } from "./processes/model-queue.js";
import type { Jobs, JobTask } from "./processes/protocol.js";
import type { Role } from "./processes/roles.js";
import type { ErrorBody } from "./schemas.js";
import { watch } from "./watch.js";
import { withoutPaths } from "./without-paths.js";

/** Fastify, with requests typed by their zod schemas. */
export type App = Parameters<FastifyPluginAsyncZod>[0];

/** `version` is the recording's, as it was answered about. */
export interface AnswerResult {
  answer: GivenAnswer & Pick<SavedAnswer, "span">;
  version: string;
}

const RELIST_MILLISECONDS = 3000;
const TICKET_MILLISECONDS = 60_000;

export interface Download {
  path: string;
  headers: Record<string, string>;
  /** Changes when the file is made again. */
  at?: string;
}
/** Throws once the file must not be sent. */
export type LocateDownload = () => Promise<Download>;

export class Context {
  readonly folder: Folder;
  readonly media: JobProcess<MediaJobs>;
  readonly study: JobProcess<StudyJobs>;
  readonly model: JobProcess<ModelJobs>;
  readonly classifier: JobProcess<ClassifierJobs>;
  readonly sets: JobProcess<SetJobs>;
  readonly runs: JobProcess<RunJobs>;
  readonly questions = new ModelQueue();
  readonly timelines = new ModelQueue();
  readonly board = new JobBoard((error) => this.describe(error).body.error);
  readonly tickets = new LRUCache<string, LocateDownload>({ max: 1000, ttl: TICKET_MILLISECONDS });
  readonly #processes = new Map<Role, JobProcess<Jobs>>();
  readonly #contents: LRUCache<"all", Contents>;

  constructor(readonly config: Config) {
    this.folder = new Folder(config.folder);
    this.media = this.process("media");
    this.study = this.process("study");
    this.model = this.process("model");
    this.classifier = this.process("classifier");
    this.sets = this.process("sets");
    this.runs = this.process("runs");
    this.#contents = new LRUCache({ max: 1, ttl: RELIST_MILLISECONDS, fetchMethod: () => listContents(this.folder) });
  }

  /** The one process of a role. It starts at its first job. */
  process<Own extends Jobs>(role: Role): JobProcess<Own> {
    return getOrInsert(this.#processes, role, () => new JobProcess(role, this.config)) as JobProcess<Own>;
  }

  contents(): Promise<Contents> {
    return this.#contents.forceFetch("all");
  }

  /** Checks the request now. The function that it returns queues `work`, and stops it if the recording changes. */
  async prepare<T>(
    queue: ModelQueue,
    recording: string,
    connected: AbortSignal,
    work: (info: RecordingInfo, task: JobTask) => Promise<T>,
  ): Promise<(task: JobTask) => Promise<T>> {
    queue.checkRoom();
    await this.media.call("locate", { recording }, { signal: connected });
    queue.checkRoom();
    return (task) =>
      queue.run(task, async () => {
        const stop = new AbortController();
        const signal = AbortSignal.any([task.signal, stop.signal]);
        const info = await this.media.call("locate", { recording }, { signal });
        const changed = new ApiError(
          409,
          "EXCLUSIONS_CHANGED",
          "This recording, or what is excluded from it, has just changed. Try again.",
        );
        void watch(this.media, recording, signal, (update) => {
          if ("info" in update && update.info.version !== info.version) stop.abort(changed);
          if ("failure" in update && update.failure.status < 500) stop.abort(update.failure);
        });
        try {
          const result = await work(info, { ...task, signal });
          const { version } = await this.media.call("locate", { recording }, { signal, skipLimit: true });
          if (version !== info.version) throw changed;
          return result;
        } finally {
          stop.abort();
        }
      });
  }

  /** What can be computed is answered now, and takes no place in the model's queue. */
  async prepareAnswer(asked: Asked, signal: AbortSignal): Promise<(task: JobTask) => Promise<AnswerResult>> {
    const { recording, span } = asked;
    const inputFor = ({ path, duration, version }: RecordingInfo): AskInput => ({ ...asked, path, duration, version });
    const resultOf = (answer: GivenAnswer, { version, duration }: RecordingInfo): AnswerResult => ({
      version,
      answer: {
        ...answer,
        answer: this.folder.shorten(answer.answer),
        span: { from: span?.from ?? 0, to: Math.min(span?.to ?? Infinity, duration) },
      },
    });
    const info = await this.media.call("locate", { recording }, { signal });
    const computed = await this.study.call("compute", inputFor(info), { signal });
    if (computed) {
      await this.media.call("locate", { recording, version: info.version }, { signal, skipLimit: true });
      return () => Promise.resolve(resultOf(computed, info));
    }
    return this.prepare(this.questions, recording, signal, async (now, task) =>
      resultOf(await this.model.call("ask", inputFor(now), task), now),
    );
  }

  /** The body has the shape that OpenAI's clients read. */
  describe(error: unknown): { status: number; body: ErrorBody } {
    const { status, code, message } = toApiError(error);
    const type = status < 500 ? "invalid_request_error" : "server_error";
    return { status, body: { error: { message: withoutPaths(this.folder.shorten(message)), type, code } } };
  }

  async close(): Promise<void> {
    this.board.close();
    await Promise.all([...this.#processes.values()].map((child) => child.close()));
  }
}
