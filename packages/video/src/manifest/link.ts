// A manifest names its files, and files may be named after patients. So a set that must hold no name keeps its manifests
// in this user's home, and holds links to them.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { homePath, makePrivateFolder, writeAtomically } from "@surgkit/base/internal";
import { z } from "zod";

const STAMP = { format: "surgkit-recording-link", version: 1 } as const;
const schema = z.object({
  format: z.literal(STAMP.format),
  version: z.literal(STAMP.version),
  name: z.string().regex(/^[0-9a-f]+$/),
});

const targetOf = (name: string): string => homePath("manifests", `${name}.json`);

/** Has `write` make a manifest in the home, under a `name` of hexadecimal digits, and makes `file` stand for it. */
export async function writeManifestLink(
  file: string,
  name: string,
  write: (target: string) => Promise<void>,
): Promise<void> {
  await makePrivateFolder(dirname(targetOf(name)));
  await write(targetOf(name));
  await writeAtomically(file, `${JSON.stringify({ ...STAMP, name }, null, 2)}\n`);
}

/** The manifest that the file at `path` stands for, if its `text` is a link's. */
export function linkTarget(path: string, text: string): string | undefined {
  let name: string;
  try {
    ({ name } = schema.parse(JSON.parse(text)));
  } catch {
    return undefined;
  }
  if (existsSync(targetOf(name))) return targetOf(name);
  throw new SurgkitError(
    "FILE_NOT_FOUND",
    `Cannot read ${path}: its set has pseudonyms, so only the user who built it has the way to its footage, and ` +
      `${targetOf(name)} is not here. Build the set again, with the same key.`,
  );
}
