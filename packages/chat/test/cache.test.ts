import { chmodSync, copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { ask, busy, client, filesIn, scored } from "./support.js";

const scratch = scratchFolders();
const numberOf = ({ body }) => Number(body.messages[0].content);

test("against every kind of fault, no reply is lost or paid for twice", async () => {
  const faults = [
    busy(429),
    busy(503),
    { fault: "hang" },
    { fault: "stall", content: "a" },
    { fault: "drop" },
    { body: "<html>Bad gateway</html>" },
    { content: '{"sco', finishReason: "length" },
    "purple",
  ];
  const [tried, answered] = [new Set(), []];
  await using server = await startMockChat((request) => {
    const number = numberOf(request);
    if (!tried.has(number)) return (tried.add(number), faults[number % faults.length]);
    answered.push(number);
    return `\`\`\`json\n{"score": ${number}}\n\`\`\``;
  });
  const numbers = [...Array(16).keys()];
  const options = { cache: scratch(), concurrency: 8, timeout: 2 };
  const run = (chat) => Promise.all([...numbers, ...numbers].map((number) => chat.json(ask(String(number)), scored)));
  const expected = [...numbers, ...numbers].map((score) => ({ score }));

  expect(await run(client(server, options))).toEqual(expected);
  expect(answered.toSorted((a, b) => a - b)).toEqual(numbers);
  expect(server.requests).toHaveLength(32);
  expect(await run(client(server, options))).toEqual(expected);
  expect(server.requests).toHaveLength(32);
}, 30_000);

test("no more requests are open at once than the concurrency", async () => {
  await using server = await startMockChat([{ content: "a", delay: 100 }]);
  const chat = client(server, { concurrency: 3 });
  await Promise.all([...Array(9).keys()].map((number) => chat.text(ask(String(number)))));
  expect(server.mostAtOnce).toBe(3);
});

test("a job that was stopped asks only for what it lacks", async () => {
  const [cache, controller] = [scratch(), new AbortController()];
  await using server = await startMockChat(({ index }) =>
    index === 3 ? (controller.abort(), { fault: "hang" }) : "a",
  );
  const run = (signal) => {
    const chat = client(server, { cache, concurrency: 1 });
    return Promise.all([0, 1, 2, 3, 4].map((number) => chat.text(ask(String(number)), { signal })));
  };
  await expect(run(controller.signal)).rejects.toThrow("aborted");
  await run();
  expect(server.requests.map(numberOf)).toEqual([0, 1, 2, 3, 3, 4]);
});

test("whatever can change a reply is a part of its key, and the API key is not", async () => {
  await using server = await startMockChat(({ index }) => String(index));
  const cache = scratch();
  const image = (byte) => ask([{ type: "image", jpeg: Uint8Array.of(byte) }]);
  const requests = [
    image(1),
    image(2),
    ...[{ seed: 1 }, { temperature: 1 }, { maxTokens: 1 }].map((one) => ({ ...image(1), ...one })),
  ];
  for (const request of requests) await client(server, { cache }).text(request);
  expect(await client(server, { cache, model: "other" }).text(image(1))).toBe("5");
  expect(await client(server, { cache, apiKey: "new-key-1" }).text(image(1))).toBe("0");
});

test("opens version 1, asks again after damage, and refuses a newer version", async () => {
  await using server = await startMockChat(["fresh"]);
  const cache = scratch();
  const read = () => client(server, { cache }).text(ask("A private question"));
  await read();
  const [file] = filesIn(cache);
  expect(readFileSync(file, "utf8")).not.toContain("private");
  copyFileSync(join(import.meta.dirname, "fixtures/reply-v1.json"), file);
  expect(await read()).toBe("From the first version.");
  writeFileSync(file, '{"format":"surg');
  expect(await read()).toBe("fresh");
  writeFileSync(file, '{"format":"surgkit-chat-reply","version":2}');
  await expect(read()).rejects.toThrow("Upgrade Surgkit");
});

test("a cache that cannot be written fails before anything is paid for", async () => {
  await using server = await startMockChat(["a"]);
  const cache = join(scratch(), "file");
  writeFileSync(cache, "");
  await expect(client(server, { cache }).text(ask("a"))).rejects.toThrow("is a file, not a folder");
  expect(server.requests).toEqual([]);
});

test("replies are their owner's alone, those of an earlier release too, whose thoughts are also left out", async () => {
  await using server = await startMockChat(["fresh"]);
  const cache = join(scratch(), "replies");
  const read = () => client(server, { cache }).text(ask("a"));
  await read();
  const [file] = filesIn(cache);
  const modes = () => [file, dirname(file), cache].map((path) => statSync(path).mode & 0o777);
  expect(modes()).toEqual([0o600, 0o700, 0o700]);
  writeFileSync(file, readFileSync(file, "utf8").replace("fresh", "Hm.</think>old"));
  chmodSync(file, 0o644);
  chmodSync(dirname(file), 0o755);
  expect([await read(), modes()]).toEqual(["old", [0o600, 0o700, 0o700]]);
});

test("a new epoch, or a refresh, asks again once and replaces the reply", async () => {
  await using server = await startMockChat(({ index }) => String(index));
  const cache = scratch();
  const read = (epoch, refresh) => client(server, { cache, refresh }).text(ask("a"), { epoch });
  const replies = [await read(), await read("b"), await read("b"), await read(), await read("b", true), await read()];
  expect(replies).toEqual(["0", "1", "1", "1", "2", "2"]);
});

test("a reply that was paid for moves to the slot that its caller keeps", async () => {
  await using server = await startMockChat(({ index }) => String(index));
  const [cache, slots] = [scratch(), new Map()];
  const keep = async (key) => ({ read: async () => slots.get(key), write: async (bytes) => slots.set(key, bytes) });
  const read = (task) => client(server, { cache }).text(ask("a"), task);
  expect([await read(), await read({ keep }), await read({ keep }), filesIn(cache)]).toEqual(["0", "0", "0", []]);
  slots.clear();
  expect([await read({ keep }), filesIn(cache)]).toEqual(["1", []]);
});
