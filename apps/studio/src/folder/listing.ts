// Finds recordings, question sets and runs by their names, and by the first bytes of small files. No video is opened.
import type { Dirent } from "node:fs";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { append, byNaturalOrder, formatCount } from "@surgkit/base/internal";
import pLimit from "p-limit";
import { LIMITS } from "../options.js";
import type { Kind } from "../schemas.js";
import { MANIFEST, type Folder } from "./folder.js";

const VIDEO =
  /\.(mp4|m4v|mov|mkv|webm|avi|m2ts|mts|ts|mpe?g|vob|wmv|asf|flv|mxf|ogv|dv|wtv|ivf|nut|y4m|h26[45]|hevc|dcm)$/i;
const FRAME = /\d\D*\.(png|jpe?g|bmp|tiff?|webp)$/i;
const SET_PART = /^(train|val|test)\.jsonl$/;

/** `recordings` are only candidates, of which `listOperations` makes the operations. */
export type Contents = Record<Kind | "manifests" | "notices", string[]>;

export async function listContents(folder: Folder): Promise<Contents> {
  const found: Contents = { recordings: [], sets: [], runs: [], manifests: [], notices: [] };
  const [limit, skipped] = [pLimit(32), new Map<string, string[]>()];
  const skip = (why: string, name: string): void => append(skipped, why, name);
  const starts = async (name: string, pattern: RegExp): Promise<boolean> =>
    pattern.test(await limit(() => text(createReadStream(join(folder.root, name), { end: 65_535 }))));
  let seen = 0;

  async function visitEntry(name: string, entry: Dirent, depth: number): Promise<void> {
    if (entry.isSymbolicLink() && !folder.leadsInside(join(folder.root, name))) {
      skip("links that lead outside the folder, or nowhere", name);
      return;
    }
    const kind = entry.isSymbolicLink() ? await stat(join(folder.root, name)) : entry;
    // What a link to a folder leads to is listed under its own name.
    if (entry.isDirectory()) return visitFolder(name, depth + 1);
    if (!kind.isFile()) return;
    if (MANIFEST.test(name)) found.manifests.push(name);
    if (VIDEO.test(name) || (MANIFEST.test(name) && (await starts(name, /"files"\s*:/)))) found.recordings.push(name);
    else if (/\.jsonl$/i.test(name) && (await starts(name, /"prediction"\s*:/))) found.runs.push(name);
  }

  async function visitFolder(name: string, depth: number): Promise<void> {
    if (depth > LIMITS.depth || seen > LIMITS.entries) {
      skip(`folders over ${LIMITS.depth} deep, or past the first ${formatCount(LIMITS.entries)} files`, name);
      return;
    }
    const all = await limit(() => readdir(join(folder.root, name), { withFileTypes: true }));
    seen += all.length;
    const entries = all.filter((entry) => !entry.name.startsWith("."));
    const others = entries.filter((entry) => !FRAME.test(entry.name));
    const has = (pattern: RegExp): boolean => others.some((entry) => pattern.test(entry.name));
    // A build's thousands of clips would bury the recordings.
    if (has(/^build\.json$/) && has(/^clips$/)) return;
    if (has(SET_PART)) found.sets.push(name || ".");
    if (name && entries.length > 2 * others.length) found.recordings.push(name);
    const visits = others.map((entry) => {
      const own = join(name, entry.name);
      return visitEntry(own, entry, depth).catch(() => skip("what cannot be read", own));
    });
    await Promise.all(visits);
  }

  await visitFolder("", 0);
  for (const [why, names] of skipped)
    found.notices.push(`Not listed: ${why} (${names.length}, such as ${names.sort()[0]!}).`);
  for (const names of Object.values(found)) names.sort(byNaturalOrder);
  return found;
}
