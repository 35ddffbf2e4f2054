import { SurgkitError } from "@surgkit/base";
import type { Command } from "commander";

/** An expected failure is one message, and any other keeps its stack. */
export async function runCommand(command: Command): Promise<void> {
  try {
    await command.parseAsync();
  } catch (error) {
    if (!(error instanceof SurgkitError)) throw error;
    command.error(error.message);
  }
}
