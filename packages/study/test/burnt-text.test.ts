import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Store } from "@surgkit/features";
import { suggestMasks, type SuggestMasksOptions } from "@surgkit/study";
import { encodeImage, openRecording, writeVideo, type Rectangle, type RgbImage } from "@surgkit/video";
import { describe, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { count, writeManifest } from "../../video/test/numbered.js";
import { boundsOf, drawScene, fill, type Caption } from "./drawn-text.js";

const scratch = scratchFolders();
const newCache = () => ({ directory: join(scratch(), "store") });
const NAME: Caption = { text: "PAULA 1984", x: 4, y: 4 };

async function film(seconds: number, draw: (time: number) => RgbImage, fps = 4): Promise<string> {
  const path = join(scratch(), "case.mp4");
  await writeVideo(
    path,
    count(seconds * fps).map((frame) => draw(frame / fps)),
    { fps },
  );
  return path;
}

const masksOf = async (path: string, options: SuggestMasksOptions = { thorough: true }) =>
  suggestMasks(await openRecording(path), { cache: newCache(), ...options });

/** One mask for each caption, from the top, with at least two pixels to spare and not many letters' worth. */
function expectOver(masks: readonly Rectangle[], captions: readonly Caption[], letters = 12): void {
  expect(masks).toHaveLength(captions.length);
  for (const [i, { x, y, width, height }] of captions.map(boundsOf).entries()) {
    const mask = masks[i]!;
    const spare = [x - mask.x, y - mask.y, mask.x + mask.width - x - width, mask.y + mask.height - y - height];
    expect(Math.min(...spare)).toBeGreaterThanOrEqual(2);
    expect(mask.height).toBeLessThan(3.5 * height);
    expect(mask.width).toBeLessThan(width + letters * height);
  }
}

test.each<[string, Caption]>([
  ["white on the border", NAME],
  ["black over tissue", { ...NAME, x: 90, y: 60, colour: [0, 0, 0] }],
  ["green across the circle's edge", { ...NAME, x: 170, y: 100, colour: [0, 255, 0] }],
  ["half transparent", { ...NAME, x: 90, y: 60, opacity: 0.5 }],
  ["large", { text: "HALDE 27", x: 50, y: 50, cell: 5 }],
])("the quick look masks text that is %s", async (_, caption) => {
  expectOver(await masksOf(await film(2, (time) => drawScene(time, [caption])), {}), [caption]);
});

test("a running clock is masked to its last digit", async () => {
  const clock = (time: number): Caption => ({ text: `14:26:${37 + Math.floor(time)}`, x: 150, y: 120 });
  const path = await film(5, (time) => drawScene(time, [NAME, clock(time)]));
  expectOver(await masksOf(path), [NAME, clock(0)]);
});

test("a line is masked whole though its end is faint over a bright patch", async () => {
  const caption = { text: "PAULA HALDE 19840627", x: 40, y: 60 };
  const path = await film(2, (time) => {
    const image = drawScene(time, [caption]);
    fill(image, { x: 130, y: 40, width: 90, height: 50 }, [255, 255, 255], 0.82);
    return image;
  });
  expectOver(await masksOf(path), [caption]);
});

test("text is masked when nothing moves, with more to spare, since tissue beside it may be more of the line", async () => {
  expectOver(await masksOf(await film(5, () => drawScene(0, [NAME]))), [NAME], 16);
});

test.each<[string, (time: number) => RgbImage]>([
  ["tissue, highlights and the circle", (time) => drawScene(time, [])],
  ["a frozen picture", () => drawScene(0, [])],
  ["lettering that moves", (time) => drawScene(time, [{ ...NAME, x: 60 + 12 * time, y: 30 + 16 * time }])],
  [
    "a grasper's teeth",
    (time) => {
      const image = drawScene(time, []);
      for (const tooth of count(15)) fill(image, { x: 80 + 6 * tooth, y: 70, width: 3, height: 8 }, [255, 255, 255]);
      return image;
    },
  ],
])("there is no mask for %s", async (_, draw) => {
  expect(await masksOf(await film(5, draw))).toEqual([]);
});

describe("text that is up for one second, across two stored pieces", () => {
  const draw = (time: number) =>
    drawScene(time, time >= 119.4 && time < 120.4 ? [NAME] : [], { width: 128, height: 72 });
  let filmed: Promise<string> | undefined;
  const open = async (exclude = [] as { from: number; to: number }[]) =>
    openRecording(await (filmed ??= film(124, draw, 2)), { exclude });

  test("is found by the thorough look, with its time", async () => {
    const masks = await suggestMasks(await open(), { thorough: true, cache: newCache() });
    expectOver(masks, [NAME]);
    expect(masks[0]!.seen).toEqual({ from: 119.5, to: 120.5 });
  });

  test("gets no mask if it will be removed, or is excluded", async () => {
    const [spans, options] = [[{ from: 119, to: 121 }], { thorough: true, cache: newCache() }];
    expect(await suggestMasks(await open(), { ...options, without: spans })).toEqual([]);
    expect(await suggestMasks(await open(spans), options)).toEqual([]);
    expect(await suggestMasks(await open(), { ...options, without: [{ from: 0, to: 124 }] })).toEqual([]);
  });

  test("is looked for only in what is not stored", async () => {
    const [recording, cache, stop] = [await open(), newCache(), new AbortController()];
    const frames = vi.spyOn(recording, "frames");
    const decoded = (): number[] => frames.mock.calls.splice(0).map(([refs]) => refs.length);
    await suggestMasks(recording, { cache });
    expect(decoded()[0]).toBeLessThan(12);

    const onProgress = ({ done, total = 0 }: { done: number; total?: number }) =>
      void (done > total - 5 && stop.abort());
    await expect(suggestMasks(recording, { thorough: true, cache, onProgress, signal: stop.signal })).rejects.toThrow();
    expect(decoded()).toEqual([240, 9]);
    const masks = await suggestMasks(recording, { thorough: true, cache });
    expect(decoded()).toEqual([9]);
    expect(await suggestMasks(recording, { thorough: true, cache })).toEqual(masks);
    expect(decoded()).toEqual([]);
    expect(await new Store(cache).forget(recording, { from: 122, to: 123 })).toBeGreaterThan(0);
  });
});

test("masks are measured before the crop, and once they are saved nothing more is suggested", async () => {
  const caption = { ...NAME, x: 100, y: 80 };
  const path = await film(2, (time) => drawScene(time + 50, [NAME, caption]));
  const [manifest, crop] = [path.replace(".mp4", ".surgkit.json"), { x: 60, y: 40, width: 180, height: 100 }];
  await writeManifest(manifest, { crop });
  const masks = await masksOf(path);
  expectOver(masks, [caption]);
  await writeManifest(manifest, { crop, masks: masks.map(({ x, y, width, height }) => ({ x, y, width, height })) });
  expect(await masksOf(path)).toEqual([]);
});

test("a mask stays inside the frame", async () => {
  const masks = await masksOf(await film(1, (time) => drawScene(time, [{ ...NAME, x: 177, y: 133 }])));
  expect(masks.map(({ x, y, width, height }) => [x + width, y + height])).toEqual([[256, 144]]);
});

test.each([1, 5])("text in one image of a folder of %i is masked", async (images) => {
  const folder = scratch();
  for (const i of count(images))
    writeFileSync(join(folder, `${i}.png`), encodeImage(drawScene(i, i === images >> 1 ? [NAME] : []), "png"));
  expectOver(await masksOf(folder), [NAME]);
});

test("where files differ in size, a mask is in the pixels of the one that it was seen in", async () => {
  const caption = { ...NAME, x: 280, y: 190 };
  const files = [
    { path: await film(1, (time) => drawScene(time, [NAME])) },
    { path: await film(1, (time) => drawScene(time, [caption], { width: 384, height: 216 })) },
  ];
  const masks = await masksOf(await writeManifest(join(scratch(), "both.surgkit.json"), { files }));
  expectOver(masks, [NAME, caption]);
  expect(masks.map(({ seen }) => seen.from)).toEqual([0, 1]);
});
