import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { distinct, formatTimestamp, invalidArgument } from "@surgkit/base/internal";
import { barChart, facts, html, image, notices, writePage, type Content, type Html } from "@surgkit/report";
import { encodeImage, resize, type Frame, type FrameRef, type Recording, type Span } from "@surgkit/video";
import type { Answer, ScoredFrame } from "./answer.js";

/** A model's own `Answer`, or a study's, which has a `source` and may have no frames. */
export interface ReportedAnswer
  extends
    Pick<Answer, "question" | "answer" | "notices">,
    Partial<Pick<Answer, "model" | "adapter" | "tokens" | "timings">> {
  frames?: readonly (FrameRef & Partial<ScoredFrame>)[];
  settings?: Partial<Answer["settings"]>;
  source?: "labels" | "timeline" | "model" | "none";
  evidence?: readonly (Span & { label?: string })[];
  reading?: { text: string };
  guess?: string;
}

type ReportedFrame = NonNullable<ReportedAnswer["frames"]>[number];

const SOURCES = {
  labels: "Computed from labels",
  timeline: "Computed from a predicted timeline",
  model: "From a validated model",
  none: "Not established",
};

const WIDTHS = { small: 192, large: 448 };

/** JPEG bytes by frame index. Only selected frames have a large picture. */
type Pictures = Map<number, { small: Uint8Array; large?: Uint8Array }>;

const STYLE = `
.answer { font-size: 1.15rem; white-space: pre-wrap; overflow-wrap: anywhere; max-width: 52rem }
.source { margin-bottom: -.6rem; font-size: .78rem; font-weight: 700; text-transform: uppercase; color: var(--muted) }
.guess { padding: 6px 12px; border: 1px dashed; border-radius: 5px; color: var(--muted); white-space: pre-wrap;
  overflow-wrap: anywhere; max-width: 52rem }
.evidence { columns: 19rem; overflow-wrap: anywhere }
.frames { display: grid; gap: 10px; grid-template-columns: repeat(auto-fill, minmax(122px, 1fr)) }
.frames.large { grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)) }
figure { position: relative; margin: 0 }
figure img { display: block; width: 100%; border-radius: 5px }
figure .withheld { display: grid; place-items: center; aspect-ratio: 16 / 9; border: 1px dashed; border-radius: 5px; color: var(--muted) }
figure.selected img { outline: 3px solid var(--accent) }
figcaption { display: flex; justify-content: space-between; padding-top: 4px; font-size: .78rem; color: var(--muted) }
figcaption time { color: var(--text) }
.rank { position: absolute; top: 0; left: 0; padding: 0 8px 1px 6px; border-radius: 0 0 6px; font-weight: 700;
  background: var(--accent); color: var(--page) }`;

/** `MM:SS.t`, with hours where there are any. */
const clock = (seconds: number): string => formatTimestamp(Math.round(seconds * 10) / 10).replace(/^(00:|0)|00$/g, "");

function thumbnail(frame: Frame, edge: number): Uint8Array {
  const scale = Math.min(1, edge / Math.max(frame.width, frame.height));
  const [width, height] = [Math.ceil(frame.width * scale), Math.ceil(frame.height * scale)];
  return encodeImage(resize(frame, { width, height, filter: "bilinear" }), "jpeg");
}

async function readPictures(
  recording: Recording,
  frames: readonly ReportedFrame[],
  task: TaskOptions,
): Promise<Pictures> {
  if (!frames.every(({ index, time }) => recording.at([index])[0]!.time === time)) {
    throw invalidArgument(`writeAnswerReport: the answers' frames are not those of ${recording.path}.`);
  }
  const selected = new Set(frames.filter(({ rank }) => rank).map(({ index }) => index));
  const indices = distinct(frames.map(({ index }) => index)).sort((a, b) => a - b);
  const pictures: Pictures = new Map();
  for await (const frame of recording.frames(recording.at(indices), task)) {
    const large = selected.has(frame.index) ? thumbnail(frame, WIDTHS.large) : undefined;
    pictures.set(frame.index, { small: thumbnail(frame, WIDTHS.small), large });
  }
  return pictures;
}

function figure({ index, time, score, rank }: ReportedFrame, picture: Uint8Array | undefined): Html {
  // Rounded twice, so that a tiny negative score has no sign.
  const shown = score === undefined ? "" : Number(score.toFixed(4)).toFixed(4);
  return html`<figure class="${rank ? "selected" : ""}">
    ${picture ? image(picture, "jpeg", `Frame ${index}`) : html`<div class="withheld">Not shown</div>`}
    ${rank ? html`<span class="rank">${rank}</span>` : ""}
    <figcaption><time>${clock(time)}</time><span title="Score">${shown}</span></figcaption>
  </figure>`;
}

function explainSelection({ settings = {}, frames = [] }: ReportedAnswer): string {
  const { memory, topK, select } = settings;
  if (memory === "none") return "The model saw no frame.";
  if (memory === "full") return "The model saw every sampled frame in full. The scores played no part.";
  if (!topK || !select) return `The model was sent ${frames.length} frames.`;
  const count = Math.min(topK, frames.length);
  const rule = {
    top: "those with the highest scores",
    spread: `the highest score in each of ${count} equal spans`,
    uniform: "evenly spaced, whatever their scores",
    random: "drawn at random",
  }[select];
  return `The model saw ${count} of ${frames.length} frames in full (${settings.customSelector ? "chosen by a custom selector" : rule})${settings.temporalBank ? ", and each sampled frame as one averaged token" : ""}.`;
}

