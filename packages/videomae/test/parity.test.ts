import { expect, test } from "vitest";
import { testVideoMaeParity, tokensOfStill } from "./parity-suite.js";
import { fixture, furthest, readTensors, readyEngine } from "./support.js";

const engine = await readyEngine();
testVideoMaeParity(engine);

test("the real ViT-B, inflated, gives the image model's tokens in each slice of a still clip", async () => {
  const ours = await tokensOfStill(engine, "google/vit-base-patch16-224", 224);
  const theirs = (await readTensors(engine, fixture("others.safetensors"))).get("every 65th token");
  const chosen = ours.filter((_, i) => (Math.floor(i / 768) % 196) % 65 === 0);
  expect(furthest(chosen, [...theirs, ...theirs])).toBeLessThan(1e-3);
});
