// What other manifests hide of a recording's footage, as a client is told of it.
import { basename, dirname, parse } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { OwnExclusions, RememberedExclusion } from "@surgkit/video";
import type { Folder } from "../folder/folder.js";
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
