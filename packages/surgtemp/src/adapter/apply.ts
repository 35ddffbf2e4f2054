import { existsSync } from "node:fs";
import { SurgkitError } from "@surgkit/base";
import { scope, type Engine, type LoraShape } from "@surgkit/core";
import { formatShape } from "@surgkit/core/experimental";
import { badCheckpoint } from "@surgkit/core/internal";
import { loadTensor } from "@surgkit/core/weights";
import { isUnused } from "../checkpoint/names.js";
import type { Network } from "../model/network.js";
import type { Adapter } from "./read.js";

const SIGNATURE = { matrices: 48, values: 4 };
/** A copy of the base in a 16-bit type is still the base. */
const ROUNDING = { relative: 2 ** -7, absolute: 1e-7 };

/** The first values of matrices from all over a base model, with no adapter applied. */
export function signatureOf(network: Network): Record<string, number[]> {
  const matrices = network.parameters
    .entries()
    .filter(([name, { shape }]) => shape.length === 2 && /\.layers\./.test(name));
  const stride = Math.ceil(matrices.length / SIGNATURE.matrices);
  return Object.fromEntries(
    matrices
      .filter((_, i) => i % stride === 0)
      .map(([name, { value }]) => [name, scope(() => value.reshape([-1]).slice(0, 0, SIGNATURE.values).toArray())]),
  );
}

function wrongBase({ name, base }: Adapter, model: string, evidence: string, remedy?: string): SurgkitError {
  const wanted = typeof base === "object" ? Object.values(base).join(" + ") : (base ?? "another model");
  const problem = `The adapter ${name} was trained on ${wanted}, and ${model} is not that model: ${evidence}`;
  return new SurgkitError("BAD_CHECKPOINT", `${problem}. ${remedy ?? "Load the base that it was trained on."}`);
}

/** Another program's adapter has no signature, so two names on the Hub are all that can be compared. */
export function checkBaseName(adapter: Adapter, model: string): void {
  const { base, record } = adapter;
  const onHub = (name: string): boolean => /^[\w-][\w.-]*\/[\w.@-]+$/.test(name) && !existsSync(name);
  const repository = (name: string): string => name.split("@")[0]!.toLowerCase();
  if (record || typeof base !== "string" || !onHub(base) || !onHub(model)) return;
  if (repository(base) === repository(model)) return;
  const remedy = "Load that one. If the two are copies, correct base_model_name_or_path in adapter_config.json.";
  throw wrongBase(adapter, model, "the names differ", remedy);
}

function checkSignature(adapter: Adapter, network: Network): void {
  const found = new Map(Object.entries(signatureOf(network)));
  for (const [name, values] of Object.entries(adapter.record?.base.signature ?? {})) {
    const same = (value: number, i: number): boolean =>
      Math.abs(value - (found.get(name)?.[i] ?? NaN)) <= ROUNDING.relative * Math.abs(value) + ROUNDING.absolute;
    if (!values.every(same)) throw wrongBase(adapter, network.config.name, `${name} differs`);
  }
}

/** Changes a loaded base. `more` gives the layers that the adapter leaves alone an update too, which starts at zero. */
export function applyAdapter(
  network: Network,
  engine: Engine,
  adapter: Adapter,
  more?: { shapeOf: (layer: string) => LoraShape | undefined; seed: number },
): void {
  checkSignature(adapter, network);
  const lora = network.addLora((layer) => adapter.layers.get(layer) ?? more?.shapeOf(layer));
  if (more) lora.initialise(more.seed);
  const parameters = new Map([...network.parameters.entries(), ...network.addedParameters]);
  for (const layer of lora.layers.keys()) {
    if (!adapter.layers.has(layer) || adapter.tensors.has(`${layer}.lora_B.weight`)) continue;
    throw badCheckpoint(adapter.name, `has no lora_B for ${layer}`, "Save or copy it again.");
  }
  for (const [name, entry] of adapter.tensors) {
    const parameter = parameters.get(name);
    // peft's patterns also catch the tower's last block, which LLaVA never runs.
    if (!parameter && isUnused(name, network.config.tower, network.config.tower.layers + 1)) continue;
    if (!parameter) {
      const remedy = "Check the base. LoRA is supported on the blocks' and the projector's linear layers alone.";
      throw badCheckpoint(adapter.name, `holds ${name}, which has no place in ${network.config.name}`, remedy);
    }
    const [stored, wanted] = [formatShape(entry.shape), formatShape(parameter.shape)];
    if (stored !== wanted)
      throw wrongBase(adapter, network.config.name, `${name} is ${stored}, and would be ${wanted}`);
    using tensor = loadTensor(engine, entry);
    parameter.assign(tensor);
  }
}
