import type { PredictedTimelineOptions } from "@surgkit/eval";
import type { Command } from "commander";
import { decimal } from "./common.js";

export type PredictionFlags = Pick<PredictedTimelineOptions, "fps" | "classes" | "task">;

/** For commands that read another program's predictions over time. */
export const addPredictionOptions = (command: Command): Command =>
  command
    .option("--task <name>", "keep this task alone, and give it to predictions that name none")
    .option("--fps <rate>", "of predictions that count frames (default: the rate that fits the labels)", decimal)
    .option(
      "--classes <names>",
      "of numbered classes, as a,b,c from 0 or as 1=a,2=b (default: the order that fits the labels)",
      (text) => text.split(","),
    );
