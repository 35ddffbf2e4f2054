/**
 * Each is a file in `jobs/`. They are apart so that none holds up another, or the server. Those that compute for long
 * are nicer, so that they never keep a page waiting.
 */
export const ROLES = {
  media: { title: "The process that reads video", niceness: 0 },
  labels: { title: "The process that keeps labels", niceness: 0 },
  sets: { title: "The process that keeps reviews", niceness: 0 },
  decisions: { title: "The process that keeps decisions about privacy", niceness: 0 },
  runs: { title: "The process that scores runs", niceness: 0 },
  study: { title: "The process that computes answers", niceness: 0 },
  overview: { title: "The process that lists operations", niceness: 2 },
  models: { title: "The process that looks over the models", niceness: 2 },
  search: { title: "The process that finds moments", niceness: 5 },
  model: { title: "The model's process", niceness: 5 },
  classifier: { title: "The classifier's process", niceness: 10 },
  learning: { title: "The process that indexes, trains and predicts", niceness: 15 },
  privacy: { title: "The process that screens and copies recordings", niceness: 15 },
} as const;

export type Role = keyof typeof ROLES;
