import { relative, resolve } from "node:path";
import type { NamedRecording } from "@surgkit/study";
import { exportLabels, type Exported } from "../labels/export.js";
import { filesOf, NO_SOURCES, tasksIn } from "../labels/files.js";
import { planImport, readImport } from "../labels/import.js";
import { ledgerOf } from "../labels/ledger.js";
import { planMarks } from "../labels/mark-edits.js";
import { Mirror } from "../labels/mirror.js";
import { findMarked } from "../labels/overview.js";
import { predictionsOf } from "../labels/predictions.js";
import type {
  Imported,
  LabelEdit,
  LabelExport,
  LabelImport,
  RecordingLabels,
  TaskEdit,
  Tasks,
} from "../labels/schemas.js";
import { planTaskEdit } from "../labels/task-edits.js";
import { labelsOfRecording, troubleIn, type Located } from "../labels/tracks.js";
import { Vocabulary } from "../labels/vocabulary.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { bytesOf, identitiesOf } from "../study/identities.js";
import { listOperations } from "../study/recordings.js";

/** How soon a recording that is renamed has its new name in the folder of labels, while a page is open. */
const RELIST_MILLISECONDS = 3000;

export type LabelJobs = {
  tasks: () => Promise<Tasks>;
  editTasks: (edit: TaskEdit) => Promise<Tasks>;
  labels: (located: Located) => Promise<RecordingLabels>;
  edit: (input: { edit: LabelEdit; located: Located }) => Promise<void>;
  export: (input: LabelExport & { located?: Located }, task: JobTask) => Promise<Exported>;
  import: (input: LabelImport & { located?: Located }, task: JobTask) => Promise<Imported>;
  isSaved: (id: string) => Promise<boolean>;
  /** Where the recording is now that last had this name. */
  movedTo: (recording: string) => Promise<string | null>;
  /** Brings the folder of labels up to date, as after a kill. */
  mirror: () => Promise<void>;
};

export function createJobs(config: Config): LabelJobs {
  const [mirror, identities] = [new Mirror(config), identitiesOf(config)];
  let mirrored: readonly NamedRecording[] | undefined;

  /** A recent list, unless that lacks `path`. */
  async function operations(path?: string): Promise<NamedRecording[]> {
    const recent = await listOperations(config, RELIST_MILLISECONDS);
    const all = path === undefined || recent.some((own) => own.path === path) ? recent : await listOperations(config);
    if (all !== mirrored) void mirror.update((mirrored = all));
    return all;
  }

  /** What files and models bring is read first, since nothing may be awaited between reading the ledger and adding to it. */
  async function vocabularyMaker(): Promise<{ make: () => Vocabulary; failure?: Error }> {
    let failure: Error | undefined;
    const sources = await filesOf(config)
      .all.read()
      .catch((error: unknown) => void (failure = error as Error));
    const predicted = await predictionsOf(config).tasks();
    return { make: () => new Vocabulary(ledgerOf(config), tasksIn(sources ?? NO_SOURCES), predicted), failure };
  }

  async function tasks(): Promise<Tasks> {
    const { make, failure } = await vocabularyMaker();
    return { tasks: make().tasks, notices: troubleIn(ledgerOf(config), failure) };
  }

  return {
    tasks,

    async editTasks(edit) {
      const { make } = await vocabularyMaker();
      await ledgerOf(config).save(edit, () => ({ steps: planTaskEdit(make(), edit.change) }));
      await mirror.update(await operations());
      return tasks();
    },

    labels: async (located) => labelsOfRecording(config, located, await operations(located.path)),

    async edit({ edit, located }) {
      const { path } = located;
      const { id: footage } = await identities.of(path);
      const place = {
        footage,
        recording: relative(config.folder, path),
        bytes: await bytesOf(path),
        person: edit.person ?? edit.author,
      };
      const { make } = await vocabularyMaker();
      await ledgerOf(config).save(edit, () => ({ steps: planMarks(make(), place, edit.changes, located) }));
      await mirror.update(await operations(path));
    },

    export: (input, task) => exportLabels(config, input, task),

    async import(input, task) {
      const recordings = await listOperations(config);
      const read = ledgerOf(config).has(input.id) ? undefined : await readImport(config, input, recordings, task);
      const { make } = await vocabularyMaker();
      const report = await ledgerOf(config).save(input, () => planImport(make(), read!));
      await mirror.update(recordings);
      return report ?? { imported: [], notices: [] };
    },

    isSaved: (id) => Promise.resolve(ledgerOf(config).has(id)),

    async movedTo(recording) {
      const marked = ledgerOf(config).footage.get((await identities.lastAt(resolve(config.folder, recording))) ?? "");
      const found = [...(await findMarked(config, await listOperations(config)))].find(([, own]) => own === marked);
      return found ? relative(config.folder, found[0]) : null;
    },

    mirror: async () => mirror.update(await listOperations(config)),
  };
}
