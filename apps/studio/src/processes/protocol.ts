// What passes between the server and its child processes.
import type { TaskOptions, Progress } from "@surgkit/base";
import type { Config } from "../options.js";

export type JobTask = Required<TaskOptions>;

/** Inputs and results are JSON. */
export type Jobs = Record<string, (input: never, task: JobTask) => Promise<unknown>>;
export type CreateJobs = (config: Config) => Jobs;

/** With no job, it cancels the earlier one. */
export interface JobMessage {
  id: number;
  job?: { name: string; input: unknown };
}

export type Reply = { id: number } & (
  { progress: Progress } | { failure: [status: number, code: string, message: string] } | { result: unknown }
);
