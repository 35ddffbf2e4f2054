import { once } from "node:events";
import { setImmediate as tick } from "node:timers/promises";
import { inParallel, Queue } from "@surgkit/base/internal";
import { expect, test } from "vitest";

test("an item is taken only when there is room for it", async () => {
  let [taken, done, most] = [0, 0, 0];
  function* items() {
    while (taken < 20) {
      most = Math.max(most, ++taken - done);
      yield taken;
    }
  }
  await inParallel(items(), { jobs: 3 }, async () => {
    await tick();
    done++;
  });
  expect([done, most]).toEqual([20, 3]);
});

test.each(["work", "items"])("a failure of the %s is thrown once the rest has stopped", async (failing) => {
  const events = [];
  async function* items() {
    try {
      yield 0;
      await tick();
      if (failing === "items") throw new Error("first");
      for (let item = 1; ; item++) yield item;
    } finally {
      events.push("closed");
    }
  }
  const all = inParallel(items(), { jobs: 2 }, async (item, signal) => {
    events.push(item);
    if (item === 1) throw new Error("first");
    await once(signal, "abort");
    await tick();
    events.push("stopped");
    throw new Error("second");
  });
  await expect(all).rejects.toThrow("first");
  expect(events).toEqual([0, ...(failing === "work" ? [1] : []), "closed", "stopped"]);
});

test("an aborted job leaves the queue at once, unless it has started", async () => {
  const [queue, stop, events] = [new Queue(), new AbortController(), []];
  let finish;
  const running = queue.run(stop.signal, () => new Promise((resolve) => (finish = resolve)));
  const waiting = queue.run(stop.signal, async () => events.push("aborted"));
  const last = queue.run(undefined, async () => events.push("last"));
  await tick();
  stop.abort(new Error("left"));
  await expect(waiting).rejects.toThrow("left");
  await tick();
  expect(events).toEqual([]);
  finish("done");
  expect(await running).toBe("done");
  await last;
  expect(events).toEqual(["last"]);
});
