// Reading and changing what a recording's own manifest hides.
import { existsSync } from "node:fs";
import { dirname, relative } from "node:path";
import { groupBy, invalidArgument, messageOf, withLock, writeAtomically } from "@surgkit/base/internal";
import { hiddenSpans } from "../hidden-spans.js";
import type { Rectangle } from "../image/image.js";
import { Part } from "../part.js";
import { internalsOf, type OpenedRecording, type Recording } from "../recording.js";
import { listExclusions, type RememberedExclusion } from "../registry/list.js";
import { refresh } from "../registry/refresh.js";
import { footageId } from "../source.js";
import { isFolder, SourceOpener } from "../source-opener.js";
import { addSeconds, type Span } from "../time.js";
import { canonical, ManifestFinder } from "./finder.js";
import { linkTarget } from "./link.js";
import {
  emptyManifest,
  hasSpans,
  MANIFEST_FORMAT,
  parseManifest,
  readManifestText,
  withoutEach,
  type Manifest,
} from "./manifest.js";

export interface Exclusions {
  exclude: Span[];
  /** In pixels of the whole frame, before any crop. */
  masks: Rectangle[];
}

export interface OwnExclusions extends Exclusions {
  /** The file that holds them, or that would. */
  manifest: string;
  /** The part of the whole frame that the recording's frames show. */
  visible: Rectangle;
  /** Whether this manifest, or another that applies, excludes, masks or crops anything. */
  hidesAnything: boolean;
  /** Each run of frames that is left out, for whatever reason, up to the next frame that is not. */
  hidden: Span[];
  /** What other manifests hide of the same footage, wherever they are or were. */
  remembered: RememberedExclusion[];
}

type Copies = Manifest["copied"];

const isEmpty = ({ exclude, masks }: Exclusions): boolean => exclude.length + masks.length === 0;

/** One that lists files has another clock than a single file's, so it is changed only where it is the one opened. */
async function ownManifest(path: string): Promise<string> {
  const folder = await isFolder(path);
  if (!folder && /\.json$/i.test(path)) return canonical(linkTarget(path, await textOf(path)) ?? path);
  const matches = await new ManifestFinder().matchesFor({ path }, folder);
  const own = matches.find(({ manifest }) => !manifest.files)?.manifest.path;
  return canonical(own ?? `${await canonical(path)}.surgkit.json`);
}

const textOf = async (manifest: string): Promise<string> =>
  existsSync(manifest) ? readManifestText(manifest) : JSON.stringify(emptyManifest());

/** What the recording's own manifest excludes and masks. */
export async function readExclusions(recording: Recording): Promise<OwnExclusions> {
  const [opened, manifest] = [internalsOf(recording), await ownManifest(recording.path)];
  const { exclude, masks } = parseManifest(manifest, await textOf(manifest));
  const hidesAnything = opened.parts.some(
    ({ rules, remembered, masks, crop }) =>
      crop !== undefined ||
      masks.length > 0 ||
      remembered.some(({ positions }) => positions.length > 0) ||
      rules.some((rule) => hasSpans(rule.manifest)),
  );
  const visible = { x: 0, y: 0, ...opened.parts[0]!.size };
  const remembered: RememberedExclusion[] = [];
  for (const entry of await listExclusions({ recording }))
    if (!entry.inManifest || (await canonical(entry.manifest)) !== manifest) remembered.push(entry);
  return { manifest, exclude, masks, visible, hidesAnything, hidden: hiddenSpans(opened), remembered };
}

/** The rate that a folder was opened at. A video has none. */
function rateOf({ source: { indices, duration }, rules }: Part): number[] {
  if (!indices) return [];
  const declared = rules.find(({ manifest }) => manifest.fps !== undefined)?.manifest.fps;
  const count = indices.at(-1)! + 1;
  const rounded = Number((count / duration).toPrecision(12));
  return [declared ?? (count / rounded === duration ? rounded : count / duration)];
}

