import { Option } from "commander";
import { decimal } from "./common.js";

export const encoderOption = (): Option =>
  new Option(
    "--encoder <name>",
    "a Hub name, a folder, a .pth file, or your own .js module (default: google/siglip2-base-patch16-224)",
  );

export const featuresOption = (): Option =>
  new Option(
    "--features <folder>",
    "in place of recordings: OPERATION.npy or .safetensors, with a row for each second",
  );

export const folderRateOption = (): Option =>
  new Option("--fps <rate>", "frames a second of a folder's numbering (default: 1)").argParser(decimal);

export const detectorOption = (): Option =>
  new Option(
    "--detector <file>",
    'what "train-detector" wrote, to tell footage from outside the body (default: untrained)',
  );
