import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { writeManifest } from "../../../packages/video/test/numbered.js";
import { start as startCli } from "../../cli/test/support.js";
import { childIn, drawnFolder, MARKUP, ok, scratch, send, start } from "./support.js";

const TOKEN = "a token that is long enough";
const [folder, outside] = await Promise.all([drawnFolder(), drawnFolder()]);
const studio = await start(folder);
afterAll(() => studio.close());
const bare = { url: new URL("/", studio.url).href };
const codeOf = async (...args) => (await send(...args)).body.error?.code;

describe("who may ask", () => {
  test("it listens on loopback, and refuses a short token", async () => {
    expect(new URL(studio.url).hostname).toBe("127.0.0.1");
    await expect(start(folder, { token: "" })).rejects.toThrow("too short");
    await expect(start(folder, { port: Number(new URL(studio.url).port) })).rejects.toThrow("another program has it");
  });

  test.each([
    [{ host: "other.invalid" }, "FOREIGN_HOST"],
    [{ host: "localhost.other.invalid" }, "FOREIGN_HOST"],
    [{ origin: "http://other.invalid" }, "FOREIGN_ORIGIN"],
    [{ origin: "http://127.0.0.1:1" }, "FOREIGN_ORIGIN"],
    [{ origin: "null" }, "FOREIGN_ORIGIN"],
    [{ "sec-fetch-site": "cross-site", "sec-fetch-dest": "video" }, "FOREIGN_ORIGIN"],
    [{ host: "localhost:9", origin: "http://localhost:9" }, undefined],
  ])("%j gives %s", async (headers, code) => {
    expect([await codeOf(studio, "api/status", { headers }), await codeOf(bare, "", { headers })]).toEqual([
      code,
      code,
    ]);
  });

  test("the token is new at each start, and is in the address", async () => {
    expect(studio.page).toBe(`${bare.url}?token=${studio.token}`);
    await ok(bare, "api/status", { query: { token: studio.token } });
    await ok(bare, "api/status", { headers: { authorization: `Bearer ${studio.token}` } });
    await using again = await start(folder);
    expect(again.token).not.toBe(studio.token);
  });

  test("a token that is given is in no address, and buys a session whose pass opens footage alone", async () => {
    await using locked = await start(folder, { token: TOKEN, allowHosts: ["proxy.invalid"] });
    expect([locked.url, locked.page]).toEqual(Array(2).fill(new URL("/", locked.url).href));
    expect(await codeOf(locked, "api/session", { body: { token: "wrong" } })).toBe("TOKEN_NEEDED");
    const { key, pass } = await ok(locked, "api/session", { body: { token: TOKEN } });
    for (const given of [key, TOKEN])
      await ok(locked, "api/status", { headers: { authorization: `Bearer ${given}`, host: "proxy.invalid" } });
    const query = { recording: "old.avi", index: 0, pass };
    await ok(locked, "api/frame", { query });
    expect(await codeOf(locked, "api/exclusions", { query, body: { recording: "old.avi" } })).toBe("TOKEN_NEEDED");
  });

  test.runIf(process.platform === "linux")("a token on the command line is in no process's arguments", async () => {
    const server = startCli(["serve", folder, "--port", "0", "--json", "--token", TOKEN]);
    onTestFinished(() => void server.kill());
    const served = JSON.parse(await new Promise((resolve) => server.stdout.once("data", resolve)));
    await ok(served, "api/recording", {
      query: { recording: "old.avi" },
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    for (const pid of [server.pid, childIn("media", server.pid)])
      expect(readFileSync(`/proc/${pid}/cmdline`, "utf8")).not.toContain(TOKEN);
  });

  test("a client that offers HTTP/2 is answered", async () => {
    const headers = { connection: "Upgrade", upgrade: "h2c" };
    await ok(bare, "api/session", { headers, body: { token: studio.token } });
  });
});

describe("nothing outside the folder is served", async () => {
  const video = join(outside, `${MARKUP}.mp4`);
  symlinkSync(video, join(folder, "linked.mp4"));
  symlinkSync(outside, join(folder, "linked"));
  await writeManifest(join(folder, "listing.surgkit.json"), { files: [video] });
  await writeManifest(join(folder, "through.surgkit.json"), { files: ["linked/old.avi"] });
  for (const name of ["set", "reviewed"]) mkdirSync(join(folder, name));
  symlinkSync(join(outside, "qa/test.jsonl"), join(folder, "set/test.jsonl"));
  writeFileSync(join(folder, "reviewed/test.jsonl"), JSON.stringify({ id: "a", video, question: "Q", reference: "A" }));

  test("as a set's file, a pair's video, or a place for reviews", async () => {
    expect(await codeOf(studio, "api/reviews/progress", { query: { set: "set" } })).toBe("OUTSIDE_FOLDER");
    symlinkSync(outside, join(folder, "qa/.questions"));
    expect(await codeOf(studio, "api/reviews/apply", { body: { set: "qa" } })).toBe("OUTSIDE_FOLDER");
    const { pair } = await ok(studio, "api/reviews/pair", {
      query: { set: "reviewed", reviewer: "A", mode: "golden" },
    });
    expect(pair.recording).toBeNull();
    const elsewhere = scratch();
    symlinkSync(elsewhere, join(folder, "reviewed/reviews"));
    expect(
      await codeOf(studio, "api/reviews", { body: { set: "reviewed", reviewer: "A", pair, verdict: "accept" } }),
    ).toBe("OUTSIDE_FOLDER");
    expect(await codeOf(studio, "api/reviews/pair", { query: { set: "reviewed", reviewer: "A", mode: "rate" } })).toBe(
      "OUTSIDE_FOLDER",
    );
    expect(readdirSync(elsewhere)).toEqual([]);
  });

  test("or listed", async () => {
    const { paths, notices } = await ok(studio, "api/list/recordings");
    expect([paths.filter((path) => path.includes("linked")), notices]).toEqual([
      [],
      ["links that lead outside", "listing.surgkit.json", "through.surgkit.json"].map((text) =>
        expect.stringContaining(text),
      ),
    ]);
  });

  test("and no URL is fetched", async () => {
    const heard = vi.fn((_, response) => response.end());
    const server = createServer(heard);
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    const url = `http://127.0.0.1:${server.address().port}/case.mp4`;
    const chat = async (part) =>
      (await send(studio, "v1/chat/completions", { body: { messages: [{ role: "user", content: [part] }] } })).body
        .error.message;
    expect(await chat({ type: "video_url", video_url: { url } })).toContain("fetches no URL");
    expect(await chat({ type: "image_url", image_url: { url } })).toContain("video_url");
    expect(await codeOf(studio, "api/recording", { query: { recording: url } })).toBe("FILE_NOT_FOUND");
    server.close();
    expect(heard).not.toHaveBeenCalled();
  });
});
