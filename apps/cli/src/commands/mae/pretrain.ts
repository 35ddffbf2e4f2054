import { readdir } from "node:fs/promises";
import { join, parse } from "node:path";
import { invalidArgument } from "@surgkit/base/internal";
import { Command } from "commander";
import { startTraining } from "../../engines.js";
import { checkWritable } from "../../report-path.js";
import type { Terminal } from "../../terminal.js";
import { addTrainingOptions, planOrTrain, type TrainingFlags } from "./shared.js";

type PretrainFlags = TrainingFlags & { reconstructions?: string };

const EXAMPLE = `
A config is YAML or JSON, and its paths are relative to it:

  preset: small                  # or the paper's base or large
  data:
    train: clips                 # a folder from "surgkit data build", or manifests, one for each stage
    validation: clips/val.jsonl  # optional
  output: runs/pretrained
  epochs: 20                     # any setting replaces the preset's
  mix: equal                     # optional: or a weight for each source

Run the same command again to resume. --forecast --json lists every setting.`;

/** A build's folder stands for its pretraining manifests, in order. */
async function stagesIn(path: string): Promise<string[]> {
  const names = await readdir(path).catch(() => undefined);
  const stages = names?.filter((name) => /^pretrain(-\d)?\.jsonl$/.test(name)).sort();
  if (stages?.length === 0)
    throw invalidArgument(`${path} has no pretraining manifest. Build it with --pretraining, or name a manifest.`);
  return stages?.map((name) => join(path, name)) ?? [path];
}

async function pretrain(terminal: Terminal, file: string, flags: PretrainFlags): Promise<void> {
  const [{ z }, { checkedIn, path, paths, readConfigFile }] = await Promise.all([
    import("zod"),
    import("../../config-file.js"),
  ]);
  const { planPretraining, pretrainingSettings, pretrainVideoMae } = await import("@surgkit/videomae");
  const { readManifests } = await import("./clips.js");
  const schema = z.looseObject({
    data: z.strictObject({ train: paths, validation: paths.default([]) }),
    output: path.optional(),
  });
  const { values, beside, folderOrHub, output } = await readConfigFile(file, flags.set ?? [], schema, "mae pretrain");
  const { data, ...changes } = values;
  const settings = checkedIn(file, () => pretrainingSettings(changes));
  if (flags.reconstructions !== undefined) await checkWritable(flags.reconstructions);
  const manifests = (await Promise.all(data.train.map(beside).map(stagesIn))).flat();

  const options = {
    ...flags,
    engine: await startTraining(terminal, flags),
    settings: { ...settings, model: settings.model && folderOrHub(settings.model) },
    stages: await Promise.all(
      manifests.map(async (own) => ({ name: parse(own).name, clips: await readManifests(terminal, [own]) })),
    ),
    validationClips: await readManifests(terminal, data.validation.map(beside)),
    ...terminal.task,
  };
  const result = await planOrTrain(terminal, options.engine, flags, {
    plan: () => planPretraining(options),
    train: (onPlan) => pretrainVideoMae({ ...options, folder: output, onPlan }),
  });
  if (flags.reconstructions !== undefined && !flags.forecast) terminal.note(`Wrote ${flags.reconstructions}`);
  if (flags.json) terminal.printJson(result);
}

export function pretrainCommand(terminal: Terminal): Command {
  return addTrainingOptions(new Command("pretrain").description("continue masked pretraining on unlabelled clips"))
    .option("--reconstructions <file.html>", "also draw what the model restores, in a page outside the run's folder")
    .addHelpText("after", EXAMPLE)
    .action((file: string, flags: PretrainFlags) => pretrain(terminal, file, flags));
}
