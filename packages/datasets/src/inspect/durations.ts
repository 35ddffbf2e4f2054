import { append, increment } from "@surgkit/base/internal";
import { statedMultiLabel } from "../labels/accounts.js";
import { isSameFootage } from "../records/footage.js";
import type { DataRecord, Dataset } from "../records/record.js";
import { Account } from "../spans/account.js";

export interface TaskDuration {
  seconds: number;
  byClass: Map<string, number>;
}

/** Measures for how long each class holds, where the labels are spans. Time that several rows cover counts once. */
export class Durations {
  readonly #accounts = new Map<string, { account: Account; end: number }[]>();
  #pending: DataRecord[] = [];

  add(record: DataRecord): void {
    if (!record.span) return;
    if (this.#pending[0] && !isSameFootage(this.#pending[0].footage, record.footage)) this.#close();
    this.#pending.push(record);
  }

  /** An operation that was watched throughout is taken to end with its last span. */
  of(task: string, dataset: Dataset): TaskDuration {
    this.#close();
    const accounts = this.#accounts.get(task) ?? [];
    const multiLabel = statedMultiLabel(dataset, task) ?? accounts.some(({ account }) => account.needsSeveral);
    const total = { seconds: 0, byClass: new Map<string, number>() };
    for (const { account, end } of accounts) {
      const { spans, contradictions } = account.resolve(multiLabel);
      for (const { span, labels } of [...spans, ...contradictions]) {
        const seconds = Math.max(0, Math.min(span.to, end) - span.from);
        total.seconds += seconds;
        for (const label of labels) increment(total.byClass, label, seconds);
      }
    }
    return total;
  }

  #close(): void {
    const end = this.#pending.reduce((last, { span }) => Math.max(last, span!.to), 0);
    for (const [task, account] of Account.byTask(this.#pending)) append(this.#accounts, task, { account, end });
    this.#pending = [];
  }
}
