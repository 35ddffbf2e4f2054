// One of the loader's processes. It takes requests in turn.
import { SurgkitError, type ErrorCode } from "@surgkit/base";
import { messageOf, Queue } from "@surgkit/base/internal";
import { readViews, type ViewRequest, type Views } from "./read-views.js";

export interface Job {
  id: number;
  request: ViewRequest;
}
export type Reply = { id: number } & ({ views: Views } | { code: ErrorCode | undefined; message: string });

const [queue, stopped] = [new Queue(), new AbortController()];
const send = (reply: Reply): void => void process.send!(reply, () => undefined);

async function serve({ id, request }: Job): Promise<void> {
  try {
    send({ id, views: await queue.run(undefined, () => readViews(request, stopped.signal)) });
  } catch (error) {
    send({ id, code: error instanceof SurgkitError ? error.code : undefined, message: messageOf(error) });
  }
}

process.on("message", (job: Job) => void serve(job));
// Ctrl-C reaches the whole group. The parent then disconnects, and this ends by itself once its reading has.
process.on("SIGINT", () => undefined);
process.on("disconnect", () => stopped.abort());
