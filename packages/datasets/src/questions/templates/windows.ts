// Windows of labelled frames in which instruments come and go, so that it matters which frames a model selects.
import { byCodeUnit, distinct, groupBy, shuffled } from "@surgkit/base/internal";
import { agree, capital, is, list, spokenTime, the } from "../phrases.js";
import type { Draft, Segment } from "../segment.js";
import type { FrameLabel, SourceLabels } from "../source.js";
import { runsOf, spanOf, touches } from "../spans.js";
import { instrumentList } from "./instruments.js";

export interface WindowSettings {
  window: number;
  stride: number;
  seed: number;
}

/** A draft whose question has two possible answers. `isYes` stands for the first of them. */
interface BinaryDraft {
  draft: Draft;
  isYes: boolean;
}

/** Where in a window an instrument is seen. */
class Visibility {
  readonly positions: number[];

  constructor(
    readonly name: string,
    readonly frames: readonly FrameLabel[],
  ) {
    this.positions = frames.flatMap(({ values }, i) => (values.includes(name) ? i : []));
  }

  get isMixed(): boolean {
    return this.positions.length > 0 && this.positions.length < this.frames.length;
  }

  get support(): Draft["support"] {
    const runs = runsOf(this.positions, (a, b) => b === a + 1);
    return { subject: this.name, spans: runs.map((run) => spanOf(run.map((i) => this.frames[i]!))) };
  }
}

function presence({ name, positions, support }: Visibility): BinaryDraft {
  const isYes = positions.length > 0;
  const questions = [
    `${capital(is(name))} ${the(name)} visible at any point in this video?`,
    `${agree(name, "Does", "Do")} ${the(name)} appear in this video?`,
    `Can you see ${the(name)} at any time here?`,
    `${agree(name, "Does", "Do")} ${the(name)} come into view?`,
  ];
  const answers = [isYes ? `Yes, ${the(name)} ${is(name)} visible.` : `No, ${the(name)} ${is(name)} not visible.`];
  const label = { finding: name, values: [isYes ? "present" : "absent"] };
  return { isYes, draft: { template: "presence", about: name, task: "TP", questions, answers, label, support } };
}

function timing({ name, positions, frames, support }: Visibility): Draft {
  const thirds = distinct(positions.map((i) => Math.floor((3 * i) / frames.length)));
  const where = `${list(thirds.map((third) => ["first", "middle", "last"][third]!))} third${thirds.length > 1 ? "s" : ""}`;
  return {
    template: "timing",
    about: name,
    task: "timing",
    questions: [
      `When ${is(name)} ${the(name)} used?`,
      `In which part of this video ${agree(name, "does", "do")} ${the(name)} appear?`,
      `When can ${the(name)} be seen?`,
    ],
    answers: [
      thirds.length === 3
        ? `${capital(the(name))} ${is(name)} seen at times in every third of the video.`
        : `${capital(the(name))} ${is(name)} seen in the ${where} of the video.`,
    ],
    support,
  };
}

function timeInView({ name, positions, frames, support }: Visibility): Draft {
  const time = spokenTime(positions.reduce((sum, i) => sum + frames[i]!.to - frames[i]!.from, 0));
  return {
    template: "time-in-view",
    about: name,
    task: "duration",
    questions: [
      `For how long ${is(name)} ${the(name)} in view?`,
      `In all, how much time ${agree(name, "does", "do")} ${the(name)} spend in view?`,
    ],
    answers: [`${capital(the(name))} ${is(name)} in view for about ${time}.`],
    support,
  };
}

/** Frames by which one instrument must lead, so that the answer survives a model's sampling. */
const clearLead = ({ frames }: Visibility): number => Math.max(3, Math.floor(frames.length / 10));

