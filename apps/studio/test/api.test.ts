import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { withLock } from "@surgkit/base/internal";
import { applyReviews, readQuestionSet, readReviews } from "@surgkit/datasets";
import { openRecording } from "@surgkit/video";
import OpenAI from "openai";
import { afterAll, describe, expect, test } from "vitest";
import { framesAt, makeVideo, pixelAt, writeManifest } from "../../../packages/video/test/numbered.js";
import { finish, start as startCli } from "../../cli/test/support.js";
import { ask, childIn, drawnFolder, MARKUP, MODEL, ok, scratch, send, start } from "./support.js";

const folder = await drawnFolder();
const studio = await start(folder);
afterAll(() => studio.close());
const recording = "cases/frames";

test("the folder's recordings, sets and runs are listed, and searched", async () => {
  const list = async (kind, query) => (await ok(studio, `api/list/${kind}`, { query })).paths;
  expect(await list("recordings")).toEqual([`${MARKUP}.mp4`, recording, "old.avi"]);
  expect([await list("sets"), await list("runs", { search: "RED runs" })]).toEqual([["qa"], ["runs/red.jsonl"]]);
});

describe("answers", () => {
  test("are not streamed, equal the command line's, and last across a restart", async () => {
    const events = await ok(studio, "api/answers", {
      body: { recording, question: "What?", span: { from: 8, to: 20 } },
    });
    const { result } = events.at(-1);
    expect(events.slice(0, -1).filter(({ progress }) => !progress)).toEqual([]);
    expect(result).toMatchObject({ source: "none", value: null, evidence: [{ from: 8, to: 20 }] });
    expect(result.answer).not.toContain(result.guess);
    expect(events).toContainEqual({ progress: { stage: "Encoding frames", done: 6, total: 6, unit: "frames" } });
    const flags = "--from 8 --to 20 --frames 6 --top-k 2 --max-tokens 6 --dtype float32 --no-cache --json".split(" ");
    const { guess, frames } = JSON.parse(
      (await finish(startCli(["ask", join(folder, recording), "What?", "--model", MODEL, ...flags]))).stdout,
    );
    expect(result).toMatchObject({ guess, frames });
    expect(await ok(studio, `api/answers/${result.id}/report`, { query: { recording } })).toMatch(
      /0:08\.0 to 0?0:20\.0 of[^]*Unverified guess/,
    );
    await using again = await start(folder);
    expect((await ok(again, "api/answers", { query: { recording } })).answers).toEqual([result]);
  });

  test.runIf(process.platform === "linux")(
    "wait in a line of eight, which a client may leave, and which outlives the model's process",
    async () => {
      await using own = await start(folder, { state: scratch() });
      await ask(own);
      const [model, leave] = [childIn("model"), new AbortController()];
      const question = (signal) => send(own, "api/answers", { body: { recording, question: "What?" }, signal });
      const lineIs = (length) =>
        expect.poll(async () => (await ok(own, "api/status")).questions, { timeout: 120_000 }).toBe(length);
      process.kill(model, "SIGSTOP");
      const first = question();
      await lineIs(1);
      const [second, leavers] = [
        question(),
        Promise.allSettled(Array.from({ length: 7 }, () => question(leave.signal))),
      ];
      await lineIs(9);
      expect(await question()).toMatchObject({ status: 429, headers: { "retry-after": "5" } });
      leave.abort();
      await Promise.all([leavers, lineIs(2)]);
      process.kill(model, "SIGKILL");
      expect((await first).body.at(-1).error.code).toBe("PROCESS_DIED");
      expect((await second).body.at(-1)).toHaveProperty("result");
      expect((await ok(own, "api/answers", { query: { recording } })).answers).toHaveLength(2);
    },
  );
});

