// The server's side of indexing, training and predicting.
import { basename } from "node:path";
import { withLock } from "@surgkit/base/internal";
import type { Outcome } from "../board/board.js";
import { isOpen } from "../board/is-open.js";
import { Orders } from "../board/orders.js";
import type { Job } from "../board/schemas.js";
import type { Context } from "../context.js";
import type { LearningJobs } from "../jobs/learning.js";
import type { JobTask } from "../processes/protocol.js";
import { lockOf, tidy } from "./cards.js";
import { orderSchema, type Order } from "./schemas.js";
import { counted, listed } from "./words.js";

/** How long a cancelled job has to stop by itself. In the midst of a computation it does not hear. */
const GRACE_MILLISECONDS = 700;
const KINDS: readonly Job["kind"][] = ["index", "train", "predict"];

function titleOf(order: Order): string {
  if (order.kind === "train") return order.tasks ? `Train ${listed(order.tasks)}` : "Train";
  const { kind, recordings } = order;
  const which = recordings?.length === 1 ? basename(recordings[0]!) : recordings && counted(recordings.length);
  return `${kind === "index" ? "Index" : "Predict"} ${which ?? "all operations"}`;
}

async function carryOut(context: Context, orders: Orders<Order>, order: Order, task: JobTask): Promise<Outcome> {
  const { board, config, folder } = context;
  const child = context.process<LearningJobs>("learning");
  let timer: NodeJS.Timeout | undefined;
  const killSoon = (): void => void (timer = setTimeout(() => void child.kill(), GRACE_MILLISECONDS));
  task.signal.addEventListener("abort", killSoon);
  try {
    task.onProgress({ stage: "Starting", done: 0 });
    const { outcome, notices } = await child.call(order.kind, order, task);
    if (order.kind === "train" && order.predict && !task.signal.aborted) await orders.place({ kind: "predict" });
    return { outcome, notices: notices?.map((notice) => folder.shorten(notice)) };
  } finally {
    task.signal.removeEventListener("abort", killSoon);
    clearTimeout(timer);
    const isLast = board.list().filter((job) => isOpen(job) && KINDS.includes(job.kind)).length === 1;
    if (isLast || task.signal.aborted) await child.kill();
    const refuseAfter = { seconds: 0, what: "The folder of models", remedy: "" };
    await withLock(lockOf(config), { refuseAfter }, () => tidy(config)).catch(() => undefined);
  }
}

export function learningOrders(context: Context): Orders<Order> {
  const recordingsOf = (order: Order): string[] => (order.kind === "train" ? [] : (order.recordings ?? []));
  const orders = new Orders<Order>(context, {
    schema: orderSchema,
    recordingsOf,
    describe: (order) => ({
      kind: order.kind,
      title: titleOf(order),
      recording: recordingsOf(order).length === 1 ? recordingsOf(order)[0] : undefined,
      key: JSON.stringify(order, ["kind", "recordings", "tasks", "predict"]),
    }),
    carryOut: (order, task): Promise<Outcome> => carryOut(context, orders, order, task),
  });
  return orders;
}
