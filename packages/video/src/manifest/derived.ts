import { dirname, relative, resolve } from "node:path";
import { registerLocations } from "../derived/provenance.js";
import { ignoreFault } from "../errors.js";
import { filesOf, openRecording } from "../open.js";
import { internalsOf } from "../recording.js";
import type { Span } from "../time.js";
import { clockToWrite } from "./exclusions.js";
import { MANIFEST_FORMAT, type SourcePath } from "./manifest.js";

/**
 * Writes a manifest that opens a recording from another folder, with no options. One manifest cannot list another, so it
 * copies the recording's, and names that as its source. `store` says how a path is written; by default, relative to `file`.
 */
export async function writeDerivedManifest(
  file: string,
  { path, prefix, fps }: SourcePath & { fps?: number },
  options: { skip?: readonly Span[]; store?: (path: string) => string } = {},
): Promise<void> {
  const { skip = [], store = (path: string) => relative(dirname(resolve(file)), resolve(path)) } = options;
  const { manifest, files } = await filesOf(path, prefix);
  // Labels may be described while their footage is absent.
  const opened = await openRecording(path, { prefix, fps }).then(internalsOf, ignoreFault);
  if (opened) await registerLocations(opened);
  const { exclude = [], masks = [], crop } = manifest ?? {};
  const redactions = { ...(exclude.length > 0 && { exclude }), crop, ...(masks.length > 0 && { masks }) };
  const skipped = [...(manifest?.skip ?? []), ...skip].map(({ from, to }) => ({ from, to }));
  await MANIFEST_FORMAT.write(file, {
    files: files.map(({ path, prefix, gap }, rank) => ({
      path: store(path),
      prefix,
      ...(gap > 0 && { gap }),
      id: opened?.parts[rank]!.source.id,
    })),
    ...clockToWrite(manifest, opened?.parts ?? []),
    fps: manifest?.fps ?? fps,
    ...redactions,
    ...(skipped.length > 0 && { skip: skipped }),
    ...(manifest && { copied: [{ source: store(manifest.path), ...redactions }] }),
  });
}
