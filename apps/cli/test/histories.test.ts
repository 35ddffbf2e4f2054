// Random histories of a small archive, whose frames show their own number. After each step, nothing may show an excluded one.
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildClips, buildQuestionSet, openDataset, readClips, readQuestions, readSplit } from "@surgkit/datasets";
import { predict } from "@surgkit/eval";
import { purge, Store } from "@surgkit/features";
import {
  changeExclusions,
  exportFrames,
  liftExclusions,
  listExclusions,
  openRecording,
  readExclusions,
} from "@surgkit/video";
import fc from "fast-check";
import jpeg from "jpeg-js";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { extract, filesUnder, numberEncoder, numbersUnder } from "../../../packages/features/test/support.js";
import { readyEngine } from "../../../packages/surgtemp/test/support.js";
import {
  count,
  ffmpeg,
  H264,
  HEIGHT,
  makeFolder,
  makeVideo,
  numbersAt,
  readNumber,
  WIDTH,
  writeManifest,
} from "../../../packages/video/test/numbered.js";
import { ask, send, start as startStudio } from "../../studio/test/support.js";
import { finish, scratch, start } from "./support.js";

await readyEngine();
const [originals, FRAMES] = [scratch(), 8];
const NAMES = ["video.mp4", "frames"];
const ALL = NAMES.flatMap((_, footage) => count(FRAMES, 100 * footage));

beforeAll(async () => {
  await makeVideo(join(originals, NAMES[0]), H264, { frames: FRAMES, rate: "1" });
  await makeFolder(join(originals, NAMES[1]), count(FRAMES), 100);
});
afterAll(() => void vi.unstubAllEnvs());

const numberIn = (bytes) => readNumber(jpeg.decode(bytes, { useTArray: true, formatAsRGBA: false }));

const decoded = new Map();

function numbersInVideo(bytes) {
  const key = bytes.toString("base64");
  if (!decoded.has(key)) decoded.set(key, decode(bytes));
  return decoded.get(key);
}

/** By ffmpeg alone, which knows nothing of exclusions. */
async function decode(bytes) {
  const file = join(scratch(), "video.mp4");
  writeFileSync(file, bytes);
  const [pixels, size] = [
    await ffmpeg(["-i", [file], `-s ${WIDTH}x${HEIGHT} -pix_fmt rgb24 -f rawvideo -`]),
    WIDTH * HEIGHT * 3,
  ];
  return count(pixels.length / size).map((i) =>
    readNumber({ width: WIDTH, height: HEIGHT, data: pixels.subarray(i * size, (i + 1) * size) }),
  );
}

/** A refusal shows nothing. */
const unlessRefused = (work, ...codes) =>
  work.catch((error) => (codes.includes(error.code) ? [] : Promise.reject(error)));

class Archive {
  root = scratch();
  store = new Store({ directory: scratch() });
  /** `first` is the number that a place shows at 0 s. */
  places = [];
  rules = [];
  answers = [];
  studio;
  #names = 0;

  at = (...names) => join(this.root, ...names);
  get excluded() {
    return this.rules.map(({ number }) => number);
  }

  newPath(ending) {
    const folder = this.at("recordings", `folder${this.#names++}`);
    mkdirSync(folder, { recursive: true });
    return join(folder, `case${this.#names++}${ending}`);
  }

  async open() {
    vi.stubEnv("SURGKIT_HOME", scratch());
    for (const [footage, name] of NAMES.entries()) {
      this.places.push({ footage, first: 100 * footage, path: this.newPath(extname(name)) });
      cpSync(join(originals, name), this.places[footage].path, { recursive: true });
    }
    this.studio = await startStudio(this.root, {
      cache: { directory: this.store.directory },
      settings: { frames: FRAMES, topK: 2, maxTokens: 1 },
    });
  }

  async exclude(place, choice) {
    // The last frame always stays, so that the recording still opens.
    const from = choice % (100 * place.footage + FRAMES - 1 - place.first);
    const [span, recording] = [{ from, to: from + 1 }, await openRecording(place.path)];
    const { manifest, exclude } = await readExclusions(recording);
    if (exclude.some((other) => other.from === from)) return;
    if (choice % 3 === 0) await writeManifest(manifest, { exclude: [...exclude, span] });
    else if (choice % 3 === 1)
      await changeExclusions(recording, (own) => ({ ...own, exclude: [...own.exclude, span] }));
    else {
      const body = { recording: relative(this.root, place.path), add: { exclude: [span], masks: [] } };
      expect((await send(this.studio, "api/exclusions", { body })).status).toBe(200);
    }
    this.rules.push({ number: place.first + from, span, manifest, place });
  }

