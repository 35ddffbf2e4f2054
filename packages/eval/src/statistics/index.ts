export { bootstrap, type BootstrapResult, type Interval, type ResampleOptions } from "./bootstrap.js";
export { kendallW } from "./kendall.js";
export { comparePaired, type PairedResult, type PairedScore } from "./paired.js";
export type { AdditiveStatistic, Scores, Statistic } from "./statistic.js";
export type { Spread } from "./summary.js";
