import { basename, dirname } from "node:path";
import { openRecording, type OpenOptions, type Recording, type Span } from "@surgkit/video";
import { findSubject, FORMAT, parseManifest, readManifestText, VERSION, type Manifest } from "@surgkit/video/internal";
import { writeJson } from "./files/json.js";
import { storedPath } from "./files/paths.js";
import type { Footage } from "./record.js";

/** Equal for two records exactly when they share their pixels. */
export const footageKey = ({ path, prefix = "" }: Footage): string => `${path}\0${prefix}`;

export const isSameFootage = (a: Footage, b: Footage): boolean => a.path === b.path && a.prefix === b.prefix;

const isManifest = ({ path, kind }: Footage): boolean => kind !== "image" && /\.json$/i.test(path);

/** A still image is read through its folder, so that the folder's masks apply. */
function placeOf(footage: Footage): { path: string; prefix?: string; fps?: number } {
  const { path, kind, prefix, fps } = footage;
  if (kind === "image") return { path: dirname(path), prefix: basename(path), fps };
  return kind === "frames" ? { path, prefix, fps } : { path };
}

/** Opens a record's pixels, less whatever their manifests hide. A still image opens as a recording of one frame. */
export function openFootage(footage: Footage, options: Omit<OpenOptions, "fps" | "prefix"> = {}): Promise<Recording> {
  const { path, prefix, fps } = placeOf(footage);
  return openRecording(path, { ...options, prefix, fps });
}

async function describe(footage: Footage): Promise<Required<Pick<Manifest, "files">> & Partial<Manifest>> {
  const { path, prefix, fps } = placeOf(footage);
  if (!isManifest(footage)) return { files: [{ path, prefix, gap: 0 }], fps };
  // One manifest cannot list another, so its contents are copied.
  const manifest = parseManifest(path, await readManifestText(path));
  const files = manifest.files ?? [{ path: await findSubject(path), prefix, gap: 0 }];
  return { ...manifest, files, fps: manifest.fps ?? fps };
}

/** Writes a recording's manifest that `openRecording` opens with no options. Paths are relative to it, unless `store` says otherwise. */
export async function writeFootageManifest(
  file: string,
  footage: Footage,
  options: { exclude?: readonly Span[]; store?: (path: string) => string } = {},
): Promise<void> {
  const { store = (path: string) => storedPath(file, path) } = options;
  const { files, fps, crop, masks = [], exclude: own = [] } = await describe(footage);
  const exclude = [...own, ...(options.exclude ?? [])].map(({ from, to }) => ({ from, to }));
  await writeJson(file, {
    format: FORMAT,
    version: VERSION,
    files: files.map(({ path, prefix, gap }) => ({ path: store(path), prefix, ...(gap > 0 && { gap }) })),
    fps,
    ...(exclude.length > 0 && { exclude }),
    crop,
    ...(masks.length > 0 && { masks }),
  });
}