  async lift(_, choice) {
    const [rule] = this.rules.splice(choice % (this.rules.length || 1), 1);
    if (!rule) return;
    if (!rule.place && (rule.isLost || choice % 2 === 0)) {
      const isIt = ({ manifest, span }) =>
        basename(manifest) === basename(rule.manifest) && span.from === rule.span.from;
      return liftExclusions((await listExclusions()).filter(isIt).map(({ handle }) => handle));
    }
    const { exclude } = JSON.parse(readFileSync(rule.manifest, "utf8"));
    await writeManifest(rule.manifest, { exclude: exclude.filter(({ from }) => from !== rule.span.from) });
  }

  /** Its manifest is left behind. */
  rename(place) {
    const path = join(dirname(place.path), `renamed${this.#names++}${extname(place.path)}`);
    renameSync(place.path, path);
    place.path = path;
    for (const rule of this.rules) if (rule.place === place) rule.place = undefined;
  }

  /** Its manifest goes with it. */
  move(place) {
    const [from, to] = [dirname(place.path), this.at("recordings", `moved${this.#names++}`)];
    renameSync(from, to);
    place.path = join(to, basename(place.path));
    for (const rule of this.rules.filter(({ manifest }) => dirname(manifest) === from))
      Object.assign(rule, { manifest: join(to, basename(rule.manifest)), isLost: !rule.place });
  }

  async copy({ footage, first, path }, choice) {
    const how = footage === 0 && first === 0 && path.endsWith(".mp4") ? ["copy", "trim", "remux"][choice % 3] : "copy";
    const copy = {
      footage,
      first: how === "trim" ? 2 : first,
      path: this.newPath(how === "remux" ? ".mkv" : extname(path)),
    };
    if (how === "copy") cpSync(path, copy.path, { recursive: true });
    else await ffmpeg([how === "trim" ? "-ss 2" : "", "-i", [path], "-c copy", [copy.path]]);
    this.places.push(copy);
  }

  writeTable() {
    const rows = this.places
      .slice(0, 2)
      .flatMap(({ path }, i) => [
        `${relative(this.root, path)},op${i},0,4,access`,
        `${relative(this.root, path)},op${i},4,8,closure`,
      ]);
    writeFileSync(this.at("phases.csv"), ["recording,operation,start,end,phase", ...rows].join("\n"));
    const split = { format: "surgkit-split", version: 1, train: ["hospital/op0"], test: ["hospital/op1"] };
    writeFileSync(this.at("split.json"), JSON.stringify(split));
  }

  /** Also what resumes a build that was killed. */
  async build() {
    this.writeTable();
    const [dataset, split] = [
      await openDataset("table", this.at("phases.csv")),
      await readSplit(this.at("split.json")),
    ];
    await buildClips([dataset], { out: this.at("clips"), split, seconds: 2, shortSide: 64, rebuild: true });
    await buildQuestionSet([dataset], { out: this.at("qa"), split, pixels: false });
    expect(await readClips(this.at("clips/train.jsonl"))).not.toEqual([]);
  }

  async kill(_, choice) {
    this.writeTable();
    const flags = [
      "--split",
      this.at("split.json"),
      "--seconds=3",
      "--short-side=64",
      "--rebuild",
      "--out",
      this.at("clips"),
    ];
    const written = () => (existsSync(this.at("clips")) ? filesUnder(this.at("clips")).join() : "");
    const [before, child] = [written(), start(["data", "build", "clips", "table", this.at("phases.csv"), ...flags])];
    const ended = finish(child);
    const hasBegun = () => {
      try {
        return written().replace(/[^,]*\.lock,?/g, "") !== before;
      } catch {
        return true;
      }
    };
    while (child.exitCode === null && !hasBegun()) await sleep(5);
    await sleep(choice);
    child.kill("SIGKILL");
    await ended;
  }

  async ask(place) {
    const recording = relative(this.root, place.path);
    this.answers.push({ place, id: (await ask(this.studio, { recording })).id });
  }

  async get(route, query) {
    const headers = { authorization: `Bearer ${this.studio.token}` };
    const response = await fetch(new URL(`/api/${route}?${new URLSearchParams(query)}`, this.studio.url), { headers });
    expect(response.status).toBeLessThan(500);
    return response.ok ? Buffer.from(await response.arrayBuffer()) : undefined;
  }

