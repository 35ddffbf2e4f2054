import { cachePath } from "@surgkit/base/internal";
import { writeVideo, type RgbImage } from "@surgkit/video";
import { Command } from "commander";
import type { Terminal } from "../terminal/terminal.js";
import { addAskOptions, runAsk, type AskFlags } from "./ask.js";

const CLIP = { width: 480, height: 270, fps: 12, frames: 48 };
const QUESTION = "What colour is the ball?";
const [SKY, GRASS, BALL] = [
  [214, 234, 250],
  [72, 160, 76],
  [220, 30, 36],
] as const;

/** A red ball that bounces across a lawn. */
function drawFrame(index: number): RgbImage {
  const { width, height, frames } = CLIP;
  const [radius, ground, progress] = [38, 215, index / (frames - 1)];
  const ballX = radius + progress * (width - 2 * radius);
  const ballY = ground - radius - 120 * Math.abs(Math.sin(3 * Math.PI * progress));
  const data = new Uint8Array(width * height * 3);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      data.set(Math.hypot(x - ballX, y - ballY) < radius ? BALL : y < ground ? SKY : GRASS, (y * width + x) * 3);
    }
  }
  return { width, height, data };
}

export function demoCommand(terminal: Terminal): Command {
  const command = new Command("demo").description("draw a short clip and ask about it");
  return addAskOptions(command, { frames: 16 }).action(async (flags: AskFlags) => {
    const path = cachePath("demo.mp4");
    const frames = Array.from({ length: CLIP.frames }, (_, index) => drawFrame(index));
    await writeVideo(path, frames, { fps: CLIP.fps, signal: terminal.task.signal });
    terminal.log(`Drew a red ball bouncing over grass, in ${path}\nAsking: ${QUESTION}`);
    await runAsk(terminal, path, [QUESTION], flags);
  });
}
