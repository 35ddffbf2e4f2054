import { Command } from "commander";
import type { Terminal } from "../../terminal.js";

export const qaCommand = (_: Terminal): Command => new Command("qa");
