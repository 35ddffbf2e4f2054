// How much memory and arithmetic a run takes, from the model's shapes alone.
import type { Engine } from "@surgkit/core";
import { BYTES_PER_ELEMENT } from "@surgkit/core/experimental";
import { parameterCount } from "@surgkit/core/internal";
import type { TrainingSize } from "@surgkit/core/training";
import type { Network } from "../model/network.js";
import type { Sample } from "./examples.js";
import type { TrainingSettings } from "./settings.js";
import { framesAtOnce, trainsTower } from "./visual-inputs.js";

/** A chunk of logits, with its softmax and its gradient. */
const LOGIT_BYTES = 200e6;

type SampleSize = Pick<Sample, "length" | "frames" | "targets">;

/**
 * `network` has its LoRA declared. `samples` are all that the steps will take, repeats included, and `rankings` is how
 * many steps also rank frames. `encodeFlops` is one frame's pass through the tower.
 */
export function trainingSize(
  network: Network,
  engine: Engine,
  settings: TrainingSettings,
  { samples, rankings }: { samples: readonly SampleSize[]; rankings: number },
): TrainingSize & { encodeFlops: number } {
  const { tower, decoder, preprocessing } = network.config;
  const [bytes, tuned, { checkpointing }] = [BYTES_PER_ELEMENT[engine.dtype], trainsTower(settings), settings];
  const weightsIn = (part: string): number => parameterCount(network.parameters.under(part).entries());
  const [patches, side] = [network.patchesPerSide ** 2, network.tokensPerSide];
  const framesOf = ({ frames }: SampleSize): number => (settings.memory === "none" ? 0 : frames.length);
  const ranked = rankings > 0 ? settings.grounding.frames : 0;

  // What a block saves for the backward pass, for each token. Its norms save theirs in float32.
  const decoderBlock = bytes * (8 * decoder.width + 4 * decoder.mlpWidth) + 16 * decoder.width;
  const towerBlock = bytes * (10 * tower.width + 3 * tower.mlpWidth);
  const tokens = samples.reduce((most, { length }) => Math.max(most, length), 0);
  const frames = samples.reduce((most, sample) => Math.max(most, framesOf(sample)), 0) + ranked;
  const decoderBytes =
    tokens *
    (checkpointing ? decoder.layers * decoder.width * bytes + 2 * decoderBlock : (decoder.layers + 1) * decoderBlock);
  const projectorBytes =
    patches * (bytes * tower.width + (network.config.projector.kind === "mlp" ? 8 * decoder.width : 0));
  const encoded = tuned && checkpointing ? framesAtOnce(engine) : frames;
  const encoderBytes = encoded * (projectorBytes + (tuned ? patches * tower.layers * towerBlock : 0));
  // Each frame's input, also of the batch that loads ahead; and its tokens, joined and with their gradient.
  const input = tuned ? 3 * preprocessing.size ** 2 : patches * tower.width;
  const frameBytes = frames * bytes * (3 * input + 3 * side ** 2 * decoder.width);

  // A frozen weight takes two operations forward and two back, and two more where it is computed again.
  const passes = checkpointing ? 3 : 2;
  const blockFlops = (part: string, { layers, width }: { layers: number; width: number }, length: number): number =>
    length * (2 * weightsIn(part) + 4 * layers * length * width);
  const encodeFlops = blockFlops("tower", tower, patches);
  const frameFlops = 4 * side ** 2 * weightsIn("projector") + (tuned ? passes * encodeFlops : 0);
  const flops = samples.reduce(
    (sum, sample) =>
      sum +
      passes * blockFlops("decoder.layers", decoder, sample.length) +
      4 * sample.targets.length * decoder.vocabulary * decoder.width +
      framesOf(sample) * frameFlops,
    rankings * ranked * frameFlops,
  );
  return {
    frozenWeights: parameterCount(network.parameters.entries()) - weightsIn("projector"),
    trainedWeights: parameterCount(network.addedParameters) + weightsIn("projector"),
    activationBytes: decoderBytes + encoderBytes + frameBytes + LOGIT_BYTES,
    flops,
    encodeFlops,
  };
}
