// Work that several clients want at once.
import { SharedWork } from "@surgkit/base/internal";
import { expect, test, vi } from "vitest";
import { Coalescer } from "../src/jobs/coalescer.js";

test("an opening is shared, and is cancelled when its last client leaves", async () => {
  const [work, clients] = [new SharedWork(), [new AbortController(), new AbortController()]];
  const start = vi.fn(() => new Promise(() => undefined));
  const joined = clients.map(({ signal }) => work.join("a", signal, start));
  for (const [i, client] of clients.entries()) {
    client.abort();
    await expect(joined[i]).rejects.toThrow();
    expect(start.mock.calls.map(([signal]) => signal.aborted)).toEqual([i === 1]);
  }
});

test("a check that began before it was asked for is not shared, and the next one is", async () => {
  const [coalescer, ends] = [new Coalescer(), []];
  const check = () => coalescer.next("a", () => new Promise((end) => ends.push(end)));
  const first = check();
  await expect.poll(() => ends).toHaveLength(1);
  const later = [check(), check()];
  ends[0]("before");
  await expect.poll(() => ends).toHaveLength(2);
  ends[1]("after");
  expect(await Promise.all([first, ...later])).toEqual(["before", "after", "after"]);
});
