import type { Extent } from "@surgkit/study/privacy";
import type { Config } from "../options.js";
import type { CopyFile } from "../privacy/copies.js";
import { Desk } from "../privacy/desk.js";
import type { CheckRequest, Copy, CopyPart, DecisionRequest, Privacy } from "../privacy/schemas.js";
import type { JobTask } from "../processes/protocol.js";

export type DecisionJobs = {
  describe: (input: { recording: string }, task: JobTask) => Promise<Privacy>;
  admit: (input: DecisionRequest) => Promise<Extent[] | null>;
  record: (input: DecisionRequest & { restored: Extent[] }) => Promise<void>;
  check: (input: CheckRequest) => Promise<void>;
  copies: (input: { footage?: string }) => Promise<Copy[]>;
  locateCopy: (input: CopyPart) => Promise<CopyFile>;
  removeCopy: (input: { footage: string }) => Promise<void>;
};

export function createJobs(config: Config): DecisionJobs {
  const desk = new Desk(config);
  return {
    describe: ({ recording }, { signal }) => desk.describe(recording, signal),
    admit: (input) => desk.admit(input),
    record: (input) => desk.record(input, input.restored),
    check: (input) => desk.check(input),
    copies: ({ footage }) => desk.copies.list(footage),
    locateCopy: (input) => desk.copies.locate(input),
    removeCopy: ({ footage }) => desk.copies.remove(footage),
  };
}
