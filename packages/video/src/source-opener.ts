import { stat } from "node:fs/promises";
import type { TaskOptions } from "@surgkit/base";
import { formatSeconds, invalidArgument } from "@surgkit/base/internal";
import { throwFileError, unsupported } from "./errors.js";
import { openVideoFile } from "./file/video-file.js";
import { openFrameFolder } from "./folder/frame-folder.js";
import { canonical, ManifestFinder, type ManifestMatch } from "./manifest/finder.js";
import { hasSpans, type Manifest, type SourcePath } from "./manifest/manifest.js";
import type { AppliedManifest } from "./part.js";
import { PieceFinder, startAfter } from "./pieces.js";
import type { Source } from "./source.js";
import { addSeconds } from "./time.js";

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(throwFileError("read", path))).isDirectory();
}

/** Its frames are counted with an earlier file's, so a manifest of its own would hide none of them. */
function checkHidesNothing(manifest: Manifest, { path }: Source): void {
  if ((manifest.files?.length ?? 1) > 1 || !(hasSpans(manifest) || manifest.masks.length > 0 || manifest.crop)) return;
  const remedy = "Move what it hides to the manifest that lists all of the stream's files.";
  throw unsupported(manifest.path, `${path} is a piece of a stream, and has no clock of its own. ${remedy}`);
}

/** When a file starts on a manifest's clock. */
export interface Start {
  start: number;
  /** Where a split stream moves it: when it would start with each file read alone, or else `start` again. */
  startApart?: number;
}

/** Releases that laid a stream's pieces end to end had another clock. A span that may be on either is hidden on both. */
export function startsFor({ joined }: Manifest, { start, startApart = start }: Start): number[] {
  return joined || Math.abs(start - startApart) < 1e-6 ? [start] : [start, startApart];
}

/** Opens the files of one recording, each once, together with every manifest that applies to them. */
export class SourceOpener {
  readonly #notices = new Set<string>();
  readonly finder: ManifestFinder;
  readonly #opened = new Map<string, Source>();
  readonly #visited = new Set<string>();
  readonly #starts = new Map<object, Start[]>();
  pieces: PieceFinder;

  /** `namedManifest` is the one that the caller named, if any. */
  constructor(
    readonly options: TaskOptions & { fps?: number } = {},
    private readonly namedManifest?: Manifest,
  ) {
    this.finder = new ManifestFinder(options.signal);
    this.pieces = new PieceFinder(options);
  }

  /** True once for each manifest, so that two which list each other's files do not cause a loop. */
  markVisited(manifest: string): boolean {
    return this.#visited.size < this.#visited.add(manifest).size;
  }

  /** Reads again the manifests that mattered. The files stay open. */
  withManifestsReread(): SourceOpener {
    const opener = new SourceOpener(this.options, this.namedManifest);
    opener.pieces = this.pieces;
    opener.finder.reuseUnmatched(this.finder);
    for (const [key, source] of this.#opened) opener.#opened.set(key, source);
    return opener;
  }

  get notices(): string[] {
    return [...this.finder.notices, ...this.#notices];
  }

  /** Opens the file at `rank` in the recording. */
  async open(place: SourcePath, rank: number): Promise<{ source: Source; rules: AppliedManifest[] }> {
    const folder = await isFolder(place.path);
    const named = this.namedManifest ? [{ manifest: this.namedManifest, rank }] : [];
    const found = await this.finder.matchesFor(place, folder);
    const matches = await this.finder.withSources([...named, ...found], place, folder);
    const piece = await this.pieces.at(this.namedManifest?.files ?? [], rank);
    const source = piece ?? (await this.#source(place, matches, this.options.fps));
    for (const notice of source.notices) this.#notices.add(notice);
    if (!source.indices && this.options.fps !== undefined) {
      this.#notices.add(
        `${place.path} has its own timing. The frame rate that was given applies only to folders of frames.`,
      );
    }
    if (![undefined, source.id].includes(this.namedManifest?.files?.[rank]?.id)) {
      this.#notices.add(`${place.path} is no longer the recording that ${this.namedManifest!.path} was written for.`);
    }
    const rules: AppliedManifest[] = [];
    for (const match of matches) {
      // Masks and crops hold at all times, so without spans the other files need not even exist.
      const { manifest } = match;
      const starts = hasSpans(manifest) ? startsFor(manifest, await this.startOf(match)) : [0];
      if (source.times.length === 0) checkHidesNothing(manifest, source);
      rules.push(...starts.map((start) => ({ manifest, start })));
      this.#addNotices(match, source, starts);
    }
    return { source, rules };
  }

  /** Whatever is there now, with no manifest applied, and at no particular rate. */
  async openBare(place: SourcePath): Promise<Source> {
    return this.#openCached(place, (await isFolder(place.path)) ? 1 : undefined);
  }

  async #source(place: SourcePath, matches: readonly ManifestMatch[], fps: number | undefined): Promise<Source> {
    const { path, prefix } = place;
    if (await isFolder(path)) return this.#openCached(place, this.#folderRate(path, matches, fps));
    if (prefix) throw invalidArgument(`${path} is a file, and a prefix picks frames from a folder. Leave it out.`);
    if (/\.json$/i.test(path))
      throw unsupported(path, "one manifest cannot list another. List the recordings instead.");
    return this.#openCached(place, undefined);
  }

  async #openCached(place: SourcePath, folderRate: number | undefined): Promise<Source> {
    const key = JSON.stringify([folderRate, await canonical(place.path), place.prefix]);
    const source =
      this.#opened.get(key) ??
      (await (folderRate
        ? openFrameFolder(place, folderRate, this.options.signal)
        : openVideoFile(place.path, this.options)));
    this.#opened.set(key, source);
    return source;
  }

