// The server's side of indexing, training and predicting. An order is on disk until its job ends, so that a studio
// which was stopped can offer to resume it.
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { FileFormat, namesIn, withLock, writePrivately } from "@surgkit/base/internal";
import pLimit from "p-limit";
import { isOpen, type JobRequest, type Outcome } from "../board/board.js";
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
const FORMAT = new FileFormat({ name: "surgkit-studio-job", version: 1, schema: orderSchema });

/** So that an order which ends at once is not removed before it is written. */
const inTurn = pLimit(1);
const folderOf = ({ config }: Context): string => join(config.state, "jobs");
const ignore = (): undefined => undefined;

function titleOf(order: Order): string {
  if (order.kind === "train") return order.tasks ? `Train ${listed(order.tasks)}` : "Train";
  const { kind, recordings } = order;
  const which = recordings?.length === 1 ? basename(recordings[0]!) : recordings && counted(recordings.length);
  return `${kind === "index" ? "Index" : "Predict"} ${which ?? "all operations"}`;
}

function requestFor(context: Context, order: Order, file: string): JobRequest {
  return {
    kind: order.kind,
    title: titleOf(order),
    recording: order.kind !== "train" && order.recordings?.length === 1 ? order.recordings[0] : undefined,
    key: JSON.stringify(order, ["kind", "recordings", "tasks", "predict"]),
    again: () => placeOrder(context, order),
    onSettled: () => void inTurn(() => rm(file, { force: true })).catch(ignore),
  };
}

async function carryOut(context: Context, order: Order, task: JobTask): Promise<Outcome> {
  const { board, config, folder } = context;
  const child = context.process<LearningJobs>("learning");
  let timer: NodeJS.Timeout | undefined;
  const killSoon = (): void => void (timer = setTimeout(() => void child.kill(), GRACE_MILLISECONDS));
  task.signal.addEventListener("abort", killSoon);
  try {
    task.onProgress({ stage: "Starting", done: 0 });
    const { outcome, notices } = await child.call(order.kind, order, task);
    if (order.kind === "train" && order.predict && !task.signal.aborted) await placeOrder(context, { kind: "predict" });
    return { outcome, notices: notices?.map((notice) => folder.shorten(notice)) };
  } finally {
    task.signal.removeEventListener("abort", killSoon);
    clearTimeout(timer);
    const isLast = board.list().filter((job) => isOpen(job) && KINDS.includes(job.kind)).length === 1;
    if (isLast || task.signal.aborted) await child.kill();
    const refuseAfter = { seconds: 0, what: "The folder of models", remedy: "" };
    await withLock(lockOf(config), { refuseAfter }, () => tidy(config)).catch(ignore);
  }
}

/** The same order, while its job is open, gives that job. */
export async function placeOrder(context: Context, order: Order): Promise<Job> {
  if (order.kind !== "train") for (const name of order.recordings ?? []) await context.folder.locateRecording(name);
  const file = join(folderOf(context), `${randomUUID()}.json`);
  const request = requestFor(context, order, file);
  const same = context.board.find(request.key);
  if (same) return same;
  const job = context.board.start(request, (task) => carryOut(context, order, task));
  // Where nothing can be written, the job itself says so.
  await inTurn(() => writePrivately(file, JSON.stringify(FORMAT.stamp(order)))).catch(ignore);
  return job;
}

/** Puts on the board the orders that an earlier run left. */
export async function listInterrupted(context: Context): Promise<void> {
  for (const name of await namesIn(folderOf(context)).catch(() => [])) {
    const file = join(folderOf(context), name);
    const order = name.endsWith(".json") ? await FORMAT.read(file).catch(ignore) : undefined;
    if (order) context.board.addInterrupted(requestFor(context, order, file));
  }
}
