import { Command } from "commander";
import type { Terminal } from "../../terminal.js";

export const inspectCommand = (_: Terminal): Command => new Command("inspect");
