// `npm run recipe -- NAME [--test A,B] [--json]` trains and scores on real data, through the command line.
import { SurgkitError } from "@surgkit/base";
import { Argument, Command } from "commander";
import { REAL_DATA } from "../workspace.js";
import type { Recipe, RecipeOptions } from "./recipe.js";
import { surgTempRecipe } from "./surgtemp.js";

const RECIPES: Record<string, Recipe> = { surgtemp: surgTempRecipe };

const command = new Command("npm run recipe --")
  .description("Train and score on real operations. Run it again to resume.")
  .addArgument(new Argument("<name>", "the recipe").choices(Object.keys(RECIPES)))
  .option("--test <a,b>", "the operations to score, which are never trained on", "VID70,VID73")
  .option("--data <folder>", "the folder that holds cholect50-val", REAL_DATA)
  .option("--out <folder>", "where the questions, adapter and reports go (default: in Surgkit's cache)")
  .option("--json", "print one JSON document")
  .action(async (name: string, { json, ...flags }: RecipeOptions & { json?: boolean }) => {
    const result = await RECIPES[name]!(flags);
    const { scores, files, warnings } = result;
    const rows = [...Object.entries(scores).map(([key, score]) => [key, score.toFixed(3)]), ...Object.entries(files)];
    console.log(
      json ? JSON.stringify(result, null, 2) : rows.map(([key, value]) => `${key!.padEnd(30)}${value!}`).join("\n"),
    );
    for (const warning of warnings) console.error(`Warning: ${warning}`);
  });

try {
  await command.parseAsync();
} catch (error) {
  if (!(error instanceof SurgkitError)) throw error;
  command.error(error.message);
}
