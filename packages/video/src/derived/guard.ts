import { SurgkitError } from "@surgkit/base";
import { readRecord, type FootageRecord } from "../registry/record.js";
import { footageOf, withdrawalOf, type Origin, type Withdrawal } from "./origin.js";

const RECHECK_MILLISECONDS = 250;

export function withdrawnSinceOpening(path: string, withdrawal: Withdrawal): SurgkitError {
  return new SurgkitError(
    "EXCLUDED_FOOTAGE",
    `Footage of ${path} has been ${withdrawal} since it was opened. Run this again.`,
  );
}

/** Stops a job that opened its recording before an exclusion was saved, or was read by any other job. */
export class WithdrawalGuard {
  readonly #records = new Map<string, { record: FootageRecord; read: number }>();
  /** Every frame of a clip brings the same origins, which may list thousands of spans. */
  readonly #passed = new WeakMap<Origin, FootageRecord>();

  constructor(private readonly path: string) {}

  async check(origins: readonly Origin[]): Promise<void> {
    for (const origin of origins) {
      const record = await this.#record(footageOf(origin));
      if (this.#passed.get(origin) === record) continue;
      const withdrawal = withdrawalOf(origin, record);
      if (withdrawal) throw withdrawnSinceOpening(this.path, withdrawal);
      this.#passed.set(origin, record);
    }
  }

  async #record(id: string): Promise<FootageRecord> {
    const known = this.#records.get(id);
    if (known && performance.now() - known.read < RECHECK_MILLISECONDS) return known.record;
    const record = await readRecord(id);
    this.#records.set(id, { record, read: performance.now() });
    return record;
  }
}
