import { Command } from "commander";
import type { Terminal } from "../terminal.js";

export const trainCommand = (_: Terminal): Command => new Command("train");
