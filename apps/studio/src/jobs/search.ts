// What reads every operation of the folder: searches, reels, and summaries, which compare one with the rest.
import { basename } from "node:path";
import { hasCode } from "@surgkit/base/internal";
import { writeReel, writeSummary, type FindResult, type Summary, type WrittenReel } from "@surgkit/study";
import pLimit from "p-limit";
import { ApiError, toApiError } from "../api-error.js";
import { plainText } from "../board/plain.js";
import { Folder } from "../folder/folder.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { draftOf, type Draft } from "../search/draft.js";
import type { Found, ReelRequest, Search } from "../search/schemas.js";
import { unwatchedMoments, withUnwatched } from "../search/unwatched.js";
import { inScratch } from "../state.js";
import { computeOptions, openFolderStudy } from "../study/open.js";
import { listOperations } from "../study/recordings.js";

export type SearchJobs = {
  find: (input: Search, task: JobTask) => Promise<Found>;
  reel: (input: ReelRequest & { path: string }, task: JobTask) => Promise<WrittenReel>;
  summary: (input: { path: string }, task: JobTask) => Promise<Draft>;
  summaryFile: (input: { path: string; form: "md" | "html" }, task: JobTask) => Promise<string>;
};

type ByExample = Extract<Search, { like: unknown }>;
type ByClass = Exclude<Search, ByExample>;

export function createJobs(config: Config): SearchJobs {
  const folder = new Folder(config.folder);
  const oneReel = pLimit(1);
  const load = computeOptions(config).encoder;
  /** It is kept, since each yes or no is a new search. */
  let encoder: ReturnType<typeof load> | undefined;

  function foundOf({ moments, total, unindexed = [], failed, notices }: FindResult): Found {
    const unread = failed.map(({ name, message }) => `${name} was not searched. ${message}`);
    return {
      moments: moments.flatMap((own) => {
        const recording = folder.nameOf(own.recording);
        return recording === null ? [] : { ...own, recording };
      }),
      total,
      unindexed: unindexed.flatMap(({ path }) => folder.nameOf(path) ?? []),
      notices: [...unread, ...notices].map((notice) => plainText(folder.shorten(notice))),
    };
  }

  async function byExample({ like, unlike, top }: ByExample, task: JobTask): Promise<Found> {
    const paths = new Map<string, string>();
    const gone: string[] = [];
    for (const name of new Set([...like, ...unlike].map(({ recording }) => recording))) {
      try {
        paths.set(name, (await folder.locateRecording(name)).path);
      } catch (error) {
        if (toApiError(error).status !== 404) throw error;
        gone.push(`${name} has been moved or deleted, so its examples are passed over.`);
      }
    }
    const located = (examples: ByExample["like"]): ByExample["like"] =>
      examples.flatMap(({ recording, time }) =>
        paths.has(recording) ? { recording: paths.get(recording)!, time } : [],
      );
    if (located(like).length === 0) return { moments: [], unindexed: [], notices: gone };
    // Not under this search's signal, since the next search shares it.
    encoder ??= load({}).catch((error: unknown) => {
      encoder = undefined;
      throw error;
    });
    await using study = await openFolderStudy(config, { encoder: await encoder });
    const found = await study.find({ like: located(like), unlike: located(unlike), top, indexedOnly: true, ...task });
    return foundOf({ ...found, notices: [...gone, ...found.notices] });
  }

  async function byClass({ task: wanted, label, top }: ByClass, task: JobTask): Promise<Found> {
    await using study = await openFolderStudy(config);
    const found = await study.find({ label, ...task }).catch((error: unknown): FindResult => {
      // A class that has only been named is not among the labels.
      if (!hasCode(error, "INVALID_ARGUMENT")) throw error;
      return { moments: [], failed: [], notices: [] };
    });
    const ofTask = found.moments.filter((own) => own.task === wanted);
    const all = withUnwatched(ofTask, await unwatchedMoments(config, wanted, label, task));
    const moments = all.slice(0, top).map((own) => ({ ...own, time: (own.from + own.to) / 2 }));
    return foundOf({ ...found, moments, total: all.length });
  }

  async function summaryOf(path: string, task: JobTask): Promise<Summary> {
    await using study = await openFolderStudy(config);
    return await study.summary(path, task).catch((error: unknown) => {
      if (!hasCode(error, "INVALID_ARGUMENT")) throw error;
      const remedy = "Label its phases first, or train a model and let that predict them.";
      throw new ApiError(409, "NOT_LABELLED", `There is nothing to summarize in this recording yet. ${remedy}`);
    });
  }

  return {
    find: (input, task) => ("like" in input ? byExample(input, task) : byClass(input, task)),

    async reel({ path, moments }, { signal, onProgress }) {
      const names = new Map((await listOperations(config)).map((own) => [own.path, own.name]));
      const located: Parameters<typeof writeReel>[1][number][] = [];
      for (const moment of moments) {
        const { path: recording } = await folder.locateRecording(moment.recording);
        located.push({ ...moment, recording, name: names.get(recording) ?? basename(recording) });
      }
      return oneReel(() =>
        writeReel(path, located, { signal, onProgress: (now) => onProgress({ ...now, stage: "Cutting the reel" }) }),
      );
    },

    summary: async ({ path }, task) => draftOf(await summaryOf(path, task), folder),

    async summaryFile({ path, form }, task) {
      // Without its recording, the page neither points to footage nor gets a copy of any.
      const summary = { ...(await summaryOf(path, task)), recording: undefined };
      return (await inScratch(config.state, `.${form}`, (file) => writeSummary(file, summary, task))).toString();
    },
  };
}
