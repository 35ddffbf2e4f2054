import { existsSync } from "node:fs";
import { mkdir, stat, truncate } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { SurgkitError, TaskOptions } from "@surgkit/base";
import {
  byCodeUnit,
  fileError,
  inputFault,
  invalidArgument,
  makePrivateFolder,
  PseudonymKey,
  some,
  withLock,
} from "@surgkit/base/internal";
import { Store } from "@surgkit/features";
import { openRecording, type Recording } from "@surgkit/video";
import { isReel, NothingAllowed, withdrawnSinceOpening } from "@surgkit/video/internal";
import type { Archive } from "../archive.js";
import type { NamedRecording } from "../indexing/find-recordings.js";
import { SPOILS_ALL } from "../indexing/index-recordings.js";
import { Decisions } from "../privacy/decisions.js";
import { footageOf } from "../privacy/hidden.js";
import type { Screener } from "../privacy/screener.js";
import { CopyFolder, LOCK, PSEUDONYM_KIND } from "./folder.js";
import { CopyLabels } from "./labels.js";
import { keepIfCurrent, makeCopy, type Workshop } from "./make-copy.js";
import { checkOriginalsStayOut, checkSecretsStayOut, placesOf, type Places } from "./places.js";
import { recipeOf } from "./records.js";
import type { DeidentifiedOperation, DeidentifyOptions, DeidentifyResult } from "./result.js";

interface Item extends NamedRecording {
  pseudonym?: string;
  recipe?: string;
  /** The paths of other recordings that would give the very same copy. */
  twins: string[];
  outcome?: DeidentifiedOperation | DeidentifyResult["empty"][number] | "twin";
  failure?: SurgkitError;
}

/** Holds one recording at a time. Whatever is stale goes before anything is made, so a job that stops leaves none of it. */
class DeidentifyJob {
  readonly #notices = new Set<string>();
  readonly #folder: CopyFolder;
  readonly #items: Item[];

  constructor(
    private readonly archive: Archive,
    recordings: readonly NamedRecording[],
    private readonly places: Places,
    private readonly key: PseudonymKey,
    private readonly task: TaskOptions,
    private readonly options: Pick<DeidentifyOptions, "screener" | "decisions" | "people">,
  ) {
    this.#folder = new CopyFolder(places, key, this.#notices);
    this.#items = recordings.map((recording) => ({ ...recording, twins: [] }));
  }

  async run(): Promise<DeidentifyResult> {
    const [{ archive, key, task }, folder] = [this, this.#folder];
    await folder.removeLeftovers();
    await this.#name();
    // A fault in the labels is said before any weights are fetched, or any footage is read through.
    const known = await archive.operations(task);
    for (const warning of known?.warnings ?? []) this.#notices.add(warning);
    const screener = this.options.screener ?? (await archive.screener(task));
    const store = new Store(archive.cache);
    await this.#removeStale({ folder, screener, store, task });
    await this.#make({
      folder,
      key,
      screener,
      store,
      task,
      labels: known && new CopyLabels(known, this.#items, key, this.#notices, this.options.people),
    });
    // An exclusion may have been saved in the hours since the first copy was made.
    await folder.removeWithdrawn(task);
    return this.#result(screener.caveat);
  }

