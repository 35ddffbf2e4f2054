// Which pairs ask about footage that has been excluded since their set was built.
import { statSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { append, distinct, groupBy, some } from "@surgkit/base/internal";
import { openRecording, type Recording, type Span } from "@surgkit/video";
import { countBelow, internalsOf, positionsIn, readManifest, subtract } from "@surgkit/video/internal";
import { foldersNear, realFilesOf, reopenRecording } from "../building/withdrawal.js";
import { HOSPITAL_LOADERS } from "../hospital/archive.js";
import { unlessUnreadable } from "../records/footage.js";
import type { Question } from "../records/question.js";
import type { WarningOptions } from "../tables/columns.js";
import { restsOnWholeSpan } from "./tasks.js";

export interface WithdrawnQuestions {
  /** No frame is left of their span, `support` or keyframe, or their answer rests on all of a span that has lost some. */
  withdrawn: Question[];
  /** Rows of version 1 whose operation's manifest could not be found. */
  unchecked: Question[];
}

/** Finds the manifests that list a file, and reads each manifest and each neighbourhood once. */
class ManifestFinder {
  readonly #searched = new Set<string>();
  readonly #read = new Set<string>();
  readonly #byFile = new Map<string, string[]>();

  async find(files: readonly string[], around: readonly string[]): Promise<Set<string>> {
    for (const place of around) await this.#search(place);
    return new Set(files.flatMap((file) => this.#byFile.get(file) ?? []));
  }

  async #search(place: string): Promise<void> {
    if (this.#searched.has(dirname(place))) return;
    this.#searched.add(dirname(place));
    for (const [folder, names] of await foldersNear(place)) {
      const manifests = names.filter((name) => /\.surgkit\.json$/i.test(name)).map((name) => join(folder, name));
      for (const manifest of manifests.filter((path) => !this.#read.has(path))) {
        this.#read.add(manifest);
        // One that lists no files is a file's own, which applies already, and says nothing of an operation's.
        const { files = [] } = (await readManifest(manifest).catch(unlessUnreadable)) ?? {};
        for (const { path } of files) append(this.#byFile, await realpath(path).catch(() => path), manifest);
      }
    }
  }
}

/**
 * A set of version 1 copied its operation's manifest, and does not say from where, or whether there was one. Opening
 * the original has it remembered, and so applied from now on. False if there may have been one, and none is found.
 */
async function openLegacyManifests(
  { video, provenance }: Question,
  finder: ManifestFinder,
  signal?: AbortSignal,
): Promise<boolean> {
  const files = await realFilesOf(video);
  // Only these loaders' recordings may be manifests.
  const isOwn = HOSPITAL_LOADERS.includes(provenance?.dataset ?? "");
  const manifests = await finder.find(files, [
    dirname(dirname(video)),
    ...(isOwn ? files.map((file) => dirname(file)) : []),
  ]);
  for (const manifest of manifests) await openRecording(manifest, { signal }).catch(unlessUnreadable);
  return manifests.size > 0 || files.length === 0 || !isOwn;
}

/**
 * Whether a span has lost frames since a set of version 1 was built. What was hidden then is in the set's own manifest,
 * or in one that is older than that.
 */
function lossesOf(recording: Recording, video: string): (span: Span) => boolean {
  const changed = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  const parts = internalsOf(recording).parts.map(({ source: { times }, place, rules, allowed }) => {
    const known = rules
      .filter(({ manifest }) => changed(manifest.path) <= changed(video))
      .flatMap(({ manifest, start }) =>
        [...manifest.exclude, ...manifest.skip].map((span) => positionsIn(times, span, start)),
      );
    return { times, place, kept: [...allowed, ...known] };
  });
  return (span) =>
    parts.some(({ times, place, kept }) => subtract(positionsIn(times, span, place.start), kept).length > 0);
}

/** Those of one recording's pairs. None where it cannot be read, which whoever uses it will report. */
async function withdrawnFrom(video: string, questions: Question[], signal?: AbortSignal): Promise<Question[]> {
  const recording = await reopenRecording(video, { signal });
  if (!recording) return [];
  if (recording === "excluded") return questions;
  const frames = recording.sample(recording.frameCount);
  const [times, indices] = [frames.map(({ time }) => time), frames.map(({ index }) => index)];
  const count = ({ from, to }: Span): number => countBelow(times, to) - countBelow(times, from);
  const hasLost = lossesOf(recording, video);
  return questions.filter((question) => {
    const { span = { from: 0, to: Infinity }, support, provenance } = question;
    const [keyframe, built] = [provenance?.keyframe, provenance?.frames];
    const lacksSupport = support !== undefined && support.spans.length > 0 && !support.spans.some(count);
    const lacksKeyframe = typeof keyframe === "number" && indices[countBelow(indices, keyframe)] !== keyframe;
    const lacksPart = restsOnWholeSpan(question) && (typeof built === "number" ? count(span) < built : hasLost(span));
    return count(span) === 0 || lacksSupport || lacksKeyframe || lacksPart;
  });
}

/** Checks the pairs of built sets against today's exclusions. It opens each recording once, and decodes nothing. */
export async function findWithdrawnQuestions(
  questions: readonly Question[],
  { signal }: TaskOptions = {},
): Promise<WithdrawnQuestions> {
  const built = questions.filter(
    ({ video }) => basename(dirname(video)) === "recordings" && /(?<!\.surgkit)\.json$/i.test(video),
  );
  const [withdrawn, unchecked]: [Question[][], Question[][]] = [[], []];
  const finder = new ManifestFinder();
  for (const [video, own] of groupBy(built, ({ video }) => video)) {
    if (!own[0]!.sourceIds && !(await openLegacyManifests(own[0]!, finder, signal))) unchecked.push(own);
    withdrawn.push(await withdrawnFrom(video, own, signal));
  }
  return { withdrawn: withdrawn.flat(), unchecked: unchecked.flat() };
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
    const operations = some(distinct(unchecked.map(({ operation, video }) => operation ?? video)), 3);
    onWarning(
      `${unchecked.length} pairs of ${name} could not be checked against their operations' manifests, since none ` +
        `was found (${operations}). If there are any, what they have excluded since may be shown. ${remedy}`,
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
