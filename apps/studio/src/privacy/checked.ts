// Whether each recording has been checked for privacy, told without opening any.
// The decisions are kept by footage. This is only a note of what they came to when each name was last opened.
import { readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { FileFormat, makePrivateFolder, withLock, writePrivately } from "@surgkit/base/internal";
import { z } from "zod";
import type { Config } from "../options.js";
import { placeOf } from "../study/places.js";
import { privacyStateSchema, type PrivacyState } from "./schemas.js";

const noteSchema = z.object({
  recording: z.string(),
  privacy: privacyStateSchema,
  /** The footage's files, and the manifests that hide any of it. Only a manifest has `entries`. */
  files: z.array(z.object({ path: z.string(), stamp: z.string(), entries: z.array(z.string()).optional() })),
});
type Note = z.infer<typeof noteSchema>;
type Places = Pick<Config, "folder" | "state">;

const FORMAT = new FileFormat({
  name: "surgkit-privacy-states",
  version: 1,
  schema: z.object({ notes: z.array(noteSchema) }),
});
const UNCHECKED: PrivacyState = { state: "unchecked" };

const fileOf = (places: Places): string => join(placeOf(places, "screenings"), "states.json");

/** Thousands of these calls are ten times as quick as their promises would be. */
function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs}`;
  } catch {
    return "";
  }
}

/** All that a manifest says, with each span and mask apart, so that one that only gained some has all it had. */
function entriesOf(manifest: string): string[] {
  try {
    const { exclude = [], masks = [], ...rest } = JSON.parse(readFileSync(manifest, "utf8")) as Record<string, []>;
    const { crop, files, fps } = rest;
    return [...exclude, ...masks, { crop, files, fps }].map((entry) => JSON.stringify(entry));
  } catch {
    return [];
  }
}

let kept: { key: string; notes: Map<string, Note> } | undefined;

/** Notes that cannot be read are made again as their recordings are opened. */
async function readNotes(file: string): Promise<Map<string, Note>> {
  const key = `${file} ${stampOf(file)}`;
  if (kept?.key === key) return kept.notes;
  const { notes } = await FORMAT.read(file).catch(() => ({ notes: [] }));
  kept = { key, notes: new Map(notes.map((note) => [note.recording, note])) };
  return kept.notes;
}

function stateOf(folder: string, { privacy, files }: Note): PrivacyState {
  for (const { path, stamp, entries } of files) {
    if (stampOf(join(folder, path)) === stamp) continue;
    if (!entries) return UNCHECKED;
    const now = new Set(entriesOf(join(folder, path)));
    if (privacy.state === "checked" && !entries.every((entry) => now.has(entry))) return UNCHECKED;
  }
  return privacy;
}

/** In the order of `recordings`, which are paths within the folder as the API names them. */
export async function privacyStates(places: Places, recordings: readonly string[]): Promise<PrivacyState[]> {
  const notes = await readNotes(fileOf(places));
  return recordings.map((recording) => {
    const note = notes.get(recording);
    return note ? stateOf(places.folder, note) : UNCHECKED;
  });
}

/** Call it before reading what the files decide, so that a change in between is not taken to have been seen. */
export function stampFiles(
  { folder }: Places,
  sources: readonly string[],
  manifests: readonly string[],
): Note["files"] {
  const stamped = (path: string): Note["files"][number] => ({ path: relative(folder, path), stamp: stampOf(path) });
  return [...sources.map(stamped), ...manifests.map((path) => ({ ...stamped(path), entries: entriesOf(path) }))];
}

export async function notePrivacy(places: Places, note: Note): Promise<void> {
  const file = fileOf(places);
  const wanted = note.privacy.state === "unchecked" ? undefined : noteSchema.parse(note);
  if (JSON.stringify((await readNotes(file)).get(note.recording)) === JSON.stringify(wanted)) return;
  await makePrivateFolder(placeOf(places, "screenings"));
  await withLock(file, {}, async () => {
    const others = [...(await readNotes(file)).values()].filter(({ recording }) => recording !== note.recording);
    await writePrivately(file, JSON.stringify(FORMAT.stamp({ notes: wanted ? [...others, wanted] : others })));
  });
}
