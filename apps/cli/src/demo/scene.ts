// Draws a cartoon of a gallbladder's removal, as a script times it.
import { randomUniform } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { Canvas, type Colour, type Point } from "./canvas.js";
import type { Instrument, Script } from "./script.js";

export const FPS = 8;

const STEEL: Colour = [205, 212, 222];
const SHEATH: Colour = [44, 46, 54];
const GOLD: Colour = [240, 190, 70];
const BLUE: Colour = [50, 110, 215];
const WHITE: Colour = [240, 244, 250];

/** What differs from one patient to the next. */
interface Anatomy {
  backdrop: Canvas;
  /** Where the gallbladder meets its duct. */
  neck: Point;
  size: number;
  colours: Record<"gallbladder" | "fat", Colour>;
  /** The fat that hides the duct, in the order that it is cleared. */
  lumps: { at: Point; radius: number }[];
}

const moved = ([x, y]: Point, dx: number, dy: number): Point => [x + dx, y + dy];
const towards = (a: Point, b: Point, share: number): Point => moved(a, share * (b[0] - a[0]), share * (b[1] - a[1]));
const progress = ({ from, to }: Span, time: number): number => Math.min(1, Math.max(0, (time - from) / (to - from)));

function anatomyOf(seed: number): Anatomy {
  const draws = [...randomUniform({ seed, purpose: "demo anatomy" }, 500)];
  const vary = (most: number): number => most * (2 * draws.pop()! - 1);
  const tinted = ([red, green, blue]: Colour): Colour => [red + vary(14), green + vary(12), blue + vary(12)];
  const [backdrop, liver, bowel, fat] = [
    new Canvas(),
    tinted([140, 48, 48]),
    tinted([232, 146, 136]),
    tinted([240, 196, 104]),
  ];
  backdrop.rod([240, 135], [240, 135], 600, tinted([150, 62, 62]));
  backdrop.rod([500, 40 + vary(20)], [290, 55 + vary(15)], [120, 85], liver);
  backdrop.rod([0, 70 + vary(20)], [200, 45 + vary(15)], [135, 100], liver);
  for (let x = 20; x < 480; x += 70) backdrop.rod([x, 245 + vary(18)], [x + 55, 250 + vary(18)], 34 + vary(5), bowel);
  for (let i = 0; i < 46; i++) {
    const at: Point = [240 + vary(230), 212 + vary(16)];
    backdrop.rod(at, moved(at, vary(14), vary(6)), 13 + vary(5), fat);
  }
  const neck: Point = [245 + vary(22), 140 + vary(8)];
  const lumps = Array.from({ length: 16 }, (_, i) => ({
    at: moved(neck, 1.4 * i + vary(26), 4.4 * i + vary(6) - 4),
    radius: 16 + vary(4),
  }));
  return { backdrop, neck, size: 42 + vary(5), colours: { gallbladder: tinted([96, 168, 132]), fat }, lumps };
}

/** A shaft from a port outside the picture, and a working end that reaches `tip`. */
function drawInstrument(canvas: Canvas, label: Exclude<Instrument, "bag">, tip: Point, time: number): void {
  const port: Point =
    label === "grasper" ? [-30, 215] : [510, label === "hook" ? 120 : label === "clipper" ? 235 : 175];
  const angle = Math.atan2(port[1] - tip[1], port[0] - tip[0]);
  const at = (back: number, aside = 0): Point =>
    moved(tip, back * Math.cos(angle) - aside * Math.sin(angle), back * Math.sin(angle) + aside * Math.cos(angle));
  const open = 0.5 + 0.5 * Math.sin(4 * time);
  if (label === "hook") {
    canvas.rod(at(0), at(40), 3.5, STEEL);
    canvas.rod(at(0), at(2, 20), 3.5, STEEL);
    canvas.rod(at(30), at(75), [8, 11], WHITE);
    canvas.rod(at(72), port, [12, 22], BLUE);
    return;
  }
  for (const side of [-1, 1]) {
    if (label === "grasper") canvas.rod(at(38), at(0, 8 * side), [7, 4], STEEL);
    else if (label === "scissors") canvas.rod(at(70, -5 * side), at(-12, side * (8 + 16 * open)), [10, 1.5], STEEL);
    else {
      canvas.rod(at(52, 8 * side), at(26, 17 * side), 6, GOLD);
      canvas.rod(at(26, 17 * side), at(-4, side * (7 + 8 * open)), [6, 4], GOLD);
    }
  }
  if (label === "clipper") canvas.rod(at(60), port, [18, 32], STEEL);
  else canvas.rod(at(label === "grasper" ? 40 : 70), port, [10, 20], SHEATH);
}

function drawFrame({ phases, instruments }: Script, anatomy: Anatomy, time: number): Canvas {
  const { backdrop, neck: root, size, colours, lumps } = anatomy;
  const canvas = new Canvas(backdrop);
  const spanOf = (label: Instrument): Span => instruments.find((own) => own.label === label)!;
  const lifted = progress({ from: spanOf("grasper").from, to: phases.exposure.to }, time);
  const [cleared, leaving] = [progress(phases.dissection, time), progress(phases.extraction, time)];
  const breath = 3 * Math.sin(1.4 * time);
  const neck = moved(root, 70 * leaving, breath - 30 * leaving);
  const fundus = moved(neck, -95 + 25 * lifted, -5 - 62 * lifted + 25 * leaving);
  const foot = moved(root, 24, 72);

  const duct: Colour = [214, 226, 176];
  canvas.rod(leaving > 0 ? towards(root, foot, 0.45) : neck, foot, 9, duct);
  for (const [i, along] of [0.75, 0.55, 0.15].entries()) {
    const at = along < 0.45 && leaving > 0 ? moved(neck, 4, 14) : towards(root, foot, along);
    if (progress(spanOf("clipper"), time) > (i + 1) / 4) canvas.rod(moved(at, -13, 4), moved(at, 13, -4), 3.5, WHITE);
  }
  canvas.rod(neck, fundus, [15, size], colours.gallbladder);
  for (const [i, { at, radius }] of lumps.entries()) {
    const left = Math.min(1, i + 1 - cleared * lumps.length);
    if (left > 0.1) canvas.rod(moved(at, 0, breath), moved(at, 8, breath), radius * left, colours.fat);
  }

  for (const { label, from, to } of instruments) {
    if (time < from || time >= to) continue;
    if (label === "bag") {
      canvas.rod(moved(neck, 45, 0), [510, 190], [9, 20], SHEATH);
      canvas.rod(moved(neck, 25, 0), fundus, [38, size + 24], [205, 228, 255], 0.6);
    } else if (label === "grasper") drawInstrument(canvas, label, moved(fundus, -0.5 * size, 0.3 * size), time);
    else {
      const along = label === "hook" ? cleared : label === "clipper" ? 0.8 - 0.7 * progress({ from, to }, time) : 0.35;
      const sway = label === "hook" ? 14 * Math.sin(3 * time) : 0;
      drawInstrument(canvas, label, moved(towards(root, foot, along), sway, breath), time);
    }
  }
  return canvas;
}

export function* drawOperation(script: Script): Generator<Canvas> {
  const anatomy = anatomyOf(script.seed);
  for (let frame = 0; frame < FPS * script.phases.extraction.to; frame++) yield drawFrame(script, anatomy, frame / FPS);
}
