// Shared between Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { addonPath, buildAddon, ensureAddon, findAddon, loadAddon, type AddonSpec } from "./addon.js";
export { buildOnce } from "./build-once.js";
export { digestJson } from "./digest.js";
export { checkChoice, checkInteger, fileError, invalidArgument, messageOf, some, systemCode } from "./errors.js";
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
export { groupBy } from "./group.js";
export { idKey, idParts } from "./ids.js";
export { launchedAs, shareOf } from "./launcher.js";
export { withLock } from "./lock.js";
export {
  findProgram,
  installCommands,
  MissingPrograms,
  requirePrograms,
  runSetupStep,
  type Program,
} from "./programs.js";
export { keysAtHand, PseudonymKey, revealName, userKeyFile } from "./pseudonyms.js";
export { Queue } from "./queue.js";
export { randomNormal, randomUniform, shuffled, type RandomKey } from "./random.js";
export { formatBytes, formatDuration } from "./task.js";
