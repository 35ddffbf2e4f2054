// Run by `checkInstallation` in a process of its own, because a binary that does not suit this machine can end one.
import { messageOf } from "@surgkit/base/internal";
import { importEngine, type EngineName } from "./engines.js";

const [name, device] = process.argv.slice(2) as [EngineName, string];
try {
  const engine = await (await importEngine(name)).createEngine({ device });
  const sum = engine.tensor([1, 2, 3]).sum().item();
  if (sum !== 6) throw new Error(`1 + 2 + 3 came to ${sum}.`);
  const { version, dtype } = engine;
  process.stdout.write(JSON.stringify({ version, dtype, availableBytes: engine.memory().availableBytes }));
} catch (error) {
  process.stdout.write(JSON.stringify({ problem: messageOf(error) }));
}
