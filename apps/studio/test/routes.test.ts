// What every route promises. Requests are made from /openapi.json, so a new route is held to the same.
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join, relative } from "node:path";
import { afterAll, expect, test } from "vitest";
import { writeManifest } from "../../../packages/video/test/numbered.js";
import { writeFrames } from "../../../packages/videomae/test/support.js";
import { plainText } from "../src/board/plain.js";
import { drawSpliced, finished } from "./privacy-support.js";
import { drawVideo, ok, scratch, send, start, writeLabels } from "./support.js";

const PAGE = ["GET /", "GET /main.js", "GET /main.css", "GET /openapi.json"];
/** One takes the token in its body, and the other a ticket in its place. */
const TOKENLESS = ["POST /api/session", "GET /api/download"];
/** What was asked can still be read or deleted when its recording is refused. They open no file by that name. */
const HISTORY = ["GET /api/answers", "DELETE /api/answers/{id}"];
/** Text that is never opened as a path. Any other must be a `pathSchema`, or have a pattern. */
const TEXT =
  `author base64 by classes comment content file footage golden id label lift model name person question reference
  reviewer role search settles shown since sought task tasks text ticket to token url verdicts version`.split(/\s+/);
/** Values that a schema's own rules ask for, which OpenAPI cannot say. */
const NEEDED = {
  to: 1,
  index: 0,
  times: "0",
  hide: { span: { from: 0, to: 1 } },
};

const [folder, state, elsewhere] = [scratch(), scratch(), scratch()];
const outside = join(elsewhere, "Doe, Jane");
const video = join(outside, "case.mp4");
const at = (name) => join(folder, name);
for (const made of [outside, at("stills"), at("beside")]) mkdirSync(made);
await Promise.all([
  drawVideo(video),
  drawVideo(at("beside/case.mp4")),
  drawSpliced(at("a.mp4")),
  drawSpliced(at("b.mp4")),
]);
writeFrames(join(outside, "frames"), ["red"]);
symlinkSync(video, at("linked.mp4"));
symlinkSync(outside, at("linked"));
symlinkSync(join(outside, "frames/0.png"), at("stills/0.png"));
await writeManifest(at("listing.surgkit.json"), { files: [video] });
await writeManifest(at("through.surgkit.json"), { files: ["linked/case.mp4"] });
await writeManifest(join(outside, "other.json"), { exclude: [{ from: 0, to: 1 }] });
symlinkSync(join(outside, "other.json"), at("beside/case.mp4.surgkit.json"));
const PATHS = [video, relative(folder, video), "../absent.mp4", "linked.mp4", "linked/case.mp4"];
const RECORDINGS = [...PATHS, "listing.surgkit.json", "through.surgkit.json", "stills", "beside/case.mp4"];

const registered = [];
subscribe("fastify.initialization", ({ fastify }) =>
  fastify.addHook("onRoute", ({ method, url }) => {
    for (const own of [method].flat()) if (own !== "HEAD") registered.push(`${own} ${url.replace(/:(\w+)/g, "{$1}")}`);
  }),
);
const labels = writeLabels(join(outside, "phases.csv"), { names: ["a", "b"] });
const encoder = join(import.meta.dirname, "fixtures/blue-outside-encoder.mjs");
const studio = await start(folder, { state, labels, encoder });
afterAll(() => studio.close());
const bare = { url: new URL("/", studio.url).href };

const routes = Object.entries((await ok(bare, "openapi.json")).paths).flatMap(([path, own]) =>
  Object.entries(own).map(([method, described]) => ({
    name: `${method.toUpperCase()} ${path}`,
    path,
    method,
    ...described,
  })),
);

const choicesOf = (schema) => schema.anyOf ?? schema.oneOf;
const isPath = ({ maxLength }) => maxLength === 4096;
const bodyOf = ({ requestBody }) => requestBody?.content["application/json"].schema;

function parametersOf({ parameters = [] }, place) {
  const own = parameters.filter((parameter) => parameter.in === place);
  const properties = Object.fromEntries(own.map(({ name, schema }) => [name, schema]));
  return { type: "object", properties, required: own.filter(({ required }) => required).map(({ name }) => name) };
}

