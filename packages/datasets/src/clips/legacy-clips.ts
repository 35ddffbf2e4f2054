// Clips of version 1 record no id. Their recording is found by its name, or by what their build's journal says of it.
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { TaskOptions } from "@surgkit/base";
import { digestJson, distinct, groupBy, keysAtHand } from "@surgkit/base/internal";
import { listExclusions, type Recording } from "@surgkit/video";
import { IMAGE_EXTENSION, internalsOf, subtract } from "@surgkit/video/internal";
import { foldersNear, reopenRecording } from "../building/withdrawal.js";
import { reveal } from "../records/pseudonyms.js";
import { readCuts } from "./folder.js";
import type { Clip } from "./manifest.js";

type Verdict = "excluded" | "masked" | "unchecked" | undefined;

interface ClipStatus {
  verdict: Verdict;
  /** Only where the journal shows that the recording is still the one that the clip was cut from. */
  sourceIds?: string[];
}

type Part = ReturnType<typeof internalsOf>["parts"][number];
type Range = Part["allowed"][number];

interface Place {
  path: string;
  prefix?: string;
}

/** A recording that a clip may be from. It has no `recording` where every frame is excluded. */
interface Candidate {
  recording?: Recording;
  /** The digests that the journal may hold for it, and for each whether today's masks and crop were applied. */
  digests: Map<string, boolean>;
}

/** The build's folder. */
export const buildOf = (clipFile: string): string => dirname(dirname(dirname(clipFile)));

const wholeOf = ({ source }: Part): Range => ({ start: 0, end: source.times.length });
const gapsOf = (part: Part): Range[] => subtract(wholeOf(part), part.allowed);

const MOST_GUESSES = 256;

/** The gaps that a recording may have had before some of today's were added. */
function earlierGaps(gaps: readonly Range[]): (readonly Range[])[] {
  const guesses = [gaps];
  for (const gap of gaps) {
    const bases = guesses.length < MOST_GUESSES ? guesses : [gaps];
    guesses.push(...bases.map((guess) => guess.filter((other) => other !== gap)));
  }
  return [...guesses, []];
}

/** Version 1 listed a mask as often as manifests gave it. */
function listedMasks({ rules, masks }: Part): Part["masks"] {
  const listed = rules.flatMap(({ manifest }) => manifest.masks);
  return [...listed, ...masks.filter((mask) => !listed.some((other) => isDeepStrictEqual(mask, other)))];
}

/** What a journal of version 1 would have hashed of a recording. Sizes and times outlast a rename or a move. */
function digestsOf(recording: Recording, shortSide: unknown): Candidate["digests"] {
  const parts = internalsOf(recording).parts.map((part) => {
    const { path, names } = part.source;
    const stats = (names?.map((name) => join(path, name)) ?? [path]).map((file) => statSync(file));
    const files = stats.map(({ size, mtimeMs }) => `${size} ${Math.floor(mtimeMs / 1000)},`).join("");
    return { part, files, gaps: gapsOf(part) };
  });
  const digests = new Map<string, boolean>();
  for (const guess of earlierGaps(parts.flatMap(({ gaps }) => gaps))) {
    // With no masks or crop the two digests are equal, and the later entry stands.
    for (const isMasked of [false, true]) {
      const hash = createHash("sha256");
      for (const { part, files, gaps } of parts) {
        const { start, firstIndex } = part.place;
        const allowed = subtract(
          wholeOf(part),
          gaps.filter((gap) => guess.includes(gap)),
        );
        const hiding = isMasked ? [listedMasks(part), part.crop] : [[], undefined];
        hash.update(JSON.stringify([{ start, firstIndex }, part.source.duration, allowed, ...hiding])).update(files);
      }
      digests.set(digestJson([hash.digest("hex"), shortSide]), isMasked);
    }
  }
  return digests;
}

async function candidateAt(
  { path, prefix }: Place,
  shortSide: unknown,
  signal?: AbortSignal,
): Promise<Candidate | undefined> {
  const recording = await reopenRecording(path, { prefix, signal });
  if (recording === "excluded") return { digests: new Map() };
  return recording && { recording, digests: digestsOf(recording, shortSide) };
}

