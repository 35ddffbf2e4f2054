// Whether a recorded location still holds its footage.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { SurgkitError } from "@surgkit/base";
import { homePath, writePrivately } from "@surgkit/base/internal";
import { holdsMostOf } from "../identity/images.js";
import { digestOf } from "../identity/picture-digest.js";
import { footageId, type Source } from "../source.js";
import type { SourceOpener } from "../source-opener.js";
import { hasSameDisplayAndClock, locationOf } from "./location.js";
import type { FootageLocation } from "./record.js";

const lastIdFile = ({ path, image }: FootageLocation): string => homePath("footage", "places", digestOf([path, image]));
const lastIdAt = (location: FootageLocation): Promise<string | undefined> =>
  readFile(lastIdFile(location), "utf8").catch(() => undefined);

/** Recorders reuse file names. Once a new id is saved for a path, its manifests no longer apply to the footage that was there before. */
export async function saveLastId(location: FootageLocation, id: string): Promise<void> {
  if ((await lastIdAt(location)) !== id) await writePrivately(lastIdFile(location), id);
}

/**
 * - `here`: it holds the footage. So does a folder that has lost or gained some images, since its numbers mean what they did.
 * - `retimed`: it holds the same pictures on another clock or display, such as a trimmed copy.
 * - `gone`: the path does not exist, and no other footage has been seen there.
 * - `other`: other footage is, or last was, at the path.
 */
export async function presenceAt(
  location: FootageLocation,
  id: string,
  opener: SourceOpener,
): Promise<{ state: "here" | "retimed" | "gone" | "other"; source?: Source }> {
  const { path, image, samples = [], piece } = location;
  if (!existsSync(path)) return { state: [id, undefined].includes(await lastIdAt(location)) ? "gone" : "other" };
  const files = piece?.paths.map((path) => ({ path, gap: 0 })) ?? [];
  const opening = async (): Promise<Source> =>
    (await opener.pieces.at(files, piece?.rank ?? 0)) ?? opener.openBare({ path, prefix: image });
  const source = await opening().catch((error: unknown) => {
    if (error instanceof SurgkitError && error.code !== "SETUP_REQUIRED") return undefined;
    throw error;
  });
  if (!source || footageId(source) !== id) return { state: (await holdsMostOf(path, samples)) ? "here" : "other" };
  return { state: hasSameDisplayAndClock(location, await locationOf(source)) ? "here" : "retimed", source };
}

export const isStillThere = async (location: FootageLocation, id: string, opener: SourceOpener): Promise<boolean> =>
  (await presenceAt(location, id, opener)).state === "here";
