import type { VNode } from "preact";
import type { Own } from "../../src/reviews/schemas.js";
import { DIMENSIONS } from "./words.js";

export const MARKS = [1, 2, 3, 4, 5];

interface Props {
  ratings: Own["ratings"];
  /** The dimension that the next digit is for. Past the last, a digit is for none. */
  line: number;
  rate: (line: number, mark: number) => void;
}

export function Ratings({ ratings, line, rate }: Props): VNode {
  return (
    <div>
      {DIMENSIONS.map(([key, name], own) => (
        <div class={`review-rating ${own === line ? "current" : ""}`} role="radiogroup" aria-label={name}>
          <span>{name}</span>
          {MARKS.map((mark) => (
            <label>
              <input type="radio" name={key} checked={ratings?.[key] === mark} onChange={() => rate(own, mark)} />
              {mark}
            </label>
          ))}
        </div>
      ))}
      <small class={line > DIMENSIONS.length ? "notices" : "muted"} aria-live="polite">
        {line < DIMENSIONS.length ? (
          <span>
            Press <kbd>1</kbd> (unusable) to <kbd>5</kbd> (faultless) for each in turn. <kbd>P</kbd> plays the clip.
          </span>
        ) : (
          <span>
            {line > DIMENSIONS.length ? "That digit was one too many. " : "All four are rated. "}
            Give a verdict, or go back a line with <kbd>Backspace</kbd>.
          </span>
        )}
      </small>
    </div>
  );
}
