// What people and files have labelled in every operation of the folder, quickly enough for a list of thousands.
import { distinct, inParallel } from "@surgkit/base/internal";
import type { LabelledOperation } from "@surgkit/datasets";
import type { NamedRecording } from "@surgkit/study";
import type { Config } from "../options.js";
import { signatureOf } from "../signature.js";
import { bytesOf, identitiesOf } from "../study/identities.js";
import { listOperations } from "../study/recordings.js";
import { agree, type Agreed } from "./agree.js";
import { filesOf, marksInFile, NO_SOURCES, tasksIn, type Files } from "./files.js";
import { journalOf } from "./journal.js";
import { perStudio } from "./per-studio.js";
import { ledgerOf, type MarkedFootage, type PersonTrack } from "./ledger.js";
import { predictionsOf } from "./predictions.js";
import type { Task } from "./schemas.js";
import { Vocabulary } from "./vocabulary.js";

export interface OperationLabels extends NamedRecording {
  /**
   * By task, for those of which anything is said. Excluded time is NOT taken out, and a file's mark may end at Infinity.
   * A mark with no class is time that was watched.
   */
  tasks: Map<Task, Agreed>;
  /** The people who have marks in it. */
  authors: string[];
  hasDisputes: boolean;
  /** When a person last edited it. */
  changed?: string;
  /** What the files of labels say of it, such as its patient. */
  inFiles?: LabelledOperation;
  marked?: MarkedFootage;
}

export interface LabelOverview {
  /** Its `tasks` are the study's, and it gives the present names of those in an older prediction. */
  vocabulary: Vocabulary;
  /** One for each of the folder's operations, in their order. */
  operations: OperationLabels[];
  files: Files;
  /** Why the files of labels could not be read. They are then left out. */
  failure?: Error;
}

/** By path. A video is looked into only if it has changed, and has the name or the size of footage that was marked. */
export async function findMarked(
  config: Config,
  recordings: readonly NamedRecording[],
): Promise<Map<string, MarkedFootage>> {
  const [{ footage }, identities] = [ledgerOf(config), identitiesOf(config)];
  const found = new Map<string, MarkedFootage>();
  if (footage.size === 0) return found;
  await identities.refresh();
  const sizes = new Set([...footage.values()].map(({ bytes }) => bytes));
  const names = new Set([...footage.values()].map(({ recording }) => recording));
  const look = async (path: string): Promise<void> => {
    const mayBe =
      footage.has((await identities.lastAt(path)) ?? "") ||
      names.has(path.slice(config.folder.length + 1)) ||
      sizes.has(await bytesOf(path));
    const marked = mayBe && footage.get(await identities.footageOf(path));
    if (marked) found.set(path, marked);
  };
  // What cannot be read says so when it is opened.
  await inParallel(recordings, { jobs: 4 }, ({ path }) => look(path).catch(() => undefined));
  await identities.keep();
  return found;
}

/** Each task's tracks that have marks. */
export function peopleIn(marked: MarkedFootage | undefined, vocabulary: Vocabulary): Map<Task, PersonTrack[]> {
  return new Map(
    [...(marked?.tracks ?? [])].flatMap(([stored, tracks]) => {
      const people = [...tracks.values()].filter(({ marks }) => marks.length > 0);
      const task = vocabulary.task(stored.name);
      return task && people.length > 0 ? [[task, people] as const] : [];
    }),
  );
}

export function labelsOfOperation(
  recording: NamedRecording,
  vocabulary: Vocabulary,
  { marked, inFiles }: Pick<OperationLabels, "marked" | "inFiles">,
): OperationLabels {
  const [people, filed] = [peopleIn(marked, vocabulary), marksInFile(inFiles?.labels ?? {}, vocabulary)];
  const tasks = new Map<Task, Agreed>();
  for (const task of vocabulary.tasks.filter((own) => people.has(own) || filed.has(own))) {
    const tracks = (people.get(task) ?? []).map(({ marks }) => marks);
    tasks.set(task, agree(tracks, filed.get(task) ?? [], task));
  }
  const tracks = [...people.values()].flat();
  const authors = distinct(tracks.map(({ author }) => author));
  const hasDisputes = [...tasks.values()].some(({ disputes }) => disputes.length > 0);
  const times = tracks.map((track) => track.changed).sort();
  return { ...recording, tasks, authors, hasDisputes, changed: times.at(-1), inFiles, marked };
}

/** A file that is being edited, or has gone, must not keep people from labelling. */
export async function filesAmong(
  config: Config,
  recordings: readonly NamedRecording[],
): Promise<Pick<LabelOverview, "files" | "failure">> {
  try {
    return { files: await filesOf(config).all.among(recordings) };
  } catch (error) {
    return { files: { sources: NO_SOURCES, labelled: new Map(), predicted: new Map() }, failure: error as Error };
  }
}

const latest = perStudio((): { basis: unknown[]; overview?: LabelOverview } => ({ basis: [] }));

/**
 * It opens no video that it has seen before, and gives the same object while nothing has changed. Give the operations if
 * you have just listed them.
 */
export async function labelOverview(config: Config, listed?: readonly NamedRecording[]): Promise<LabelOverview> {
  const recordings = listed ?? (await listOperations(config));
  const { files, failure } = await filesAmong(config, recordings);
  const predicted = await predictionsOf(config).tasks();
  const marked = await findMarked(config, recordings);
  const journal = signatureOf([journalOf(config)]);
  const ledger = ledgerOf(config);
  const basis = [recordings, files, journal, JSON.stringify(predicted), ...[...marked].flat()];
  const kept = latest(config);
  if (kept.overview && kept.basis.length === basis.length && kept.basis.every((own, i) => own === basis[i]))
    return kept.overview;
  const vocabulary = new Vocabulary(ledger, tasksIn(files.sources), predicted);
  const operations = recordings.map((own) =>
    labelsOfOperation(own, vocabulary, { marked: marked.get(own.path), inFiles: files.labelled.get(own.path) }),
  );
  kept.basis = basis;
  return (kept.overview = { vocabulary, operations, files, failure });
}
