import type { Shard } from "@surgkit/base";
import { launchedAs, messageOf } from "@surgkit/base/internal";
import { parseTime, type OpenOptions, type Span } from "@surgkit/video";
import { InvalidArgumentError, Option, type Command } from "commander";

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number of at least ${least}.`);
  };
}

export function decimal(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a number such as 25 or 0.5.");
}

/** For a flag that may be given several times. */
export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Names with commas between, added to those of the same flag given earlier. */
export const names = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(",").map((name) => name.trim()),
];

export function time(text: string): number {
  try {
    return parseTime(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function addSpan(text: string, earlier: Span[] = []): Span[] {
  const ends = text.split("-");
  if (ends.length !== 2) throw new InvalidArgumentError("It must be two times with a hyphen between, as in 1:30-2:00.");
  return [...earlier, { from: time(ends[0]!), to: time(ends[1]!) }];
}

export type RecordingFlags = Pick<OpenOptions, "from" | "to" | "exclude" | "fps">;

export const VIDEO_ARGUMENT = ["<video>", "a video file, a folder of numbered frames, or a manifest"] as const;

export function addRecordingOptions(command: Command): Command {
  return command
    .option("--from <time>", "start here, in seconds or as H:MM:SS", time)
    .option("--to <time>", "stop before this time", time)
    .option("--exclude <from-to>", "leave out a span; may be repeated", addSpan)
    .option("--fps <rate>", "frames a second of a folder's numbering (default: 1)", decimal);
}

/** For a command that trains. `example` is a change that `--set` could make. */
export function addConfigOptions(command: Command, example: string): Command {
  return command
    .argument("<config>", "a YAML or JSON file")
    .option("--set <key=value...>", `change the config, as in ${example}`)
    .option("--forecast", "check the config and the data, say what the run would cost, and stop");
}

function shard(text: string): Shard {
  const [place = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (place >= 1 && place <= count) return { index: place - 1, count };
  throw new InvalidArgumentError("It must be a place from 1 and a count, as in 2/8.");
}

export const shardOption = (): Option =>
  new Option("--shard <i/n>", "share the work among n processes that start together, of which this is the i-th")
    .argParser(shard)
    .default(launchedAs(), "from mpirun or srun");

export const choiceOption = (flags: string, help: string, choices: readonly string[]): Option =>
  new Option(flags, help).choices(choices);

export const keyOption = (): Option =>
  new Option("--key <file>", "another person's or a set's pseudonym key, so that operations' names can be compared");

export const jsonOption = (): Option => new Option("--json", "print one JSON document on stdout");