/** A manifest that excludes a span and gives no rate goes by 1, and no folder opens at a rate that one disputes. */
function rateToWrite(path: string, parts: readonly Part[]): { fps?: number } {
  const [fps = 1, other] = new Set(parts.flatMap(rateOf));
  if (other === undefined) return fps === 1 ? {} : { fps };
  throw invalidArgument(`The folders of ${path} differ in frame rate. Open each one to exclude its spans.`);
}

/** Says that spans are on a split stream's one clock, unless the manifest has some that may be older. */
export function clockToWrite(manifest: Manifest | undefined, parts: readonly Part[]): object {
  const isJoined = manifest?.joined ?? (parts.some(({ source }) => source.piece) && !(manifest && hasSpans(manifest)));
  return isJoined ? MANIFEST_FORMAT.stamp({ joined: true }) : {};
}

/** The keys that say which entries are copies. An entry that has been removed is no longer one. */
function copiesToWrite(file: string, copied: Copies, { exclude, masks }: Exclusions): object {
  const still = <T>(copies: readonly T[], all: readonly T[]): T[] => withoutEach(copies, withoutEach(copies, all));
  const left = copied.map((copy) => ({
    ...copy,
    source: relative(dirname(file), copy.source),
    exclude: still(copy.exclude, exclude),
    masks: still(copy.masks, masks),
  }));
  return left.length > 0 ? MANIFEST_FORMAT.stamp({ copied: left }) : { copied: undefined };
}

/** Rewrites `file`, the own manifest of `path`, if `check` accepts what it would say. The caller holds its lock. */
async function rewrite(
  file: string,
  { path, parts }: Pick<OpenedRecording, "path" | "parts">,
  change: (current: Manifest) => Exclusions & { copied?: Copies },
  check?: (manifest: Manifest) => Promise<void>,
): Promise<[before: Manifest, after: Manifest]> {
  const before = await textOf(file);
  const current = parseManifest(file, before);
  if (!/\.json$/i.test(path) && current.files && (current.files.length > 1 || current.files[0]!.gap > 0)) {
    throw invalidArgument(`${path} is a part of ${file}. Open that to change what is excluded.`);
  }
  const { exclude, masks, copied = current.copied } = change(current);
  const rate = exclude.length > 0 ? rateToWrite(path, parts) : {};
  const clock = current.files && clockToWrite(current, parts);
  const text = `${JSON.stringify({ ...(JSON.parse(before) as object), ...rate, ...clock, exclude, masks, ...copiesToWrite(file, copied, { exclude, masks }) }, null, 2)}\n`;
  const manifest = parseManifest(file, text);
  await check?.(manifest);
  await writeAtomically(file, text);
  // It may have grown past the size that is read.
  await readManifestText(file).catch(async (error: unknown) => {
    await writeAtomically(file, before);
    throw error;
  });
  return [current, manifest];
}

/** As opening would, so that no change leaves a recording that cannot be opened to undo it. */
async function checkOpens({ path, parts }: OpenedRecording, manifest: Manifest): Promise<void> {
  const changed = await Promise.all(
    parts.map(async ({ source, place, rules, remembered }) => {
      const paths = await Promise.all(rules.map((rule) => canonical(rule.manifest.path)));
      const own = [...rules.filter((_, i) => paths[i] !== manifest.path), { manifest, start: place.start }];
      const origins = await Promise.all(remembered.map((other) => canonical(other.manifest)));
      const others = remembered.filter((_, i) => origins[i] !== manifest.path);
      return new Part(source, place, own, others);
    }),
  );
  if (changed.every(({ allowed }) => allowed.length === 0)) {
    throw invalidArgument(`That would exclude all of ${path}. Leave some of it, or move the recording away.`);
  }
}

/** What an operation hides of one file, on that file's clock. `parts` are its places in the operation. */
function exclusionsWithin({ exclude, masks }: Exclusions, parts: readonly Part[]): Exclusions {
  const spans = parts.flatMap(({ place: { start }, source: { duration } }) =>
    exclude.map(({ from, to }) => ({
      from: Math.max(0, addSeconds(from, -start)),
      to: Math.min(duration, addSeconds(to, -start)),
    })),
  );
  return { exclude: spans.filter(({ from, to }) => from < to), masks };
}

