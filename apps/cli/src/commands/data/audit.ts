import { Command } from "commander";
import type { Terminal } from "../../terminal.js";

export const auditCommand = (_: Terminal): Command => new Command("audit");
