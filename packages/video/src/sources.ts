import { stat } from "node:fs/promises";
import type { TaskOptions } from "@surgkit/base";
import { fileError, formatSeconds, invalidArgument } from "@surgkit/base/internal";
import { openVideoFile } from "./file/video-file.js";
import { openFrameFolder } from "./folder/frame-folder.js";
import { canonical, Catalogue, type Claim } from "./manifest/catalogue.js";
import { hasSpans, type Manifest, type Place } from "./manifest/manifest.js";
import type { Rules } from "./part.js";
import { unsupported, type Source } from "./source.js";
import { addSeconds } from "./time.js";

export async function isFolder(path: string): Promise<boolean> {
  try {
    return (await stat(path)).isDirectory();
  } catch (error) {
    throw fileError(error, "read", path);
  }
}

/** Opens the files of one recording, each once, together with every manifest that speaks for them. */
export class Sources {
  readonly #notices = new Set<string>();
  readonly catalogue: Catalogue;
  readonly #opened = new Map<string, Source>();
  readonly #spread = new Set<string>();
  readonly #starts = new Map<object, number[]>();

  /** `given` is the manifest that the caller named, if any. */
  constructor(
    private readonly given: Manifest | undefined,
    private readonly options: TaskOptions & { fps?: number },
  ) {
    this.catalogue = new Catalogue(options.signal);
  }

  get signal(): AbortSignal | undefined {
    return this.options.signal;
  }

  /** True once for each manifest, so that two which list each other's files do not go round. */
  isFirstToSpread(manifest: string): boolean {
    return this.#spread.size < this.#spread.add(manifest).size;
  }

  /** Reads again the manifests that mattered. The files stay open. */
  afresh(): Sources {
    const sources = new Sources(this.given, this.options);
    sources.catalogue.passOverAs(this.catalogue);
    for (const [key, source] of this.#opened) sources.#opened.set(key, source);
    return sources;
  }

  get notices(): string[] {
    return [...this.catalogue.notices, ...this.#notices];
  }

  /** Opens the file at `rank` in the recording. */
  async open(place: Place, rank: number): Promise<{ source: Source; rules: Rules[] }> {
    const claims = await this.#claimsOn(place, this.given && { manifest: this.given, rank });
    const source = await this.#source(place, claims, this.options.fps);
    for (const notice of source.notices) this.#notices.add(notice);
    if (!source.indices && this.options.fps !== undefined) {
      this.#notices.add(
        `${place.path} has its own timing. The frame rate that was given applies only to folders of frames.`,
      );
    }
    if (![undefined, source.id].includes(this.given?.files?.[rank]?.id)) {
      this.#notices.add(`${place.path} is no longer the recording that ${this.given!.path} was written for.`);
    }
    const rules: Rules[] = [];
    for (const claim of claims) {
      // Masks and crops hold at all times, so without spans the other files need not even exist.
      const start = hasSpans(claim.manifest) ? await this.startOf(claim) : 0;
      rules.push({ manifest: claim.manifest, start });
      this.#explain(claim, source, start);
    }
    return { source, rules };
  }

  async #claimsOn(place: Place, known: Claim | undefined): Promise<Claim[]> {
    const folder = await isFolder(place.path);
    const found = await this.catalogue.claimsOn(place, folder);
    return this.catalogue.withSources([...(known ? [known] : []), ...found], place, folder);
  }

  /** Whatever is there now, with no manifest applied, and at no particular rate. */
  async peek(place: Place): Promise<Source> {
    return this.#once(place, (await isFolder(place.path)) ? 1 : undefined);
  }

  async #source(place: Place, claims: readonly Claim[], fps: number | undefined): Promise<Source> {
    const { path, prefix } = place;
    if (await isFolder(path)) return this.#once(place, this.#folderRate(path, claims, fps));
    if (prefix) throw invalidArgument(`${path} is a file, and a prefix picks frames from a folder. Leave it out.`);
    if (/\.json$/i.test(path))
      throw unsupported(path, "one manifest cannot list another. List the recordings instead.");
    return this.#once(place, undefined);
  }

  async #once(place: Place, folderRate: number | undefined): Promise<Source> {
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
  #folderRate(path: string, claims: readonly Claim[], requested: number | undefined): number {
    const manifests = claims.map(({ manifest }) => manifest);
    const rate = requested ?? manifests.find(({ fps }) => fps !== undefined)?.fps;
    const dissenter = manifests
      .filter((manifest) => manifest.fps !== undefined || hasSpans(manifest))
      .find(({ fps = 1 }) => fps !== (rate ?? 1));
    if (dissenter) {
      throw invalidArgument(
        `Cannot read ${path} at ${rate ?? 1} frames a second: ${dissenter.path} goes by ${dissenter.fps ?? 1}. ` +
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
  async startOf({ manifest, rank }: Claim): Promise<number> {
    if (!manifest.files) return 0;
    const { files } = manifest;
    const starts = this.#starts.get(files) ?? [files[0]!.gap];
    this.#starts.set(files, starts);
    for (let last = starts.length - 1; last < rank; last++) {
      const { duration } = await this.#source(files[last]!, [{ manifest, rank: last }], manifest.fps ?? 1);
      starts.push(addSeconds(addSeconds(starts[last]!, duration), files[last + 1]!.gap));
    }
    return starts[rank]!;
  }

  #explain({ manifest, rank }: Claim, source: Source, start: number): void {
    const count = manifest.files?.length ?? 1;
    if (count > 1 && !this.given) {
      this.#notices.add(
        `${source.path} is file ${rank + 1} of ${count} in ${manifest.path}, whose exclusions, masks and crop apply. ` +
          "Open that manifest for the whole operation.",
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
