import { Command } from "commander";
import type { Terminal } from "../../terminal.js";

export const buildClipsCommand = (_: Terminal): Command => new Command("clips");
