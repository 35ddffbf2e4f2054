// Opens recordings and reads their predictions in the background, and tells whether what it found still holds.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as turn, setTimeout as sleep } from "node:timers/promises";
import { digestJson, messageOf } from "@surgkit/base/internal";
import type { Encoder } from "@surgkit/features";
import { Surveyor, type Survey } from "@surgkit/study";
import { fileNameOf, type Timeline } from "@surgkit/timeline/format";
import { without } from "@surgkit/timeline/spans";
import pLimit from "p-limit";
import { Folder } from "../folder/folder.js";
import { lookedAt, predictionsOf } from "../labels/predictions.js";
import type { Config } from "../options.js";
import { signatureOf } from "../signature.js";
import { computeOptions } from "../study/open.js";
import { placeOf } from "../study/places.js";
import type { Listed } from "./listed.js";
import { recall, remember, type Finding } from "./memory.js";

/** While many are being opened, the list is made again no more often, and a long list less often still. */
const PUBLISH_MILLISECONDS = { least: 700, forEach: 4 };
/** Past so many waiting, first openings take only this share of the time, and leave the rest to the page. */
const BACKLOG = { length: 100, share: 0.25, longestRestMilliseconds: 200 };
const SAVE_MILLISECONDS = 5000;
/** Checks between which other requests get a turn. */
const AT_A_TIME = 100;
/** A track that is growing is counted again only after this share of its recording's length, since that is not free. */
const RECOUNT_SHARE = 1 / 400;
/** A file that is still being copied in is left to a later check. */
const MOST_OPENINGS = 3;

/** No check finds it current, so it is tried again at each. */
const failed = (problem: string): Survey => ({ excluded: [], problem, indexed: 0, basis: { ids: [], store: "" } });

export function summarized(timeline: Timeline): Finding["predictions"][number] {
  const { task, classes, multiLabel, segments, unknown = [] } = timeline;
  const open = segments.filter(({ source }) => source === "predicted");
  return {
    task: { name: task, classes, multiLabel },
    marks: open.map(({ span, label }) => [span.from, span.to, classes.indexOf(label)]),
    covered: without(lookedAt(timeline), unknown),
  };
}

export class Findings {
  /** Rises when `of` or `pending` has more to tell. */
  revision = 0;
  readonly #folder: Folder;
  readonly #surveyor: Surveyor;
  readonly #settings: string;
  readonly #known = new Map<string, Finding>();
  /** Those of which more may be excluded than is known. */
  readonly #doubted = new Set<string>();
  readonly #lookedAt = new Map<string, number>();
  readonly #looking = new Map<string, { isUrgent: boolean; done: Promise<void> }>();
  /** A first opening may take minutes, and must not hold up a recording that has just changed. */
  readonly #lanes = { urgent: pLimit(2), other: pLimit(1) };
  readonly #recalled: Promise<void>;
  readonly #last = { published: 0, saved: 0 };
  #checks = 0;
  #soundness = "";

  constructor(
    private readonly config: Config,
    private readonly signal: AbortSignal,
  ) {
    const { encoder, cache } = computeOptions(config);
    let loading: Promise<Encoder> | undefined;
    this.#folder = new Folder(config.folder);
    this.#surveyor = new Surveyor({ cache, encoder: () => (loading ??= encoder({ signal })) });
    const files = signatureOf(config.encoder === undefined ? [] : [config.encoder]);
    this.#settings = digestJson([config.encoder, files, config.engine, config.device, config.dtype]).slice(0, 12);
    this.#recalled = recall(config).then((all) => all.forEach((own) => this.#known.set(own.recording, own)));
  }

  get registry(): string {
    return this.#surveyor.registry;
  }