/** Replaces the copies of the operation at `source`, and leaves the file's own entries, even equal ones. */
function withCopies(own: Manifest, source: string, was: Exclusions, is: Exclusions): Exclusions & { copied: Copies } {
  // The operation's manifest may have moved since the copies were made.
  const isOurs = ({ source: other, exclude, masks }: Copies[number]): boolean =>
    other === source ||
    (!existsSync(other) && withoutEach(exclude, was.exclude).length + withoutEach(masks, was.masks).length === 0);
  const old = own.copied.filter(isOurs);
  const stale = { exclude: old.flatMap(({ exclude }) => exclude), masks: old.flatMap(({ masks }) => masks) };
  return {
    exclude: [...withoutEach(own.exclude, stale.exclude), ...is.exclude],
    masks: [...withoutEach(own.masks, stale.masks), ...is.masks],
    copied: [...withoutEach(own.copied, old), ...(isEmpty(is) ? [] : [{ source, ...is }])],
  };
}

/** Repeats an operation's change for each file that would not find its manifest. Returns what could not be done. */
async function carryToFiles({ parts }: OpenedRecording, before: Manifest, after: Manifest): Promise<string[]> {
  const [finder, notices] = [new ManifestFinder(), [] as string[]];
  const listed = (after.files ?? []).map((place, rank) => ({ place, part: parts[rank]! }));
  for (const group of groupBy(listed, ({ place }) => JSON.stringify([place.path, place.prefix])).values()) {
    const [{ path, prefix }, own] = [group[0]!.place, group.map(({ part }) => part)];
    try {
      const [was, is] = [exclusionsWithin(before, own), exclusionsWithin(after, own)];
      if ((isEmpty(was) && isEmpty(is)) || own[0]!.source.times.length === 0) continue;
      const matches = await finder.matchesFor({ path: await canonical(path), prefix }, await isFolder(path));
      if ((await Promise.all(matches.map(({ manifest }) => canonical(manifest.path)))).includes(after.path)) continue;
      if (prefix) throw invalidArgument("Its folder's manifest would also hide the frames of other operations.");
      const file = await ownManifest(await canonical(path));
      if (!existsSync(file) && isEmpty(is)) continue;
      await withLock(file, {}, () =>
        rewrite(file, { path, parts: own }, (current) => withCopies(current, after.path, was, is)),
      );
    } catch (error) {
      notices.push(
        `The change does not cover ${path} where another user or machine reads it without ${after.path}. ` +
          messageOf(error),
      );
    }
  }
  return notices;
}

/** Brings the registry up to date with `file`, which also purges what that withdraws. */
async function refreshRegistry({ parts }: OpenedRecording, file: string): Promise<string[]> {
  const [opener, notices] = [new SourceOpener(), [] as string[]];
  for (const [rank, { source, place }] of parts.entries()) {
    const openedVia = { path: file, rank, start: place.start };
    notices.push(...(await refresh(footageId(source), opener, { source, openedVia })).notices);
  }
  return notices;
}

/**
 * Saves what `change` returns in the recording's own manifest, which is made if there is none. Where an operation's
 * manifest is not beside its files, each file's own is changed too, and `notices` names any that could not be.
 * Whatever is stored of footage that is now hidden is purged. Changes that are made at the same time take turns. Open the recording again afterwards.
 */
export async function changeExclusions(
  recording: Recording,
  change: (current: Exclusions) => Exclusions,
): Promise<{ notices: string[] }> {
  const [opened, file] = [internalsOf(recording), await ownManifest(recording.path)];
  return withLock(file, {}, async () => {
    // If the manifest has been deleted, what it hid must not seem to be lifted by the one that is made in its place.
    await refreshRegistry(opened, file);
    const [before, after] = await rewrite(
      file,
      opened,
      ({ exclude, masks }) => ({ ...change({ exclude, masks }), copied: undefined }),
      (manifest) => checkOpens(opened, manifest),
    );
    return { notices: [...(await carryToFiles(opened, before, after)), ...(await refreshRegistry(opened, file))] };
  });
}
