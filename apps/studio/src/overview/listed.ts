// The folder's operations, with what can be told of them from names alone.
import { dirname, join, parse } from "node:path";
import { distinct, messageOf } from "@surgkit/base/internal";
import type { NamedRecording } from "@surgkit/study";
import { Folder, MANIFEST } from "../folder/folder.js";
import { listContents, type Contents } from "../folder/listing.js";
import type { Config } from "../options.js";
import { listOperations } from "../study/recordings.js";

export interface Listed extends NamedRecording {
  /** As the API names it. */
  recording: string;
  /** Whether a manifest beside it may exclude some of it. */
  hasManifest: boolean;
}

export interface FolderListing {
  /** Its `recordings` are the operations. */
  contents: Contents;
  named: NamedRecording[];
  operations: Listed[];
  /** One of these changes when a recording or a manifest is put beside the others, or a manifest is edited. */
  watched: string[];
}

const folded = (name: string): string => name.normalize().toLowerCase();

/** Why a manifest's operation is not listed. */
async function faultOf(folder: Folder, manifest: string): Promise<string[]> {
  return folder.locateRecording(manifest).then(
    () => [],
    (error: unknown) => [`Not listed: ${manifest}. ${folder.shorten(messageOf(error))}`],
  );
}

export async function listFolder(config: Config): Promise<FolderListing> {
  const folder = new Folder(config.folder);
  const [found, named] = await Promise.all([listContents(folder), listOperations(config)]);
  const subjects = new Set(found.manifests.map((name) => folded(name.replace(MANIFEST, ""))));
  const operations = named.map((own): Listed => {
    const recording = folder.nameOf(own.path)!;
    const { dir, name } = parse(recording);
    const isSubject = [recording, join(dir, name)].some((spelling) => subjects.has(folded(spelling)));
    return { ...own, recording, hasManifest: isSubject || MANIFEST.test(recording) };
  });
  const recordings = operations.map(({ recording }) => recording);
  const refused = found.recordings.filter((name) => MANIFEST.test(name) && !recordings.includes(name));
  const faults = await Promise.all(refused.map((name) => faultOf(folder, name)));
  const watched = distinct([".", ...found.recordings.map((name) => dirname(name)), ...found.manifests]);
  return {
    contents: { ...found, recordings, notices: [...found.notices, ...faults.flat().slice(0, 3)] },
    named,
    operations,
    watched: watched.map((name) => join(folder.root, name)),
  };
}
