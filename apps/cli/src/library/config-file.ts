// A YAML or JSON file of settings, whose paths are relative to it.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join, parse as parsePath, resolve } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { fileError, invalidArgument, messageOf } from "@surgkit/base/internal";
import { parseDocument, type Document } from "yaml";
import { z } from "zod";

export const path = z.string().min(1);
export const paths = z.union([path.transform((one) => [one]), z.array(path)], "expected a file, or a list of files");
/** Runs by name, each with its own settings. A name becomes a folder's. */
export const namedRuns = z.record(z.string().regex(/^[a-z0-9][a-z0-9._-]*$/), z.looseObject({}));

export interface RunConfig<Settings> {
  name: string;
  folder: string;
  settings: Settings;
}

function parseYaml(text: string): Document {
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) throw new SyntaxError(error.message.split("\n")[0]!.replace(/:$/, ""));
  return document;
}

/** `changes` are `KEY=VALUE`, with dots in a key for nesting. */
async function readDocument(file: string, changes: readonly string[]): Promise<unknown> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw fileError(error, "read", file);
  });
  let source = `${file} is not YAML or JSON in UTF-8`;
  try {
    const document = parseYaml(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    for (const change of changes) {
      source = `--set ${change} cannot be applied`;
      const [, key, value] = /^([^=]+)=(.+)$/s.exec(change) ?? [];
      if (!key || !value) throw new SyntaxError("write it as KEY=VALUE");
      document.setIn(key.split("."), parseYaml(value).contents);
    }
    return document.toJS();
  } catch (cause) {
    throw new SurgkitError("INVALID_ARGUMENT", `${source}: ${messageOf(cause)}.`, { cause });
  }
}

export interface ConfigFile<Values> {
  values: { [Key in keyof Values as Key extends "output" ? never : Key]: Values[Key] };
  /** The path of a file that the config names. */
  resolvePath: (name: string) => string;
  /** A model's folder or file if there is one by that name, and otherwise a name on the Hub. */
  resolveModel: (name: string) => string;
  output: string;
}

/** `command` is the one whose help shows such a config. */
export async function readConfigFile<Values extends { output?: string }>(
  file: string,
  changes: readonly string[],
  schema: z.ZodType<Values>,
  command: string,
): Promise<ConfigFile<Values>> {
  const parsed = schema.safeParse((await readDocument(file, changes)) ?? {});
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => `${path.join(".") || "top level"}: ${message}`);
    throw invalidArgument(`In ${file}, ${problems.join("; ")}. "surgkit ${command} --help" shows a config.`);
  }
  const resolvePath = (name: string): string => resolve(dirname(file), name);
  const resolveModel = (name: string): string => (existsSync(resolvePath(name)) ? resolvePath(name) : name);
  const { output = `${parsePath(file).name}-run`, ...values } = parsed.data;
  return {
    values: values as unknown as ConfigFile<Values>["values"],
    resolvePath,
    resolveModel,
    output: resolvePath(output),
  };
}

/** Says where the settings that `check` refuses are. */
export function checkedIn<Settings>(where: string, check: () => Settings): Settings {
  try {
    return check();
  } catch (cause) {
    throw new SurgkitError("INVALID_ARGUMENT", `In ${where}, ${messageOf(cause)}`, { cause });
  }
}

/** Checks the settings of each run of a `grid`. Without a grid there is one run, whose folder is `output`. */
export function runsIn<Settings>(
  file: string,
  { output, grid }: { output: string; grid?: Record<string, object> },
  settingsOf: (overrides: object) => Settings,
): RunConfig<Settings>[] {
  if (!grid) return [{ name: basename(output), folder: output, settings: checkedIn(file, () => settingsOf({})) }];
  return Object.entries(grid).map(([name, overrides]) => ({
    name,
    folder: join(output, name),
    settings: checkedIn(`the run "${name}" of ${file}`, () => settingsOf(overrides)),
  }));
}
