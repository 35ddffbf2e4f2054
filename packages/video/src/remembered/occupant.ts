// Whether a place where footage was seen still holds it.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { SurgkitError } from "@surgkit/base";
import { homePath, writePrivately } from "@surgkit/base/internal";
import { holdsMostOf } from "../identity/images.js";
import { digestOf } from "../identity/picture-digest.js";
import { footageId, type Source } from "../source.js";
import type { Sources } from "../sources.js";
import type { Sighting } from "./record.js";
import { showsAlike, sightingOf } from "./sighting.js";

const occupantFile = ({ path, image }: Sighting): string => homePath("footage", "places", digestOf([path, image]));
const lastOccupant = (sighting: Sighting): Promise<string | undefined> =>
  readFile(occupantFile(sighting), "utf8").catch(() => undefined);

/** Recorders reuse names. Once this is noted, the manifests of this place no longer speak for what was here before. */
export async function noteOccupant(sighting: Sighting, id: string): Promise<void> {
  if ((await lastOccupant(sighting)) !== id) await writePrivately(occupantFile(sighting), id);
}

/**
 * The same footage on another clock is `retimed`. Footage that has left, with nothing seen there since, has `gone`.
 * A folder that has lost or gained some images has another id, but its numbers mean what they did, so it is `here`.
 */
export async function occupantOf(
  sighting: Sighting,
  id: string,
  sources: Sources,
): Promise<{ state: "here" | "retimed" | "gone" | "other"; source?: Source }> {
  const { path, image, samples = [] } = sighting;
  if (!existsSync(path)) return { state: [id, undefined].includes(await lastOccupant(sighting)) ? "gone" : "other" };
  const source = await sources.peek({ path, prefix: image }).catch((error: unknown) => {
    if (error instanceof SurgkitError && error.code !== "SETUP_REQUIRED") return undefined;
    throw error;
  });
  if (!source || footageId(source) !== id) return { state: (await holdsMostOf(path, samples)) ? "here" : "other" };
  return { state: showsAlike(sighting, await sightingOf(source)) ? "here" : "retimed", source };
}

export const isStillThere = async (sighting: Sighting, id: string, sources: Sources): Promise<boolean> =>
  (await occupantOf(sighting, id, sources)).state === "here";
