import { basename, join } from "node:path";
import type { FinetuningSettings } from "@surgkit/videomae";
import { Command } from "commander";
import { startTraining } from "../../engines.js";
import type { Terminal } from "../../terminal.js";
import { addTrainingOptions, cacheOption, planOrTrain, type TrainingFlags } from "./shared.js";

type FinetuneFlags = TrainingFlags & { cache: boolean };

const EXAMPLE = `
A config is YAML or JSON, and its paths are relative to it:

  preset: small                  # or the paper's base or large, which freeze the backbone too; or full
  data:
    train: clips/train.jsonl     # from "surgkit data build"
    validation: clips/val.jsonl  # optional
    task: phase                  # where the clips have several
  output: runs/phase
  epochs: 50                     # any setting replaces the preset's
  grid:                          # optional: runs whose curves share one report
    random: { model: null }
    general: {}
    surgical: { model: runs/pretrained/model }

Run the same command again to resume. --forecast --json lists every setting.`;

async function finetune(terminal: Terminal, file: string, flags: FinetuneFlags): Promise<void> {
  const [{ z }, { checkedIn, namedRuns, path, paths, readConfigFile }] = await Promise.all([
    import("zod"),
    import("../../config-file.js"),
  ]);
  const { finetuneVideoMae, finetuningSettings, planFinetuning, writeFinetuningReport } =
    await import("@surgkit/videomae");
  const { classesOf, readLabelled } = await import("./clips.js");
  const schema = z.looseObject({
    data: z.strictObject({ train: paths, validation: paths.default([]), task: z.string().optional() }),
    output: path.optional(),
    grid: namedRuns.refine((runs) => Object.keys(runs).length > 0, "it has no runs").optional(),
  });
  const { values, beside, folderOrHub, output } = await readConfigFile(file, flags.set ?? [], schema, "mae finetune");
  const { data, grid, ...shared } = values;
  const settingsOf = (where: string, own: object): FinetuningSettings => {
    const settings = checkedIn(where, () => finetuningSettings(shared, own));
    return { ...settings, model: settings.model && folderOrHub(settings.model) };
  };
  const runs = grid
    ? Object.entries(grid).map(([name, own]) => ({
        name,
        folder: join(output, name),
        settings: settingsOf(`the run "${name}" of ${file}`, own),
      }))
    : [{ name: basename(output), folder: output, settings: settingsOf(file, {}) }];

  const [train, remedy] = [data.train.map(beside), "Choose one with data.task."];
  const clips = await readLabelled(terminal, train, data.task, remedy);
  const options = {
    ...flags,
    engine: await startTraining(terminal, flags),
    clips,
    classes: await classesOf(train, clips),
    validationClips: await readLabelled(terminal, data.validation.map(beside), clips[0]?.task, remedy),
    ...terminal.task,
  };
  const done = [];
  for (const [place, { name, folder, settings }] of runs.entries()) {
    if (grid) terminal.note(`${place > 0 ? "\n" : ""}Run ${place + 1} of ${runs.length}: ${name}`);
    const result = await planOrTrain(terminal, options.engine, flags, {
      plan: () => planFinetuning({ ...options, settings }),
      train: (onPlan) => finetuneVideoMae({ ...options, settings, folder, onPlan }),
    });
    done.push({ name, ...result });
  }
  const report = flags.forecast ? undefined : join(output, "report.html");
  if (grid && report && options.engine.rank === 0) {
    await writeFinetuningReport(
      report,
      done.filter((run) => "curves" in run),
    );
    if (!flags.json) terminal.print(`\nCompared    ${report}\n`);
  }
  if (flags.json) terminal.printJson({ runs: done, report });
}

export function finetuneCommand(terminal: Terminal): Command {
  return addTrainingOptions(new Command("finetune").description("train a classifier of clips, or compare several"))
    .addOption(cacheOption())
    .addHelpText("after", EXAMPLE)
    .action((file: string, flags: FinetuneFlags) => finetune(terminal, file, flags));
}
