import { Option } from "commander";

export const encoderOption = (): Option =>
  new Option(
    "--encoder <name>",
    "a Hub name, a folder, a .pth file, or your own .js module (default: google/siglip2-base-patch16-224)",
  );
