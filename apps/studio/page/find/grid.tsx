import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Moment } from "../../src/search/schemas.js";
import { useKeys } from "../hooks.js";
import { Tag } from "../parts.js";
import { lengthText } from "../time.js";
import { isSame, withMark, type ChangeFinding, type Finding, type Verdict } from "./finding.js";
import { Still } from "./still.js";

const VERDICTS = [
  ["yes", "✓", "Yes"],
  ["no", "✕", "No"],
] as const;

/** Playing a moment of another recording makes the view anew, and the grid must look as if it had stayed. */
const left = { scrollTop: 0, hadFocus: false };

interface TileProps {
  moment: Moment;
  verdict: Verdict | undefined;
  isCurrent: boolean;
  onPlay: () => void;
  onMark: (verdict?: Verdict) => void;
  onExcluded: () => void;
  onSight?: () => void;
}

function Tile({ moment, verdict, isCurrent, onPlay, onMark, onExcluded, onSight }: TileProps): VNode {
  const { recording, from, to, time, predicted } = moment;
  const [isExcluded, setExcluded] = useState(false);
  useLayoutEffect(() => {
    if (isExcluded && verdict) onExcluded();
  });
  const tabIndex = isCurrent ? 0 : -1;
  const when = isExcluded ? "" : `${formatClock(from)}, ${lengthText(to - from)}`;
  return (
    <li class={isCurrent ? "current" : ""} data-verdict={verdict}>
      <button type="button" class="play" tabIndex={tabIndex} title={recording} onClick={() => isExcluded || onPlay()}>
        <Still recording={recording} time={time} span={moment} onExcluded={setExcluded} onSight={onSight} />
        <span class="caption">
          <span>{recording}</span> <span class="muted">{when}</span>
        </span>
        {predicted && !isExcluded && <Tag tone="unsure">Predicted</Tag>}
      </button>
      {VERDICTS.map(([own, sign, word]) => (
        <button
          type="button"
          tabIndex={tabIndex}
          aria-pressed={verdict === own}
          disabled={isExcluded}
          onClick={() => onMark(verdict === own ? undefined : own)}
        >
          <span aria-hidden="true">{sign}</span> {word}
        </button>
      ))}
    </li>
  );
}

interface Props {
  moments: Moment[];
  finding: Finding;
  change: ChangeFinding;
  onPlay: (moment: Moment) => void;
}

export function Grid({ moments, finding, change, onPlay }: Props): VNode {
  const list = useRef<HTMLOListElement>(null);
  const { marks, seen, shelf, byClass } = finding;
  const isRefined = !shelf && !byClass;
  const within = (place: number): number => Math.max(0, Math.min(place, moments.length - 1));
  const buttonAt = (place: number): HTMLElement | null | undefined =>
    list.current!.children[place]?.querySelector("button");
  const keepUpTo = (last: Finding, place: number): Partial<Finding> =>
    isRefined && place >= last.seen.length ? { seen: moments.slice(0, place + 1) } : {};

  useLayoutEffect(() => {
    const element = list.current!;
    element.scrollTop = left.scrollTop;
    if (left.hadFocus) buttonAt(within(finding.cursor))?.focus({ preventScroll: true });
    else if (left.scrollTop === 0) buttonAt(within(finding.cursor))?.scrollIntoView({ block: "nearest" });
    return () => {
      left.scrollTop = element.scrollTop;
      left.hadFocus = element.contains(document.activeElement);
    };
  }, []);
  // Another list starts at its top.
  useLayoutEffect(() => {
    if (finding.cursor === 0) list.current!.scrollTop = 0;
  }, [seen.length === 0, shelf?.verdict, byClass?.label]);

  /** It reads the cursor as it is stored, since keys may come faster than the page is drawn. */
  function step(by: number, act: (last: Finding, moment: Moment) => Partial<Finding> = () => ({})): void {
    if (moments.length === 0) return;
    let cursor = 0;
    change((last) => {
      cursor = within(within(last.cursor) + by);
      return { ...act(last, moments[within(last.cursor)]!), ...keepUpTo(last, cursor), cursor };
    });
    buttonAt(cursor)?.focus({ preventScroll: true });
    list.current!.children[cursor]?.scrollIntoView({ block: "nearest" });
  }
  useKeys({
    y: () => step(1, (last, moment) => withMark(last, moment, "yes")),
    n: () => step(1, (last, moment) => withMark(last, moment, "no")),
    u: () => step(0, withMark),
    p: () => buttonAt(within(finding.cursor))?.click(),
    arrowdown: () => step(1),
    arrowup: () => step(-1),
  });

  return (
    <ol class="moments" aria-label="Moments" ref={list}>
      {moments.map((moment, place) => (
        <Tile
          key={[moment.recording, moment.from, moment.to].join()}
          moment={moment}
          verdict={marks.find((own) => isSame(own, moment))?.verdict}
          isCurrent={place === within(finding.cursor)}
          onPlay={() => {
            change(() => ({ cursor: place }));
            onPlay(moment);
          }}
          onMark={(verdict) =>
            change((last) => ({ ...withMark(last, moment, verdict), ...keepUpTo(last, place), cursor: place }))
          }
          onExcluded={() => change((last) => withMark(last, moment))}
          onSight={isRefined && place >= seen.length ? () => change((last) => keepUpTo(last, place)) : undefined}
        />
      ))}
    </ol>
  );
}