/** Where `source` would be, in each of the folders. Its last part may be a still, or a prefix in a folder of frames. */
function placesOf(source: string, folders: ReadonlyMap<string, readonly string[]>): Place[] {
  const first = source.split("/")[0]!;
  return [...folders].flatMap(([folder, names]): Place[] => {
    if (first !== ".." && !names.includes(first)) return [];
    const path = join(folder, source);
    if (existsSync(path) && !IMAGE_EXTENSION.test(path)) return [{ path }];
    const prefix = basename(path);
    return folders.get(dirname(path))?.some((name) => name.startsWith(prefix)) ? [{ path: dirname(path), prefix }] : [];
  });
}

/** Another recording of the same name is unlikely to have the clip's frames at the clip's times. */
function fits(recording: Recording, { sourceFrames, sourceSpan }: Clip): boolean {
  const partOf = (index: number): Part | undefined =>
    internalsOf(recording).parts.find((part) => part.positionOf(index) !== undefined);
  const part = partOf(sourceFrames.first);
  if (!part || !partOf(sourceFrames.last)) return false;
  // A folder's rate may have come from its dataset.
  if (part.source.names) return true;
  return Math.abs(part.place.start + part.source.times[part.positionOf(sourceFrames.first)!]! - sourceSpan.from) < 1e-3;
}

/** Pixels cannot show that a mask was applied, since what it hides may be dark or brief. Only the journal can. */
function judge({ sourceFrames: { first, last } }: Clip, { recording, digests }: Candidate, cutFrom: string): Verdict {
  if (!recording) return "excluded";
  const { parts } = internalsOf(recording);
  const meetsGap = (part: Part): boolean =>
    gapsOf(part).some(({ start, end }) => part.indexAt(start) <= last && part.indexAt(end - 1) >= first);
  if (parts.some(meetsGap)) return "excluded";
  const hides = parts.some(({ masks, crop }) => masks.length > 0 || crop);
  return hides && !digests.get(cutFrom) ? "masked" : undefined;
}

/** What today's exclusions say of each clip. One whose recording cannot be found is `unchecked`. */
export async function checkLegacyClips(
  clips: readonly Clip[],
  { key, signal }: { key?: string | true } & TaskOptions,
): Promise<Map<Clip, ClipStatus>> {
  const statuses = new Map<Clip, ClipStatus>();
  if (clips.length === 0) return statuses;
  const keys = await keysAtHand(key);
  // The recordings that have exclusions, and the manifests that gave them, which may join several files.
  const paths = (await listExclusions({ signal })).flatMap(({ path, manifest }) => [path, manifest]);
  const remembered = distinct(paths).map((path) => ({ path }));
  for (const [build, built] of groupBy(clips, ({ video }) => buildOf(video))) {
    const [folders, { shortSide, cuts }] = [await foldersNear(build), await readCuts(build)];
    const opened = new Map<string, Candidate | undefined>();
    const open = async (places: readonly Place[]): Promise<Candidate[]> => {
      const names = new Map(places.map((place) => [`${place.path}\0${place.prefix ?? ""}`, place]));
      for (const [name, place] of names)
        if (!opened.has(name)) opened.set(name, await candidateAt(place, shortSide, signal));
      return [...names.keys()].flatMap((name) => opened.get(name) ?? []);
    };
    const cutFromOf = ({ video }: Clip): string => cuts.get(digestJson(relative(build, video))) ?? "";
    for (const own of groupBy(built, (clip) =>
      [dirname(clip.video), clip.source, cutFromOf(clip)].join("\0"),
    ).values()) {
      const [{ source }, cutFrom] = [reveal(own[0]!, keys), cutFromOf(own[0]!)];
      const isSource = ({ digests }: Candidate): boolean => digests.has(cutFrom);
      const namesakes = remembered.filter(({ path }) => path.endsWith(`/${source.replace(/^(\.\.\/)+/, "")}`));
      const named = await open([...placesOf(source, folders), ...namesakes]);
      const certain = named.find(isSource) ?? (cutFrom ? (await open(remembered)).find(isSource) : undefined);
      const found = certain
        ? [certain]
        : named.filter(({ recording }) => !recording || own.every((clip) => fits(recording, clip)));
      const sourceIds = certain && [...certain.recording!.sourceIds];
      for (const clip of own) {
        const verdicts = found.map((candidate) => judge(clip, candidate, cutFrom));
        statuses.set(clip, { verdict: found.length === 0 ? "unchecked" : verdicts.find(Boolean), sourceIds });
      }
    }
  }
  return statuses;
}
