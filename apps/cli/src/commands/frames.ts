import { invalidArgument } from "@surgkit/base/internal";
import { exportFrames, openRecording } from "@surgkit/video";
import { Command, Option } from "commander";
import { addRecordingOptions, jsonOption, VIDEO_ARGUMENT, wholeNumber, type RecordingFlags } from "../options.js";
import type { Terminal } from "../terminal.js";
import { refuseWithdrawn } from "../withdrawn.js";

interface FramesFlags extends RecordingFlags {
  count?: number;
  indices?: number[];
  out: string;
  json?: boolean;
}

const indexList = (text: string): number[] => text.split(",").map((index) => wholeNumber(0)(index.trim()));

async function writeFrames(terminal: Terminal, source: string, flags: FramesFlags): Promise<void> {
  const { count, indices, out } = flags;
  if (count === undefined && !indices) throw invalidArgument("Say which frames to write, with --count or --indices.");
  await refuseWithdrawn(source, terminal.task);
  const recording = await openRecording(source, { ...flags, ...terminal.task });
  const wanted = indices ? recording.at(indices) : recording.sample(count!);
  const { frames, ...exported } = await exportFrames(recording, wanted, out, terminal.task);
  const [{ id, frameCount, duration, width, height }, notices] = [
    recording,
    [...exported.notices, ...recording.notices],
  ];
  if (flags.json) terminal.printJson({ id, frameCount, duration, width, height, frames, notices });
  else
    terminal.print(`Wrote ${frames.length} of ${frameCount} frames (${width} x ${height}, ${duration} s) to ${out}\n`);
  for (const notice of notices) terminal.note(`Note: ${notice}`);
}

export function framesCommand(terminal: Terminal): Command {
  const command = new Command("frames")
    .description("write the frames that a model would be given, as full-size PNG files")
    .argument(...VIDEO_ARGUMENT)
    .option("--count <count>", "this many, evenly spaced", wholeNumber(1))
    .addOption(new Option("--indices <a,b,...>", "these frames, by number").argParser(indexList).conflicts("count"))
    .requiredOption("--out <folder>", "where to write them, each named by its number");
  return addRecordingOptions(command)
    .addOption(jsonOption())
    .action((source: string, flags: FramesFlags) => writeFrames(terminal, source, flags));
}
