import { realpath } from "node:fs/promises";
import { basename, dirname } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { listSources } from "@surgkit/video";

/** Refuses a withdrawn clip of version 1, which would open. The builders are loaded only for a file in a build's `clips`. */
export async function refuseWithdrawn(video: string, task: TaskOptions): Promise<void> {
  // Opening it reports what cannot be read.
  const sources = await listSources(video).catch(() => []);
  const files = await Promise.all(sources.map((file) => realpath(file).catch(() => file)));
  if (!files.some((file) => basename(dirname(dirname(file))) === "clips")) return;
  await (await import("@surgkit/datasets")).refuseWithdrawnClips([video], task);
}
