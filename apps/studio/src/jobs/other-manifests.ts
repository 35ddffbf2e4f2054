// What other manifests hide of a recording's footage, as a client is told of it.
import { basename, dirname, parse } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "@surgkit/base/internal";
import { listExclusions, openRecording, readExclusions } from "@surgkit/video";
import type { OwnExclusions, Recording, RememberedExclusion, Span } from "@surgkit/video";
import type { Folder } from "../folder/folder.js";
import type { Privacy } from "../privacy/schemas.js";
import type { RecordingDetails } from "../schemas.js";

/** The recording whose own manifest it is: the file that it is named after, or else the operation that it lists. */
function ownerOf({ manifest, path }: RememberedExclusion): string {
  const subject = basename(manifest).replace(/\.surgkit\.json$/i, "");
  return dirname(manifest) === dirname(path) && [basename(path), parse(path).name].includes(subject) ? path : manifest;
}

/** Leaves out what only repeats the recording's own entries, as the copies that an operation leaves with its files do. */
export function hiddenByOtherManifests(
  folder: Folder,
  { remembered, exclude, masks }: OwnExclusions,
  fps: number,
): RecordingDetails["elsewhere"] {
  // A span here runs on to the next frame that is shown.
  const isRepeat = ({ span, mask }: RememberedExclusion): boolean =>
    span
      ? exclude.some(({ from, to }) => from <= span.from + 1e-6 && span.to - 1 / fps < to)
      : masks.some((own) => isDeepStrictEqual(own, mask));
  return remembered
    .filter((entry) => !(entry.inManifest && isRepeat(entry)))
    .map((entry) => {
      const { handle, manifest, inManifest, span, mask, crop } = entry;
      return {
        ...{ handle, inManifest, span, mask, crop },
        // The folders above a file often name a patient.
        manifest: folder.nameOf(manifest) ?? basename(manifest),
        owner: folder.nameOf(ownerOf(entry)),
      };
    });
}

/** Of the spans that a manifest writes, the one that falls on these frames. It may go on into the next file. */
function writtenAs(frames: Span, written: readonly Span[]): Span | undefined {
  const distance = ({ from, to }: Span): number => Math.abs(from - frames.from) + Math.abs(to - frames.to);
  const holding = written.filter(({ from, to }) => from <= frames.from + 1e-6 && frames.from < to);
  return holding.sort((a, b) => distance(a) - distance(b))[0];
}

/** What the manifests of other recordings in the folder hide of this one, as they write it, so that it can be edited. */
export async function entriesAtOwners(
  folder: Folder,
  recording: Recording,
  signal?: AbortSignal,
): Promise<Privacy["others"]> {
  const given = (await readExclusions(recording)).remembered.filter(({ inManifest }) => inManifest);
  const found: Privacy["others"] = [];
  for (const [owner, entries] of groupBy(given, (entry) => folder.nameOf(ownerOf(entry)))) {
    if (owner === null) continue;
    // Those of one that cannot be opened stay as they are.
    const other = await folder
      .locateRecording(owner)
      .then(({ path }) => openRecording(path, { signal }))
      .catch(() => undefined);
    if (!other) continue;
    const { exclude, masks } = await readExclusions(other);
    const { duration } = other;
    const listed = await listExclusions({ recording: other });
    for (const { handle, span: here, mask } of entries) {
      const there = listed.find((entry) => entry.handle === handle)?.span;
      const span = here && there && writtenAs(there, exclude);
      if (span) found.push({ handle, owner, offset: here.from - there.from, duration, span });
      else if (masks.some((own) => isDeepStrictEqual(own, mask)))
        found.push({ handle, owner, offset: 0, duration, mask });
    }
  }
  return found;
}
