// The player takes a moment to find where an arrow has sent it. A key that follows the arrow is meant for that place.
import type { PlaybackRef } from "../player/use-playback.js";
import { holds } from "./marks.js";

const PATIENCE_MILLISECONDS = 1000;

export class Turns {
  /** While an action runs late, where the playhead was bound when it was asked for. */
  time: number | undefined;
  waiting = 0;
  #last = Promise.resolve();
  /** How many actions have moved the playhead, and so outdated the places of those that waited behind them. */
  #moves = 0;

  constructor(
    private readonly playback: PlaybackRef,
    private readonly onChange: () => void,
  ) {}

  /** Runs the action at once if it can, and always after those before it. */
  take(action: () => unknown): void {
    const playback = this.playback.current;
    if (!playback.waiting && this.waiting === 0) return void action();
    const { time } = playback;
    const moves = this.#moves;
    const late = new Promise<undefined>((resolve) => setTimeout(() => resolve(undefined), PATIENCE_MILLISECONDS));
    const place = Promise.race([playback.shownFrame(), late]);
    this.waiting++;
    this.onChange();
    this.#last = this.#last
      .then(() => place)
      .then((frame) => {
        const { seeks } = playback;
        if (moves === this.#moves) this.time = frame && !holds(frame, time) ? frame.from : time;
        action();
        if (playback.seeks !== seeks) this.#moves++;
      })
      .catch(reportError)
      .finally(() => {
        this.time = undefined;
        this.waiting--;
        this.onChange();
      });
  }
}
