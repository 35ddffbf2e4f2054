import type { ErrorCode, TaskOptions } from "@surgkit/base";
import type { Span } from "@surgkit/video";
import type { Screener, SuggestedMask } from "../privacy/screener.js";

export interface DeidentifyOptions extends TaskOptions {
  /** The folder to pass on. It gets `case-HASH.mp4` for each recording, and `case-HASH.json` where there are labels. */
  out: string;
  /**
   * A folder for the contact sheets, which must not be passed on. The default is `contact-sheets-OUT`, beside `out`, or
   * one in `SURGKIT_HOME` if `out` is on another drive than both that and the recordings.
   */
  sheets?: string;
  /** The file of the pseudonyms' key, which is made if it is absent. The default is your own key. */
  key?: string;
  /** Your own, in place of the study's. */
  screener?: Screener;
  /**
   * A folder of `Decisions`, such as a studio's `.surgkit/screenings`. A suggestion that a person dismissed or narrowed
   * there is not removed again, and one that waits there is removed.
   */
  decisions?: string;
  /** Names of people, such as those who labelled. A task or class that holds a word of one gets a pseudonym. */
  people?: readonly string[];
}

/** A span of the original that is not in the copy. */
export interface RemovedSpan extends Span {
  /** A manifest excludes it, or the screening suggested it. */
  reason: "saved" | "suggested";
}

/** What was decided about one recording. */
export interface ScreenedRecording {
  /** The original's. */
  name: string;
  source: string;
  /** In order, on the original's clock. */
  removed: RemovedSpan[];
  /** Those that were suggested. Saved masks and crops apply too. */
  masks: SuggestedMask[];
  /** The contact sheet's path. */
  sheet: string;
}

export interface DeidentifiedOperation extends ScreenedRecording {
  /** The copy's path. */
  video: string;
  /** The path of its labels, where it has any. */
  labels?: string;
  /** The copy's length in seconds. */
  duration: number;
  /** Whether an earlier run had made this very copy. */
  reused: boolean;
}

export interface DeidentifyResult {
  /** In the order of their recordings. */
  operations: DeidentifiedOperation[];
  /** Recordings of which nothing is left, and which have no copy. One that is excluded throughout has no sheet either. */
  empty: (Pick<ScreenedRecording, "name" | "source"> & Partial<ScreenedRecording>)[];
  /** Recordings that could not be copied. They did not stop the others. */
  failed: { name: string; source: string; code: ErrorCode; message: string }[];
  /** How far the screening has been tested. Show it wherever this result is shown. */
  caveat: string;
  /** The folder of the contact sheets, and the file that leads from each pseudonym back to its original. */
  sheets: string;
  key: string;
  /** What else is in the output folder. It was left alone, and may not be fit to pass on. */
  otherFiles: string[];
  notices: string[];
}
