import * as tfjs from "@surgkit/engine-tfjs";
import * as torch from "@surgkit/engine-torch";
import { expect, test } from "vitest";
import { expectFlatMemory } from "./support/training.js";

await Promise.all([tfjs.setup(), torch.setup()]);
const engine = await torch.createEngine({ dtype: "float32" });

test("tfjs is refused after torch, which goes on working", async () => {
  await expect(tfjs.createEngine()).rejects.toThrow(/tfjs engine cannot start.*loaded the torch engine.*of its own/);
  expect((await torch.createEngine()).tensor([1, 2]).sum().item()).toBe(3);
});

test("memory is flat over 5,000 training steps on torch", () => expectFlatMemory(engine));
