// Purging and opening, at moments that a client cannot choose.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { writeFrames } from "../../../packages/videomae/test/support.js";
import { createJobs } from "../src/jobs/media.js";
import { SharedWork } from "../src/jobs/shared.js";
import { LIMITS } from "../src/options.js";
import { Child } from "../src/processes/child.js";
import { Purges } from "../src/purges.js";
import { invalid, Refusal } from "../src/refusal.js";
import { scratch } from "./support.js";

const [recording, task] = ["frames", { signal: new AbortController().signal }];

function served() {
  const folder = scratch();
  writeFrames(join(folder, recording), ["red", "green", "blue"]);
  return { folder, state: scratch(), cache: { directory: scratch() } };
}

test("a piece that is asked for as a purge begins does not undo it", async () => {
  const jobs = createJobs(served());
  const { sources, version, cache } = await jobs.locate({ recording }, task);
  await jobs.exclude({ recording, add: { exclude: [{ from: 1, to: 2 }] } }, task);
  const piece = () => jobs.piece({ recording, version, piece: 0 }, task).catch(({ code }) => code);
  expect(await Promise.all([piece(), jobs.purge({ sources }), piece()])).toEqual(["CHANGED", undefined, "CHANGED"]);
  expect(existsSync(cache)).toBe(false);
});

test("a purge follows a change whose process died, or else the next start, and never a refusal", async () => {
  const [home, died] = [scratch(), () => Promise.reject(new Refusal(503, "PROCESS_DIED", "It died."))];
  const purge = vi.fn(async () => undefined).mockImplementationOnce(died);
  await expect(new Purges(home, purge).after(["a"], () => Promise.reject(invalid("No.")))).rejects.toThrow("No.");
  await expect(new Purges(home, purge).after(["b"], died)).rejects.toThrow("It died.");
  await expect(new Purges(home, died).after(["c", "d"], async () => undefined)).rejects.toThrow("It died.");
  await new Purges(home, purge).resume();
  expect([purge.mock.calls.flat(), readdirSync(home)]).toEqual([[["b"], ["b"], ["c", "d"]], []]);
});

test("a purge is taken when other jobs are refused", async () => {
  const media = new Child("media", served());
  const waiting = Array.from({ length: LIMITS.waitingJobs }, () => media.call("locate", { recording }));
  const last = [media.call("locate", { recording }), media.call("purge", { sources: [] }, { owed: true })];
  expect(await Promise.allSettled(last)).toMatchObject([{ reason: { code: "BUSY" } }, { status: "fulfilled" }]);
  await Promise.all(waiting).finally(() => media.close());
});

test("an opening is shared, and is cancelled when its last client leaves", async () => {
  const [work, clients] = [new SharedWork(), [new AbortController(), new AbortController()]];
  const start = vi.fn(() => new Promise(() => undefined));
  const joined = clients.map(({ signal }) => work.join("a", signal, start));
  for (const [i, client] of clients.entries()) {
    client.abort();
    await expect(joined[i]).rejects.toThrow();
    expect(start.mock.calls.map(([signal]) => signal.aborted)).toEqual([i === 1]);
  }
  const config = served();
  await expect(createJobs(config).locate({ recording }, clients[0])).rejects.toThrow("aborted");
  expect(readdirSync(config.state)).toEqual([]);
});
