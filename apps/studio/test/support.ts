import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { writeQuestions } from "@surgkit/datasets";
import { startStudio } from "@surgkit/studio";
import { writeVideo } from "@surgkit/video";
import { expect, onTestFinished } from "vitest";
import { ffmpeg } from "../../../packages/video/test/numbered.js";
import { drawFrame, tinyModel as tinyClassifier, writeFrames } from "../../../packages/videomae/test/support.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { ROOT } from "../../../tools/workspace.js";

export const scratch = scratchFolders();
export const MODEL = join(ROOT, "packages/surgtemp/test/fixtures/models/smolvlm");
export const MARKUP = `<img src=x onerror="document.title='run'"> 100% #1?`;
const COLOURS = ["red", "green", "blue"].flatMap((colour) => Array(8).fill(colour));

/** Three recordings of 24 s that turn from red to green to blue, a set of four questions, and two runs. */
export async function drawnFolder() {
  const folder = scratch();
  const frames = COLOURS.map((colour, i) => drawFrame(colour, i));
  await writeVideo(join(folder, `${MARKUP}.mp4`), frames, { fps: 1 });
  await ffmpeg([["-i", join(folder, `${MARKUP}.mp4`)], "-c:v mjpeg", [join(folder, "old.avi")]]);
  writeFrames(join(folder, "cases/frames"), COLOURS);
  const questions = ["red", "green", "blue", MARKUP].map((colour, i) => ({
    id: `q${i}`,
    video: join(folder, "cases/frames"),
    span: { from: 8 * (i % 3), to: 8 * (i % 3) + 8 },
    question: `Which colour is part ${i}?`,
    reference: `It is ${colour}.`,
    task: i < 2 ? "early" : "late",
    label: { finding: "colour", values: [colour] },
  }));
  await writeQuestions(join(folder, "qa/test.jsonl"), questions);
  mkdirSync(join(folder, "runs"));
  for (const colour of ["red", "blue"]) {
    const rows = questions.map(({ id, question, reference, task }) => ({
      id,
      question,
      reference,
      task,
      prediction: `It is ${colour}.`,
    }));
    writeFileSync(join(folder, `runs/${colour}.jsonl`), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  }
  return folder;
}

/** The same three colours as phases, of `case.mp4` and of whatever else `names` has. */
export function writeLabels(path, { names = ["case"], greenEnds = 16 } = {}) {
  const rows = (name) =>
    `${name},Preparation,0,8\n${name},Dissection,8,${greenEnds}\n${name},Closure,${greenEnds},24\n`;
  writeFileSync(path, `operation,phase,start,end\n${names.map(rows).join("")}`);
  return path;
}

let seed = 1000;

/** Its pictures are its own, since an exclusion follows footage. */
export const drawVideo = (path) =>
  writeVideo(
    path,
    COLOURS.map((colour) => drawFrame(colour, seed++)),
    { fps: 1 },
  );

export const start = (folder, more) =>
  startStudio({
    folder,
    model: MODEL,
    classifier: tinyClassifier("classifier-v1"),
    encoder: join(import.meta.dirname, "fixtures/colour-encoder.mjs"),
    dtype: "float32",
    cache: { directory: scratch() },
    settings: { frames: 6, topK: 2, maxTokens: 6 },
    ...more,
  });

/** In a process of its own, which is killed outright, at the latest when the test ends. */
export async function startApart(options) {
  const script = `import { startStudio } from "@surgkit/studio";
    console.log(JSON.stringify(await startStudio(${JSON.stringify(options)})));`;
  const stdio = ["ignore", "pipe", "inherit"];
  const server = spawn(process.execPath, ["--input-type=module", "-e", script], { detached: true, stdio });
  const ended = once(server, "exit");
  const kill = () => (server.signalCode || process.kill(-server.pid, "SIGKILL"), ended);
  onTestFinished(kill);
  const { url, page } = JSON.parse((await once(server.stdout, "data"))[0]);
  return { url, page, port: Number(new URL(url).port), kill };
}

/** With any headers, which fetch would not allow. A stream's events are its `body`. */
export function send({ url }, path, { query, body, headers, method = body ? "POST" : "GET", signal } = {}) {
  return new Promise((resolve, reject) => {
    const options = {
      path: `${new URL(url).pathname}${path}${query ? `?${new URLSearchParams(query)}` : ""}`,
      method,
      signal,
      headers: { ...(body && { "content-type": "application/json" }), ...headers },
    };
    const read = async (response) => {
      const [raw, type = ""] = [await text(response), response.headers["content-type"]];
      const events = () => [...raw.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
      return {
        status: response.statusCode,
        headers: response.headers,
        body: type.includes("json") ? JSON.parse(raw) : type.includes("event") ? events() : raw,
      };
    };
    request(url, options, (response) => resolve(read(response)))
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

export async function ok(studio, path, options) {
  const { status, body } = await send(studio, path, options);
  expect(status, JSON.stringify(body)).toBe(200);
  return body;
}

export async function ask(studio, fields) {
  const last = (
    await ok(studio, "api/answers", { body: { recording: "cases/frames", question: "What?", ...fields } })
  ).at(-1);
  expect(last).toHaveProperty("result");
  return last.result;
}

/** Linux only. */
export function childIn(role, parent = process.pid) {
  const children = readFileSync(`/proc/${parent}/task/${parent}/children`, "utf8").match(/\d+/g) ?? [];
  return children.map(Number).findLast((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(`\0${role}\0`));
}
