import { Command } from "commander";
import type { Terminal } from "../terminal.js";

export const evalCommand = (_: Terminal): Command => new Command("eval");
