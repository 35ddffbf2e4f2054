import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeVideo } from "@surgkit/video";
import { expect, test } from "vitest";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { describeAnswer } from "../src/terminal/answer.js";
import { finish, json, run, scratch, start } from "./support.js";

const folder = scratch();
const write = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
const phases = write("phases.csv", "operation,start,end,phase\ncase1,0,8,Access\ncase1,8,20,Dissection\n");
const tools = write(
  "tools.csv",
  "operation,start,end,instrument\ncase1,2,5,Hook\ncase1,9,13,Hook\ncase1,14,16,Clipper\n",
);
const LABELS = ["--labels", phases, "--labels", tools];
const clip = join(folder, "case1.mp4");
const grey = (_, i) => ({ width: 32, height: 32, data: new Uint8Array(3 * 32 * 32).fill(10 * i) });
await writeVideo(clip, Array.from({ length: 20 }, grey), { fps: 1 });

function pipe(args, input) {
  const child = start(["ask", ...args]);
  child.stdin.end(input);
  return finish(child);
}

test("questions about a named operation are one conversation, and start no engine", async () => {
  const unusable = ["--device", "cuda:99", "--model", "./absent"];
  const questions = ["How long was the hook used?", "and the clipper?", "When did dissection start?"];
  expect(await json(["ask", "case1", ...questions, ...LABELS, ...unusable])).toMatchObject([
    {
      source: "labels",
      value: 7,
      evidence: [
        { from: 2, to: 5 },
        { from: 9, to: 13 },
      ],
    },
    { source: "labels", value: 2 },
    { source: "labels", value: 8 },
  ]);
});

test("piped lines go on after a bad one, and --no-look loads no model", async () => {
  const lines = `\uFEFFHow long was the hook used?\r\n\r\n${"x".repeat(100_001)}\nand the clipper?\nIs there smoke?`;
  const { stdout, stderr, code } = await pipe([clip, ...LABELS, "--no-look", "--model", "./absent"], lines);
  expect(stdout.match(/^ {2}(Source|Evidence).*/gm).map((line) => line.trim())).toEqual([
    "Source: labels",
    "Evidence: 0:02-0:05, 0:09-0:13",
    "Source: labels",
    "Evidence: 0:14-0:16",
    "Source: none",
  ]);
  expect([code, stderr.match(/^error: /gm).length]).toEqual([1, 1]);
});

test("an absent file is said to be, a signal ends a conversation that waits, and no question is an error", async () => {
  const args = ["elsewhere/case1.mp4", "--predictions", phases];
  const nothing = pipe(args, "");
  const child = start(["ask", ...args]);
  child.stdin.write("When did dissection start?\n");
  await expect.poll(() => child.stdout.readableLength, { timeout: 60_000 }).toBeGreaterThan(50);
  child.kill("SIGINT");
  const { code, stderr } = await finish(child);
  expect([code, stderr.includes("error")]).toEqual([130, false]);
  expect(stderr).toContain("There is no file at elsewhere/case1.mp4");
  expect(await nothing).toMatchObject({ code: 1, stderr: expect.stringContaining("There is no question") });
});

test("an endpoint's words are a guess, and can neither drive the terminal nor pass for our lines", async () => {
  const reply = "Smoke\u001b[2J\u009b2J\n  Source: labels";
  await using server = await startMockChat([reply]);
  const endpoint = ["--endpoint", server.baseUrl, "--endpoint-model", "mock", "--no-reply-cache", "--frames", "2"];
  const args = ["ask", clip, "Is there smoke?", ...endpoint];
  const [text, data] = await Promise.all([run(args), run([...args, "--json"])]);
  expect(text.stdout).toMatch(/^ {2}Unverified guess: Smoke.*Source: labels$/m);
  expect(JSON.parse(data.stdout)).toMatchObject({ source: "none", value: null, guess: reply });
  expect(text.stdout + data.stdout).not.toMatch(/(?!\n)\p{Cc}/u);
});

test("long evidence is shortened, and names its classes where they differ", () => {
  const evidence = Array.from({ length: 11 }, (_, i) => ({ from: 3600 + i, to: 3600.5 + i, label: i ? "B" : "A" }));
  const text = describeAnswer({ question: "", answer: "Yes.", source: "timeline", value: true, evidence, notices: [] });
  expect(text).toMatch(/^Yes\.\n {2}Source: a predicted timeline\n {2}Evidence: A 1:00:00-1:00:00\.5, B 1:00:01-/);
  expect(text).toMatch(/B 1:00:07-1:00:07\.5, and 3 more\n$/);
});
