import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { copyFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Extraction, purge, resizingFirst, Store } from "@surgkit/features";
import { changeExclusions, cutClips, openRecording } from "@surgkit/video";
import fc from "fast-check";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { Readers } from "../../video/src/libav/reader.js";
import { count, expectRefusal, ffmpeg, makeFolder, makeVideo, writeManifest } from "../../video/test/numbered.js";
import { pack, unpack } from "../src/packing.js";
import { extract, filesUnder, numberEncoder, numbersUnder } from "./support.js";

const disk = vi.hoisted(() => ({ isFull: false }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original<typeof import("node:fs/promises")>();
  const writeFile = async (path, data, options) => {
    if (!disk.isFull || !Array.isArray(data)) return real.writeFile(path, data, options);
    await real.writeFile(path, data[0], options);
    throw Object.assign(new Error("ENOSPC"), { code: "ENOSPC", syscall: "write" });
  };
  return { ...real, writeFile };
});

const scratch = scratchFolders();
const plain = join(scratch(), "plain.mp4");
const newStore = (maxBytes?) => new Store({ directory: join(scratch(), "store"), maxBytes });
const folderOf = async (numbers) => openRecording(await makeFolder(join(scratch(), "case"), numbers));
const windowsAt = (indices) => indices.map((index) => [{ index }]);
const bytesIn = ({ directory }) => filesUnder(directory).reduce((sum, file) => sum + statSync(file).size, 0);

beforeAll(() => makeVideo(plain));
afterEach(() => void vi.unstubAllEnvs());

test("features come back to the bit, and bfloat16's take half the room", () => {
  fc.assert(
    fc.property(fc.uint32Array({ maxLength: 40 }), fc.boolean(), (bits, half) => {
      const data = new Float32Array(bits.map((value) => (half ? value & 0xffff0000 : value)).buffer);
      const packed = pack({ data, shape: [1, data.length] });
      expect(Buffer.from(unpack(packed).data.buffer)).toEqual(Buffer.from(data.buffer));
      if (half) expect(packed.length).toBeLessThan(2 * data.length + 8);
    }),
  );
});

test("a trimmed copy in another folder, and one in another container, are served the features of the same pictures", async () => {
  const [store, encoder] = [newStore(), numberEncoder()];
  await extract(encoder, store, await openRecording(plain), windowsAt([13, 14, 45]));
  const [trimmed, other] = [join(scratch(), "trimmed.mp4"), join(scratch(), "other.mkv")];
  await Promise.all([
    ffmpeg(["-ss 0.52 -i", [plain], "-c copy", [trimmed]]),
    ffmpeg(["-i", [plain], "-c copy", [other]]),
  ]);
  expect(await extract(encoder, store, await openRecording(trimmed), windowsAt([0, 13, 32]))).toMatchObject({
    numbers: [13, 26, 45],
    hits: 2,
  });
  expect(await extract(encoder, store, await openRecording(other), windowsAt([14, 26]))).toMatchObject({
    numbers: [14, 26],
    hits: 2,
  });
  expect(encoder.shown).toEqual([13, 14, 45, 26]);
});

test("a second job about the same frames opens no reader", async () => {
  const store = newStore();
  using opening = vi.spyOn(Readers.prototype, "open");
  const run = async () => {
    opening.mockClear();
    await extract(numberEncoder(), store, await openRecording(plain), windowsAt([3, 40]));
    return opening.mock.calls.length > 0;
  };
  expect([await run(), await run()]).toEqual([true, false]);
});

