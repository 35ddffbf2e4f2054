import { randomUniform } from "@surgkit/base/internal";
import { smoothTimeline } from "@surgkit/timeline";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decode } from "../src/decode/decode.js";
import { countOrder } from "../src/decode/order.js";
import { runningMedians } from "../src/model/novelty.js";
import { accuracyOf, labelAt, PHASES, secondsOf, spansOf, timelineOf, usualRuns } from "./support.js";

const others = [1, 2, 3, 4, 5, 6].map((seed) => spansOf(usualRuns(seed, 200)));

function withErrors(seconds, rate, length, seed = 0) {
  const [draws, noisy] = [randomUniform({ seed, purpose: "errors" }, 2 * seconds.length), [...seconds]];
  for (const time of seconds.keys())
    if (draws[2 * time] < rate / length) noisy.fill(PHASES[Math.floor(4 * draws[2 * time + 1])], time, time + length);
  return noisy;
}

test("decoding equals a sum over every path of the chain", () => {
  const order = [
    { seconds: 4, stages: 1, first: 0.7, next: [0, 0.9] },
    { seconds: 5, stages: 2, first: 0.3, next: [0.4, 0] },
  ];
  // The states are phase 0 and the two stages of phase 1, which is left early by a twentieth of its first stage's exits.
  const moves = [
    [1 - 0.25 * 0.9, 0.25 * 0.9, 0],
    [0.02 * 0.4, 1 - 0.02 * 0.4 - 0.38, 0.38],
    [0.4 * 0.4, 0, 1 - 0.4 * 0.4],
  ];
  const [start, end] = [
    [0.63 + 0.05, 0.27 + 0.025, 0.025],
    [0.09 + 0.05, 0.54 + 0.05, 0.54 + 0.05],
  ];
  const likelihood = fc.double({ min: 1e-3, max: 1, noNaN: true });
  fc.assert(
    fc.property(fc.array(likelihood, { minLength: 8, maxLength: 8 }), (evidence) => {
      const times = [0, 1, 3, 4];
      const sums = Array(8).fill(0);
      for (let code = 0; code < 3 ** 5; code++) {
        const path = [0, 1, 2, 3, 4].map((time) => Math.floor(code / 3 ** time) % 3);
        const places = times.map((time, step) => 2 * step + Math.min(path[time], 1));
        let chance = start[path[0]] * end[path[4]];
        for (let time = 1; time < 5; time++) chance *= moves[path[time - 1]][path[time]];
        for (const place of places) chance *= evidence[place];
        for (const place of places) sums[place] += chance;
      }
      const decoded = decode(order, times, Float64Array.from(evidence), false);
      sums.forEach((sum, i) => expect(decoded[i]).toBeCloseTo(sum / (sums[0] + sums[1]), 5));
    }),
    { numRuns: 25 },
  );
});

test("sparse labels give the order and lengths of the phases between them", () => {
  const at = (time, phase) => ({ span: { from: time, to: time + 1 }, phase });
  const spans = [at(0, 0), at(50, 0), at(149, 1), at(299, 1), at(2000, 2)];
  const order = countOrder([{ extent: { from: 0, to: 4000 }, spans }], 3);
  expect(order.map(({ seconds }) => seconds)).toEqual([100, 200, 1]);
  expect(order[0].first).toBeGreaterThan(0.9);
  expect(order[0].next[1]).toBeGreaterThan(0.9);
  // Anything may have happened in half an hour with no label.
  expect(order[1].next[2]).toBe(order[1].next[0]);
});

test.each([1, 12])("smoothing removes errors that last %i s", (length) => {
  const truth = secondsOf(usualRuns(9, 200));
  const noisy = timelineOf(withErrors(truth, 0.25, length));
  expect(accuracyOf(noisy, truth)).toBeLessThan(0.88);
  const smoothed = smoothTimeline(noisy, others);
  expect(accuracyOf(smoothed, truth)).toBeGreaterThan(0.96);
  expect(smoothed.segments.length).toBeLessThan(8);
  expect(smoothed.smoothing).toMatchObject({ lookedAhead: true, decoded: true });
  expect(accuracyOf(smoothTimeline(noisy, others, { causal: true }), truth)).toBeGreaterThan(accuracyOf(noisy, truth));
});

