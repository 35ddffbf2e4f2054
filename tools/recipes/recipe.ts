import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { cachePath, invalidArgument } from "@surgkit/base/internal";
import { execa } from "execa";
import { ROOT } from "../workspace.js";

export interface RecipeOptions {
  /** Operations, with commas between. */
  test?: string;
  data: string;
  out?: string;
}

export interface RecipeResult {
  /** From 0 to 1, but for those of whole timelines, which are percentages and counts. */
  scores: Record<string, number>;
  files: Record<string, string>;
  warnings: string[];
}

export type Recipe = (options: RecipeOptions) => Promise<RecipeResult>;

/** The dataset, and the way to a file in the recipe's own folder. */
export function placesFor(
  name: string,
  { data, test = "all", out }: RecipeOptions,
): { source: string; at: (...names: string[]) => string } {
  const source = join(data, "cholect50-val");
  if (!existsSync(source))
    throw invalidArgument(`${source} does not exist. Name the folder that holds it with --data.`);
  const folder = out ?? cachePath("recipes", `${name}-${test.replace(/\W+/g, "-")}`);
  return { source, at: (...names) => join(folder, ...names) };
}

/** Shows a command, runs it with its progress on standard error, and returns its JSON. */
export async function surgkit<Result>(...args: string[]): Promise<Result> {
  console.error(`\n$ surgkit ${args.join(" ")}`);
  const options = { stdin: "ignore", stderr: "inherit", reject: false } as const;
  const { failed, stdout } = await execa(join(ROOT, "surgkit"), [...args, "--json"], options);
  if (!failed) return JSON.parse(stdout) as Result;
  throw new SurgkitError("ENGINE_FAILED", "The recipe stopped at that command. Run it again to resume.");
}
