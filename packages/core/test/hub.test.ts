import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { ModelFiles } from "@surgkit/core/weights";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";

const scratch = scratchFolders();
const COMMIT = "c".repeat(40);
const WEIGHTS = Buffer.from(Array.from({ length: 300_000 }, (_, i) => i % 251));
const digest = (algorithm, ...parts) =>
  parts.reduce((hash, part) => hash.update(part), createHash(algorithm)).digest("hex");
afterEach(() => vi.unstubAllEnvs());

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A Hub with one model, and an empty cache. `send` may answer a download itself, by returning true. */
async function startHub({ send, commit = COMMIT, name = "config.json", gated = false } = {}) {
  const hub = { requests: [], home: scratch(), weights: WEIGHTS };
  const endpoint = await listen((request, response) => {
    const { url, method, headers } = request;
    hub.requests.push({ url, method, range: headers.range, authorization: headers.authorization });
    if (!url.includes("owner/model/")) return response.writeHead(401).end();
    if (url.startsWith("/api/")) {
      const large = {
        type: "file",
        path: "model.bin",
        size: hub.weights.length,
        oid: COMMIT,
        lfs: { oid: gated ? "*".repeat(64) : digest("sha256", hub.weights) },
      };
      const small = { type: "file", path: name, size: 2, oid: digest("sha1", "blob 2\0{}") };
      return response.end(JSON.stringify([small, large, { type: "directory", path: "onnx" }]));
    }
    if (method === "HEAD") return response.writeHead(200, commit ? { "x-repo-commit": commit } : {}).end();
    const start = Number(/\d+/.exec(headers.range ?? "0")[0]);
    const rest = (url.endsWith(".json") ? Buffer.from("{}") : hub.weights).subarray(start);
    response.statusCode = start > 0 ? 206 : 200;
    if (!send?.(response, rest, start)) response.end(rest);
  });
  for (const [key, value] of Object.entries({
    HF_ENDPOINT: endpoint,
    HF_HOME: hub.home,
    HF_HUB_CACHE: "",
    HF_TOKEN: "",
    HF_HUB_OFFLINE: "",
  })) {
    vi.stubEnv(key, value);
  }
  return hub;
}

const fetchWeights = async (task) => readFileSync(await (await ModelFiles.open("owner/model", task)).path("model.bin"));
const downloads = (hub) => hub.requests.filter(({ url, method }) => method === "GET" && url.includes("resolve"));

test("only what is asked for is fetched, into the Hugging Face layout, and once", async () => {
  const hub = await startHub();
  const files = await ModelFiles.open("owner/model");
  expect([files.has("config.json"), files.has("onnx")]).toEqual([true, false]);
  const folder = join(hub.home, "hub/models--owner--model");
  expect(await files.path("config.json")).toBe(join(folder, "snapshots", COMMIT, "config.json"));
  expect(readFileSync(join(folder, "refs/main"), "utf8")).toBe(COMMIT);
  expect(downloads(hub)).toHaveLength(1);
  hub.requests.length = 0;
  expect(await (await ModelFiles.open("owner/model")).readText("config.json")).toBe("{}");
  expect(hub.requests).toEqual([]);
});

test("a connection that keeps dropping is resumed each time, on a mirror that names no commit", async () => {
  const hub = await startHub({
    commit: "",
    send: (response, rest) =>
      rest.length > 50_000 &&
      (response.write(rest.subarray(0, 50_000), () => setTimeout(() => response.destroy(), 50)), true),
  });
  expect((await fetchWeights()).equals(WEIGHTS)).toBe(true);
  expect(downloads(hub).map(({ range }) => range)).toEqual([
    undefined,
    ...[1, 2, 3, 4, 5].map((n) => `bytes=${n * 50_000}-`),
  ]);
});

test.each(["honours", "ignores"])("an aborted download goes on later, from a server that %s ranges", async (manner) => {
  let first = true;
  const hub = await startHub({
    send(response, rest) {
      if (first) response.write(rest.subarray(0, 1000));
      else if (manner === "ignores") response.writeHead(200).end(WEIGHTS);
      else return false;
      return true;
    },
  });
  const controller = new AbortController();
  await expect(fetchWeights({ signal: controller.signal, onProgress: () => controller.abort() })).rejects.toMatchObject(
    { name: "AbortError" },
  );
  first = false;
  expect((await fetchWeights()).equals(WEIGHTS)).toBe(true);
  expect(downloads(hub).at(-1).range).toBe("bytes=1000-");
});