/** Each field of text, however deep. */
function fieldsOf(schema, name) {
  if (!schema) return [];
  const inner = [...(choicesOf(schema) ?? []), schema.items].flatMap((own) => fieldsOf(own, name));
  const properties = Object.entries(schema.properties ?? {}).flatMap(([key, own]) => fieldsOf(own, key));
  return schema.type === "string" ? [{ name, schema }] : [...inner, ...properties];
}

const inputsOf = (route) => [parametersOf(route, "path"), parametersOf(route, "query"), bodyOf(route)];
const fieldsIn = (route) => inputsOf(route).flatMap((schema) => fieldsOf(schema));

/** The least that fits `schema`, with `path` in the field `wanted`. Any other path names a sound recording. */
function sampleOf(schema, wanted, path) {
  const holds = (own) => fieldsOf(own).some((field) => field.schema === wanted);
  if (!schema || schema === wanted) return schema && path;
  if (choicesOf(schema)) return sampleOf(choicesOf(schema).find(holds) ?? choicesOf(schema)[0], wanted, path);
  if (schema.enum ?? schema.const) return schema.const ?? schema.enum[0];
  if (schema.type === "array") return [sampleOf(schema.items, wanted, path)];
  if (schema.type === "boolean") return true;
  if (schema.type === "string" && isPath(schema)) return "a.mp4";
  if (schema.type === "string") return schema.format === "uuid" ? crypto.randomUUID() : "0".repeat(32);
  if (schema.type !== "object") return schema.minimum ?? 0;
  return Object.fromEntries(
    Object.entries(schema.properties).flatMap(([key, own]) => {
      if (key in NEEDED) return [[key, NEEDED[key]]];
      return schema.required?.includes(key) || holds(own) ? [[key, sampleOf(own, wanted, path)]] : [];
    }),
  );
}

async function firstMessage(address) {
  const key = Buffer.alloc(16).toString("base64");
  const headers = {
    connection: "Upgrade",
    upgrade: "websocket",
    "sec-websocket-key": key,
    "sec-websocket-version": 13,
  };
  const [, socket, head] = await once(get(address, { headers }), "upgrade");
  let bytes = head;
  for await (const chunk of bytes.includes("}}") ? [] : socket)
    if ((bytes = Buffer.concat([bytes, chunk])).includes("}}")) break;
  socket.destroy();
  return { body: JSON.parse(bytes.subarray(bytes.indexOf('{"'), bytes.lastIndexOf("}}") + 2)) };
}

async function call(server, route, { wanted, path, headers, query: more } = {}) {
  const [params, query, body] = inputsOf(route).map((schema) => sampleOf(schema, wanted, path));
  const address = route.path.slice(1).replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(params[name]));
  if (route.summary.includes("WebSocket") && server === studio)
    return firstMessage(`${server.url}${address}?${new URLSearchParams(query)}`);
  return send(server, address, { method: route.method.toUpperCase(), query: { ...query, ...more }, body, headers });
}

