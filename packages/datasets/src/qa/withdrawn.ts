// Which pairs ask about footage that has been excluded since their set was built.
import { realpath } from "node:fs/promises";
import { basename, dirname, join, parse } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { groupBy, some } from "@surgkit/base/internal";
import { listSources, openRecording, type FrameRef, type Span } from "@surgkit/video";
import { countBelow } from "@surgkit/video/internal";
import { isHidden, unlessUnreadable } from "../footage.js";
import { idKey } from "../ids.js";
import { foldersNear } from "../nearby.js";
import type { Question } from "../question.js";
import type { WarningOptions } from "../tables/unread.js";

export interface WithdrawnQuestions {
  /** No frame is left of their span, of their `support`, or of the keyframe that their writer saw. */
  withdrawn: Question[];
  /** Rows of version 1 whose operation's manifest could not be found. */
  unchecked: Question[];
}

async function filesOf(manifest: string): Promise<string[]> {
  const files = (await listSources(manifest).catch(unlessUnreadable)) ?? [];
  return Promise.all(files.map((file) => realpath(file).catch(() => file)));
}

/** The manifests around a set, by each file that they list. */
async function manifestsNear(set: string): Promise<Map<string, { manifest: string }[]>> {
  const listed: { file: string; manifest: string }[] = [];
  for (const [folder, names] of await foldersNear(set)) {
    for (const name of names.filter((name) => /\.surgkit\.json$/i.test(name))) {
      const manifest = join(folder, name);
      for (const file of await filesOf(manifest)) listed.push({ file, manifest });
    }
  }
  return groupBy(listed, ({ file }) => file);
}

/**
 * A set of version 1 copied its operation's manifest, and does not say from where. Opening the original has it
 * remembered, and so applied from now on. False if there must have been one, and none is found.
 */
async function recallManifests(
  { video, operation = "", provenance }: Question,
  near: ReadonlyMap<string, { manifest: string }[]>,
  signal?: AbortSignal,
): Promise<boolean> {
  const files = await filesOf(video);
  const manifests = new Set(files.flatMap((file) => near.get(file) ?? []).map(({ manifest }) => manifest));
  for (const manifest of manifests) await openRecording(manifest, { signal }).catch(unlessUnreadable);
  if (manifests.size > 0 || files.length === 0) return true;
  // A table names either a manifest, or the file itself.
  const isFile = files.length === 1 && idKey(basename(operation)).startsWith(idKey(parse(files[0]!).name));
  return provenance?.dataset !== "table" || isFile;
}

/** Undefined where the recording cannot be read, which whoever uses it will report. */
async function allowedFrames(video: string, signal?: AbortSignal): Promise<FrameRef[] | undefined> {
  try {
    const recording = await openRecording(video, { signal });
    return recording.sample(recording.frameCount);
  } catch (error) {
    if (isHidden(error)) return [];
    unlessUnreadable(error);
    return undefined;
  }
}

/** Checks the pairs of built sets against today's exclusions. It opens each recording once, and decodes nothing. */
export async function findWithdrawnQuestions(
  questions: readonly Question[],
  { signal }: TaskOptions = {},
): Promise<WithdrawnQuestions> {
  const built = questions.filter(
    ({ video }) => basename(dirname(video)) === "recordings" && /(?<!\.surgkit)\.json$/i.test(video),
  );
  const [withdrawn, unchecked] = [new Set<Question>(), new Set<Question>()];
  const near = new Map<string, Awaited<ReturnType<typeof manifestsNear>>>();
  for (const [video, own] of groupBy(built, ({ video }) => video)) {
    if (!own[0]!.sourceIds) {
      const set = dirname(dirname(video));
      if (!near.has(set)) near.set(set, await manifestsNear(set));
      if (!(await recallManifests(own[0]!, near.get(set)!, signal))) for (const each of own) unchecked.add(each);
    }
    const frames = await allowedFrames(video, signal);
    if (!frames) continue;
    const [times, indices] = [frames.map(({ time }) => time), frames.map(({ index }) => index)];
    const shows = ({ from, to }: Span): boolean => countBelow(times, to) > countBelow(times, from);
    for (const question of own) {
      const {
        span = { from: 0, to: Infinity },
        support,
        provenance: { keyframe } = { keyframe: undefined },
      } = question;
      const lacksSupport = support !== undefined && support.spans.length > 0 && !support.spans.some(shows);
      const lacksKeyframe = typeof keyframe === "number" && indices[countBelow(indices, keyframe)] !== keyframe;
      if (!shows(span) || lacksSupport || lacksKeyframe) withdrawn.add(question);
    }
  }
  return { withdrawn: [...withdrawn], unchecked: [...unchecked] };
}

/** `name` is the file or folder that they came from. */
export async function withoutWithdrawn(
  name: string,
  questions: Question[],
  options: TaskOptions & WarningOptions,
): Promise<Question[]> {
  const { onWarning = (text: string) => process.emitWarning(text) } = options;
  const { withdrawn, unchecked } = await findWithdrawnQuestions(questions, options);
  const remedy = 'Run the "surgkit data build qa" command that made the set again. Its reviews are kept.';
  if (unchecked.length > 0) {
    const operations = some([...new Set(unchecked.map(({ operation, video }) => operation ?? video))], 3);
    onWarning(
      `${unchecked.length} pairs of ${name} could not be checked against their operations' manifests, which were ` +
        `not found (${operations}). ${remedy}`,
    );
  }
  if (withdrawn.length === 0) return questions;
  const ids = some(
    withdrawn.map(({ id }) => id),
    3,
  );
  onWarning(`Left out ${withdrawn.length} pairs of ${name}, whose footage has since been excluded (${ids}). ${remedy}`);
  const gone = new Set(withdrawn);
  return questions.filter((question) => !gone.has(question));
}
