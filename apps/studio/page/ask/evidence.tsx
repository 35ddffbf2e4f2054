// The frames that an answer rests on.
import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Evidence, SavedAnswer } from "../../src/answer-schemas.js";
import type { Span } from "../../src/schemas.js";
import { footageAddress } from "../api.js";
import { useInSight } from "../in-sight.js";
import { fixed } from "../numbers.js";
import { Lane, laneStyle, useTimeWindow } from "../player/lanes.js";
import type { PlaybackRef } from "../player/player.js";
import type { LiveDetails } from "../player/watch.js";
import { lengthText, spanText } from "../time.js";
import { playable } from "./answer.js";

type Frame = SavedAnswer["frames"][number];

/** About one row. The rest wait until they are in sight, so that they hold nothing up. */
const LOADED_AT_ONCE = 6;

interface LaneProps {
  evidence: Evidence;
  frames: Frame[];
  onPlay: (span: Span) => void;
}

/** The spans that an answer rests on, and where a model's samples lie. The keyboard has the answer's own buttons. */
export function EvidenceLane({ evidence, frames, onPlay }: LaneProps): VNode {
  const shown = useTimeWindow();
  const isInSight = ({ from, to }: Span): boolean => from < shown.to && to >= shown.from;
  return (
    <Lane name="Evidence">
      {evidence.filter(isInSight).map((span) => (
        <span
          class="cited"
          title={`Play ${span.label ?? ""} ${spanText(span)}`}
          style={laneStyle(span, shown)}
          onPointerDown={(event) => event.stopPropagation()}
          onClick={() => onPlay(playable(span))}
        >
          {span.label}
        </span>
      ))}
      {frames
        .map(({ time, rank }) => ({ from: time, to: time, rank }))
        .filter(isInSight)
        .map((at) => (
          <span class={at.rank === null ? "sampled" : "sampled ranked"} style={{ left: laneStyle(at, shown).left }} />
        ))}
    </Lane>
  );
}

function coverage({ frames }: SavedAnswer): string {
  if (frames.length < 2) return "The model saw one frame.";
  const gaps = frames
    .slice(1)
    .map(({ time }, i) => time - frames[i]!.time)
    .sort((a, b) => a - b);
  const [usual, widest] = [gaps[gaps.length >> 1]!, gaps.at(-1)!];
  const selected = frames.filter(({ rank }) => rank !== null).length;
  return (
    `${frames.length} frames were sampled, ${lengthText(usual)} apart${widest > 1.5 * usual ? ` and at most ${lengthText(widest)}` : ""}. ` +
    "The model saw nothing between them" +
    (selected > 0 && selected < frames.length ? `, and only the ${selected} ranked ones in full.` : ".")
  );
}

function Sample({
  frame,
  share,
  isEarly,
  details,
  playback,
}: {
  frame: Frame;
  share: number;
  isEarly: boolean;
  details: LiveDetails;
  playback: PlaybackRef;
}): VNode {
  const { index, time, score, rank } = frame;
  const [missing, setMissing] = useState(false);
  const [isLoaded, setLoaded] = useState(isEarly);
  const [item, isInSight] = useInSight<HTMLLIElement>();
  const excluded = details.hidden.some(({ from, to }) => time >= from && time < to);
  const source = footageAddress("api/frame", { recording: details.recording, index, version: details.version });
  return (
    <li ref={item} class={rank === null ? "" : "selected"}>
      <button
        type="button"
        title={`${formatClock(time, 2)}, score ${fixed(score, 4)}`}
        onClick={() => playback.current.seek(time)}
      >
        {excluded || missing || details.stale ? (
          <span class="absent">{excluded ? "Hidden" : "No picture"}</span>
        ) : !isInSight && !isLoaded ? (
          <span class="absent" />
        ) : (
          <img
            src={source}
            alt=""
            fetchpriority="low"
            onLoad={() => setLoaded(true)}
            onError={() => setMissing(true)}
          />
        )}
        {rank !== null && (
          <span class="rank">
            <span class="unseen">Rank </span>
            {rank}
          </span>
        )}
        <span class="score" style={{ "--share": share }} />
        <span class="figures">
          <span>{formatClock(time, 1)}</span>
          <span class="muted">
            <span class="unseen">score </span>
            {fixed(score, 3)}
          </span>
        </span>
      </button>
    </li>
  );
}

export function SampledFrames({
  answer,
  details,
  playback,
}: {
  answer: SavedAnswer;
  details: LiveDetails;
  playback: PlaybackRef;
}): VNode {
  const scores = answer.frames.map(({ score }) => score);
  const [least, most] = [Math.min(...scores), Math.max(...scores)];
  return (
    <>
      <small>{coverage(answer)}</small>
      <ol
        class="strip"
        aria-label="Sampled frames"
        style={{ "--shape": details.visible.width / details.visible.height }}
      >
        {answer.frames.map((frame, place) => (
          <Sample
            // A picture whose address changes stays on screen until the new one has loaded.
            key={[frame.index, details.version, details.stale].join()}
            frame={frame}
            isEarly={place < LOADED_AT_ONCE}
            share={most > least ? (frame.score - least) / (most - least) : 0}
            details={details}
            playback={playback}
          />
        ))}
      </ol>
      <small class="muted">A score is how well a frame matched the question, and not a probability.</small>
    </>
  );
}