test("two downloads at once fetch the file once", async () => {
  const hub = await startHub();
  for (const bytes of await Promise.all([fetchWeights(), fetchWeights()])) expect(bytes.equals(WEIGHTS)).toBe(true);
  expect(downloads(hub)).toHaveLength(1);
});

test("bytes that fail the checksum are not kept, and the next try lists the model afresh", async () => {
  const hub = await startHub();
  await ModelFiles.open("owner/model");
  hub.weights = Buffer.from(WEIGHTS).reverse();
  await expect(fetchWeights()).rejects.toMatchObject({
    code: "DOWNLOAD_FAILED",
    message: expect.stringContaining("checksum"),
  });
  expect(readdirSync(join(hub.home, "hub/models--owner--model/blobs"))).toEqual([]);
  expect((await fetchWeights()).equals(hub.weights)).toBe(true);
});

test.each([
  [503, 4, "Run again"],
  [403, 1, "HF_TOKEN"],
])("status %i is tried %i times, then explained", async (status, tries, remedy) => {
  const hub = await startHub({ send: (response) => response.writeHead(status).end() });
  await expect(fetchWeights()).rejects.toThrow(remedy);
  expect(downloads(hub)).toHaveLength(tries);
});

test("the token goes to the Hub, and not to where it redirects", async () => {
  const seen = [];
  const storage = await listen((request, response) => {
    seen.push(request.headers.authorization);
    response.end(WEIGHTS);
  });
  const hub = await startHub({ send: (response) => response.writeHead(302, { location: storage }).end() });
  vi.stubEnv("HF_TOKEN", "secret");
  await fetchWeights();
  expect(new Set(hub.requests.map(({ authorization }) => authorization))).toEqual(new Set(["Bearer secret"]));
  expect(seen).toEqual([undefined]);
});

test("offline, a cached model opens, also one that Python cached, and nothing is requested", async () => {
  const hub = await startHub();
  await fetchWeights();
  hub.requests.length = 0;
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  await expect((await ModelFiles.open("owner/model")).path("config.json")).rejects.toThrow("HF_HUB_OFFLINE is set");
  await expect(ModelFiles.open("owner/other")).rejects.toThrow("HF_HUB_OFFLINE is set");
  rmSync(join(hub.home, "hub/models--owner--model/.surgkit"), { recursive: true });
  expect((await fetchWeights()).equals(WEIGHTS)).toBe(true);
  await expect((await ModelFiles.open("owner/model")).path("config.json")).rejects.toThrow("HF_HUB_OFFLINE is set");
  expect(hub.requests).toEqual([]);
});

test("unknown names, missing folders and file names that leave the cache are refused", async () => {
  const hub = await startHub({ name: "../escape.json" });
  await expect(ModelFiles.open("owner/model")).rejects.toThrow("list of files is malformed");
  await expect(ModelFiles.open("models/typo")).rejects.toThrow("models/typo is not a folder here");
  hub.requests.length = 0;
  await expect(ModelFiles.open("./models/typo")).rejects.toMatchObject({ code: "FILE_NOT_FOUND" });
  expect(hub.requests).toEqual([]);
});

test("a gated model asks for a token", async () => {
  await startHub({ gated: true });
  await expect(ModelFiles.open("owner/model")).rejects.toThrow(
    "is gated. Accept its terms on the Hub, and set HF_TOKEN",
  );
});

test("a full cache serves although its listing cannot be written, also under ~", async () => {
  const hub = await startHub();
  await fetchWeights();
  const listings = join(hub.home, "hub/models--owner--model/.surgkit");
  rmSync(listings, { recursive: true });
  writeFileSync(listings, "a file, so that nothing can be written under it");
  vi.stubEnv("HOME", hub.home);
  vi.stubEnv("HF_HUB_CACHE", "~/hub");
  expect((await fetchWeights()).equals(WEIGHTS)).toBe(true);
  expect(downloads(hub)).toHaveLength(1);
});
