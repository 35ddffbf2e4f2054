import { Command, Option } from "commander";
import { addRecordingOptions, jsonOption, VIDEO_ARGUMENT, wholeNumber } from "../flags/common.js";
import { extractFrames, type ExtractFramesOptions } from "../library/frames.js";
import type { Terminal } from "../terminal/terminal.js";

const indexList = (text: string): number[] => text.split(",").map((index) => wholeNumber(0)(index.trim()));

export function framesCommand(terminal: Terminal): Command {
  const command = new Command("frames")
    .description("write the frames that a model would be given, as full-size PNG files")
    .argument(...VIDEO_ARGUMENT)
    .option("--count <count>", "this many, evenly spaced", wholeNumber(1))
    .addOption(new Option("--indices <a,b,...>", "these frames, by number").argParser(indexList).conflicts("count"))
    .requiredOption("--out <folder>", "where to write them, each named by its number");
  return addRecordingOptions(command)
    .addOption(jsonOption())
    .action(async (video: string, flags: ExtractFramesOptions) => {
      const result = await extractFrames(video, { ...flags, ...terminal.task });
      const { frames, frameCount, width, height, duration } = result;
      const size = `${width} x ${height}, ${duration} s`;
      terminal.printResult(result, `Wrote ${frames.length} of ${frameCount} frames (${size}) to ${flags.out}\n`);
      terminal.notice(result.notices);
    });
}
