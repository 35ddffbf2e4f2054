import { InvalidArgumentError, Option } from "commander";

/** The key is optional, so a source that follows the bare flag would be taken for one. */
function keyFile(path: string): string {
  if (/^[\w.-]+=/.test(path))
    throw new InvalidArgumentError(
      'That looks like a source. Put the sources first, or name a key such as "key.json".',
    );
  return path;
}

export const pseudonymsOption = (): Option =>
  new Option(
    "--pseudonyms [key]",
    "give operations and files pseudonyms, as people always have; a key file that is absent is made (default: your own key)",
  ).argParser(keyFile);
