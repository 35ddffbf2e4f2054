import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { invalidArgument, writeAtomically } from "@surgkit/base/internal";
import { encodeImage, openRecording } from "@surgkit/video";
import { Command, Option } from "commander";
import { addRecordingOptions, jsonOption, VIDEO_ARGUMENT, wholeNumber, type RecordingFlags } from "../options.js";
import type { Terminal } from "../terminal.js";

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
  const recording = await openRecording(source, { ...flags, ...terminal.task });
  if (existsSync(out) && recording.sources.some((path) => realpathSync(path) === realpathSync(out))) {
    throw invalidArgument(`--out is ${out}, which is also the recording. Choose another folder.`);
  }
  const frames = [];
  for await (const frame of recording.frames(
    indices ? recording.at(indices) : recording.sample(count!),
    terminal.task,
  )) {
    const path = join(out, `${String(frame.index).padStart(6, "0")}.png`);
    await writeAtomically(path, encodeImage(frame, "png"));
    frames.push({ index: frame.index, time: frame.time, path });
  }
  const { frameCount, duration, width, height, notices } = recording;
  if (flags.json) terminal.printJson({ frameCount, duration, width, height, frames, notices });
  else
    terminal.print(`Wrote ${frames.length} of ${frameCount} frames (${width} x ${height}, ${duration} s) to ${out}\n`);
  const written = new Set(frames.map(({ path }) => basename(path)));
  const earlier = readdirSync(out).filter((name) => /^\d+\.png$/.test(name) && !written.has(name));
  if (earlier.length > 0)
    terminal.note(
      `Note: ${out} also holds ${earlier.length} earlier frames, which this run's spans and masks were not applied to.`,
    );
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
