import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { retryAfter } from "../src/failures.js";
import { ask, busy, client, filesIn } from "./support.js";

const scratch = scratchFolders();
const KEY = "sk-test/0123456789abcdef";

test("Retry-After holds back the requests in the queue too", async () => {
  await using server = await startMockChat([busy(429, "1"), "a"]);
  const chat = client(server, { concurrency: 2 });
  let first;
  const { stage } = await new Promise((onProgress) => (first = chat.text(ask("1"), { onProgress })));
  expect(stage).toMatch(/^Waiting 1 s/);
  await Promise.all([first, chat.text(ask("2"))]);
  const [start, ...later] = server.requests.map(({ time }) => time);
  expect(later.map((time) => time - start >= 1000)).toEqual([true, true]);
});

test.each([
  [{ "retry-after": "120" }, 120],
  [{ "retry-after": "2", "retry-after-ms": "1500" }, 1.5],
  [{ "retry-after": "Sun, 06 Nov 1994 08:49:37 GMT", date: "Sun, 06 Nov 1994 08:49:07 GMT" }, 30],
  [{ "retry-after": "Sun Nov  6 08:49:37 1994", date: "Sun, 06 Nov 1994 08:49:07 GMT" }, 30],
  [{ "retry-after": "Sun, 06 Nov 1994 08:49:37 GMT" }, 0],
  [{ "retry-after": "-5" }, undefined],
])("reads the wait in %j", (headers, seconds) => {
  expect(retryAfter(new Headers(headers))).toBe(seconds);
});

test.each([
  [{ status: 401 }, "API key"],
  [{ status: 404, content: "No such model" }, "HTTP 404 (No such model)"],
  [{ status: 429, body: '{"error":{"message":"Over.","code":"insufficient_quota"}}' }, "Add credit"],
  [busy(429, "86400"), "wait of 86400 s"],
  [{ status: 307, headers: { location: "/elsewhere" } }, "Redirects are not followed"],
])("%j is tried once for a whole queue", async (reply, message) => {
  await using server = await startMockChat([reply]);
  const chat = client(server, { concurrency: 1 });
  const errors = await Promise.all(["a", "b", "c"].map((text) => chat.text(ask(text)).catch((error) => error)));
  for (const error of errors)
    expect(error).toMatchObject({ code: "ENDPOINT_FAILED", message: expect.stringContaining(message) });
  expect(server.requests).toHaveLength(1);
});

test.each([
  [{ status: 400, content: "the request exceeds the context" }, "kind and size"],
  [{ status: 500, content: "image input is not supported" }, "takes images"],
  [{ content: "x".repeat(4.1e6) }, "over the limit"],
])("a request that cannot succeed fails alone, with no further try (%#)", async (reply, message) => {
  await using server = await startMockChat([reply, "fine"]);
  const chat = client(server, { concurrency: 1 });
  const [first, second] = await Promise.allSettled([chat.text(ask("a")), chat.text(ask("b"))]);
  expect(first.reason.message).toContain(message);
  expect(second.value).toBe("fine");
});

test("retries are bounded", async () => {
  await using server = await startMockChat([busy(503)]);
  await expect(client(server, { retries: 2 }).text(ask("a"))).rejects.toThrow("failed after 3 tries");
  expect(server.requests).toHaveLength(3);
});

test.each(["hang", "stall"])("a server that does %s is timed out", async (fault) => {
  await using server = await startMockChat([{ fault, content: "a" }]);
  await expect(client(server, { retries: 0, timeout: 0.05 }).text(ask("a"))).rejects.toThrow("within 0.05 s");
});

test("one caller's abort leaves an equal request running", async () => {
  const controller = new AbortController();
  await using server = await startMockChat(() => (controller.abort(new Error("stop")), "a"));
  const chat = client(server);
  const results = await Promise.allSettled([chat.text(ask("a"), { signal: controller.signal }), chat.text(ask("a"))]);
  expect(results).toMatchObject([{ reason: { message: "stop" } }, { value: "a" }]);
  expect(server.requests).toHaveLength(1);
});

test("a key that the server repeats reaches no error, progress, reply or cache", async () => {
  const echo = `Your key is ${KEY}.`;
  await using server = await startMockChat([
    { ...busy(), content: echo },
    echo,
    { status: 400, body: JSON.stringify({ detail: echo }).replace("/", "\\/") },
    { status: 401, content: echo },
  ]);
  const [cache, shown] = [scratch(), []];
  const chat = client(server, { apiKey: KEY, cache });
  for (const text of ["a", "b", "c"]) {
    shown.push(await chat.text(ask(text), { onProgress: (progress) => shown.push(progress) }).catch((error) => error));
  }
  expect(server.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  const everything = inspect([chat, shown, filesIn(cache).map((file) => readFileSync(file, "utf8"))], {
    depth: 9,
    showHidden: true,
  });
  expect(everything.match(/\[redacted]/g).length).toBeGreaterThanOrEqual(4);
  expect(everything).not.toContain("0123456789abcdef");
});

test("a key in the URL is sent but not shown", async () => {
  await using server = await startMockChat(({ url }) => ({ status: 404, content: `Cannot POST ${url}` }));
  const error = await client({ baseUrl: `${server.baseUrl}?key=s3cret-value` })
    .text(ask("a"))
    .catch((error) => error);
  expect(server.requests[0].url).toBe("/v1/chat/completions?key=s3cret-value");
  expect(inspect(error)).not.toContain("s3cret");
});

test("a placeholder for a key leaves replies as they are", async () => {
  await using server = await startMockChat(["I do not see anything."]);
  expect(await client(server, { apiKey: "anything" }).text(ask("a"))).toBe("I do not see anything.");
});

test("OpenAI's variables are not sent to another server", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  for (const name of ["OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"]) vi.stubEnv(name, KEY);
  await using server = await startMockChat(["a"]);
  await client(server).text(ask("a"));
  expect(JSON.stringify(server.requests[0].headers)).not.toContain(KEY);
});

test.each([
  [{ baseUrl: "localhost:8080" }, "http or https"],
  [{ apiKey: "one\ntwo" }, "line break"],
  [{ concurrency: 0 }, "concurrency"],
  [{ timeout: NaN }, "timeout"],
  [{ model: "" }, "Name the model"],
])("refuses the options %j", async (options, message) => {
  await using server = await startMockChat(["a"]);
  expect(() => client(server, options)).toThrow(message);
});
