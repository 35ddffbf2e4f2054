import type { TaskOptions } from "@surgkit/base";
import type { Recording, Rectangle, Span } from "@surgkit/video";

/** Where text seems to be burnt into the picture. As in a manifest, it is in pixels of the whole frame as displayed, before any crop. */
export interface SuggestedMask extends Rectangle {
  /** When the text was first and last seen. */
  seen: Span;
}

/** What should be hidden of a recording, besides what its manifests hide already. */
export interface Screening {
  /** With their margins, in order. Every frame whose time lies in one must go. */
  outside: Span[];
  masks: SuggestedMask[];
}

/** Looks through every frame of a recording for what must not be passed on. */
export interface Screener {
  /** Changes whenever the same footage could get another screening. */
  id: string;
  /** How far it has been tested, in a sentence or two that must stand wherever its result is shown. */
  caveat: string;
  /** True if it cannot look for footage from outside the body, so that an empty `outside` says nothing. */
  textOnly?: boolean;
  /** `decided` are spans that a person has judged. What still shows of them stays, so its text must be found. */
  screen(recording: Recording, task: TaskOptions & { decided?: readonly Span[] }): Promise<Screening>;
}
