import { Command } from "commander";
import type { Terminal } from "../../terminal.js";

export const buildSurgBenchCommand = (_: Terminal): Command => new Command("surgbench");
