import { Command } from "commander";
import type { Terminal } from "../terminal.js";

export const predictCommand = (_: Terminal): Command => new Command("predict");
