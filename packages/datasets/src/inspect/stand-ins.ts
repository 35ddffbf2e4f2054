// Small files that have a picture's name and none of its pixels.
import { readFile, stat } from "node:fs/promises";
import { chunked } from "@surgkit/base/internal";
import { parseFrameName } from "@surgkit/video/internal";
import { list } from "../loaders/layout.js";
import type { Footage } from "../records/record.js";
import { quoted } from "../tables/cells.js";

/** A link's text is a path, and a Git LFS pointer is about 130 bytes. */
const MAX_BYTES = 1024;

export interface StandIn {
  /** In a folder of frames. */
  frame?: number;
  /** Names the file, and says what it is. */
  description: string;
}

async function whatStandsAt(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats) return "a link to a file that is not there";
  if (!stats.isFile() || stats.size > MAX_BYTES) return undefined;
  if (stats.size === 0) return "empty";
  const text = (await readFile(path, "utf8").catch(() => "\0")).trim();
  if (text.startsWith("version https://git-lfs")) return "a Git LFS pointer";
  return /^[^\p{Cc}\ufffd]+\.\w{2,5}$/u.test(text) ? `a link to ${quoted(text)} that was unpacked as text` : undefined;
}

/** Those among the files of some footage, which exists. */
export async function findStandIns({ path, kind, prefix = "" }: Footage): Promise<StandIn[]> {
  const files: { path: string; frame?: number }[] = kind === "frames" ? [] : [{ path }];
  for (const { name, path: own } of kind === "frames" ? await list(path) : []) {
    const frame = name.startsWith(prefix) ? parseFrameName(name)?.number : undefined;
    if (frame !== undefined) files.push({ path: own, frame });
  }
  const found: StandIn[] = [];
  for (const some of chunked(files, 64)) {
    const kinds = await Promise.all(some.map((file) => whatStandsAt(file.path)));
    for (const [i, { path: own, frame }] of some.entries())
      if (kinds[i]) found.push({ frame, description: `${own} is ${kinds[i]}` });
  }
  return found;
}