test("an encoder that resizes first is read resized frames, unless its `encode` has been replaced", async () => {
  const recording = await openRecording(plain);
  const resizes = ({ width }) => [{ width: width / 4, height: 10, filter: "lanczos" }];
  const encode = resizingFirst(resizes, async ([{ data }]) => ({
    data: Float32Array.from(data),
    shape: [data.length],
  }));
  const [encoder, widths] = [{ id: "small", frames: 1, encode }, []];
  const wrapped = { ...encoder, encode: (frames, task) => (widths.push(frames[0].width), encode(frames, task)) };
  using reading = vi.spyOn(recording, "frames");
  const featuresOf = async (own) => (await new Extraction(own).of(recording, windowsAt([7])).next()).value;
  const features = await featuresOf(encoder);
  expect(features.shape).toEqual([48 * 10 * 3]);
  expect(await featuresOf(wrapped)).toEqual(features);
  expect([widths, reading.mock.calls.map(([, { resize }]) => resize)]).toEqual([[192], [resizes, undefined]]);
});

test("windows that overlap decode each frame once", async () => {
  const recording = await folderOf(count(5));
  using decoding = vi.spyOn(recording, "frames");
  const windows = [
    [0, 1, 1],
    [1, 2, 3],
    [2, 3, 4],
  ].map((indices) => recording.at(indices));
  expect((await extract(numberEncoder(3), undefined, recording, windows)).numbers).toEqual([0, 1, 1, 1, 2, 3, 2, 3, 4]);
  expect(decoding.mock.calls.map(([refs]) => refs.map(({ index }) => index))).toEqual([count(5)]);
});

test("after a move, one exclusion removes the features of its span, and those of clips that were cut from it", async () => {
  const [store, folder] = [newStore(), scratch()];
  await copyFile(plain, join(folder, "case.mp4"));
  const recording = await openRecording(join(folder, "case.mp4"));
  await extract(numberEncoder(), store, recording, windowsAt([24, 25, 50]));
  await cutClips(recording, [{ path: join(folder, "clip.mp4"), frames: recording.at([48, 49]), fps: 25 }], {
    shortSide: 64,
  });
  await extract(numberEncoder(), store, await openRecording(join(folder, "clip.mp4")));
  expect(numbersUnder(store.directory, count(70))).toEqual([24, 25, 48, 49, 50]);
  await rename(folder, `${folder}-moved`);
  const moved = await openRecording(`${folder}-moved/case.mp4`);
  await changeExclusions(moved, () => ({ exclude: [{ from: 1, to: 2 }], masks: [] }));
  expect(numbersUnder(store.directory, count(70))).toEqual([24, 50]);
  await changeExclusions(moved, (current) => ({ ...current, masks: [{ x: 0, y: 0, width: 2, height: 2 }] }));
  expect(numbersUnder(store.directory, count(70))).toEqual([]);
});

test("a purge goes by a path and a span, by an id, or by what manifests now say", async () => {
  const [store, recording] = [newStore(), await folderOf(count(6))];
  await extract(numberEncoder(), store, recording);
  const left = () => numbersUnder(store.directory, count(6));
  expect([await purge([recording.path], { span: { from: 1, to: 3 } }), left()]).toEqual([2, [0, 3, 4, 5]]);
  await writeManifest(`${recording.path}.surgkit.json`, { exclude: [{ from: 4, to: 5 }] });
  expect([await purge(), left()]).toEqual([1, [0, 3, 5]]);
  expect([await purge([recording.id]), filesUnder(store.directory)]).toEqual([3, []]);
});

test("what is still being made when its footage is excluded is neither kept nor returned", async () => {
  const [store, recording] = [newStore(), await folderOf(count(3))];
  const entry = await store.entry(recording, [{ index: 1 }], "preview");
  const making = entry.make(async (path) => {
    await writeFile(path, "picture");
    await changeExclusions(recording, () => ({ exclude: [{ from: 1, to: 2 }], masks: [] }));
  });
  await expectRefusal(making, "EXCLUDED_FOOTAGE");
  await expectRefusal(entry.write(Buffer.from("picture")), "EXCLUDED_FOOTAGE");
  expect(filesUnder(store.directory)).toEqual([]);
});

