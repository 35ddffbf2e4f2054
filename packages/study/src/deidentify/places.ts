// Keeps the folder that is passed on apart from the originals, and from all that leads back to them.
import { existsSync, statSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import {
  cachePath,
  digestJson,
  homePath,
  inputFault,
  invalidArgument,
  isInside,
  userKeyFile,
} from "@surgkit/base/internal";
import { walk } from "@surgkit/datasets/internal";
import { listSources } from "@surgkit/video";
import type { NamedRecording } from "../indexing/find-recordings.js";
import type { DeidentifyOptions } from "./result.js";

export interface Places {
  out: string;
  sheets: string;
  key: string;
}

const driveOf = (path: string): number =>
  existsSync(path) || dirname(path) === path ? statSync(path).dev : driveOf(dirname(path));

/** Beside the copies, unless that is on a drive of their own: a stick or a share would take the sheets along. */
function sheetsFor(out: string, paths: readonly string[]): string {
  const [parent, name] = [dirname(resolve(out)), basename(resolve(out))];
  const drive = driveOf(resolve(out));
  if (![homePath(), ...paths].some((path) => driveOf(resolve(path)) === drive))
    return homePath("contact-sheets", `${name}-${digestJson(resolve(out)).slice(0, 8)}`);
  return join(resolve(dirname(out)) === parent ? dirname(out) : parent, `contact-sheets-${name}`);
}

/** `paths` are what the study was opened with. */
export function placesOf({ out, sheets, key = userKeyFile() }: DeidentifyOptions, paths: readonly string[]): Places {
  if (!out) throw invalidArgument("Give a folder for the copies, as out.");
  return { out, key, sheets: sheets ?? sheetsFor(out, paths) };
}

/** A link is in the folder if it lies there, or leads there. */
const isOrLeadsInside = (path: string, folder: string): boolean =>
  isInside(path, folder) || isInside(dirname(resolve(path)), folder);

export function checkSecretsStayOut({ out, sheets, key }: Places): void {
  const secrets: [what: string, path: string, remedy: string][] = [
    ["The contact sheets", sheets, "Choose another folder for them."],
    ["The pseudonyms' key", key, "Keep it somewhere else."],
    ["Surgkit's record of your footage", homePath(), "Choose another folder for the copies."],
    ["Surgkit's cache", cachePath(), "Choose another folder for the copies."],
  ];
  for (const [what, path, remedy] of secrets) {
    if (isOrLeadsInside(path, out))
      throw invalidArgument(`${what} (${path}) would be inside ${out}, and be passed on with the copies. ${remedy}`);
  }
}

/** `paths` are what the study was opened with. */
export async function checkOriginalsStayOut(
  { out }: Places,
  paths: readonly string[],
  recordings: readonly NamedRecording[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const searched = [...paths];
  for (const path of paths) {
    // Links to folders are followed in the search for recordings.
    const entries = (await stat(path)).isDirectory() ? await walk(path, signal) : [];
    for (const entry of entries) if (entry.isFolder) searched.push(entry.path);
  }
  const originals: string[] = [];
  for (const { path } of recordings) {
    // What is wrong with a manifest is said when it is opened.
    const sources = await listSources(path).catch((error: unknown) => void inputFault(error));
    originals.push(path, ...(sources ?? []));
  }
  const around = [...searched, ...originals].find((path) => isInside(out, path));
  if (around !== undefined) {
    const beside = join(around, "..", isInside(around, out) ? "copies" : basename(resolve(out)));
    throw invalidArgument(
      `${out} is inside ${resolve(around)}, which is searched for recordings, so copies there would be taken for ` +
        `originals. Choose a folder outside it, such as ${beside}.`,
    );
  }
  const within = originals.find((path) => isOrLeadsInside(path, out));
  if (within !== undefined)
    throw invalidArgument(
      `${resolve(out)} holds the original ${within}, which would be passed on with the copies. Choose a new folder for them.`,
    );
}
