import { Option, type Command } from "commander";
import { ENGINE_NAMES } from "../library/engines.js";
import { choiceOption } from "./common.js";

export const engineOption = (): Option =>
  choiceOption("--engine <name>", "what computes", ENGINE_NAMES).default("torch");

export const deviceOption = (): Option => new Option("--device <device>", "cpu, cuda or cuda:N").default("cpu");

const dtypeOption = (): Option =>
  choiceOption("--dtype <type>", "default: the fastest on this device", ["float32", "bfloat16"]);

export const addEngineOptions = (command: Command): Command =>
  command.addOption(engineOption()).addOption(deviceOption()).addOption(dtypeOption());
