import type { FloatType } from "@surgkit/core";
import { Option, type Command } from "commander";
import { ENGINE_NAMES, type EngineName } from "../library/engines.js";

export interface EngineFlags {
  engine: EngineName;
  device: string;
  dtype?: FloatType;
}

export const engineOption = (): Option =>
  new Option("--engine <name>", "what computes").choices(ENGINE_NAMES).default("torch");

export const deviceOption = (): Option => new Option("--device <device>", "cpu, cuda or cuda:N").default("cpu");

const dtypeOption = (): Option =>
  new Option("--dtype <type>", "default: the fastest on this device").choices(["float32", "bfloat16"]);

export const addEngineOptions = (command: Command): Command =>
  command.addOption(engineOption()).addOption(deviceOption()).addOption(dtypeOption());
