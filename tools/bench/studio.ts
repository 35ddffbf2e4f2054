// The studio on 2,000 recordings, while its model answers, 20 clients browse, and one asks what labels can answer.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFile, link, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SurgkitError } from "@surgkit/base";
import { CLI } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { findClip, JOB, warmUp, WITHOUT_CLIP } from "./first-answer.js";
import { seconds } from "./measure.js";
import { inScratchFolder } from "./process.js";
import { showProgress } from "./progress.js";

const [RECORDINGS, CLIENTS, WATCHED] = [2000, 20, 4];
const PAUSE_MILLISECONDS = 100;

const nameOf = (i: number): string => `week-${i % 50}/case-${i}.mp4`;

async function fill(folder: string, clip: string): Promise<void> {
  for (let i = 0; i < RECORDINGS; i++) {
    await mkdir(join(folder, nameOf(i), ".."), { recursive: true });
    await (i === 0 ? copyFile(clip, join(folder, nameOf(0))) : link(join(folder, nameOf(0)), join(folder, nameOf(i))));
  }
}

/** The first recording has no labels, so that the model looks at all of it. */
async function label(folder: string): Promise<string> {
  const rows = Array.from(
    { length: RECORDINGS - 1 },
    (_, i) => `case-${i + 1},0,10,Preparation\ncase-${i + 1},10,30,Dissection\n`,
  );
  const path = join(folder, "phases.csv");
  await writeFile(path, `operation,start,end,phase\n${rows.join("")}`);
  return path;
}

async function read(url: string, init?: RequestInit): Promise<string> {
  const response = await fetch(url, init);
  const body = await response.text();
  if (!response.ok) throw new SurgkitError("ENGINE_FAILED", `${url} failed: ${body}`);
  return body;
}

/** Each request's milliseconds. Nothing is cached beforehand. */
async function browse(url: string, client: number, goesOn: () => boolean): Promise<number[]> {
  const [recording, times]: [string, number[]] = [`recording=${nameOf(client % WATCHED)}`, []];
  for (let turn = 0; goesOn(); turn++) {
    const thumbnail = `api/frame?${recording}&index=${100 * (turn % 7)}`;
    const paths = [
      `api/list/recordings?search=${turn}`,
      `api/recording?${recording}`,
      `api/video?${recording}`,
      `api/answers?${recording}`,
      thumbnail,
    ];
    times.push(
      1000 *
        (await seconds(() =>
          read(url + paths[(client + turn) % paths.length]!, { headers: { range: "bytes=0-65535" } }),
        )),
    );
    await sleep(PAUSE_MILLISECONDS);
  }
  return times;
}

const post = (url: string, body: object): Promise<string> =>
  read(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

/** Each answer's milliseconds. The chat endpoint leaves the histories that the others browse as they are. */
async function askLabels(url: string, goesOn: () => boolean): Promise<number[]> {
  const video = { type: "video_url", video_url: { url: nameOf(1) } };
  const messages = [{ role: "user", content: [video, { type: "text", text: "How long did dissection take?" }] }];
  const times: number[] = [];
  do {
    let reply = "";
    times.push(1000 * (await seconds(async () => (reply = await post(`${url}v1/chat/completions`, { messages })))));
    if ((JSON.parse(reply) as { surgkit: { value: unknown } }).surgkit.value !== 20)
      throw new SurgkitError("ENGINE_FAILED", `The computed answer is wrong: ${reply}`);
    await sleep(1000);
  } while (goesOn());
  return times;
}

function quantile(times: readonly number[], share: number): number {
  return times.toSorted((a, b) => a - b)[Math.floor(share * times.length)]!;
}

async function measure(url: string): Promise<BenchResult> {
  let listed = 0;
  const listing = await seconds(async () => {
    listed = (JSON.parse(await read(`${url}api/list/recordings?limit=${RECORDINGS}`)) as { paths: string[] }).paths
      .length;
  });
  if (listed !== RECORDINGS)
    throw new SurgkitError("ENGINE_FAILED", `It listed ${listed} of ${RECORDINGS} recordings.`);

  showProgress({ stage: `Browsing with ${CLIENTS} clients while the model answers` });
  let answering = true;
  const body = {
    recording: nameOf(0),
    question: JOB.question,
    frames: JOB.frames / 2,
    maxTokens: JOB.tokens,
  };
  const answer = post(`${url}api/answers`, body).finally(() => (answering = false));
  const clients = Array.from({ length: CLIENTS }, (_, client) => browse(url, client, () => answering));
  const [events, computed, ...times] = await Promise.all([answer, askLabels(url, () => answering), ...clients]);
  if (!events.includes('"guess":'))
    throw new SurgkitError("ENGINE_FAILED", `The model gave no answer: ${events.slice(-300)}`);
  const cases = [
    { name: "95th percentile", ours: quantile(times.flat(), 0.95), peer: 100, unit: "ms", target: 1 },
    { name: "computed answer", ours: quantile(computed, 0.5), peer: 100, unit: "ms", target: 1 },
    { name: "listing", ours: 1000 * listing, peer: 1000, unit: "ms", target: 1 },
  ];
  return { cases, skipped: [] };
}

export async function benchStudio(): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return WITHOUT_CLIP;
  await warmUp(clip, []);
  return inScratchFolder(async (folder) => {
    await fill(folder, clip);
    const flags = ["--port", "0", "--labels", await label(folder), "--model", JOB.model, "--no-cache", "--json"];
    const server = spawn(process.execPath, [CLI, "serve", folder, ...flags], { stdio: ["ignore", "pipe", "inherit"] });
    const ended = once(server, "exit");
    try {
      const [printed] = (await once(server.stdout, "data")) as [Buffer];
      return await measure((JSON.parse(printed.toString()) as { url: string }).url);
    } finally {
      server.kill();
      await ended;
    }
  });
}
