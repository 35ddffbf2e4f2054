import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { distinct, formatTimestamp, invalidArgument } from "@surgkit/base/internal";
import { barChart, facts, html, image, notices, writePage, type Html } from "@surgkit/report";
import { encodeImage, resize, type Frame, type Recording, type Span } from "@surgkit/video";
import type { Answer, ScoredFrame } from "./answer.js";

const WIDTHS = { small: 192, large: 448 };

/** JPEG bytes by frame index. Only selected frames have a large picture. */
type Pictures = Map<number, { small: Uint8Array; large?: Uint8Array }>;

const STYLE = `
.answer { font-size: 1.15rem; white-space: pre-wrap; overflow-wrap: anywhere; max-width: 52rem }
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
  frames: readonly ScoredFrame[],
  task: TaskOptions,
): Promise<Pictures> {
  const selected = new Set(frames.filter(({ rank }) => rank !== null).map(({ index }) => index));
  const indices = distinct(frames.map(({ index }) => index)).sort((a, b) => a - b);
  const pictures: Pictures = new Map();
  for await (const frame of recording.frames(recording.at(indices), task)) {
    const large = selected.has(frame.index) ? thumbnail(frame, WIDTHS.large) : undefined;
    pictures.set(frame.index, { small: thumbnail(frame, WIDTHS.small), large });
  }
  return pictures;
}

function figure({ index, time, score, rank }: ScoredFrame, picture: Uint8Array | undefined): Html {
  // Rounded twice, so that a tiny negative score has no sign.
  const shown = Number(score.toFixed(4)).toFixed(4);
  return html`<figure class="${rank === null ? "" : "selected"}">
    ${picture ? image(picture, "jpeg", `Frame ${index}`) : html`<div class="withheld">Not shown</div>`}
    ${rank === null ? "" : html`<span class="rank">${rank}</span>`}
    <figcaption><time>${clock(time)}</time><span title="Score">${shown}</span></figcaption>
  </figure>`;
}

function explainSelection({ settings, frames }: Answer): string {
  if (settings.memory === "full") return "The model saw every sampled frame in full. The scores played no part.";
  if (settings.memory === "none") return "The model saw no frame.";
  const count = Math.min(settings.topK, frames.length);
  const rule = {
    top: "those with the highest scores",
    spread: `the highest score in each of ${count} equal spans`,
    uniform: "evenly spaced, whatever their scores",
    random: "drawn at random",
  }[settings.select];
  return `The model saw ${count} of ${frames.length} frames in full (${settings.customSelector ? "chosen by a custom selector" : rule})${settings.temporalBank ? ", and each sampled frame as one averaged token" : ""}.`;
}

function section(answer: Answer, pictures: Pictures): Html {
  const { frames, tokens, timings } = answer;
  const selected = frames.filter(({ rank }) => rank !== null).sort((a, b) => a.rank! - b.rank!);
  const gap = Math.max(0, ...frames.slice(1).map(({ time }, i) => time - frames[i]!.time));
  const bars = frames.map(({ time, score, rank }) => ({
    x: time,
    y: score,
    label: rank === null ? undefined : String(rank),
  }));
  const ranked = html`<h3>Selected frames, by rank</h3>
    <div class="frames large">${selected.map((frame) => figure(frame, pictures.get(frame.index)?.large))}</div>`;
  return html`<section>
    <h2>${answer.question}</h2>
    <p class="answer">${answer.answer || html`<em>The model wrote nothing.</em>`}</p>
    ${notices(answer.notices)}
    <p class="muted">
      ${explainSelection(answer)}
      ${gap > 0 ? `Samples are up to ${gap.toFixed(1)} s apart, and it saw nothing between them.` : ""}
    </p>
    ${selected.length > 0 ? ranked : ""}
    <h3>${answer.settings.customScorer ? "Scores from a custom scorer" : "Similarity to the question"}</h3>
    ${barChart({ title: "Each sampled frame's score, over time", bars, formatX: clock })}
    <h3>All sampled frames</h3>
    <div class="frames">${frames.map((frame) => figure(frame, pictures.get(frame.index)?.small))}</div>
    ${facts({
      Model: answer.model,
      ...(answer.adapter && { Adapter: basename(resolve(answer.adapter)) }),
      Tokens: `${tokens.memory} of video, ${tokens.prompt} in the prompt, ${tokens.answer} in the answer`,
      Time: `${timings.encode.toFixed(1)} s to encode, ${(timings.memory + timings.prompt + timings.generate).toFixed(1)} s to answer`,
    })}
  </section>`;
}

/** A page gets passed on, and the folders above a recording often name the patient. */
function withoutFolders(answer: Answer, { path, sources }: Recording): Answer {
  const paths = [path, ...sources, ...answer.model.split(" + ").filter((part) => existsSync(part))];
  const folders = paths
    .flatMap((each) => [dirname(each), dirname(resolve(each))])
    .filter((folder) => !/^[./]$/.test(folder));
  const longestFirst = folders.sort((a, b) => b.length - a.length);
  const strip = (text: string): string =>
    longestFirst.reduce((rest, folder) => rest.replaceAll(`${folder}/`, ""), text);
  return { ...answer, model: strip(answer.model), notices: answer.notices.map(strip) };
}

/** Writes one self-contained page of answers about `recording`, each with its frames, scores and ranks. */
export async function writeAnswerReport(
  path: string,
  options: {
    recording: Recording;
    answers: readonly Answer[];
    /** What was asked about. The default is the recording's own span. */
    span?: Span;
    /** The indices of frames that are counted but not pictured, such as those excluded since. */
    withheld?: readonly number[];
  } & TaskOptions,
): Promise<void> {
  const { recording, answers, span = recording.span, withheld = [], ...task } = options;
  if (answers.length === 0) throw invalidArgument("writeAnswerReport: there are no answers to report.");
  const isOurs = ({ index, time }: ScoredFrame): boolean => recording.at([index])[0]!.time === time;
  const pictured = answers.flatMap(({ frames }) => frames).filter(({ index }) => !withheld.includes(index));
  if (!pictured.every(isOurs)) {
    throw invalidArgument(`writeAnswerReport: the answers' frames are not those of ${recording.path}.`);
  }
  const pictures = await readPictures(recording, pictured, task);
  const { duration, width, height } = recording;
  await writePage(path, {
    title: basename(resolve(recording.path)),
    subtitle: `${clock(span.from)} to ${clock(span.to)} of ${clock(duration)}, ${width} × ${height}`,
    style: STYLE,
    body: html`${answers.map((answer) => section(withoutFolders(answer, recording), pictures))}`,
  });
}
