// From a clip build's manifests to what VideoMAE takes.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { distinct, invalidArgument } from "@surgkit/base/internal";
import { readClipBuild, readClips, SURGBENCH_TASKS, type Clip, type WarningOptions } from "@surgkit/datasets";

/** SurgBench's 72 classes share one head, under names that `eval` knows. */
const SURGBENCH_CLASSES = SURGBENCH_TASKS.map(({ source, task, label }) => `${source}/${task}/${label}`);

const isSurgBench = ({ subset }: Clip): boolean => subset !== undefined;

export async function readManifests(files: readonly string[], { onWarning }: WarningOptions): Promise<Clip[]> {
  return (await Promise.all(files.map((file) => readClips(file, { onWarning })))).flat();
}

/** The clips of one task, which must be named if there are several. `remedy` says how. */
export async function readLabelledClips(
  files: readonly string[],
  task: string | undefined,
  remedy: string,
  options: WarningOptions,
): Promise<Clip[]> {
  const clips = await readManifests(files, options);
  if (clips.every(isSurgBench)) {
    if (task !== undefined && clips.length > 0)
      throw invalidArgument(
        `${files.join(", ")} holds SurgBench, whose classes share one head, and not the task ${task} alone.`,
      );
    return clips.map((clip) => ({
      ...clip,
      task: undefined,
      labels: clip.classIds.map((id) => SURGBENCH_CLASSES[id]!),
    }));
  }
  const tasks = distinct(clips.flatMap((clip) => clip.task ?? []));
  if (task === undefined ? tasks.length === 1 : tasks.includes(task))
    return clips.filter((clip) => clip.task === (task ?? tasks[0]));
  if (tasks.length === 0)
    throw invalidArgument(`${files.join(", ")} has no labels. Give a manifest such as train.jsonl or test.jsonl.`);
  throw invalidArgument(
    `${files.join(", ")} has clips for ${tasks.join(", ")}${task === undefined ? "" : `, and none for ${task}`}. ${remedy}`,
  );
}

/** All of the task's, in its source's order, so that a class that training lacks can still be tested. */
export async function classesOf(files: readonly string[], clips: readonly Clip[]): Promise<string[]> {
  if (clips.every(isSurgBench)) return SURGBENCH_CLASSES;
  const folders = files.map((file) => dirname(file)).filter((folder) => existsSync(join(folder, "build.json")));
  const builds = await Promise.all(folders.map((folder) => readClipBuild(folder)));
  const declared = builds.flatMap(({ classes }) => classes).filter(({ task }) => task === clips[0]!.task);
  return distinct([...declared.map(({ label }) => label), ...clips.flatMap(({ labels }) => labels).sort()]);
}