  /** All that is known to be excluded, wherever it was saved. */
  get exclusions(): unknown[] {
    return [...this.#known].flatMap(([name, { survey }]) => (survey.excluded[0] ? [name, survey.excluded] : []));
  }

  get pending(): number {
    return this.#looking.size;
  }

  /** Undefined until it has been opened, and "doubted" while what is excluded of it must be found out first. */
  of({ recording, hasManifest }: Listed): Finding | "doubted" | undefined {
    const finding = this.#known.get(recording);
    if (!finding) return hasManifest ? "doubted" : undefined;
    if (this.#doubted.has(recording)) return "doubted";
    return finding.settings === this.#settings
      ? finding
      : { ...finding, survey: { ...finding.survey, indexed: undefined } };
  }

  /** Opens nothing, but starts on whatever has changed. */
  async check(all: readonly Listed[]): Promise<void> {
    this.#checks++;
    await this.#recalled;
    this.#soundness = await predictionsOf(this.config).soundness();
    const isCurrent = this.#surveyor.checker();
    const [first, later]: [Listed[], Listed[]] = [[], []];
    for (const [place, own] of all.entries()) {
      if (place % AT_A_TIME === 0) await turn();
      const finding = this.#known.get(own.recording);
      if (!finding) (own.hasManifest || existsSync(this.#predictionsOf(own)) ? first : later).push(own);
      else if (!(await isCurrent(own.path, finding.survey))) {
        this.#doubted.add(own.recording);
        this.revision++;
        this.#start(own, true);
      } else if (await this.#isBehind(own, finding)) later.unshift(own);
    }
    const names = new Set(all.map(({ recording }) => recording));
    for (const name of this.#known.keys()) if (!names.has(name)) this.#known.delete(name);
    for (const own of first) this.#start(own, true);
    for (const own of later) this.#start(own, this.#known.has(own.recording));
  }

  /** Gives what has just changed a moment to be opened again, so that its row does not blink. */
  async settle(milliseconds: number): Promise<void> {
    const changed = [...this.#doubted].flatMap((name) => this.#looking.get(name)?.done ?? []);
    if (changed.length > 0) await Promise.race([Promise.all(changed), sleep(milliseconds, undefined, { ref: false })]);
  }

  #save(): Promise<void> {
    this.#last.saved = performance.now();
    // A fault may pass, so each start tries again.
    const sound = [...this.#known.values()].filter(({ survey }) => survey.problem === undefined);
    return existsSync(this.config.state) ? remember(this.config, sound) : Promise.resolve();
  }

  #predictionsOf({ name }: Listed): string {
    return join(placeOf(this.config, "predictions"), fileNameOf(name, "json"));
  }

  #stampOf(own: Listed): string {
    const file = this.#predictionsOf(own);
    return signatureOf([file]) + (this.#soundness && existsSync(file) ? this.#soundness : "");
  }

  async #isBehind(own: Listed, { settings, predictionsFile, survey }: Finding): Promise<boolean> {
    const isSame = settings === this.#settings && predictionsFile === this.#stampOf(own);
    if (!isSame) return true;
    const rested = performance.now() - (this.#lookedAt.get(own.recording) ?? -Infinity);
    return rested > 1000 * RECOUNT_SHARE * (survey.duration ?? 0) && this.#surveyor.hasTrackChanged(survey);
  }

  #start(own: Listed, isUrgent: boolean): void {
    const earlier = this.#looking.get(own.recording);
    if (earlier && (earlier.isUrgent || !isUrgent)) return;
    const isWanted = (): boolean => !this.signal.aborted && this.#looking.get(own.recording) === turnOf;
    const done = this.#lanes[isUrgent ? "urgent" : "other"](async () => {
      // Whoever asked is answered first.
      await turn();
      const begun = performance.now();
      const finding = isWanted() && (await this.#look(own));
      if (finding && isWanted()) this.#keep(finding);
      if (isUrgent || !finding || this.pending < BACKLOG.length) return;
      const rest = (performance.now() - begun) * (1 / BACKLOG.share - 1);
      await sleep(Math.min(rest, BACKLOG.longestRestMilliseconds), undefined, { ref: false });
    });
    const turnOf = { isUrgent, done };
    this.#looking.set(own.recording, turnOf);
  }

  #keep(finding: Finding): void {
    const { recording, survey } = finding;
    const now = performance.now();
    const isNews = this.#known.has(recording) || survey.excluded.length > 0 || survey.problem !== undefined;
    this.#known.set(recording, finding);
    this.#lookedAt.set(recording, now);
    this.#doubted.delete(recording);
    this.#looking.delete(recording);
    const interval = PUBLISH_MILLISECONDS.least + PUBLISH_MILLISECONDS.forEach * (this.#known.size + this.pending);
    if (isNews || this.pending === 0 || now - this.#last.published > interval) {
      this.#last.published = now;
      this.revision++;
    }
    if (this.pending === 0 || now - this.#last.saved > SAVE_MILLISECONDS) void this.#save();
  }

  /** What it gives was still so after the last check began, since that passes over a recording that is being looked at. */
  async #look(own: Listed): Promise<Finding> {
    for (let openings = 1; ; openings++) {
      const survey = await this.#survey(own);
      const finding = {
        recording: own.recording,
        survey,
        settings: this.#settings,
        ...(await this.#read(own, survey)),
      };
      if (survey.basis.opening === undefined || this.signal.aborted) return finding;
      let [checks, isCurrent] = [-1, true];
      while (isCurrent && checks !== this.#checks) {
        checks = this.#checks;
        isCurrent = await this.#surveyor.checker()(own.path, survey);
      }
      if (isCurrent) return finding;
      if (openings === MOST_OPENINGS) return { ...finding, survey: failed("It is still being copied or changed.") };
    }
  }

  async #survey({ recording, path }: Listed): Promise<Survey> {
    try {
      await this.#folder.locateRecording(recording);
      return await this.#surveyor.survey(path, { signal: this.signal });
    } catch (error) {
      return failed(messageOf(error));
    }
  }

  async #read(own: Listed, { problem }: Survey): Promise<Pick<Finding, "predictionsFile" | "predictions">> {
    const predictionsFile = this.#stampOf(own);
    const isThere = problem === undefined && existsSync(this.#predictionsOf(own));
    // Whatever is wrong with one is said where it is opened.
    const predicted = isThere
      ? await predictionsOf(this.config)
          .of(own)
          .catch(() => undefined)
      : undefined;
    return { predictionsFile, predictions: predicted?.timelines.map(summarized) ?? [] };
  }
}
