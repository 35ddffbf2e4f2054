// Shared between Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { addonPath, buildAddon, ensureAddon, findAddon, loadAddon, type AddonSpec } from "./addon.js";
export { buildOnce } from "./build-once.js";
export { digestJson } from "./digest.js";
export {
  checkChoice,
  checkInteger,
  fileError,
  hasCode,
  inputFault,
  invalidArgument,
  messageOf,
  some,
  systemCode,
} from "./errors.js";
export {
  cacheHome,
  cachePath,
  createAtomically,
  homePath,
  isAbsent,
  makePrivateFolder,
  namesIn,
  writeAtomically,
  writePrivately,
} from "./files.js";
export { idKey, idParts } from "./ids.js";
export { launchedAs, shareOf } from "./launcher.js";
export { withLock } from "./lock.js";
export {
  findProgram,
  installCommands,
  loadExeca,
  MissingPrograms,
  requirePrograms,
  runSetupStep,
  type Program,
} from "./programs.js";
export { keysAtHand, PseudonymKey, revealName, userKeyFile } from "./pseudonyms.js";
export { randomNormal, randomUniform, shuffled, type RandomKey } from "./random.js";
export * from "./bad-data.js";
export * from "./collections.js";
export * from "./file-format.js";
export * from "./journal.js";
export * from "./json.js";
export * from "./parallel.js";
export * from "./paths.js";
export * from "./sharded-journal.js";
export * from "./text.js";
