import { statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { NamedRecording } from "@surgkit/study";
import { ApiError } from "../api-error.js";
import { exportLabels, type Exported } from "../labels/export.js";
import { filesOf, NO_SOURCES, tasksIn } from "../labels/files.js";
import { planImport, readImport } from "../labels/import.js";
import { ledgerOf } from "../labels/ledger.js";
import { planMarks } from "../labels/mark-edits.js";
import { Mirror } from "../labels/mirror.js";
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
import { bytesOf, identitiesOf, idIn } from "../study/identities.js";
import { listOperations } from "../study/recordings.js";

/** How soon a recording that is renamed has its new name in the folder of labels, while a page is open. */
const RELIST_MILLISECONDS = 3000;

export type LabelJobs = {
  tasks: () => Promise<Tasks>;
  editTasks: (edit: TaskEdit) => Promise<Tasks>;
  labels: (located: Located) => Promise<RecordingLabels>;
  /** False, with nothing saved, if the edit is of other footage. */
  edit: (input: { edit: LabelEdit; located: Located }) => Promise<boolean>;
  export: (input: LabelExport & { located?: Located }, task: JobTask) => Promise<Exported>;
  import: (input: LabelImport & { located?: Located }, task: JobTask) => Promise<Imported>;
  isSaved: (id: string) => Promise<boolean>;
  /** What the footage of an edit is called now. It may have waited in a browser while that was renamed. */
  whereIs: (edit: Pick<LabelEdit, "recording" | "footage">) => Promise<string>;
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
      const footage = await identities.footageOf(path);
      if (footage !== (edit.footage ?? footage)) return false;
      const place = {
        footage,
        recording: relative(config.folder, path),
        bytes: await bytesOf(path),
        person: edit.person ?? edit.author,
      };
      const { make } = await vocabularyMaker();
      await ledgerOf(config).save(edit, () => ({ steps: planMarks(make(), place, edit.changes, located) }));
      await mirror.update(await operations(path));
      return true;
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

    async whereIs({ recording, footage }) {
      const path = resolve(config.folder, recording);
      const wanted = footage ?? (await identities.lastAt(path));
      if (wanted === undefined) return recording;
      const isWanted = async (own: string): Promise<boolean> =>
        (await identities.of(own)).id === idIn(wanted) && (await identities.footageOf(own)) === wanted;
      // Renaming a file marks it as changed, and looking into one for the first time takes a moment.
      const changed = (own: string): number => statSync(own, { throwIfNoEntry: false })?.ctimeMs ?? 0;
      const all = (await listOperations(config)).map((own) => ({ path: own.path, time: changed(own.path) }));
      for (const own of all.sort((a, b) => b.time - a.time))
        if (await isWanted(own.path).catch(() => false)) return relative(config.folder, own.path);
      const problem = `The recording that was called ${recording} is no longer in the folder`;
      throw new ApiError(404, "FILE_NOT_FOUND", `${problem}. Put it back, under any name.`);
    },

    mirror: async () => mirror.update(await listOperations(config)),
  };
}
