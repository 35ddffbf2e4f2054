// The frames that an answer rests on.
import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SavedAnswer } from "../../src/answer-schemas.js";
import { footageAddress } from "../api.js";
import { fixed } from "../numbers.js";
import { Notices } from "../parts.js";
import { laneStyle, type PlaybackRef } from "../player/player.js";
import type { LiveDetails } from "../player/watch.js";
import { lengthText } from "../time.js";

type Frame = SavedAnswer["frames"][number];

/** Where the model's samples, or else the answer's spans, lie along the player's track. */
export function EvidenceLane({ answer, duration }: { answer: SavedAnswer; duration: number }): VNode | null {
  const [{ frames, evidence }, whole] = [answer, { from: 0, to: duration }];
  if (frames.length + evidence.length === 0) return null;
  return (
    <>
      <span class="lane-name">{frames.length > 0 ? "Samples" : "Evidence"}</span>
      <div class="lane samples" aria-hidden="true">
        {frames.map(({ time, rank }) => (
          <span
            class={rank === null ? "" : "selected"}
            style={{ left: laneStyle({ from: time, to: time }, whole).left }}
          />
        ))}
        {frames.length === 0 && evidence.map((span) => <span class="selected" style={laneStyle(span, whole)} />)}
      </div>
    </>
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
  details,
  playback,
}: {
  frame: Frame;
  share: number;
  details: LiveDetails;
  playback: PlaybackRef;
}): VNode {
  const [{ index, time, score, rank }, [missing, setMissing]] = [frame, useState(false)];
  const excluded = details.hidden.some(({ from, to }) => time >= from && time < to);
  const source = footageAddress("api/frame", { recording: details.recording, index, version: details.version });
  return (
    <li class={rank === null ? "" : "selected"}>
      <button
        type="button"
        title={`${formatClock(time, 2)}, score ${fixed(score, 4)}`}
        onClick={() => playback.current!.seek(time)}
      >
        {excluded || missing || details.stale ? (
          <span class="absent">{excluded ? "Excluded" : "No picture"}</span>
        ) : (
          <img src={source} alt="" loading="lazy" onError={() => setMissing(true)} />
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

export function Evidence({
  answer,
  details,
  playback,
}: {
  answer: SavedAnswer;
  details: LiveDetails;
  playback: PlaybackRef;
}): VNode {
  if (answer.unvouched) return <Notices notices={[answer.unvouched]} />;
  const scores = answer.frames.map(({ score }) => score);
  const [least, most] = [Math.min(...scores), Math.max(...scores)];
  return (
    <>
      <p class="coverage">{coverage(answer)}</p>
      <ol
        class="strip"
        aria-label="Sampled frames"
        style={{ "--shape": details.visible.width / details.visible.height }}
      >
        {answer.frames.map((frame) => (
          <Sample
            // A picture whose address changes stays on screen until the new one has loaded.
            key={[frame.index, details.version, details.stale].join()}
            frame={frame}
            share={most > least ? (frame.score - least) / (most - least) : 0}
            details={details}
            playback={playback}
          />
        ))}
      </ol>
      <small class="muted">
        A score is how well a frame matched the question, and not a probability. Bars run from the lowest here to the
        highest.
      </small>
    </>
  );
}
