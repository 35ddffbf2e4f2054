import { createRequire } from "node:module";
import { Command } from "commander";
import { askCommand } from "./commands/ask.js";
import { cohortCommand } from "./commands/cohort.js";
import { dataCommand } from "./commands/data/index.js";
import { deidentifyCommand } from "./commands/deidentify.js";
import { demoCommand } from "./commands/demo.js";
import { doctorCommand } from "./commands/doctor.js";
import { evalCommand } from "./commands/eval.js";
import { exclusionsCommand } from "./commands/exclusions.js";
import { findCommand } from "./commands/find.js";
import { framesCommand } from "./commands/frames.js";
import { indexCommand } from "./commands/index-recordings.js";
import { maeCommand } from "./commands/mae/index.js";
import { predictCommand } from "./commands/predict.js";
import { purgeCommand } from "./commands/purge.js";
import { serveCommand } from "./commands/serve.js";
import { setupCommand } from "./commands/setup.js";
import { summaryCommand } from "./commands/summary.js";
import { timelineCommand } from "./commands/timeline/index.js";
import { trainDetectorCommand } from "./commands/train-detector.js";
import { trainCommand } from "./commands/train.js";
import { validateCommand } from "./commands/validate.js";
import { setupForCommand } from "./library/setup.js";
import { runInTerminal } from "./terminal/run.js";

const { version } = createRequire(import.meta.url)("../package.json") as { version: string };

await runInTerminal((terminal) => {
  const program = new Command("surgkit")
    .description("Understand surgical video. Research software, not a medical device.")
    .version(version);
  for (const command of [
    demoCommand,
    askCommand,
    indexCommand,
    timelineCommand,
    cohortCommand,
    summaryCommand,
    trainDetectorCommand,
    deidentifyCommand,
    findCommand,
    framesCommand,
    exclusionsCommand,
    purgeCommand,
    dataCommand,
    predictCommand,
    evalCommand,
    trainCommand,
    validateCommand,
    maeCommand,
    serveCommand,
    setupCommand,
    doctorCommand,
  ]) {
    program.addCommand(command(terminal));
  }
  program.hook("preAction", async (_, command) => {
    terminal.json = command.getOptionValue("json") === true;
    if (!process.env.SURGKIT_AUTO_SETUP || command.name() === "doctor") return;
    if (command.name() === "setup") command.setOptionValue("installTools", true);
    // A computed answer needs no engine, so `ask` sets one up only when a model must look.
    else await setupForCommand(command.name() === "ask" ? {} : command.opts(), terminal.task);
  });
  return program.parseAsync();
});
