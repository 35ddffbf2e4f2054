// `npm run recipe -- NAME [--test A,B] [--json]` trains and scores on real data, through the command line.
import { Argument, Command } from "commander";
import { runCommand } from "../run-command.js";
import { REAL_DATA } from "../workspace.js";
import { factsRecipe } from "./facts.js";
import { findRecipe } from "./find.js";
import { maeRecipe } from "./mae.js";
import { privacyRecipe } from "./privacy.js";
import type { Recipe, RecipeOptions } from "./recipe.js";
import { surgTempRecipe } from "./surgtemp.js";
import { timelineRecipe } from "./timeline.js";

const RECIPES: Record<string, Recipe> = {
  facts: factsRecipe,
  find: findRecipe,
  mae: maeRecipe,
  privacy: privacyRecipe,
  surgtemp: surgTempRecipe,
  timeline: timelineRecipe,
};

const command = new Command("npm run recipe --")
  .description("Train and score on real operations. Run it again to resume.")
  .addArgument(new Argument("<name>", "the recipe").choices(Object.keys(RECIPES)))
  .option("--test <a,b>", "the operations to hold out (default: VID70,VID73 for mae, and each in turn for surgtemp)")
  .option("--data <folder>", "the folder that holds cholect50-val, and whatever else the recipe reads", REAL_DATA)
  .option("--out <folder>", "where its data, models and reports go (default: in Surgkit's cache)")
  .option("--json", "print one JSON document")
  .action(async (name: string, { json, ...flags }: RecipeOptions & { json?: boolean }) => {
    const result = await RECIPES[name]!(flags);
    const { scores, files, warnings } = result;
    const rows = [...Object.entries(scores).map(([key, score]) => [key, score.toFixed(3)]), ...Object.entries(files)];
    console.log(
      json ? JSON.stringify(result, null, 2) : rows.map(([key, value]) => `${key!.padEnd(42)}${value!}`).join("\n"),
    );
    for (const warning of warnings) console.error(`Warning: ${warning}`);
  });

await runCommand(command);
