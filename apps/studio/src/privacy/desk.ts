// A recording's suggestions, the decisions about them, and its check.
import { isInside } from "@surgkit/base/internal";
import { Decisions, type Extent, type PrivacyReview } from "@surgkit/study/privacy";
import { fingerprintOf, openRecording, readExclusions, type Recording } from "@surgkit/video";
import { ApiError, invalid } from "../api-error.js";
import { digest } from "../digest.js";
import { Folder } from "../folder/folder.js";
import { entriesAtOwners } from "../jobs/other-manifests.js";
import type { Config } from "../options.js";
import { placeOf } from "../study/places.js";
import { notePrivacy, stampFiles } from "./checked.js";
import { Copies } from "./copies.js";
import type { CheckRequest, DecisionRequest, Privacy, PrivacyState } from "./schemas.js";

export interface Opened {
  recording: Recording;
  review: PrivacyReview;
  privacy: PrivacyState;
}

const conflict = (message: string): ApiError => new ApiError(409, "CONFLICT", message);

function stateOf({ suggestions, check }: PrivacyReview): PrivacyState {
  const waiting = suggestions.filter(({ status }) => status === "waiting").length;
  if (waiting > 0) return { state: "waiting", suggestions: waiting };
  return check && !check.lapsed ? { state: "checked", by: check.author, at: check.at } : { state: "unchecked" };
}

const shownOf = async ({ recording, review }: Opened): Promise<string> =>
  digest(review.footage + (await fingerprintOf(recording)));

export class Desk {
  readonly folder: Folder;
  readonly decisions: Decisions;
  readonly copies: Copies;

  constructor(readonly config: Config) {
    this.folder = new Folder(config.folder);
    this.decisions = new Decisions(placeOf(config, "screenings"));
    this.copies = new Copies(config.state, this.decisions);
  }

  /** It also brings up to date what the list of operations says of this name. */
  async open(name: string, signal?: AbortSignal): Promise<Opened> {
    const { config, folder } = this;
    const { path, sources } = await folder.locateRecording(name);
    if (sources.some((source) => isInside(source, this.copies.root)))
      throw invalid(`${name} is a de-identified copy. Open its original instead.`);
    const stamps = stampFiles(config, sources, []);
    const recording = await openRecording(path, { signal });
    const { manifest, remembered } = await readExclusions(recording);
    const manifests = new Set([manifest, ...remembered.flatMap((entry) => (entry.inManifest ? entry.manifest : []))]);
    const files = [...stamps, ...stampFiles(config, [], [...manifests])];
    const review = await this.decisions.review(recording);
    const privacy = stateOf(review);
    // A full disk must keep nobody from looking, or from hiding. The next opening tries again.
    await notePrivacy(config, { recording: folder.nameOf(path)!, privacy, files }).catch(() => undefined);
    return { recording, review, privacy };
  }

  async describe(name: string, signal?: AbortSignal): Promise<Privacy> {
    const opened = await this.open(name, signal);
    const { footage, screening, suggestions, check, changes } = opened.review;
    return {
      footage,
      shown: await shownOf(opened),
      privacy: opened.privacy,
      screening,
      suggestions: suggestions.map(({ id, span, mask, status, decisions }) => {
        return { id, span, mask, seen: mask?.seen, status, turn: decisions.length, author: decisions.at(-1)?.author };
      }),
      check,
      changes: changes.filter(({ hid, restored }) => hid ?? restored[0]).reverse(),
      others: await entriesAtOwners(this.folder, opened.recording, signal),
      copy: await this.copies.describe(footage),
    };
  }

  /** Refuses one that would overrule a newer decision. Gives all that it restores, or null if it has been made before. */
  async admit(request: DecisionRequest): Promise<Extent[] | null> {
    const { id, recording: name, footage, suggestion, restore, lift } = request;
    const { recording, review } = await this.open(name);
    if (footage !== undefined && review.footage !== footage)
      throw conflict(`${name} has been replaced since. Look through it again.`);
    if (review.changes.some((change) => change.id === id)) return null;
    const lifted = lift ? (await readExclusions(recording)).remembered.filter((own) => lift.includes(own.handle)) : [];
    if (!suggestion)
      return [...(restore ? [restore] : []), ...lifted.map(({ span, mask, crop }) => ({ span, mask: mask ?? crop }))];
    const about = review.suggestions.find((own) => own.id === suggestion.id);
    if (!about) throw conflict(`${name} has no such suggestion now. Look for what to hide again.`);
    const last = about.decisions.at(-1);
    if (last && about.decisions.length !== suggestion.turn)
      throw conflict(`${last.author} has ${last.verdict} this suggestion meanwhile. Look at it again under Privacy.`);
    return [];
  }

  /** Once what it hides has been saved. */
  async record({ id, recording: name, author, hide, suggestion }: DecisionRequest, restored: Extent[]): Promise<void> {
    const decision = suggestion && { suggestion: suggestion.id, verdict: suggestion.verdict, ...hide };
    await this.decisions.decide((await this.open(name)).recording, { id, author, hid: hide, restored, decision });
    await this.open(name);
  }

  async check({ recording: name, shown, author, checked }: CheckRequest): Promise<void> {
    const opened = await this.open(name);
    if (checked && shown !== (await shownOf(opened)))
      throw conflict(`What ${name} shows has just changed. Look at it again, and then mark it.`);
    if (checked && opened.privacy.state === "waiting")
      throw conflict("Some suggestions are still waiting. Accept or dismiss each of them first.");
    await this.decisions.check(opened.recording, checked ? author : undefined);
    await this.open(name);
  }
}
