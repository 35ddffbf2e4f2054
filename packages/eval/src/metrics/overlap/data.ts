import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";

/** Returns a function that builds something from a file in this package's `data` folder, once. */
export function fromData<Value>(name: string, build: (parts: never) => Value): () => Promise<Value> {
  const read = async (): Promise<Value> => {
    const json = await promisify(gunzip)(await readFile(new URL(`../../../data/${name}.json.gz`, import.meta.url)));
    return build((JSON.parse(json.toString()) as { parts: never }).parts);
  };
  let built: Promise<Value> | undefined;
  return () => (built ??= read());
}
