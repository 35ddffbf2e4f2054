import { readFile } from "node:fs/promises";
import { fileError, invalidArgument } from "@surgkit/base/internal";
import type { Architecture, ExportOptions } from "@surgkit/videomae";
import { Command } from "commander";
import { jsonOption, wholeNumber } from "../../flags/common.js";
import { engineOption } from "../../flags/engine.js";
import { MODEL } from "../../flags/videomae.js";
import { startEngine, type EngineName } from "../../library/engines.js";
import type { Terminal } from "../../terminal/terminal.js";

type ExportFlags = Pick<ExportOptions, "frames"> & { engine: EngineName; classes?: string; architecture?: string };

const EXAMPLES = `
Examples:
  surgkit mae export finetuned.pth model --classes classes.txt
  surgkit mae export tiny.pth model --architecture "{ encoder: { width: 96, layers: 4, heads: 3 } }"`;

async function readClasses(file: string): Promise<string[]> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw fileError(error, "read", file);
  });
  const text = new TextDecoder().decode(bytes);
  if (/[\0\ufffd]/.test(text))
    throw invalidArgument(`${file} is not text in UTF-8. Save it as that, with a name on each line.`);
  return text.split(/[\r\n]/).flatMap((line) => line.trim() || []);
}

async function parseArchitecture(text: string): Promise<Architecture | undefined> {
  const [{ parse }, { checkedIn }, { finetuningSettings }] = await Promise.all([
    import("yaml"),
    import("../../library/config-file.js"),
    import("@surgkit/videomae"),
  ]);
  const asInAConfig = (): Architecture | null =>
    finetuningSettings({ architecture: parse(text) as Architecture }).architecture;
  return checkedIn("--architecture", asInAConfig) ?? undefined;
}

export function exportCommand(terminal: Terminal): Command {
  return new Command("export")
    .description("convert a .pth file to transformers' layout, or inflate an image ViT")
    .argument("<model>", MODEL)
    .argument("<folder>", "where to write it")
    .option("--frames <n>", "in a clip (default: the model's own, or 16)", wholeNumber(1))
    .option("--classes <file>", "names for a classifier's outputs: one on each line, in their order")
    .option("--architecture <size>", "of a .pth file of no published size, as in a config")
    .addOption(engineOption())
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES)
    .action(async (model: string, folder: string, flags: ExportFlags) => {
      const classes = flags.classes === undefined ? undefined : await readClasses(flags.classes);
      const architecture = flags.architecture === undefined ? undefined : await parseArchitecture(flags.architecture);
      const { exportVideoMae } = await import("@surgkit/videomae");
      const engine = await startEngine({ engine: flags.engine, device: "cpu", dtype: "float32" });
      await exportVideoMae({ engine, model, folder, frames: flags.frames, classes, architecture, ...terminal.task });
      terminal.printResult({ folder }, `Wrote ${folder}\n`);
    });
}