function scoreChart({ frames = [], settings }: ReportedAnswer): Content {
  const bars = frames.flatMap(({ time, score, rank }) =>
    score === undefined ? [] : { x: time, y: score, label: rank ? String(rank) : undefined },
  );
  if (bars.length === 0) return "";
  return html`<h3>${settings?.customScorer ? "Scores from a custom scorer" : "Similarity to the question"}</h3>
    ${barChart({ title: "Each sampled frame's score, over time", bars, formatX: clock })}`;
}

function whatWasSeen(answer: ReportedAnswer, pictures: Pictures): Html {
  const { frames = [], model, adapter, tokens, timings } = answer;
  const selected = frames.filter(({ rank }) => rank).sort((a, b) => a.rank! - b.rank!);
  const gap = Math.max(0, ...frames.slice(1).map(({ time }, i) => time - frames[i]!.time));
  const ranked = html`<h3>Selected frames, by rank</h3>
    <div class="frames large">${selected.map((frame) => figure(frame, pictures.get(frame.index)?.large))}</div>`;
  return html`<p class="muted">
      ${explainSelection(answer)}
      ${gap > 0 ? `Samples are up to ${gap.toFixed(1)} s apart, and it saw nothing between them.` : ""}
    </p>
    ${selected.length > 0 ? ranked : ""} ${scoreChart(answer)}
    <h3>All sampled frames</h3>
    <div class="frames">${frames.map((frame) => figure(frame, pictures.get(frame.index)?.small))}</div>
    ${facts({
      ...(model && { Model: model }),
      ...(adapter && { Adapter: basename(resolve(adapter)) }),
      ...(tokens && {
        Tokens: `${tokens.memory} of video, ${tokens.prompt} in the prompt, ${tokens.answer} in the answer`,
      }),
      ...(timings && {
        Time: `${timings.encode.toFixed(1)} s to encode, ${(timings.memory + timings.prompt + timings.generate).toFixed(1)} s to answer`,
      }),
    })}`;
}

function evidenceList({ evidence = [] }: ReportedAnswer): Content {
  if (evidence.length === 0) return "";
  const item = ({ from, to, label }: (typeof evidence)[number]): Html =>
    html`<li>
      <time>${clock(from)}</time> to <time>${Number.isFinite(to) ? clock(to) : "the end"}</time> ${label ?? ""}
    </li>`;
  return html`<h3>Evidence</h3>
    <ul class="evidence">
      ${evidence.map(item)}
    </ul>`;
}

function section(answer: ReportedAnswer, pictures: Pictures): Html {
  const { source, reading, guess } = answer;
  const words = (text: string): Content => text || html`<em>The model wrote nothing.</em>`;
  return html`<section>
    <h2>${answer.question}</h2>
    <p class="source">${source ? SOURCES[source] : "A model's own words, unverified"}</p>
    <p class="answer">${words(answer.answer)}</p>
    ${reading ? html`<p class="muted">Read as: ${reading.text}</p>` : ""}
    ${guess === undefined ? "" : html`<p class="guess"><strong>Unverified guess:</strong> ${words(guess)}</p>`}
    ${notices(answer.notices)} ${answer.frames ? whatWasSeen(answer, pictures) : evidenceList(answer)}
  </section>`;
}

/** A page gets passed on, and the folders above a recording often name the patient. */
function withoutFolders(answer: ReportedAnswer, paths: readonly string[]): ReportedAnswer {
  const weights = [...(answer.model?.split(" + ") ?? []), answer.adapter ?? ""].filter((part) => existsSync(part));
  const folders = [...paths, ...weights]
    .flatMap((each) => [dirname(each), dirname(resolve(each))])
    .filter((folder) => !/^[./]$/.test(folder));
  const longestFirst = folders.sort((a, b) => b.length - a.length);
  const strip = (text: string): string =>
    longestFirst.reduce((rest, folder) => rest.replaceAll(`${folder}/`, ""), text);
  const { model } = answer;
  return { ...answer, answer: strip(answer.answer), model: model && strip(model), notices: answer.notices.map(strip) };
}

/** Writes one self-contained page of answers, each with its source and evidence, or the frames that a model saw. */
export async function writeAnswerReport(
  path: string,
  options: {
    /** Without it, the page has no pictures. */
    recording?: Recording;
    /** The default is the recording's file name. Of a path, only the last part is shown. */
    title?: string;
    answers: readonly ReportedAnswer[];
    /** What was asked about. The default is the recording's own span. */
    span?: Span;
    /** The indices of frames that are counted but not pictured, such as those excluded since. */
    withheld?: readonly number[];
  } & TaskOptions,
): Promise<void> {
  const { recording, title = recording?.path ?? "Answers", answers, span, withheld = [], ...task } = options;
  if (answers.length === 0) throw invalidArgument("writeAnswerReport: there are no answers to report.");
  const pictured = answers.flatMap(({ frames = [] }) => frames).filter(({ index }) => !withheld.includes(index));
  const pictures: Pictures = recording ? await readPictures(recording, pictured, task) : new Map();
  const describe = ({ duration, width, height }: Recording, { from, to }: Span): string =>
    `${clock(from)} to ${clock(to)} of ${clock(duration)}, ${width} × ${height}`;
  const paths = [title, ...(recording ? [recording.path, ...recording.sources] : [])];
  await writePage(path, {
    title: basename(resolve(title)),
    subtitle: recording && describe(recording, span ?? recording.span),
    style: STYLE,
    body: html`${answers.map((answer) => section(withoutFolders(answer, paths), pictures))}`,
  });
}