test("every file is its owner's alone, and the caches of earlier releases go", async () => {
  vi.stubEnv("SURGKIT_CACHE", scratch());
  const [hex, at] = ["ab".repeat(32), (name) => join(process.env.SURGKIT_CACHE, name)];
  const old = [`features/${hex}.safetensors`, `features/.sources/${hex.slice(32)}/${hex}`, `embeddings/ab/${hex}`].map(
    at,
  );
  for (const file of old) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o755 });
    writeFileSync(file, "footage");
  }
  const store = new Store();
  await extract(numberEncoder(), store, await folderOf([0]));
  expect([...old, at("embeddings")].filter(existsSync)).toEqual([]);
  const modes = ["", ...readdirSync(store.directory, { recursive: true })].map((name) =>
    statSync(join(store.directory, name)),
  );
  expect(modes.filter((status) => status.mode & 0o077 && status.isFile())).toEqual([]);
  expect(modes[0].mode & 0o777).toBe(0o700);
});

test("two jobs share one limit, and what lasts is evicted last", async () => {
  const { directory } = newStore();
  const [open, encoder] = [() => new Store({ directory, maxBytes: 10_500 }), numberEncoder(1, 246)];
  const recordings = await Promise.all([0, 20, 40].map((first) => folderOf(count(8, first))));
  const reply = await open().entry(recordings[2], [{ index: 40 }], "reply");
  await reply.write(Buffer.from("paid for"), { lasting: true });
  const results = await Promise.all(recordings.slice(0, 2).map((recording) => extract(encoder, open(), recording)));
  expect(results.map(({ numbers }) => numbers)).toEqual([count(8), count(8, 20)]);
  // The last writes of the two may not have seen each other.
  expect(bytesIn({ directory })).toBeLessThanOrEqual(10_500 + 1000);
  await extract(encoder, open(), recordings[2]);
  expect(bytesIn({ directory })).toBeLessThanOrEqual(10_500);
  expect(Buffer.from(await reply.read()).toString()).toBe("paid for");
});

test("a full disk says what was not saved, and leaves nothing half written", async () => {
  const [store, recording, encoder] = [newStore(), await folderOf(count(3)), numberEncoder()];
  const job = new Extraction(encoder, store).of(recording, windowsAt(count(3)));
  await job.next();
  disk.isFull = true;
  await expectRefusal(job.next(), "DISK_FULL", "frame 1", "were not saved").finally(() => (disk.isFull = false));
  expect(readdirSync(join(store.directory, ".incoming"))).toEqual([]);
  expect(await extract(encoder, store, recording)).toMatchObject({ numbers: count(3), hits: 1 });
});

test("an encoder that breaks its word is refused", async () => {
  const recording = await folderOf([0]);
  const wrong = { id: "wrong", frames: 1, encode: async () => ({ data: new Float32Array(3), shape: [2] }) };
  await expectRefusal(extract(wrong, newStore(), recording), "INVALID_ARGUMENT", "shape");
  await expectRefusal(extract(numberEncoder(2), newStore(), recording), "INVALID_ARGUMENT", "2 frames at once");
});

test("a purge reaches a cache that is no longer the default, images that were deleted, and past a broken manifest", async () => {
  vi.stubEnv("SURGKIT_CACHE", scratch());
  const [store, recordings] = [new Store(), await Promise.all([0, 10, 20].map((first) => folderOf(count(3, first))))];
  for (const recording of recordings) await extract(numberEncoder(), store, recording);
  vi.stubEnv("SURGKIT_CACHE", scratch());
  await rm(join(recordings[0].path, "1.png"));
  await writeFile(`${recordings[1].path}.surgkit.json`, "{");
  await writeManifest(`${recordings[2].path}.surgkit.json`, { exclude: [{ from: 20, to: 21 }] });
  await expectRefusal(purge([recordings[0].path]), "UNSUPPORTED_FORMAT", "not valid JSON", "All other");
  expect(numbersUnder(store.directory, count(30))).toEqual([10, 11, 12, 21, 22]);
});
