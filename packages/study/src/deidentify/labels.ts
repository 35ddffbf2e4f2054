// An operation's labels as timelines of its copy. They are built from nothing, so no field comes along by accident.
import { resolve } from "node:path";
import { countEach, distinct, getOrInsert, inputFault, some, type PseudonymKey } from "@surgkit/base/internal";
import { STAMP, type Segment, type Timeline } from "@surgkit/timeline/format";
import { unite, without } from "@surgkit/timeline/format/internal";
import { identifyRecording, provenanceOf, type Recording, type Span } from "@surgkit/video";
import type { CopyClock } from "@surgkit/video/internal";
import type { NamedRecording } from "../indexing/find-recordings.js";
import { findKnown, type KnownOperation, type KnownOperations } from "../operations/known.js";
import { isFreeText, tellingTest } from "./class-names.js";

/** A phase with an exclusion in it is one segment again once that is cut out. They come in order. */
function joinedAtCuts(segments: readonly Segment[]): Segment[] {
  const latest = new Map<string, Segment>();
  return segments.filter((segment) => {
    const kind = JSON.stringify([segment.label, segment.source, segment.confidence]);
    const last = latest.get(kind);
    if (last?.span.to !== segment.span.from) return latest.set(kind, segment);
    last.span.to = segment.span.to;
    return false;
  });
}

export class CopyLabels {
  readonly #isTelling: (name: string) => boolean;
  readonly #shown = new Map<string, string>();
  /** How many operations have each class of each task. */
  readonly #uses: Map<string, number>;

  constructor(
    private readonly known: KnownOperations,
    recordings: readonly NamedRecording[],
    private readonly key: PseudonymKey,
    private readonly notices: Set<string>,
    people?: readonly string[],
  ) {
    this.#isTelling = tellingTest(known, recordings, people);
    const used = ({ tasks }: KnownOperation): string[] =>
      Object.entries(tasks).flatMap(([task, { segments }]) => segments.map(({ label }) => `${task}\0${label}`));
    this.#uses = countEach(known.operations.flatMap((operation) => distinct(used(operation))));
  }

  /** Labels that only share a name with a recording, and lie beside other footage, are not its own. */
  async find(path: string, recording: Recording): Promise<KnownOperation | undefined> {
    const own = findKnown(this.known, path);
    if (!own?.footage || resolve(own.footage.path) === resolve(path)) return own;
    const { path: beside, prefix } = own.footage;
    const ids = await identifyRecording(beside, { prefix }).catch((error: unknown) => void inputFault(error));
    return ids?.id === recording.id ? own : undefined;
  }

  /** None, if no labelled time is left. */
  async timelinesOf(
    { tasks }: KnownOperation,
    pseudonym: string,
    copy: Recording,
    clock: CopyClock,
  ): Promise<Timeline[]> {
    const moved = (span: Span): Span[] => {
      const { from, to } = clock.spanOf(span);
      return to > from ? [{ from, to: Math.min(to, copy.duration) }] : [];
    };
    const footage = await provenanceOf(copy);
    const leftOut = Object.keys(tasks).filter(isFreeText);
    if (leftOut.length > 0) this.notices.add(`These tasks seem to be free text, and are left out: ${some(leftOut)}.`);
    return Object.entries(tasks).flatMap(([task, { segments, covered, predicted, validation, seen }]) => {
      if (isFreeText(task) || covered.flatMap(moved).length === 0) return [];
      const { classes, multiLabel } = this.known.tasks[task]!;
      const kept = joinedAtCuts(
        segments.flatMap(({ span, label, confidence, source }) =>
          moved(span).map((own) => ({ span: own, label, confidence, source })),
        ),
      );
      const used = new Set(kept.map(({ label }) => label));
      // A class that only one operation has may describe that patient.
      const listed = classes.filter((label) => used.has(label) || this.#uses.get(`${task}\0${label}`) !== 1);
      const scores = Object.entries(validation?.classes ?? {}).filter(([label]) => listed.includes(label));
      const timeline: Timeline = {
        ...STAMP,
        operation: pseudonym,
        task: this.#name("task", task),
        classes: listed.map((label) => this.#name("class", label)),
        multiLabel,
        segments: kept.map((segment) => ({ ...segment, label: this.#name("class", segment.label) })),
        steps: [],
        notices: [],
        recording: `${pseudonym}.mp4`,
        footage,
        covered: unite(covered.flatMap(moved)),
        ...(multiLabel && { watched: unite(without(covered, predicted).flatMap(moved)) }),
        ...(validation && {
          validation: {
            ...validation,
            classes: Object.fromEntries(scores.map(([label, own]) => [this.#name("class", label), own])),
          },
        }),
        ...(seen && { seen }),
      };
      return timeline;
    });
  }

  #name(kind: "task" | "class", name: string): string {
    return getOrInsert(this.#shown, `${kind}\0${name}`, () => {
      if (!this.#isTelling(name)) return name;
      const pseudonym = this.key.hide(kind, name);
      this.notices.add(
        `The ${kind} ${JSON.stringify(name)} is called ${pseudonym} in the copies' labels, since it holds a date, a long ` +
          "number, a title, or a word from the name of a person or file. Rename it in your labels to pass it on.",
      );
      return pseudonym;
    });
  }
}
