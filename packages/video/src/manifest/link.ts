// A manifest names its files, and files may be named after patients. So a set that must hold no name keeps its manifests
// in this user's home, and holds links to them.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { FileFormat, homePath, makePrivateFolder } from "@surgkit/base/internal";
import { z } from "zod";

const FORMAT = new FileFormat({
  name: "surgkit-recording-link",
  version: 1,
  schema: z.object({ name: z.string().regex(/^[0-9a-f]+$/) }),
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
  await FORMAT.write(file, { name });
}

/** The manifest that the file at `path` stands for, if its `text` is a link's. */
export function linkTarget(path: string, text: string): string | undefined {
  let name: string;
  try {
    ({ name } = FORMAT.parse(JSON.parse(text), { file: path }));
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
