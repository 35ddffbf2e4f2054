import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { indexRecording, loadEncoder, loadVideoMae, setup } from "surgkit";
import { beforeAll, expect, test } from "vitest";
import { count, expectRefusal, makeFolder } from "../../../packages/video/test/numbered.js";
import { emptyCache, root, run, scratch } from "./support.js";

const siglip = join(root, "packages/features/test/fixtures/models/siglip");
const videomae = join(root, "packages/videomae/test/fixtures/models/pretrained");

beforeAll(() => setup());

test("index names an unreadable file at the end, and fails, after it has stored the others' tracks", async () => {
  const [folder, env] = [scratch(), emptyCache()];
  writeFileSync(join(folder, "broken.mp4"), "junk");
  const path = await makeFolder(join(folder, "case"), count(3));
  const { stdout, stderr, code } = await run(["index", folder, "--encoder", siglip, "--json"], env);
  expect(code).toBe(1);
  expect(stderr.trimEnd().split("\n").at(-1)).toContain("broken.mp4");
  expect(JSON.parse(stdout)).toMatchObject({
    recordings: [{ path, steps: 3, computed: 3, outside: [] }],
    failed: [{ name: "broken" }],
  });
  using encoder = await loadEncoder(siglip);
  const cache = { directory: join(env.SURGKIT_CACHE, "features") };
  expect((await indexRecording(encoder, path, { cache })).computed).toBe(0);
});

test.each([siglip, videomae])("earlier rows keep their very bits when footage is added: %s", async (name) => {
  using encoder = await loadEncoder(name);
  const folder = join(scratch(), "case");
  const vectorsOf = async (frames) =>
    (await indexRecording(encoder, await makeFolder(folder, count(frames)), { fps: 5, cache: false })).track.vectors;
  const [early, later] = [await vectorsOf(10), await vectorsOf(23)];
  expect(later.slice(0, early.length)).toEqual(early);
  expect(later.length / early.length).toBe(5 / 2);
});

test("a VideoMAE by name is the model's own encoder, also once its id is remembered", async () => {
  using model = await loadVideoMae({ model: videomae });
  const { id, frames, frameSeconds } = model.encoder();
  for (let time = 0; time < 2; time++) {
    using encoder = await loadEncoder(videomae);
    expect(encoder).toMatchObject({ id, frames, frameSeconds });
  }
});

test("a module's default export is an encoder, and any other module is refused", async () => {
  const [folder, module] = [await makeFolder(join(scratch(), "case"), [4, 7]), join(scratch(), "own.mjs")];
  const method = "async encode([{ time }]) { return { data: this.#data.fill(time), shape: [1] }; }";
  writeFileSync(
    module,
    `export default new (class { id = "clock"; frames = 1; #data = new Float32Array(1); ${method} })();`,
  );
  const { track } = await indexRecording(await loadEncoder(module), folder, { cache: false });
  expect([...track.vectors]).toEqual([4, 7]);
  writeFileSync(join(folder, "other.mjs"), "export default 1;");
  await expectRefusal(loadEncoder(join(folder, "other.mjs")), "INVALID_ARGUMENT", "must export by default");
});
