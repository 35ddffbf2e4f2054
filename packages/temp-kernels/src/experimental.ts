// For authors of native kernels. Anything here, and the headers themselves, may change in any release.
import { fileURLToPath } from "node:url";

/** Holds `surgkit/kernel.h`, its two companions, and `surgkit/addon.cmake`. */
export const includeDirectory: string = fileURLToPath(new URL("../native/include", import.meta.url));
