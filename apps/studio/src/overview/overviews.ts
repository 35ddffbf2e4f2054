// The list of operations, kept ready to send for as long as nothing that it rests on has changed.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { digestJson, getOrInsert } from "@surgkit/base/internal";
import { digest } from "../digest.js";
import type { Contents } from "../folder/listing.js";
import { Coalescer } from "../jobs/coalescer.js";
import { journalOf } from "../labels/journal.js";
import { labelOverview, type LabelOverview } from "../labels/overview.js";
import type { Config } from "../options.js";
import { signatureOf } from "../signature.js";
import { placeOf } from "../study/places.js";
import { Findings } from "./findings.js";
import { listFolder, type FolderListing } from "./listed.js";
import { overviewOf } from "./rows.js";
import type { OperationsQuery } from "./schemas.js";

/**
 * A few files tell at once of what Surgkit saves, and of a manifest in the folder. The rest, such as a growing index or
 * a manifest that is edited elsewhere, takes a sweep. One is due after `due`, and waited for after `overdue`.
 */
const SWEEP = { dueMilliseconds: 1500, overdueMilliseconds: 10_000, share: 0.1 };
const SETTLE_MILLISECONDS = 400;
/** A table of labels is checked against the length of each recording beside it, which is slow the first time. */
const LABELS_MILLISECONDS = 600;

interface Snapshot {
  listing: FolderListing;
  /** Undefined until they have first been read, and behind the files while `isReading`. */
  labels: LabelOverview | undefined;
  isReading: boolean;
  /** Of the files that decide what is excluded and predicted, and of those that hold labels and decisions. */
  signatures: { footage: string; labels: string };
  /** When the last sweep ended, and how long it took. */
  swept: { time: number; milliseconds: number };
  /** By task, as JSON. */
  replies: Map<string, Promise<{ version: string; text: string }>>;
  revision: number;
}

export class Overviews {
  readonly #findings: Findings;
  readonly #updates = new Coalescer<Snapshot>();
  readonly #readings = new Coalescer<LabelOverview>();
  readonly #labelFiles: string[];
  #last: Snapshot | undefined;
  #awaited: Promise<void> | undefined;
  #isSweeping = false;

  constructor(
    private readonly config: Config,
    signal: AbortSignal,
  ) {
    this.#findings = new Findings(config, signal);
    const given = [config.labels ?? [], config.predictions ?? []].flat();
    const paths = given.flatMap((value) => [value, value.replace(/^[\w.-]+=/, "")]);
    this.#labelFiles = [...paths, journalOf(config), placeOf(config, "screenings")];
  }

  /** Once the labels have been read. */
  async prepare(): Promise<void> {
    await this.#current();
    await this.#awaited;
  }

  async contents(): Promise<Contents> {
    return (await this.#current()).listing.contents;
  }

  /** `all` changes with whatever the cohort rests on, and `hidden` when an exclusion is saved. */
  async basis(): Promise<{ all: string; hidden: string }> {
    const snapshot = await this.#current();
    const manifests = snapshot.listing.contents.manifests.map((name) => join(this.config.folder, name));
    return { all: this.#basisOf(snapshot), hidden: signatureOf([this.#findings.registry, ...manifests]) };
  }

  /** As JSON, which the server's thread need only pass on. */
  async reply({ task = "", since }: OperationsQuery): Promise<string> {
    const snapshot = await this.#current();
    await this.#findings.settle(SETTLE_MILLISECONDS);
    if (snapshot.revision !== this.#findings.revision) snapshot.replies.clear();
    snapshot.revision = this.#findings.revision;
    const known = snapshot.labels?.vocabulary.tasks.some(({ name }) => name === task) ? task : "";
    const { version, text } = await getOrInsert(snapshot.replies, known, async () => {
      const overview = await overviewOf(this.config, { ...snapshot, findings: this.#findings }, known);
      const fields = JSON.stringify({ basis: this.#basisOf(snapshot), ...overview });
      const own = digest(fields);
      return { version: own, text: `{"version":"${own}",${fields.slice(1)}` };
    });
    return version === since ? JSON.stringify({ version }) : text;
  }

  #basisOf({ listing, labels, signatures }: Snapshot): string {
    const { recordings } = listing.contents;
    const given = [labels?.files.labelled.size, labels?.files.predicted.size];
    return digestJson([signatures, recordings, given, this.#findings.exclusions]).slice(0, 24);
  }

  #signatures(listing: FolderListing | undefined): Snapshot["signatures"] {
    const footage = [this.#findings.registry, placeOf(this.config, "predictions"), ...(listing?.watched ?? [])];
    return { footage: signatureOf(footage), labels: signatureOf(this.#labelFiles) };
  }

  async #current(): Promise<Snapshot> {
    const last = this.#last;
    const now = this.#signatures(last?.listing);
    const age = performance.now() - (last?.swept.time ?? -Infinity);
    const due = Math.max(SWEEP.dueMilliseconds, (last?.swept.milliseconds ?? 0) / SWEEP.share);
    const isSame = now.footage === last?.signatures.footage && now.labels === last.signatures.labels;
    if (!isSame || age > due + SWEEP.overdueMilliseconds) return this.#updates.next("", () => this.#update(due));
    if (age > due && !this.#isSweeping) {
      this.#isSweeping = true;
      const sweep = this.#updates.next("", () => this.#update(due));
      // The next request that waits for one meets the same fault.
      void sweep.catch(() => undefined).finally(() => (this.#isSweeping = false));
    }
    return last;
  }

  /** Signatures are taken before what they stand for is read, so that no change can fall between the two. */
  async #update(due: number): Promise<Snapshot> {
    const [last, begun] = [this.#last, performance.now()];
    const isFresh = last && begun - last.swept.time < due;
    const isKept = isFresh && this.#signatures(last.listing).footage === last.signatures.footage;
    const listing = isKept ? last.listing : await listFolder(this.config);
    const signatures = { ...this.#signatures(listing), ...(isKept && { footage: last.signatures.footage }) };
    const reading = this.#readings.next("", () => labelOverview(this.config, listing.named));
    const read = await Promise.race([reading, sleep(LABELS_MILLISECONDS, undefined, { ref: false })]);
    if (!isKept) await this.#findings.check(listing.operations);
    const time = performance.now();
    const swept = isKept ? last.swept : { time, milliseconds: last ? time - begun : 0 };
    const labels = read ?? this.#last?.labels;
    const snapshot = { listing, labels, isReading: !read, signatures, swept, replies: new Map(), revision: -1 };
    // Most sweeps find nothing, and thousands of rows take a while to make.
    const before = this.#last;
    const isSame = ({ listing: { named, contents }, ...own }: Snapshot): boolean =>
      own.labels === read &&
      named === listing.named &&
      isDeepStrictEqual([own.signatures, contents.notices], [signatures, listing.contents.notices]);
    if (before && !before.isReading && isSame(before))
      Object.assign(snapshot, { replies: before.replies, revision: before.revision });
    if (!read) this.#awaited = reading.then((late) => this.#arrived(late, snapshot)).catch(() => undefined);
    return (this.#last = snapshot);
  }

  /** Readings end in the order in which they began. */
  #arrived(labels: LabelOverview, own: Snapshot): void {
    const last = this.#last!;
    if (last.isReading) Object.assign(last, { labels, isReading: last !== own, revision: -1 });
  }
}
