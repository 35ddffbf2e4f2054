// Twenty clients browse, first while the model answers, and then while the default encoder indexes.
import { setTimeout as sleep } from "node:timers/promises";
import { append } from "@surgkit/base/internal";
import type { BenchCase } from "./benchmark.js";
import { JOB } from "./first-answer.js";
import { seconds } from "./measure.js";
import { showProgress } from "./progress.js";
import { failure, post, quantile, read, readJson } from "./studio-client.js";

const [CLIENTS, WATCHED] = [20, 4];
const PAUSE_MILLISECONDS = 100;
const INDEXING_MILLISECONDS = 40_000;

export const nameOf = (i: number): string => `week-${i % 50}/case-${i}.mp4`;

/** By route, each request's milliseconds. */
type Times = Map<string, number[]>;

/** Like the page, a client is sent the operations again only when they have changed. */
async function browse(url: string, client: number, goesOn: () => boolean, times: Times): Promise<void> {
  const recording = `recording=${nameOf(client % WATCHED)}`;
  let version = "";
  for (let turn = 0; goesOn(); turn++) {
    const paths = [
      `api/list/recordings?search=${turn}`,
      `api/recording?${recording}`,
      `api/video?${recording}`,
      `api/answers?${recording}`,
      `api/frame?${recording}&index=${100 * (turn % 7)}`,
      `api/operations?since=${version}`,
      `api/labels?${recording}`,
      "api/tasks",
      "api/jobs",
    ];
    const path = paths[(client + turn) % paths.length]!;
    let body = "";
    const taken = await seconds(async () => (body = await read(url + path, { headers: { range: "bytes=0-65535" } })));
    append(times, path.split("?")[0]!, 1000 * taken);
    if (path.startsWith("api/operations")) version = /^\{"version":"(\w+)"/.exec(body)![1]!;
    await sleep(PAUSE_MILLISECONDS);
  }
}

async function slowest(url: string, goesOn: () => boolean): Promise<number> {
  const times: Times = new Map();
  await Promise.all(Array.from({ length: CLIENTS }, (_, client) => browse(url, client, goesOn, times)));
  const byRoute = [...times].map(([route, own]) => `${route} ${quantile(own, 0.95).toFixed(0)}`);
  showProgress({ stage: `95th percentiles in ms: ${byRoute.join(", ")}` });
  return quantile([...times.values()].flat(), 0.95);
}

/** Each answer's milliseconds. The chat endpoint leaves the histories that the others browse as they are. */
async function askLabels(url: string, goesOn: () => boolean): Promise<number[]> {
  const video = { type: "video_url", video_url: { url: nameOf(1) } };
  const messages = [{ role: "user", content: [video, { type: "text", text: "How long did dissection take?" }] }];
  const times: number[] = [];
  do {
    let reply = "";
    times.push(1000 * (await seconds(async () => (reply = await post(`${url}v1/chat/completions`, { messages })))));
    if ((JSON.parse(reply) as { surgkit: { value: unknown } }).surgkit.value !== 20)
      throw failure(`The computed answer is wrong: ${reply}`);
    await sleep(1000);
  } while (goesOn());
  return times;
}

export async function whileAnswering(url: string): Promise<BenchCase[]> {
  showProgress({ stage: `Browsing with ${CLIENTS} clients while the model answers` });
  let answering = true;
  const body = { recording: nameOf(0), question: JOB.question, frames: JOB.frames / 2, maxTokens: JOB.tokens };
  const answer = post(`${url}api/answers`, body).finally(() => (answering = false));
  const goesOn = (): boolean => answering;
  const [events, computed, ours] = await Promise.all([answer, askLabels(url, goesOn), slowest(url, goesOn)]);
  if (!events.includes('"guess":')) throw failure(`The model gave no answer: ${events.slice(-300)}`);
  return [
    { name: "95th percentile while answering", ours, peer: 100, unit: "ms", target: 1 },
    { name: "computed answer", ours: quantile(computed, 0.5), peer: 100, unit: "ms", target: 1 },
  ];
}

/** `recording` must take longer to index than this measures. */
export async function whileIndexing(url: string, recording: string): Promise<BenchCase[]> {
  showProgress({ stage: `Browsing with ${CLIENTS} clients while a recording is indexed` });
  const { id } = JSON.parse(await post(`${url}api/index`, { recordings: [recording] })) as { id: string };
  async function stepsDone(): Promise<number> {
    type Job = { id: string; state: string; progress?: { done: number; unit?: string } };
    const job = (await readJson<{ jobs: Job[] }>(`${url}api/jobs`)).jobs.find((own) => own.id === id)!;
    if (!["waiting", "running"].includes(job.state)) throw failure(`The indexing has ended: ${JSON.stringify(job)}`);
    return job.progress?.unit === "steps" ? job.progress.done : 0;
  }
  while ((await stepsDone()) === 0) await sleep(500);
  const before = await stepsDone();
  const end = performance.now() + INDEXING_MILLISECONDS;
  const ours = await slowest(url, () => performance.now() < end);
  if ((await stepsDone()) <= before) throw failure("The indexing stood still while the clients browsed.");
  await post(`${url}api/jobs/cancel`, { id });
  return [{ name: "95th percentile", ours, peer: 100, unit: "ms", target: 1 }];
}
