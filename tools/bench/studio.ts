// The studio on 2,000 recordings, while its model answers and 20 clients browse.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFile, link, mkdir } from "node:fs/promises";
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
  const body = JSON.stringify({
    recording: nameOf(0),
    question: JOB.question,
    frames: JOB.frames / 2,
    maxTokens: JOB.tokens,
  });
  const answer = read(`${url}api/answers`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  }).finally(() => (answering = false));
  const clients = Array.from({ length: CLIENTS }, (_, client) => browse(url, client, () => answering));
  const [events, ...times] = await Promise.all([answer, ...clients]);
  if (!events.includes('{"result":'))
    throw new SurgkitError("ENGINE_FAILED", `The model gave no answer: ${events.slice(-300)}`);
  const sorted = times.flat().sort((a, b) => a - b);
  const cases = [
    { name: "95th percentile", ours: sorted[Math.floor(0.95 * sorted.length)]!, peer: 100, unit: "ms", target: 1 },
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
    const flags = ["--port", "0", "--model", JOB.model, "--no-cache", "--json"];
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