const expectNoPath = (reply, about) => expect(JSON.stringify(reply.body), about).not.toMatch(/Jane|\/tmp\/|\/var\//);

test("/openapi.json lists every route", () => {
  expect([...routes.map(({ name }) => name), ...PAGE].sort()).toEqual(registered.sort());
});

test.each(routes)("$name is described, and says which of its fields are paths", (route) => {
  expect(route).toMatchObject({ summary: expect.any(String), responses: { 200: { content: {} }, default: {} } });
  expect(route.security).toEqual(TOKENLESS.includes(route.name) ? [] : undefined);
  const loose = fieldsIn(route).filter(
    ({ schema }) => !(isPath(schema) || schema.pattern || schema.enum || schema.const),
  );
  expect(loose.map(({ name }) => name).filter((name) => !TEXT.includes(name) && !(name in NEEDED))).toEqual([]);
});

test.each(routes)("$name needs the token", async (route) => {
  for (const given of [{}, { headers: { authorization: "Bearer wrong" }, query: { token: "wrong", pass: "" } }])
    expect((await call(bare, route, given)).body.error?.code).toBe("TOKEN_NEEDED");
});

test.each(routes.filter(({ method }) => method !== "get"))(
  "$name refuses a large body before it has come",
  async (route) => {
    const headers = { "content-type": "application/json", "content-length": 2 ** 26 };
    expect((await call(studio, route, { headers })).status).toBe(413);
  },
);

const pathsIn = (route) => (HISTORY.includes(route.name) ? [] : fieldsIn(route).filter(({ schema }) => isPath(schema)));

test.each(routes.filter((route) => pathsIn(route).length > 0))("$name stays inside the folder", async (route) => {
  for (const { name, schema: wanted } of pathsIn(route)) {
    for (const path of name.startsWith("recording") ? RECORDINGS : PATHS) {
      const reply = await call(studio, route, { wanted, path });
      expect(reply.body.error?.code, `${name}: ${path}: ${JSON.stringify(reply.body)}`).toBe("OUTSIDE_FOLDER");
      if (!path.includes("Jane")) expectNoPath(reply, path);
    }
  }
});

test("the chat endpoint, whose path is part of an address, stays inside the folder", async () => {
  for (const url of RECORDINGS) {
    const content = [
      { type: "video_url", video_url: { url } },
      { type: "text", text: "What?" },
    ];
    const { body } = await send(studio, "v1/chat/completions", { body: { messages: [{ role: "user", content }] } });
    expect(body.error?.code, url).toBe("OUTSIDE_FOLDER");
  }
});

test("a job over all recordings takes none that leads outside, even by its manifest", async () => {
  expect((await ok(studio, "api/list/recordings")).paths).toEqual(["a.mp4", "b.mp4"]);
  expect(await finished(studio, "api/index", {})).toMatchObject({ outcome: expect.stringMatching(/^Indexed 2 op/) });
});

test("all that is kept in a state folder that was named is private", async () => {
  const span = { from: 0, to: 1 };
  const signed = () => ({ id: crypto.randomUUID(), author: "Ada" });
  const changes = [{ task: "phase", before: [], after: [{ ...span, label: "Preparation", source: "labelled" }] }];
  await ok(studio, "api/labels", { body: { ...signed(), recording: "a.mp4", changes } });
  await ok(studio, "api/privacy/decisions", { body: { ...signed(), recording: "b.mp4", hide: { span } } });
  await ok(studio, "api/answers", { body: { recording: "a.mp4", question: "How long did Dissection take?" } });
  for (const [route, body] of [
    ["api/copies", { recording: "a.mp4" }],
    ["api/reels", { moments: [{ recording: "a.mp4", ...span }] }],
  ])
    expect(await finished(studio, route, body), route).toMatchObject({ state: "done" });
  const modeOf = (name) => statSync(join(state, name), { throwIfNoEntry: false })?.mode ?? 0;
  const kept = readdirSync(state, { recursive: true }).filter((name) => !name.endsWith(".lock"));
  expect(kept.filter((name) => modeOf(name) & 0o077)).toEqual([]);
});

test("no reply names a path of the machine, even of what is wrong outside the folder", async () => {
  const expectNone = async () => {
    for (const route of routes.filter(({ method }) => method === "get")) {
      const wanted = fieldsIn(route).find(({ name }) => name === "recording")?.schema;
      for (const given of [{}, { wanted, path: "a.mp4" }]) expectNoPath(await call(studio, route, given), route.name);
    }
  };
  await expectNone();
  writeFileSync(labels, "operation,phase,start,end\na,Preparation,soon,8\n");
  for (const name of ["label-edits.jsonl", "history/damaged.json"]) writeFileSync(join(state, name), "{\n");
  rmSync(join(state, "screenings"), { recursive: true });
  writeFileSync(join(state, "screenings"), "");
  for (const route of ["api/train", "api/privacy/screen"]) await finished(studio, route, {});
  await expectNone();
});

test.each([
  ["Cannot read /home/ada/Doe, Jane/case 1.mp4: it is a folder.", "Cannot read case 1.mp4: it is a folder."],
  [
    "/a/b.json hides cases/c.mp4 (as /d/e f/g does). See /api/jobs.",
    "b.json hides cases/c.mp4 (as g does). See /api/jobs.",
  ],
  ['It is hidden here too. "surgkit exclusions" lists that.', "It is hidden here too."],
  ["Cut / coag, 1/2 and https://example.org/a/b", "Cut / coag, 1/2 and https://example.org/a/b"],
])("%s", (message, expected) => expect(plainText(message)).toBe(expected));