function comparisons(a: Visibility, b: Visibility): BinaryDraft[] {
  const [either, reversed] = [`${the(a.name)} or ${the(b.name)}`, `${the(b.name)} or ${the(a.name)}`];
  const choice = (
    template: string,
    task: Draft["task"],
    isYes: boolean,
    stems: string[],
    claim: typeof is,
  ): BinaryDraft => {
    const [winner, loser] = isYes ? [a.name, b.name] : [b.name, a.name];
    const questions = stems.flatMap((stem) => [`${stem}, ${either}?`, `${stem}, ${reversed}?`]);
    const answers = [`${capital(the(winner))} ${claim(winner)} ${the(loser)}.`];
    return { isYes, draft: { template, about: `${a.name}+${b.name}`, task, questions, answers } };
  };
  const choices: BinaryDraft[] = [];
  const lead = b.positions[0]! - a.positions[0]!;
  if (Math.abs(lead) >= clearLead(a)) {
    const stems = ["Which instrument is seen first", "Which appears earlier in this video"];
    choices.push(choice("first", "order", lead > 0, stems, (name) => `${is(name)} seen before`));
  }
  const ratio = a.positions.length / b.positions.length;
  if (Math.max(ratio, 1 / ratio) >= 2 && Math.abs(a.positions.length - b.positions.length) >= clearLead(a)) {
    const stems = ["Which instrument is in view for more of this video", "Which is seen more often here"];
    choices.push(
      choice("longer", "duration", ratio > 1, stems, (name) => `${is(name)} in view for more of the video than`),
    );
  }
  return choices;
}

/** Keeps as many of one answer as of the other for each question, and words them alike, pair by pair. */
function balance(choices: readonly BinaryDraft[], seed: number, source: string): Set<Draft> {
  const kept = new Set<Draft>();
  for (const [question, group] of groupBy(choices, ({ draft }) => `${source}/${draft.template}/${draft.about!}`)) {
    const mixed = shuffled(group, { seed, purpose: question });
    const [yes, no] = [mixed.filter(({ isYes }) => isYes), mixed.filter(({ isYes }) => !isYes)];
    for (let i = 0; i < Math.min(yes.length, no.length); i++) {
      for (const { draft } of [yes[i]!, no[i]!]) kept.add(Object.assign(draft, { match: `${question}/${i}` }));
    }
  }
  return kept;
}

function windowsOf(run: readonly FrameLabel[], settings: WindowSettings): FrameLabel[][] {
  // Where every frame of a video is labelled, 32 of them would pass in a moment, so seconds are counted.
  const perSecond = Math.round(1 / (run[0]!.to - run[0]!.from));
  const [window, stride] = [settings.window * perSecond, settings.stride * perSecond];
  if (window === Infinity) return [[...run]];
  const count = Math.floor((run.length - window) / stride) + 1;
  return Array.from({ length: Math.max(0, count) }, (_, i) => run.slice(i * stride, i * stride + window));
}

export function windowSegments(sourceLabels: SourceLabels, settings: WindowSettings): Segment[] {
  const { source } = sourceLabels;
  const labelled = sourceLabels.frames("instrument");
  const names = distinct(labelled.flatMap(({ values }) => values)).sort(byCodeUnit);
  const windows = runsOf(labelled, (a, b) => sourceLabels.adjoins(a, b))
    .flatMap((run) => windowsOf(run, settings))
    .map((frames) => {
      const visibilities = names.map((name) => new Visibility(name, frames));
      const seen = visibilities.filter(({ positions }) => positions.length > 0);
      const mixed = seen.filter(({ isMixed }) => isMixed);
      // Seconds can be counted only where no frame is missing.
      const timed = runsOf(frames, touches).length === 1 ? mixed : [];
      return {
        span: spanOf(frames),
        open: [instrumentList(seen.map(({ name }) => name)), ...mixed.map(timing), ...timed.map(timeInView)],
        choices: [
          ...visibilities.filter(({ positions }) => positions.length < frames.length).map(presence),
          ...seen.flatMap((a, i) => seen.slice(i + 1).flatMap((b) => comparisons(a, b))),
        ],
      };
    });
  const kept = balance(
    windows.flatMap(({ choices }) => choices),
    settings.seed,
    source.name,
  );
  return windows.map(({ span, open, choices }) => ({
    source,
    kind: "window",
    span,
    drafts: [...open, ...choices.map(({ draft }) => draft).filter((draft) => kept.has(draft))],
  }));
}
