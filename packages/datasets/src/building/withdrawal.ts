// For checking a built set against today's exclusions. What cannot be read is passed over: whoever uses it reports that.
import { realpath } from "node:fs/promises";
import { listSources, openRecording, type OpenOptions, type Recording } from "@surgkit/video";
import { isHidden, unlessUnreadable } from "../records/footage.js";

/** The recording as it is today: `excluded` if none of it is left, and undefined if it cannot be read. */
export const reopenRecording = (path: string, options: OpenOptions): Promise<Recording | "excluded" | undefined> =>
  openRecording(path, options).catch((error: unknown) => (isHidden(error) ? "excluded" : unlessUnreadable(error)));

/** The files that a recording reads, with links resolved. */
export async function realFilesOf(recording: string): Promise<string[]> {
  const files = (await listSources(recording).catch(unlessUnreadable)) ?? [];
  return Promise.all(files.map((file) => realpath(file).catch(() => file)));
}