describe("the official openai client", () => {
  const client = new OpenAI({ baseURL: `${studio.url}v1`, apiKey: "none", maxRetries: 0 });
  const about = (url) => ({
    model: "surgtemp",
    messages: [
      {
        role: "user",
        content: [
          { type: "video_url", video_url: { url } },
          { type: "text", text: "What?" },
        ],
      },
    ],
  });

  test("gets the same answer whole and streamed, about the span that it names", async () => {
    const { answer, guess, frames } = await ask(studio, { span: { from: 8, to: 16 }, maxTokens: 4 });
    const request = { ...about(`${recording}#t=8,0:16`), max_tokens: 4 };
    const expected = {
      choices: [
        {
          message: { content: `${answer}\n\nUnverified guess, which is not an answer: ${guess.replace(/\s+/g, " ")}` },
          finish_reason: "length",
        },
      ],
      usage: { completion_tokens: 4 },
    };
    expect(await client.chat.completions.create(request)).toMatchObject({
      ...expected,
      surgkit: { source: "none", guess, frames },
    });
    expect(
      await client.chat.completions
        .stream({ ...request, stream_options: { include_usage: true } })
        .finalChatCompletion(),
    ).toMatchObject(expected);
    expect((await client.models.list()).data.map(({ id }) => id)).toEqual(["surgtemp"]);
  });

  test("raises its own errors, with our messages", async () => {
    await expect(client.chat.completions.create(about("absent.mp4"))).rejects.toBeInstanceOf(OpenAI.NotFoundError);
    await expect(client.chat.completions.create({ ...about(recording), stop: ["."] })).rejects.toThrow(
      /stop.*not supported/,
    );
    await expect(client.chat.completions.stream(about(`${recording}#t=99`)).finalContent()).rejects.toThrow(
      "cases/frames ends at",
    );
  });
});

test("what is excluded leaves every cache, and is served by no route", async () => {
  const query = { recording: `${MARKUP}.mp4` };
  const cache = { directory: scratch() };
  await using studio = await start(folder, { cache, state: scratch() });
  const cached = () => readdirSync(cache.directory).filter((name) => !name.startsWith("."));
  const { version } = await ok(studio, "api/recording", { query });
  const { id, frames } = await ask(studio, query);
  await ok(studio, "api/frame", { query: { ...query, index: 9 } });
  expect((await ok(studio, "api/timeline", { body: query })).at(-1)).toHaveProperty("result");
  await ok(studio, "api/preview", { query: { ...query, version, piece: 1 } });
  expect((await send(studio, "api/video", { query, headers: { range: "bytes=4-7" } })).body).toBe("ftyp");
  expect(cached()).toHaveLength(frames.length + 3);

  const add = { exclude: [{ from: 4, to: 12 }], masks: [{ x: 0, y: 0, width: 12, height: 16 }] };
  const changed = await ok(studio, "api/exclusions", { body: { ...query, add } });
  expect(cached()).toEqual([]);
  const statusOf = async (path, more) => (await send(studio, path, { query: { ...query, ...more } })).status;
  expect([
    await statusOf("api/video"),
    await statusOf("api/frame", { index: 9 }),
    await statusOf("api/preview", { version, piece: 1 }),
  ]).toEqual([409, 400, 409]);
  expect((await ask(studio, query)).frames.map(({ time }) => time)).toEqual([0, 3, 14, 17, 20, 23]);
  expect(await ok(studio, `api/answers/${id}/report`, { query })).toMatch(
    /has since been excluded[^]*saw 2 of 6 frames/,
  );

  const [address, file] = [
    new URLSearchParams({ ...query, version: changed.version, piece: 0 }),
    join(scratch(), "piece.mp4"),
  ];
  writeFileSync(file, Buffer.from(await (await fetch(`${studio.url}api/preview?${address}`)).arrayBuffer()));
  const piece = await framesAt(await openRecording(file));
  expect(piece.map((frame) => Math.max(...pixelAt(frame, 4, 8)) < 30)).toEqual(Array(8).fill(true));
  expect(await ok(studio, "api/preview/times", { query: { ...query, version: changed.version, piece: 0 } })).toEqual([
    0, 1, 2, 3, 12, 13, 14, 15,
  ]);
  expect(await ok(studio, "api/exclusions", { body: { ...query, remove: add } })).toMatchObject({
    direct: true,
    version,
  });
});

