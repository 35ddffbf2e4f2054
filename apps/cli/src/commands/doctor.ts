import { Command } from "commander";
import { jsonOption } from "../flags/common.js";
import { checkInstallation } from "../library/doctor.js";
import type { Terminal } from "../terminal/terminal.js";

export function doctorCommand(terminal: Terminal): Command {
  return new Command("doctor")
    .description("say what is installed and what is wrong")
    .addOption(jsonOption())
    .action(async () => {
      const { ready, checks } = await checkInstallation(terminal.task);
      const lines = checks.map(({ name, status, detail }) => `${status.padEnd(8)} ${name.padEnd(16)} ${detail}\n`);
      const verdict = ready ? "Ready to answer on the CPU." : "Not ready: see the problems above.";
      terminal.printResult({ ready, checks }, `${lines.join("")}\n${verdict}\n`);
    });
}