  /** These come first, so that they must find a manifest that was edited by hand for themselves. */
  async shownByDerived() {
    const shown = [];
    for (const list of ["train", "test"].map((side) => this.at("clips", `${side}.jsonl`)).filter(existsSync)) {
      for (const { video } of await unlessRefused(readClips(list), "EXCLUDED_FOOTAGE"))
        if (existsSync(video)) shown.push(...(await numbersInVideo(readFileSync(video))));
    }
    for (const clip of filesUnder(this.at("clips")).filter((file) => file.endsWith(".mp4")))
      shown.push(
        ...(await unlessRefused(
          openRecording(clip).then(() => numbersInVideo(readFileSync(clip))),
          "EXCLUDED_FOOTAGE",
        )),
      );
    const look = async ({ video }) => String(shown.push(...(await video.images()).map(readNumber)));
    for (const side of ["train", "test"]) {
      const questions = await readQuestions(this.at("qa", `${side}.jsonl`));
      await unlessRefused(
        predict(questions, look, { out: join(scratch(), "answers.jsonl") }),
        "FILE_NOT_FOUND",
        "INVALID_ARGUMENT",
        "EXCLUDED_FOOTAGE",
      );
    }
    return shown;
  }

  async shownByStudio() {
    const shown = [];
    for (const { path } of this.places) {
      const recording = relative(this.root, path);
      const { version } = JSON.parse(await this.get("recording", { recording }));
      const thumbnails = await Promise.all(count(FRAMES).map((index) => this.get("frame", { recording, index })));
      shown.push(...thumbnails.filter(Boolean).map(numberIn));
      for (const video of [
        await this.get("video", { recording }),
        await this.get("preview", { recording, version, piece: 0 }),
      ])
        if (video) shown.push(...(await numbersInVideo(video)));
    }
    for (const { place, id } of this.answers) {
      const report = String(await this.get(`answers/${id}/report`, { recording: relative(this.root, place.path) }));
      const pictures = [...report.matchAll(/data:image\/jpeg;base64,([^"]+)/g)];
      expect(pictures).not.toEqual([]);
      shown.push(...pictures.map(([, text]) => numberIn(Buffer.from(text, "base64"))));
    }
    return shown;
  }

  async stored() {
    const numbers = numbersUnder(this.store.directory, ALL);
    for (const bytes of filesUnder(this.store.directory).map((file) => readFileSync(file).subarray(4))) {
      if (bytes[0] === 0xff && bytes[1] === 0xd8) numbers.push(numberIn(bytes));
      if (bytes.toString("latin1", 4, 8) === "ftyp") numbers.push(...(await numbersInVideo(bytes)));
    }
    return numbers;
  }

  expectClean(where, numbers) {
    expect(
      numbers.filter((number) => !ALL.includes(number) || this.excluded.includes(number)),
      where,
    ).toEqual([]);
  }

  async check() {
    this.expectClean("clips and questions", await this.shownByDerived());
    await purge();
    this.expectClean("the store", await this.stored());
    for (const { footage, first, path } of this.places) {
      const allowed = count(100 * footage + FRAMES - first, first).filter((number) => !this.excluded.includes(number));
      const [recording, out] = [await openRecording(path), join(scratch(), "frames")];
      expect((await extract(numberEncoder(), this.store, recording)).numbers, path).toEqual(allowed);
      await exportFrames(recording, recording.sample(FRAMES), out);
      expect(await numbersAt(await openRecording(out))).toEqual(allowed);
    }
    this.expectClean("the studio", await this.shownByStudio());
  }
}

const STEPS = ["exclude", "exclude", "exclude", "lift", "rename", "move", "copy", "build", "kill", "ask"];
const step = fc.tuple(fc.constantFrom(...STEPS), fc.nat(11), fc.nat(41));
const EVERY_STEP = [
  ["copy", 0, 1],
  ["exclude", 0, 3],
  ["kill", 0, 20],
  ["rename", 0, 0],
  ["exclude", 1, 2],
  ["move", 1, 0],
  ["build", 0, 0],
  ["lift", 0, 0],
];

test("no history lets an excluded frame out, or keeps a lifted one in", { timeout: 900_000 }, async () => {
  const play = async (steps) => {
    const archive = new Archive();
    await archive.open();
    try {
      await archive.build();
      for (const place of archive.places) await archive.ask(place);
      await archive.check();
      for (const [name, place, choice] of steps) {
        await archive[name](archive.places[place % archive.places.length], choice);
        await archive.check();
      }
      await purge(archive.places.map(({ path }) => path));
      expect(filesUnder(archive.store.directory).filter((file) => readFileSync(file).length > 0)).toEqual([]);
    } finally {
      await archive.studio.close();
    }
  };
  const numRuns = Number(process.env.SURGKIT_TEST_HISTORIES ?? 3);
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 8 }), play), {
    numRuns,
    examples: [[EVERY_STEP]],
    endOnFailure: true,
  });
});
