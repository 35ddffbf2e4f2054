import { access } from "node:fs/promises";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { TaskOptions } from "@surgkit/base";
import { badData, checked, fileError, invalidArgument, messageOf } from "@surgkit/base/internal";
import { z } from "zod";
import { LoadedDataset } from "../loaders/dataset.js";
import type { Loader } from "../loaders/loader.js";
import { simplify } from "../loaders/names.js";
import { licenceSchema, type Dataset } from "../records/record.js";
import { BUILT_IN } from "./built-in.js";

const loaderSchema = z.object({
  name: z.string().regex(/^[a-z\d][\w.-]*$/i, "use letters, digits and hyphens"),
  licence: licenceSchema,
  read: z.custom((value) => typeof value === "function", "it must be an async generator function"),
});

/** Other names by which the public sources go. */
const ALIASES = new Map([
  ["endoscapes2023", "endoscapes"],
  ["autolaparotask1", "autolaparo"],
  ["autolaparotask2", "autolaparo"],
  ["autolaparomotion", "autolaparo"],
  ["endovis2019", "heichole"],
  ["ldpolyvideo", "ldpolypvideo"],
  ["colonoscopicweb", "colonoscopic"],
  ["simsurgskill2021", "simsurgskill"],
  ["surgbenche", "surgbench"],
]);

const registered: Loader[] = [];

const withName = (name: string): Loader | undefined =>
  [...BUILT_IN, ...registered].find((loader) => simplify(loader.name) === simplify(name));

function checkLoader(loader: Loader, file = "The loader"): Loader {
  checked(loaderSchema, loader, { file });
  return loader;
}

/** Makes a loader available to `openDataset` by name. A name that is taken is refused. */
export function registerLoader(loader: Loader): void {
  const another = withName(checkLoader(loader).name);
  if (!another) registered.push(loader);
  else if (another !== loader)
    throw invalidArgument(`There is already a loader named ${another.name}. Choose another name.`);
}

/** Runs a JavaScript module, and registers the loader or the list of loaders that is its default export. */
export async function registerLoaderModule(file: string): Promise<void> {
  const module = (await import(pathToFileURL(resolve(file)).href).catch((cause: unknown) => {
    throw badData({ file }, `It cannot be imported (${messageOf(cause)}).`, "Give a JavaScript module.", cause);
  })) as { default?: Loader | Loader[] };
  if (!module.default) throw badData({ file }, "It has no default export.", "Export the loader as the default.");
  for (const loader of [module.default].flat()) registerLoader(checkLoader(loader, file));
}

/** The names that `openDataset` takes. */
export const loaderNames = (): string[] => [...BUILT_IN, ...registered].map(({ name }) => name);

function findLoader(name: string): Loader {
  const loader = withName(name) ?? withName(ALIASES.get(simplify(name)) ?? "");
  if (loader) return loader;
  throw invalidArgument(`No dataset is named ${JSON.stringify(name)}. The names are ${loaderNames().join(", ")}.`);
}

/**
 * Opens the dataset at `path` with a loader, or the name of one, such as `cholect50`. Nothing is read until its records
 * are taken. `options` apply to each reading that has none of its own.
 */
export async function openDataset(name: string | Loader, path: string, options: TaskOptions = {}): Promise<Dataset> {
  const loader = typeof name === "string" ? findLoader(name) : checkLoader(name);
  await access(path).catch((error: unknown) => {
    throw fileError(error, "read", path);
  });
  return new LoadedDataset(loader, resolve(path), options);
}