  /** Another rate would put other frames in a manifest's excluded spans, so all who rely on one must agree. */
  #folderRate(path: string, matches: readonly ManifestMatch[], requested: number | undefined): number {
    const manifests = matches.map(({ manifest }) => manifest);
    const rate = requested ?? manifests.find(({ fps }) => fps !== undefined)?.fps;
    const conflicting = manifests
      .filter((manifest) => manifest.fps !== undefined || hasSpans(manifest))
      .find(({ fps = 1 }) => fps !== (rate ?? 1));
    if (conflicting) {
      throw invalidArgument(
        `Cannot read ${path} at ${rate ?? 1} frames a second: ${conflicting.path} goes by ${conflicting.fps ?? 1}. ` +
          'Put the true rate in that manifest, as "fps", and check its excluded spans.',
      );
    }
    if (rate === undefined) {
      this.#notices.add(
        `${path} is a folder, so its times assume 1 frame a second. Give the frame rate if it differs.`,
      );
    }
    return rate ?? 1;
  }

  /** When a file starts on a manifest's clock, which takes the lengths of the files before it. */
  async startOf({ manifest, rank }: ManifestMatch): Promise<Start> {
    if (!manifest.files) return { start: 0 };
    const { files } = manifest;
    const starts = this.#starts.get(files) ?? [{ start: files[0]!.gap }];
    this.#starts.set(files, starts);
    for (let last = starts.length - 1; last < rank; last++) {
      const { duration, piece } =
        (await this.pieces.at(files, last)) ??
        (await this.#source(files[last]!, [{ manifest, rank: last }], manifest.fps ?? 1));
      const [before, { gap }] = [starts[last]!, files[last + 1]!];
      const next = piece && (await this.pieces.at(files, last + 1));
      const start = startAfter(addSeconds(before.start, duration), gap, next);
      const apart = addSeconds(before.startApart ?? before.start, piece?.durationAlone ?? duration);
      const isMoved = piece !== undefined || before.startApart !== undefined;
      starts.push({ start, ...(isMoved && { startApart: addSeconds(apart, gap) || start }) });
    }
    return starts[rank]!;
  }

  #addNotices({ manifest, rank }: ManifestMatch, source: Source, [start = 0, other]: readonly number[]): void {
    const count = manifest.files?.length ?? 1;
    if (count > 1 && !this.namedManifest) {
      this.#notices.add(
        `${source.path} is file ${rank + 1} of ${count} in ${manifest.path}, whose exclusions, masks and crop apply. ` +
          "Open that manifest for the whole operation.",
      );
    }
    if (other !== undefined) {
      this.#notices.add(
        `${manifest.path} lists one stream that was cut into files. Earlier releases timed those files apart, so its ` +
          'spans are hidden on both clocks. Check them against the times shown now, then add "joined": true to it.',
      );
    }
    const late = rank === count - 1 && manifest.exclude.find(({ from }) => from >= start + source.duration);
    if (late) {
      this.#notices.add(
        `${manifest.path} excludes a span from ${formatSeconds(late.from)}, after the recording's end.`,
      );
    }
  }
}
