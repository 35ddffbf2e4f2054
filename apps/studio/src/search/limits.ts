/** The page keeps to these too. */
export const SEARCH_LIMITS = {
  /** Of each kind, in one search. */
  examples: 100,
  /** In one result, or one reel. */
  moments: 500,
  reelMinutes: 60,
  /** The oldest gives way. */
  reels: 5,
};
