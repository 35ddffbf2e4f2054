import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openRecording } from "@surgkit/video";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { exportLlava, importLlava } from "../../src/index.js";
import { build, datasetOf, operationOf } from "./support.js";

const scratch = scratchFolders();

async function small() {
  const folder = scratch();
  const dataset = await datasetOf(folder, operationOf(folder, "a", "g g ? g h"));
  return {
    file: join(folder, "llava.json"),
    ...(await build(dataset, join(folder, "set"), { window: 4, tasks: ["AP", "timing"] })),
  };
}

const turns = (...values) => values.map((value, i) => ({ from: i % 2 ? "gpt" : "human", value }));

function saved(rows) {
  const file = join(scratch(), "llava.json");
  writeFileSync(file, JSON.stringify(rows));
  return file;
}

test("without clips, export and import lose nothing", async () => {
  const { file, questions } = await small();
  await exportLlava(file, questions, { clips: false });
  expect(await importLlava(file)).toEqual(questions);
  await expect(exportLlava(file, [{ ...questions[0], question: "Is <image> a tag?" }])).rejects.toThrow(/Reword it/);
});

test("each segment is cut once, with the frames that it shows", async () => {
  const { file, questions } = await small();
  await exportLlava(file, questions);
  const [first] = JSON.parse(readFileSync(file, "utf8"));
  expect(first.conversations).toEqual(turns(`<image>\n${questions[0].question}`, questions[0].reference));
  const videos = [...new Set((await importLlava(file)).map(({ video }) => video))];
  expect(await Promise.all(videos.map(async (video) => (await openRecording(video)).frameCount))).toEqual([3, 1, 4]);
  await exportLlava(file, questions.slice(0, 1));
  expect(readdirSync(join(file, "../llava-clips"))).toHaveLength(1);
});

test("each exchange becomes a pair, and repeated ids are told apart", async () => {
  const rows = [
    { id: 7, video: "a.mp4", data_source: "demo", conversations: turns("<image>\nWhat?", "A hook.", "How many?", 1) },
    { id: 7, video: "a.mp4", conversations: turns("Why?\n<video>", "To cut.") },
  ];
  expect(await importLlava(saved(rows), { videos: "/videos" })).toMatchObject([
    { id: "7", video: "/videos/a.mp4", question: "What?", subset: "demo", provenance: { writer: "imported" } },
    { id: "7#2", question: "How many?", reference: "1" },
    { id: "7#3", question: "Why?" },
  ]);
  await expect(importLlava(saved([rows[0], { video: "a.mp4", conversations: turns("What?") }]))).rejects.toThrow(
    /item 2: Its turns/,
  );
});
