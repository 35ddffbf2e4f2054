import { Command } from "commander";
import type { Terminal } from "../../terminal.js";

export const importCommand = (_: Terminal): Command => new Command("import");
