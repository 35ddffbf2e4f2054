// Each task has a folder under `models`, with a card that names its present model. One rename of the card replaces it.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { FileFormat, inputFault, namesIn, writePrivately } from "@surgkit/base/internal";
import type { Provenance } from "@surgkit/video";
import { z } from "zod";
import { digest } from "../digest.js";
import { ledgerOf } from "../labels/ledger.js";
import type { Config } from "../options.js";
import { placeOf } from "../study/places.js";
import { modelSchema } from "./schemas.js";

const CARD = "card.json";
const TEMPORARY = /^\..*\.tmp$/;

const footage = z.custom<Provenance>((value) => Array.isArray((value as Partial<Provenance> | null)?.origins));

const cardSchema = modelSchema.extend({
  task: z.string(),
  /** A digest of the labels that it learnt from. */
  labels: z.string(),
  footage,
  /** The model before it, whose predictions stay in use until this one has made its own. */
  replaced: z.object({ name: z.string(), footage }).optional(),
});
export type Card = z.infer<typeof cardSchema>;

const FORMAT = new FileFormat({
  name: "surgkit-studio-model",
  version: 1,
  schema: cardSchema,
  remedy: "Train the model again.",
});

/** By any name that the task has had. */
export function taskFolder(config: Config, task: string): string {
  const stored = ledgerOf(config).taskNamed(task);
  const [firstName = stored?.name ?? task] = stored?.former.task ?? [];
  return join(placeOf(config, "models"), digest(firstName));
}

export const cardOf = (config: Config, task: string): string => join(taskFolder(config, task), CARD);

/** Held by whoever writes models or predictions, since another studio may serve the same folder. */
export const lockOf = ({ state }: Config): string => join(state, "learning");

/** A card that cannot be read counts as none, so that training can put it right. */
export async function readCardAt(file: string, notices: string[] = []): Promise<Card | undefined> {
  if (!existsSync(file)) return undefined;
  return FORMAT.read(file).catch((error: unknown) => void notices.push(inputFault(error).message));
}

export const readCard = (config: Config, task: string, notices?: string[]): Promise<Card | undefined> =>
  readCardAt(cardOf(config, task), notices);

export async function cardFiles(config: Config): Promise<string[]> {
  const models = placeOf(config, "models");
  return (await namesIn(models)).map((folder) => join(models, folder, CARD));
}

export async function readCards(config: Config): Promise<Card[]> {
  const all = await Promise.all((await cardFiles(config)).map((file) => readCardAt(file)));
  return all.filter((card) => card !== undefined);
}

/** A task's present model, and the one before it. */
export const modelsIn = (card: Card): NonNullable<Card["replaced"]>[] => [
  card,
  ...(card.replaced ? [card.replaced] : []),
];

export const writeCard = (config: Config, card: Card): Promise<void> =>
  writePrivately(cardOf(config, card.task), JSON.stringify(FORMAT.stamp(card)));

async function remove(folder: string, isWaste: (name: string) => boolean): Promise<void> {
  for (const name of (await namesIn(folder)).filter(isWaste))
    await rm(join(folder, name), { recursive: true, force: true });
}

/** Removes replaced models, and what a killed job had begun to write. The caller holds the lock. */
export async function tidy(config: Config): Promise<void> {
  await remove(placeOf(config, "predictions"), (name) => TEMPORARY.test(name));
  const models = placeOf(config, "models");
  for (const task of await namesIn(models)) {
    const file = join(models, task, CARD);
    const card = await FORMAT.read(file).catch(() => undefined);
    // It may be a newer release's.
    if (!card && existsSync(file)) continue;
    await remove(
      join(models, task),
      (name) => TEMPORARY.test(name) || (name.startsWith("model-") && name !== card?.name),
    );
  }
}
