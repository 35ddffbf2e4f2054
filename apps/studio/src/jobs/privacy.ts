import type { Outcome } from "../board/board.js";
import type { Config } from "../options.js";
import { Desk } from "../privacy/desk.js";
import type { PrivacyOrder } from "../privacy/schemas.js";
import { exportCopies, screen } from "../privacy/work.js";
import type { JobTask } from "../processes/protocol.js";

export type PrivacyJobs = Record<PrivacyOrder["kind"], (input: PrivacyOrder, task: JobTask) => Promise<Outcome>>;

export function createJobs(config: Config): PrivacyJobs {
  const desk = new Desk(config);
  return {
    screen: ({ recording }, task) => screen(desk, recording, task),
    deidentify: ({ recording }, task) => exportCopies(desk, recording, task),
  };
}
