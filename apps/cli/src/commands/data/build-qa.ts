import { Command } from "commander";
import type { Terminal } from "../../terminal.js";

export const buildQaCommand = (_: Terminal): Command => new Command("qa");
