import type { Screener } from "@surgkit/study";

/** Takes red frames for the outside of the body. `screened` counts the recordings that it has looked through. */
export function redScreener(id = "red-1"): Screener & { screened: number } {
  return {
    id,
    caveat: "This screener only knows <red>.",
    screened: 0,
    async screen(recording) {
      this.screened++;
      const [refs, outside] = [recording.sample(recording.frameCount), []];
      for await (const { data, time } of recording.frames(refs))
        if (data[0] - data[1] > 100) outside.push({ from: time - 0.05, to: time + 0.05 });
      return { outside, masks: [{ x: 180, y: 0, width: 8, height: 4, seen: { from: 0, to: 1 } }] };
    },
  };
}