test("predictions with no flicker are kept, whatever their order and however short a phase", () => {
  const usual = fc
    .array(fc.integer({ min: 1, max: 600 }), { minLength: 4, maxLength: 4 })
    .map((all) => all.map((seconds, i) => [PHASES[i], seconds]));
  const odd = fc.array(fc.tuple(fc.constantFrom(...PHASES), fc.integer({ min: 20, max: 400 })), {
    minLength: 1,
    maxLength: 7,
  });
  fc.assert(
    fc.property(fc.oneof(usual, odd), fc.boolean(), (runs, causal) => {
      const timeline = timelineOf(secondsOf(runs));
      const smoothed = smoothTimeline(timeline, others, { causal });
      expect(smoothed.segments.map(({ span, label }) => [span, label])).toEqual(
        timeline.segments.map(({ span, label }) => [span, label]),
      );
    }),
    { numRuns: 60 },
  );
});

test.each([1, 6])("a phase of 15 s survives among errors of %i s", (length) => {
  const truth = secondsOf([
    ["access", 300],
    ["dissection", 400],
    ["clipping", 15],
    ["closure", 300],
  ]);
  const noisy = withErrors(truth, 0.15, length).fill("clipping", 700, 715);
  const smoothed = smoothTimeline(timelineOf(noisy), others);
  expect(smoothed.segments.map(({ label }) => label)).toEqual(PHASES);
  expect(labelAt(smoothed, 707)).toBe("clipping");
});

test("causal smoothing never changes when later predictions are added", () => {
  const noisy = withErrors(secondsOf(usualRuns(3, 100)), 0.3, 4);
  const whole = smoothTimeline(timelineOf(noisy), others, { causal: true });
  expect(whole.smoothing.lookedAhead).toBe(false);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: noisy.length }), (end) => {
      const part = smoothTimeline(timelineOf(noisy.slice(0, end)), others, { causal: true });
      const labels = (timeline) => Array.from({ length: end }, (_, time) => labelAt(timeline, time));
      expect(labels(part)).toEqual(labels(whole));
    }),
    { numRuns: 20 },
  );
});

test("a return of 20 s is no flicker, and a blip in a clip is", () => {
  const returning = timelineOf(secondsOf(usualRuns(9, 200)).fill("access", 500, 520));
  expect(smoothTimeline(returning, others)).toBe(returning);
  const clip = timelineOf(Array(100).fill("dissection").fill("closure", 50, 51));
  expect(smoothTimeline(clip, others).segments).toHaveLength(1);
});

test("a class that the labels lack is kept, and changes nothing before it", () => {
  const noisy = withErrors(secondsOf(usualRuns(3, 100)), 0.3, 4);
  const [before, after] = [noisy, [...noisy, "outside"]].map(
    (own) => smoothTimeline(timelineOf(own), others, { causal: true }).segments,
  );
  expect(after).toEqual([...before, expect.objectContaining({ label: "outside" })]);
});

test("smoothing keeps what a person confirmed, and fills no gap", () => {
  const timeline = timelineOf(withErrors(secondsOf(usualRuns(9, 200)), 0.2, 1).fill("closure", 50, 52));
  const confirmed = timeline.segments.find(({ span }) => span.from <= 50 && span.to > 50);
  confirmed.source = "confirmed";
  const [gap] = timeline.segments.splice(60, 1);
  const smoothed = smoothTimeline(timeline, others);
  expect(smoothed.segments.filter(({ source }) => source !== "predicted")).toEqual([confirmed]);
  expect(labelAt(smoothed, gap.span.from)).toBeUndefined();
  expect(smoothed.segments.length).toBeLessThan(12);
});

test("smoothing refuses classes that the labels never name, and absurd times", () => {
  expect(() => smoothTimeline(timelineOf(["0", "1"]), others)).toThrow(/predicted as 0, 1, but the labels have access/);
  const endless = timelineOf(["access"]);
  endless.segments[0].span.to = 1e12;
  expect(() => smoothTimeline(endless, others)).toThrow(/over a week/);
});

test("a running median is that of its window", () => {
  fc.assert(
    fc.property(
      fc.array(fc.nat(9), { minLength: 1 }),
      fc.constantFrom(1, 3, 5),
      fc.boolean(),
      (values, size, causal) => {
        const expected = values.map((_, i) => {
          const first = causal ? i + 1 - size : Math.min(i - (size >> 1), values.length - size);
          const window = values.slice(Math.max(0, first), causal ? i + 1 : Math.max(0, first) + size).sort();
          return window[(window.length - 1) >> 1];
        });
        expect([...runningMedians(Float32Array.from(values), size, causal)]).toEqual(expected);
      },
    ),
  );
});
