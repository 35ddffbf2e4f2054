// Shared with Surgkit's own packages, which version together. Nothing here is promised to other programs.
export { fitBinaryHead, type JudgedTrack } from "./learn/binary-head.js";
