// A study of one operation, for questions. The folder's own study reads every operation's labels at each call.
import { datasetOf, type Identity, type Sources } from "@surgkit/datasets";
import { openStudy, type NamedRecording, type Study } from "@surgkit/study";
import { LRUCache } from "lru-cache";
import { filesOf } from "../labels/files.js";
import { journalOf } from "../labels/journal.js";
import { predictionsOf } from "../labels/predictions.js";
import type { Config } from "../options.js";
import { signatureOf } from "../signature.js";
import { placeOf } from "../study/places.js";
import { listOperations } from "../study/recordings.js";
import { folderSources } from "../study/sources.js";
import type { RecordingInfo } from "./recording-cache.js";

/** The list only decides an operation's name, and is made again at once for a recording that it lacks. */
const RELIST_MILLISECONDS = 60_000;

type Asked = Pick<RecordingInfo, "path" | "version">;

function onlyOf(path: string, all: Sources): Sources {
  const isIt = ({ footage }: Identity): boolean => footage?.path === path;
  const operations = all.operations.filter(isIt);
  const predictions = all.predictions.filter(({ of }) => isIt(of));
  const ids = new Set([...operations, ...predictions.map(({ of }) => of)].map(({ operation }) => operation));
  return { ...all, operations, predictions, details: all.details.filter(({ of }) => ids.has(of.operation)) };
}

/** An operation's labels and predictions are kept for as long as nothing has changed that they were read from. */
export function askedStudies(config: Config): (asked: Asked) => Promise<Study> {
  const kept = new LRUCache<string, { from: unknown[]; sources: Sources }>({ max: 32 });

  async function listWith(path: string): Promise<NamedRecording[]> {
    const recent = await listOperations(config, RELIST_MILLISECONDS);
    return recent.some((own) => own.path === path) ? recent : listOperations(config);
  }

  async function sourcesOf({ path, version }: Asked): Promise<Sources> {
    const listed = await listWith(path);
    // A prediction is renamed into its folder, which changes that.
    const stored = signatureOf([journalOf(config), placeOf(config, "predictions")]);
    const models = await predictionsOf(config).soundness();
    const from = [version, listed, stored, models, await filesOf(config).all.read()];
    const last = kept.get(path);
    if (last?.from.every((own, i) => own === from[i])) return last.sources;
    const chosen = listed.filter((own) => own.path === path);
    const sources = onlyOf(path, await folderSources(config, listed, chosen));
    kept.set(path, { from, sources });
    return sources;
  }

  return (asked) => {
    const labels = datasetOf(placeOf(config, "labels"), () => sourcesOf(asked));
    return openStudy(asked.path, { labels, codebook: config.codebook });
  };
}
