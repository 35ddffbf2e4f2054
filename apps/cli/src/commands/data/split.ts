import { Command } from "commander";
import type { Terminal } from "../../terminal.js";

export const splitCommand = (_: Terminal): Command => new Command("split");