test("a file that is being sent is cut off by an exclusion", async () => {
  const own = scratch();
  const path = await makeVideo(join(own, "long.mp4"));
  // More than the system will hold for a client that has stopped reading.
  const padding = Buffer.alloc(64e6);
  padding.write("....free");
  padding.writeUInt32BE(padding.length);
  appendFileSync(path, padding);
  await using served = await start(own);
  const response = await new Promise((resolve, reject) =>
    get(`${served.url}api/video?recording=long.mp4`, resolve).on("error", reject),
  );
  expect([response.statusCode, response.headers["cache-control"]]).toEqual([200, "no-store"]);
  await writeManifest(`${path}.surgkit.json`, { exclude: [{ from: 2, to: 3 }] });
  const slowly = async () => {
    const chunks = response[Symbol.asyncIterator]();
    while (!(await chunks.next()).done) await sleep(50);
  };
  await expect(slowly()).rejects.toMatchObject({ code: "ECONNRESET" });
});

describe("reviews", () => {
  const pairFor = async (own, reviewer, more) =>
    (await ok(own, "api/reviews/pair", { query: { set: "qa", reviewer, mode: "rate", ...more } })).pair;

  test("that were acknowledged outlast a killed server, whoever else was saving, and are what a set is refined from", async () => {
    const own = await drawnFolder();
    const server = startCli(["serve", own, "--port", "0", "--json"]);
    const served = JSON.parse(await new Promise((resolve) => server.stdout.once("data", resolve)));
    const pairs = await Promise.all([0, 1, 2, 3].map((position) => pairFor(served, "A", { position })));
    const reviews = ["A", "B"].flatMap((reviewer) =>
      pairs.map((pair, i) => ({
        set: "qa",
        reviewer,
        pair,
        verdict: i === 0 ? "reject" : "accept",
      })),
    );
    await Promise.all(reviews.map((body) => ok(served, "api/reviews", { body })));
    process.kill(-server.pid, "SIGKILL");
    expect(await readReviews(join(own, "qa"))).toHaveLength(8);
    expect(await applyReviews(join(own, "qa"))).toMatchObject({ verified: 3, rejected: 1 });
    expect((await readQuestionSet(join(own, "qa"))).map(({ id }) => id)).toEqual(["q1", "q2", "q3"]);
  });

  test("of a pair that has changed are refused, and a golden answer's writer is sent neither answer nor label", async () => {
    const pair = await pairFor(studio, "B");
    const save = (changes) =>
      send(studio, "api/reviews", {
        body: { set: "qa", reviewer: "B", pair: { ...pair, ...changes }, ratings: { clarity: 2 } },
      });
    expect([(await save({ reference: "It was." })).status, (await save()).status]).toEqual([409, 200]);
    const blind = await pairFor(studio, "B", { mode: "golden" });
    expect([blind.id, JSON.stringify(blind).includes("green")]).toEqual(["q1", false]);
  });

  test("take no golden answer from one who was sent the set's own, even if they never rated it", async () => {
    const golden = (reviewer, pair) =>
      send(studio, "api/reviews", { body: { set: "qa", reviewer, pair, golden: "Red." } });
    const pair = await pairFor(studio, "C");
    expect((await golden("C", pair)).body.error.code).toBe("SEEN");
    expect((await pairFor(studio, "C", { mode: "golden" })).id).toBe("q1");
    expect((await golden("D", await pairFor(studio, "D", { mode: "golden" }))).status).toBe(200);
  });

  test("go on while another reviewer waits for a lock", async () => {
    const save = async (reviewer) =>
      ok(studio, "api/reviews", {
        body: { set: "qa", reviewer, pair: await pairFor(studio, reviewer), comment: "Hm" },
      });
    await save("Held");
    const home = join(folder, "qa/reviews");
    const name = readdirSync(home).find((each) => /^held.*jsonl$/.test(each));
    let held;
    await withLock(join(home, name), {}, async () => {
      held = save("Held");
      expect(await Promise.race([held.then(() => "held"), save("Free").then(() => "free")])).toBe("free");
    });
    await held;
  });
});

test("a second run's answer to another question under the same id is not shown", async () => {
  const text = readFileSync(join(folder, "runs/blue.jsonl"), "utf8");
  writeFileSync(join(folder, "runs/other.jsonl"), text.replace("part 0", "part 9").replace("is green", "is lime"));
  const { rows, warnings } = await ok(studio, "api/comparison", {
    query: { run: "runs/red.jsonl", other: "runs/other.jsonl" },
  });
  expect(rows.map(({ answers }) => answers[1] !== null)).toEqual([false, false, true, true]);
  expect(warnings).toContainEqual(expect.stringContaining("under 2 of these ids"));
});
