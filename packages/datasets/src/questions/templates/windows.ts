// Windows of labelled frames in which instruments come and go, so that it matters which frames a model selects.
import { byCodeUnit, distinct, groupBy, shuffled } from "@surgkit/base/internal";
import type { Settings } from "../options.js";
import { agree, capital, is, list, spokenTime, the } from "../phrases.js";
import type { Draft, TemplateSegment } from "../segment.js";
import type { FrameLabel, SourceLabels } from "../source.js";
import { runsOf, spanOf, touches } from "../spans.js";
import { instrumentList } from "./instruments.js";

/** Where a question has two possible answers, `isYes` stands for the first of them. */
type WindowDraft = Draft & { isYes?: boolean };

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

function presence({ name, positions, support }: Visibility): WindowDraft {
  const isYes = positions.length > 0;
  const questions = [
    `${capital(is(name))} ${the(name)} visible at any point in this video?`,
    `${agree(name, "Does", "Do")} ${the(name)} appear in this video?`,
    `Can you see ${the(name)} at any time here?`,
    `${agree(name, "Does", "Do")} ${the(name)} come into view?`,
  ];
  const answers = [isYes ? `Yes, ${the(name)} ${is(name)} visible.` : `No, ${the(name)} ${is(name)} not visible.`];
  const label = { finding: name, values: [isYes ? "present" : "absent"] };
  return { template: "presence", about: name, task: "TP", questions, answers, label, support, isYes };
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

function comparisons(a: Visibility, b: Visibility): WindowDraft[] {
  const [either, reversed] = [`${the(a.name)} or ${the(b.name)}`, `${the(b.name)} or ${the(a.name)}`];
  const choice = (isYes: boolean, stems: string[], claim: string): Omit<WindowDraft, "template" | "task"> => {
    const [winner, loser] = isYes ? [a.name, b.name] : [b.name, a.name];
    const questions = stems.flatMap((stem) => [`${stem}, ${either}?`, `${stem}, ${reversed}?`]);
    const answers = [`${capital(the(winner))} ${is(winner)} ${claim} ${the(loser)}.`];
    return { about: `${a.name}+${b.name}`, questions, answers, isYes };
  };
  const drafts: WindowDraft[] = [];
  const lead = b.positions[0]! - a.positions[0]!;
  if (Math.abs(lead) >= clearLead(a)) {
    const stems = ["Which instrument is seen first", "Which appears earlier in this video"];
    drafts.push({ template: "first", task: "order", ...choice(lead > 0, stems, "seen before") });
  }
  const ratio = a.positions.length / b.positions.length;
  if (Math.max(ratio, 1 / ratio) >= 2 && Math.abs(a.positions.length - b.positions.length) >= clearLead(a)) {
    const stems = ["Which instrument is in view for more of this video", "Which is seen more often here"];
    const claim = "in view for more of the video than";
    drafts.push({ template: "longer", task: "duration", ...choice(ratio > 1, stems, claim) });
  }
  return drafts;
}

/** Gives a `match` to as many of one answer as of the other for each question, so that they are worded alike in pairs. */
function matchAnswers(drafts: readonly WindowDraft[], seed: number, source: string): void {
  const binary = drafts.filter(({ isYes }) => isYes !== undefined);
  for (const [question, group] of groupBy(binary, ({ template, about }) => `${source}/${template}/${about!}`)) {
    const mixed = shuffled(group, { seed, purpose: question });
    const [yes, no] = [mixed.filter(({ isYes }) => isYes), mixed.filter(({ isYes }) => !isYes)];
    for (let i = 0; i < Math.min(yes.length, no.length); i++) yes[i]!.match = no[i]!.match = `${question}/${i}`;
  }
}

function windowsOf(run: readonly FrameLabel[], settings: Settings): FrameLabel[][] {
  // Where every frame of a video is labelled, 32 of them would pass in a moment, so seconds are counted.
  const perSecond = Math.round(1 / (run[0]!.to - run[0]!.from));
  const [window, stride] = [settings.window * perSecond, settings.stride * perSecond];
  if (window === Infinity) return [[...run]];
  const count = Math.floor((run.length - window) / stride) + 1;
  return Array.from({ length: Math.max(0, count) }, (_, i) => run.slice(i * stride, i * stride + window));
}

export function windowSegments(sourceLabels: SourceLabels, settings: Settings): TemplateSegment[] {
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
      const drafts: WindowDraft[] = [
        instrumentList(seen.map(({ name }) => name)),
        ...mixed.map(timing),
        ...timed.map(timeInView),
        ...visibilities.filter(({ positions }) => positions.length < frames.length).map(presence),
        ...seen.flatMap((a, i) => seen.slice(i + 1).flatMap((b) => comparisons(a, b))),
      ];
      return { span: spanOf(frames), drafts };
    });
  const all = windows.flatMap(({ drafts }) => drafts);
  matchAnswers(all, settings.seed, sourceLabels.source.name);
  const isBalanced = ({ isYes, match }: WindowDraft): boolean => isYes === undefined || match !== undefined;
  return windows.map(({ span, drafts }) => ({ kind: "window", span, drafts: drafts.filter(isBalanced) }));
}
