// Segments in which the triplets stay the same (SurgTEMP 3.2.2, CholecT50).
import { byCodeUnit, distinct, groupBy } from "@surgkit/base/internal";
import { agree, capital, is, list, plainName, term, the } from "../phrases.js";
import type { Draft, TemplateSegment } from "../segment.js";
import type { FrameLabel, SourceLabels } from "../source.js";
import { runsOf, spanOf } from "../spans.js";
import { instrumentList } from "./instruments.js";

/** Seconds with no frame, after which the same triplets count as a new action. */
const LONGEST_GAP = 2;
const IDLE = "null verb";
const NOT_ANATOMY = ["fluid", "specimen bag", "null target"];
/** To name one of these is to name what it does. */
const SINGLE_PURPOSE = ["clipper", "scissors"];

interface Triplet {
  instrument: string;
  verb: string;
  target: string;
}

function tripletsOf({ values }: FrameLabel): Triplet[] {
  return values.toSorted(byCodeUnit).map((value) => {
    const [instrument = "", verb = IDLE, target = "null target"] = value.split(",").map(plainName);
    return { instrument, verb, target };
  });
}

function object({ verb, target }: Triplet): string {
  if (target === "abdominal wall cavity" && verb === "irrigate") return "the abdominal cavity";
  if (target === "blood vessel") return "a blood vessel";
  return target === "fluid" || target === "adhesion" ? term(target) : the(target);
}

const sameVerb = (triplets: readonly Triplet[]): Triplet[][] => [...groupBy(triplets, ({ verb }) => verb).values()];

/** Such as "retracting the gallbladder and the liver". */
function doing(triplets: readonly Triplet[]): string {
  const objects = distinct(triplets.map(object));
  if (objects.length === 1) return `${list(triplets.map(({ verb }) => term(verb)))} ${objects[0]!}`;
  return list(sameVerb(triplets).map((same) => `${term(same[0]!.verb)} ${list(same.map(object))}`));
}

/** One instrument, and what it does. */
interface InstrumentUse {
  name: string;
  actions: Triplet[];
}

const clause = ({ name, actions }: InstrumentUse): string =>
  `${the(name)} ${is(name)} ${actions.length > 0 ? doing(actions) : "in view but idle"}`;

function scene(uses: readonly InstrumentUse[]): string {
  const [first, ...rest] = uses.map(clause);
  if (!first) return "no instrument is in view";
  return rest.length > 0 ? `${first} while ${list(rest)}` : first;
}

const verbsOf = (uses: readonly InstrumentUse[]): Draft["label"] => ({
  finding: "verb",
  values: distinct(uses.flatMap(({ actions }) => actions.map(({ verb }) => verb))),
});

function actionDraft(uses: readonly InstrumentUse[]): Draft {
  const { name } = uses[0]!;
  const byName = uses.length === 1 && !SINGLE_PURPOSE.includes(name);
  return {
    template: "action",
    task: "AP",
    questions: [
      "What is the surgeon doing in this video?",
      "What action is under way here?",
      "What use is being made of the instruments?",
      ...(byName ? [`What ${is(name)} ${the(name)} doing?`, `How ${is(name)} ${the(name)} being used here?`] : []),
    ],
    answers: [`${capital(scene(uses))}.`],
    label: verbsOf(uses),
  };
}

function targetDraft({ name, actions }: InstrumentUse): Draft[] {
  if (actions.length === 0 || actions.some(({ target }) => NOT_ANATOMY.includes(target))) return [];
  const verb = sameVerb(actions).length === 1 ? term(actions[0]!.verb) : "handling";
  const questions = [
    `Which structure ${is(name)} ${the(name)} ${verb}?`,
    `What anatomy ${is(name)} ${the(name)} working on?`,
    `Which anatomical structure ${agree(name, "does", "do")} ${the(name)} act on here?`,
  ];
  const answers = [`${capital(clause({ name, actions }))}.`, `${agree(name, "It is", "They are")} ${doing(actions)}.`];
  const label = { finding: "target", values: distinct(actions.map(({ target }) => target)) };
  return [{ template: "target", about: name, task: "ASP", questions, answers, label }];
}

export const SCENE_QUESTIONS = [
  "Describe what is happening in this video.",
  "Describe the surgical scene.",
  "Summarise this part of the operation.",
  "What would you tell a trainee is going on here?",
];

function sceneDraft(uses: readonly InstrumentUse[], phase: string | undefined): Draft {
  const what = scene(uses);
  const answers = phase
    ? [`This is ${the(phase)} phase. ${capital(what)}.`, `During ${the(phase)} phase, ${what}.`]
    : [`${capital(what)}.`];
  return { template: "scene", task: "SSD", questions: SCENE_QUESTIONS, answers };
}

const phaseOf = ({ record }: FrameLabel): string | undefined => record.labels.phase?.map(plainName)[0];

export function actionSegments(sourceLabels: SourceLabels): TemplateSegment[] {
  const key = (frameLabel: FrameLabel): string => [phaseOf(frameLabel), ...frameLabel.values.toSorted()].join(";");
  const runs = runsOf(
    sourceLabels.frames("triplet"),
    (a, b) => key(a) === key(b) && b.from - a.to <= LONGEST_GAP && sourceLabels.adjoins(a, b),
  );
  return runs.map((run) => {
    const middle = run[run.length >> 1]!;
    const uses = [...groupBy(tripletsOf(middle), ({ instrument }) => instrument)]
      .map(([name, own]) => ({ name, actions: own.filter(({ verb }) => verb !== IDLE) }))
      // The working instrument leads the sentence, and the one that holds tissue follows.
      .sort(
        (a, b) => b.actions.length - a.actions.length || Number(a.name === "grasper") - Number(b.name === "grasper"),
      );
    const busy = uses.some(({ actions }) => actions.length > 0);
    const description = sceneDraft(uses, phaseOf(middle));
    return {
      kind: "action",
      span: spanOf(run),
      drafts: [
        instrumentList(uses.map(({ name }) => name)),
        ...(uses.length > 0 ? [actionDraft(uses), ...uses.flatMap(targetDraft), description] : []),
      ],
      promptContext: {
        facts: [description.answers[0]!],
        extra: busy ? ["ARR"] : [],
        keyframe: middle.record,
      },
    };
  });
}
