import { valueKey } from "../hospital/values.js";
import { taskNamed } from "../spans/tasks.js";
import { nameKey } from "../tables/cells.js";

/** Equal for the names that readers take for one task, such as `Tools` and `instrument`. */
export const taskKey = (name: string): string => nameKey(taskNamed(name));

/** Equal for the names that readers take for one class, such as `Clip 1` and `clip1`. */
export const classKey = (name: string): string => valueKey(name);
