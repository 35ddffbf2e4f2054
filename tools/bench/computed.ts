// Answers that are computed from the labels of 80 operations, about the longest, whose drawn recording is at hand.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { openStudy, type StudyAnswer } from "@surgkit/study";
import { writeVideo } from "@surgkit/video";
import { DEVELOPMENT } from "../recipes/facts/development.js";
import { questionsOf } from "../recipes/facts/questions.js";
import { readSeconds } from "../recipes/facts/truth.js";
import { REAL_DATA } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { seconds } from "./measure.js";
import { inScratchFolder, measureSurgkit } from "./process.js";
import { showProgress } from "./progress.js";

const LIMIT_MILLISECONDS = 100;
const SIDE = 32;
const FIRST_QUESTION = "How long was the hook used?";

/** Declining is quicker than answering. */
function checkComputed(answers: readonly StudyAnswer[]): void {
  const computed = answers.filter(({ source }) => source === "labels").length;
  if (computed < 0.85 * answers.length)
    throw new SurgkitError("BAD_DATA", `Only ${computed} of ${answers.length} answers were computed.`);
}

export async function benchComputed(): Promise<BenchResult> {
  const labels = ["phases.csv", "instruments.csv"].map((name) => join(REAL_DATA, "cholec80-labels", name));
  if (!labels.every((path) => existsSync(path)))
    return { cases: [], skipped: [{ name: "answer", reason: "SURGKIT_TEST_DATA has no cholec80-labels" }] };
  const [name, truth] = [...readSeconds(...labels)].reduce((a, b) => (b[1].length > a[1].length ? b : a));
  const questions = DEVELOPMENT.flatMap((wording) => [...questionsOf(wording, 0, new Map([[name, truth]]))]);

  return inScratchFolder(async (folder) => {
    showProgress({ stage: "Timing computed answers" });
    const video = join(folder, `${name}.mp4`);
    const greys = truth.map((_, i) => ({ width: SIDE, height: SIDE, data: new Uint8Array(3 * SIDE ** 2).fill(i) }));
    await writeVideo(video, greys, { fps: 1 });
    const whole = await measureSurgkit("ask", video, FIRST_QUESTION, ...labels.flatMap((path) => ["--labels", path]));
    checkComputed([JSON.parse(whole.stdout) as StudyAnswer]);

    await using study = await openStudy(folder, { labels, reader: false });
    await study.ask(name, FIRST_QUESTION);
    const [times, answers]: [number[], StudyAnswer[]] = [[], []];
    for (const { text, earlier } of questions.filter(({ kind }) => kind !== "unanswerable"))
      times.push(await seconds(async () => answers.push(await study.ask(name, text, { earlier }))));
    checkComputed(answers);
    return {
      cases: [
        { name: "answer", ours: 1000 * Math.max(...times), peer: LIMIT_MILLISECONDS, unit: "ms", target: 1 },
        { name: "process", ours: whole.seconds, peer: 2, unit: "s", target: 0 },
      ],
      skipped: [],
    };
  });
}
