import fc from "fast-check";

// Property tests draw the same cases on every run. Set SURGKIT_TEST_SEED to explore others.
fc.configureGlobal({ seed: Number(process.env.SURGKIT_TEST_SEED ?? 1) });
