import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { keyRows, Select, submitting } from "../parts.js";
import { exactClock, readTime } from "../time.js";
import { KEY_REFERENCE, shuttle, usePlayerKeys } from "./keys.js";
import { SPEEDS } from "./playback.js";
import { usePlaybackState, useTime, type PlaybackRef } from "./use-playback.js";
import type { Zoom } from "./zoom.js";

/** Paths in a square of 16. */
const ICONS = {
  play: "M4 2l10 6-10 6z",
  pause: "M3 2h4v12H3zM9 2h4v12H9z",
  back: "M8 3L1 8l7 5zM15 3L8 8l7 5z",
  on: "M8 3l7 5-7 5zM1 3l7 5-7 5z",
  before: "M10 3L2 8l8 5zM11.5 3h2v10h-2z",
  after: "M6 3l8 5-8 5zM2.5 3h2v10h-2z",
};

/** A click leaves the focus where it is, so that Space goes on playing and pausing. */
export const keepFocus = (event: MouseEvent): void => event.preventDefault();

interface ButtonProps {
  name: string;
  keys?: string;
  icon?: keyof typeof ICONS;
  text?: string;
  onClick: () => void;
}

export function PlayerButton({ name, keys, icon, text, onClick }: ButtonProps): VNode {
  return (
    <button
      type="button"
      aria-label={name}
      title={keys ? `${name} (${keys})` : name}
      onMouseDown={keepFocus}
      onClick={onClick}
    >
      {icon ? (
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d={ICONS[icon]} />
        </svg>
      ) : (
        text
      )}
    </button>
  );
}

export function PlayButton({ playback, keys }: { playback: PlaybackRef; keys?: string }): VNode {
  const playing = usePlaybackState(playback, (own) => own.playing);
  return (
    <PlayerButton
      name={playing ? "Pause" : "Play"}
      keys={keys}
      icon={playing ? "pause" : "play"}
      onClick={() => playback.current.toggle()}
    />
  );
}

function Speed({ playback }: { playback: PlaybackRef }): VNode {
  const speed = usePlaybackState(playback, (own) => own.speed);
  const isReversed = usePlaybackState(playback, (own) => own.playing && own.backwards);
  return (
    <Select label="Speed" value={speed} onChange={(chosen) => playback.current.drive({ speed: Number(chosen) })}>
      {SPEEDS.map((own) => (
        <option value={own}>{`${isReversed ? "−" : ""}${own}×`}</option>
      ))}
    </Select>
  );
}

/** It shows the time, and goes to one that is typed. */
function Clock({ playback, zoom }: { playback: PlaybackRef; zoom: Zoom }): VNode {
  const time = useTime(playback);
  const clock = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string>();
  const [problem, setProblem] = useState<string>();
  usePlayerKeys({ playback: playback.current, zoom, clock });
  /** The keys are the player's again. */
  const leave = (): void => clock.current!.closest<HTMLElement>(".screen")!.focus();
  function go(): void {
    const read = readTime(clock.current!.value, zoom.duration);
    if ("problem" in read) {
      setProblem(read.problem);
      return;
    }
    playback.current.seek(read.time);
    leave();
  }
  return (
    <form class="clock" onSubmit={submitting(go)}>
      <input
        ref={clock}
        aria-label="Time"
        title="Type a time, and press Enter (G)"
        enterKeyHint="go"
        autocomplete="off"
        aria-invalid={problem !== undefined}
        value={typed ?? exactClock(time)}
        onFocus={({ currentTarget }) => {
          setTyped(currentTarget.value);
          currentTarget.select();
        }}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onKeyDown={({ key }) => key === "Escape" && leave()}
        onBlur={() => {
          setTyped(undefined);
          setProblem(undefined);
        }}
      />
      <span class="muted">of {formatClock(zoom.duration)}</span>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
    </form>
  );
}

function KeyReference(): VNode {
  return (
    <>
      <button type="button" class="quiet" aria-label="Player keys" popovertarget="player-keys" onMouseDown={keepFocus}>
        Keys
      </button>
      <dl id="player-keys" popover="auto">
        {keyRows(KEY_REFERENCE)}
      </dl>
    </>
  );
}

export function Controls({ playback, zoom }: { playback: PlaybackRef; zoom: Zoom }): VNode {
  const own = playback.current;
  return (
    <div class="controls" role="group" aria-label="Player">
      <div class="buttons">
        <PlayerButton name="Play backwards" keys="J, again for faster" icon="back" onClick={() => shuttle(own, true)} />
        <PlayButton playback={playback} keys="Space" />
        <PlayerButton name="Play faster" keys="L" icon="on" onClick={() => shuttle(own, false)} />
        <Speed playback={playback} />
      </div>
      <div class="buttons">
        <PlayerButton name="−10 s" keys="Shift and ←" text="−10 s" onClick={() => own.jump(-10)} />
        <PlayerButton name="−1 s" keys="←" text="−1 s" onClick={() => own.jump(-1)} />
        <PlayerButton name="A frame back" keys="comma" icon="before" onClick={() => own.step(-1)} />
        <PlayerButton name="A frame on" keys="full stop" icon="after" onClick={() => own.step(1)} />
        <PlayerButton name="+1 s" keys="→" text="+1 s" onClick={() => own.jump(1)} />
        <PlayerButton name="+10 s" keys="Shift and →" text="+10 s" onClick={() => own.jump(10)} />
      </div>
      <Clock playback={playback} zoom={zoom} />
      <KeyReference />
    </div>
  );
}
