import type { TaskOptions } from "@surgkit/base";
import { groupBy, inParallel } from "@surgkit/base/internal";
import { InvalidReply, type Chat } from "@surgkit/chat";

/**
 * Asks once about each distinct item. An item whose reply stayed unusable gives undefined. Any other failure ends the
 * job, but only once the requests under way have reached the cache, since they are paid for.
 */
export async function askEach<Item, Reply>(
  chat: Chat,
  items: readonly Item[],
  { stage, signal, onProgress }: TaskOptions & { stage: string },
  ask: (item: Item, task: TaskOptions) => Promise<Reply>,
): Promise<(Reply | undefined)[]> {
  const replies = Array<Reply | undefined>(items.length).fill(undefined);
  const distinct = groupBy(items.keys(), (i) => JSON.stringify(items[i]));
  let done = 0;
  await inParallel(distinct.values(), { jobs: chat.concurrency, signal }, async (places) => {
    try {
      const reply = await ask(items[places[0]!]!, { signal });
      for (const place of places) replies[place] = reply;
    } catch (error) {
      if (!(error instanceof InvalidReply)) throw error;
    }
    onProgress?.({ stage: `${stage} with ${chat.model}`, done: ++done, total: distinct.size, unit: "questions" });
  });
  return replies;
}