  /** Opens every recording first, since one's manifest may hide footage of another. */
  async #name(): Promise<void> {
    const [{ key, task }, folder] = [this, this.#folder];
    const named = new Set<string>();
    await this.#each("Opening recordings", this.#items, async (item, recording) => {
      if (await isReel(item.path))
        throw invalidArgument(
          `${item.path} is a reel, whose captions name its recordings. Move it away, and make one from the copies.`,
        );
      const footage = footageOf(recording);
      item.pseudonym = key.pseudonymOf(PSEUDONYM_KIND, footage);
      if (!named.has(item.pseudonym)) named.add(key.hide(PSEUDONYM_KIND, resolve(item.path), footage));
    });
    await key.save(task);
    await folder.removeWithdrawn(task);
    const paths = new Set(this.#items.map(({ path }) => resolve(path)));
    for (const pseudonym of await folder.pseudonyms()) {
      const source = key.reveal(pseudonym)!;
      if (paths.has(source) && !named.has(pseudonym))
        await folder.setAside(pseudonym, `${source} is now other footage, or cannot be read`);
    }
  }

  async #removeStale(workshop: Pick<Workshop, "folder" | "screener" | "store" | "task">): Promise<void> {
    const firsts = new Map<string, Item>();
    await this.#each("Checking earlier copies", this.#items, async (item, recording) => {
      const pseudonym = item.pseudonym!;
      const recipe = await recipeOf(recording, await this.#screenerFor(recording, workshop.screener), this.task);
      const first = firsts.get(pseudonym);
      if (!first) {
        firsts.set(pseudonym, Object.assign(item, { recipe }));
        await keepIfCurrent({ recording, pseudonym, recipe }, workshop);
      } else if (first.recipe === recipe) {
        first.twins.push(item.path);
        item.outcome = "twin";
        this.#notices.add(`${item.path} is the same footage as ${first.path}, and shares its copy.`);
      } else {
        const problem = `${item.path} has the id of ${first.path}, and so its pseudonym, but would give another copy`;
        throw invalidArgument(`${problem}. Leave one out, or copy it to another folder.`);
      }
    });
  }

  /** In the order of the pseudonyms, since that of the recordings may be the order of their dates. */
  async #make(workshop: Workshop): Promise<void> {
    const order = this.#items.toSorted((a, b) => byCodeUnit(a.pseudonym ?? "", b.pseudonym ?? ""));
    const unlabelled: string[] = [];
    await this.#each("De-identifying", order, async (item, recording) => {
      const { name, path, twins } = item;
      if (this.key.pseudonymOf(PSEUDONYM_KIND, footageOf(recording)) !== item.pseudonym)
        throw invalidArgument(
          `${path} has changed since this job began. Wait until it is complete, and run this again.`,
        );
      let operation;
      for (const own of [path, ...twins]) operation ??= await workshop.labels?.find(own, recording);
      if (workshop.labels && !operation) unlabelled.push(name);
      const screener = await this.#screenerFor(recording, workshop.screener);
      const recipe = await recipeOf(recording, screener, this.task);
      const original = { name, path, recording, pseudonym: item.pseudonym, recipe };
      item.outcome = await makeCopy(original, operation, { ...workshop, screener });
    });
    if (unlabelled.length > 0) this.#notices.add(`The labels say nothing of ${some(unlabelled.sort())}.`);
  }

  async #screenerFor(recording: Recording, screener: Screener): Promise<Screener> {
    const { decisions } = this.options;
    return decisions === undefined ? screener : new Decisions(decisions).screenerFor(recording, screener);
  }

  /** Opens each that is still to do. One that fails does not stop the others. */
  async #each(
    stage: string,
    items: readonly Item[],
    work: (item: Item, recording: Recording) => Promise<void> | void,
  ): Promise<void> {
    const { signal, onProgress } = this.task;
    for (const [done, item] of items.entries()) {
      if (item.outcome ?? item.failure) continue;
      onProgress?.({ stage, done, total: items.length, unit: "operations", detail: item.name });
      try {
        const recording = await openRecording(item.path, { signal, fps: this.archive.fps });
        for (const notice of recording.notices) this.#notices.add(notice);
        await work(item, recording);
      } catch (error) {
        signal?.throwIfAborted();
        if (SPOILS_ALL.includes(inputFault(error).code)) throw error;
        if (error instanceof NothingAllowed) item.outcome = { name: item.name, source: item.path };
        else item.failure = inputFault(error);
      }
    }
  }

  async #result(caveat: string): Promise<DeidentifyResult> {
    const { sheets, key } = this.places;
    const found: Pick<DeidentifyResult, "operations" | "empty" | "failed"> = { operations: [], empty: [], failed: [] };
    for (const { name, path: source, outcome, failure } of this.#items) {
      const fail = ({ code, message }: SurgkitError): unknown => found.failed.push({ name, source, code, message });
      if (failure) fail(failure);
      if (!outcome || outcome === "twin") continue;
      if (!("video" in outcome)) found.empty.push(outcome);
      else if (existsSync(outcome.video)) found.operations.push(outcome);
      else fail(withdrawnSinceOpening(source, "excluded"));
    }
    const own = new Set(this.#items.map(({ pseudonym }) => pseudonym));
    const earlier = [...(await this.#folder.pseudonyms())].filter((pseudonym) => !own.has(pseudonym));
    if (earlier.length > 0)
      this.#notices.add(`${this.places.out} also holds earlier copies of other recordings: ${some(earlier.sort())}.`);
    return { ...found, caveat, sheets, key, otherFiles: await this.#folder.otherFiles(), notices: [...this.#notices] };
  }
}

/** `paths` are what the archive was opened with. */
export async function deidentify(
  archive: Archive,
  paths: readonly string[],
  options: DeidentifyOptions,
): Promise<DeidentifyResult> {
  const [places, task] = [placesOf(options, paths), { signal: options.signal, onProgress: options.onProgress }];
  const recordings = await archive.recordings(task);
  const { decisions } = options;
  if (decisions !== undefined && !(await stat(decisions).catch(() => undefined))?.isDirectory())
    throw invalidArgument(`${decisions} is not a folder of decisions. A studio keeps them in .surgkit/screenings.`);
  checkSecretsStayOut(places);
  await checkOriginalsStayOut(places, paths, recordings, task.signal);
  await mkdir(places.out, { recursive: true }).catch((error: unknown) => {
    throw fileError(error, "write", places.out);
  });
  // A link that led nowhere may now lead into the folder.
  checkSecretsStayOut(places);
  await checkOriginalsStayOut(places, paths, recordings, task.signal);
  await makePrivateFolder(places.sheets);
  const lock = join(places.out, LOCK);
  return withLock(lock, task, async () => {
    // A lock's file names this machine, and a killed job would leave it among the copies.
    await truncate(`${lock}.lock`).catch(() => undefined);
    // Read under the lock, so that it knows the pseudonyms of a job that this one waited for.
    const key = await PseudonymKey.open(places.key, task);
    return new DeidentifyJob(archive, recordings, places, key, task, options).run();
  });
}
