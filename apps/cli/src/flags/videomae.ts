// The flags that the VideoMAE commands share.
import { Option, type Command } from "commander";
import { addConfigOptions, jsonOption, keyOption, wholeNumber } from "./common.js";
import { addEngineOptions } from "./engine.js";

export const MODEL = "a folder, a name on the Hub, or a .pth file";

export function addMaeOptions(command: Command): Command {
  command
    .option("--allow-seen", "score even operations that the weights have, or may have, been trained on")
    .addOption(keyOption())
    .option("--workers <n>", "processes that decode (default: half the cores, up to 16)", wholeNumber(1));
  return addEngineOptions(command).addOption(jsonOption());
}

export const skipOption = (): Option =>
  new Option("--skip-unreadable", "leave out and count the clips that cannot be read, instead of stopping");

export const cacheOption = (): Option => new Option("--no-cache", "neither read nor write embeddings");

export const addTrainingOptions = (command: Command): Command =>
  addMaeOptions(addConfigOptions(command, "epochs=20").addOption(skipOption()));
