// An order is on disk until its job ends, so that a studio which was stopped can offer to resume it.
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { FileFormat, namesIn, writePrivately } from "@surgkit/base/internal";
import pLimit from "p-limit";
import type { z } from "zod";
import type { Context } from "../context.js";
import type { JobTask } from "../processes/protocol.js";
import type { JobRequest, Outcome } from "./board.js";
import type { Job } from "./schemas.js";

export interface OrderKind<Order> {
  schema: z.ZodType<Order>;
  /** The same order, while its job is open, gives that job. So each needs a `key`. */
  describe: (order: Order) => Pick<JobRequest, "kind" | "title" | "recording" | "key">;
  /** Those that it names. It is refused unless they are in the folder. */
  recordingsOf: (order: Order) => string[];
  carryOut: (order: Order, task: JobTask) => Promise<Outcome>;
}

const ignore = (): undefined => undefined;

export class Orders<Order extends object> {
  readonly #format: FileFormat<Order>;
  readonly #folder: string;
  /** So that an order which ends at once is not removed before it is written. */
  readonly #inTurn = pLimit(1);

  constructor(
    private readonly context: Context,
    private readonly kind: OrderKind<Order>,
  ) {
    this.#format = new FileFormat({ name: "surgkit-studio-job", version: 1, schema: kind.schema });
    this.#folder = join(context.config.state, "jobs");
  }

  async place(order: Order): Promise<Job> {
    const { board, folder } = this.context;
    for (const name of new Set(this.kind.recordingsOf(order))) await folder.locateRecording(name);
    const file = join(this.#folder, `${randomUUID()}.json`);
    const request = this.#requestFor(order, file);
    const same = board.find(request.key);
    if (same) return same;
    const job = board.start(request, (task) => this.kind.carryOut(order, task));
    // Where nothing can be written, the job itself says so.
    await this.#inTurn(() => writePrivately(file, JSON.stringify(this.#format.stamp(order)))).catch(ignore);
    return job;
  }

  /** Puts on the board those of its kind that an earlier run left. */
  async listInterrupted(): Promise<void> {
    for (const name of await namesIn(this.#folder).catch(() => [])) {
      const file = join(this.#folder, name);
      const order = name.endsWith(".json") ? await this.#format.read(file).catch(ignore) : undefined;
      if (order) this.context.board.addInterrupted(this.#requestFor(order, file));
    }
  }

  #requestFor(order: Order, file: string): JobRequest {
    return {
      ...this.kind.describe(order),
      again: () => this.place(order),
      onSettled: () => void this.#inTurn(() => rm(file, { force: true })).catch(ignore),
    };
  }
}
