import * as tfjs from "@surgkit/engine-tfjs";
import * as torch from "@surgkit/engine-torch";
import { expect, test } from "vitest";
import { expectFlatMemory } from "./support/training.js";

await Promise.all([tfjs.setup(), torch.setup()]);
const engine = await tfjs.createEngine({ dtype: "float32" });

test("torch is refused after tfjs, which goes on working", async () => {
  await expect(torch.createEngine()).rejects.toThrow(/torch engine cannot start.*loaded the tfjs engine.*of its own/);
  expect((await tfjs.createEngine()).tensor([1, 2]).sum().item()).toBe(3);
});

test("memory is flat over 5,000 training steps on tfjs", () => expectFlatMemory(engine));
