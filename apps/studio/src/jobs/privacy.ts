import type { Outcome } from "../board/board.js";
import type { Config } from "../options.js";
import type { CopyFile } from "../privacy/copies.js";
import { Desk } from "../privacy/desk.js";
import type { CheckRequest, Copy, CopyPart, DecisionRequest, Privacy } from "../privacy/schemas.js";
import type { JobTask } from "../processes/protocol.js";

/** Without a recording, `screen` takes all, and `deidentify` all that are checked. */
export type PrivacyJobs = {
  describe: (input: { recording: string }, task: JobTask) => Promise<Privacy>;
  admit: (input: DecisionRequest) => Promise<boolean>;
  record: (input: DecisionRequest) => Promise<void>;
  check: (input: CheckRequest) => Promise<void>;
  copies: (input: { footage?: string }) => Promise<Copy[]>;
  locateCopy: (input: CopyPart) => Promise<CopyFile>;
  removeCopy: (input: { footage: string }) => Promise<void>;
  screen: (input: { recording?: string }, task: JobTask) => Promise<Outcome>;
  deidentify: (input: { recording?: string }, task: JobTask) => Promise<Outcome>;
};

export function createJobs(config: Config): PrivacyJobs {
  const desk = new Desk(config);
  // It takes a while to load, and a decision needs none of it.
  const work = (): Promise<typeof import("../privacy/work.js")> => import("../privacy/work.js");
  return {
    describe: ({ recording }, { signal }) => desk.describe(recording, signal),
    admit: (input) => desk.admit(input),
    record: (input) => desk.record(input),
    check: (input) => desk.check(input),
    copies: ({ footage }) => desk.copies.list(footage),
    locateCopy: (input) => desk.copies.locate(input),
    removeCopy: ({ footage }) => desk.copies.remove(footage),
    screen: async ({ recording }, task) => (await work()).screen(desk, recording, task),
    deidentify: async ({ recording }, task) => (await work()).exportCopies(desk, recording, task),
  };
}
