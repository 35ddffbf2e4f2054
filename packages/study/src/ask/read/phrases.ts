// The words that questions are made of, besides names and numbers. A word that is not here is never passed over.

/** By their meaning. A key of several tags stands for all of them. */
const PHRASES = {
  // What is asked for.
  what: "what, whats, which, wat, wht, wich, name, list, list of, names of, enumerate",
  when: `when, whens, wen, whn, what time, which time, what times, what point, which point, what moment, what minute, which minute,
    what second, timestamp, timestamps, time stamp, timecode, time point, timepoint, timing, how far in, how far into, how early,
    how long into, how many minutes into, how many minutes in, how many seconds into, where in the video, where in the recording`,
  "when end": "until when, till when, til when, up to when, until what time, till what time, up to what point",
  "when start": "since when, from when, from what time, from what point",
  long: `how long, howlong, hw long, how lng, duration, durations, dur, length, lengths, how much time, amount of time, length of time,
    how many minutes, how many mins, how many min, how many seconds, how many secs, number of seconds, number of minutes, time spent,
    time taken, elapsed time, time elapsed, total time, overall time, cumulative time, in seconds, in minutes, in secs, in mins,
    in sec, in min, in s, runtime, running time`,
  often: "how often, how frequently, frequency, count, counts, tally, times, often, frequently, occasions",
  many: "how many, hw many, number of, no of, num, num of, nr of, #, # of, count of, number",
  share: "percent, percentage, %, pct, proportion, fraction, share, portion",
  much: "how much",
  order: `order, sequence, ordering, chronology, chronological, chronologically, chronological order, progression, timeline, workflow,
    first to last, from first to last`,
  time: "time",
  moment:
    "time when, time that, time at which, time where, point when, point where, point at which, moment, moment when",

  // Which stretch or class.
  start:
    "start, starts, started, starting, begin, begins, began, begun, beginning, onset, commence, commenced, commences, kick off, kicks off",
  enter: `enter, enters, entered, entry, introduced, introduce, introduction, inserted, insert, insertion, come in, comes in, came in,
    go in, goes in, went in, brought in, bring in, picked up, pick up, move on to, moved on to, move to, moved to, switch to, switched to`,
  end: `end, ends, ended, ending, finish, finishes, finished, finishing, stop, stops, stopped, complete, completed, completion, conclude,
    concluded, wrap up, wrapped up, done with, finish up`,
  leave: `leave, leaves, left the, disappear, disappears, disappeared, exit, exits, withdrawn, removed, taken out, come out, comes out,
    came out, put away`,
  done: "done, over",
  first: "first, earliest, initial, initially, opening",
  last: "last, final, finally, latest, closing",
  longest: "longest, lengthiest, slowest, max, maximum, biggest, most time consuming",
  shortest: "shortest, briefest, quickest, fastest, minimum, smallest",
  most: "most, mostly, mainly, dominant, predominant",
  least: "least, fewest",
  more: "more, longer, slower, greater",
  less: "less, shorter, quicker, faster, fewer, briefer",
  than: "than, compared to, compared with",
  above: "exceed, exceeds, exceeded, >",
  below: "under, <",
  "at-least": "at least",
  "at-most": "at most, no more than, no longer than",
  mean: "average, mean, avg",
  stretch: `stretch, stretches, span, spans, episode, episodes, period, periods, bout, bouts, spell, spells, interval, intervals, segment,
    segments, appearance, appearances, occurrence, occurrences, instance, instances, stint, stints, sighting, sightings, burst, bursts,
    block, blocks, occasion, continuous, continuously, uninterrupted, unbroken, consecutive, single, in one go, in a row, at a stretch,
    at a time, nonstop, non stop, without a break, without interruption, runs of, run of`,
  gap: "gap, gaps, pause, pauses, break, breaks",
  again:
    "again, return, returned, returns, come back, came back, comes back, reappear, reappears, reappeared, repeated, recur, revisited",

  // Logic.
  not: "not, never, no, none, neither, nor, zero, unused, skip, skipped, omit, omitted, left out",
  away: `absent, absence, missing, out of view, out of sight, out of frame, out of the frame, out of the picture, out of the field,
    off screen, offscreen, off the screen, off camera, invisible`,
  without: "without, w / o, manage without, managed without, get by without, got by without",
  ever: "ever, at any point, at some point, at any time, at any stage, at any moment, anytime, at some time, sometimes",
  always:
    "always, all the time, the whole time, the entire time, constantly, at all times, from start to finish, all the way through",
  whole: "whole, entire, full, all of",
  throughout: "throughout",
  every: "all, every, each, per",
  other: "other, else",
  together:
    "together, simultaneously, at the same time, at once, concurrently, overlap, overlapped, overlapping, overlaps, simultaneous",
  with: "with, w /, alongside, along with, together with, at the same time as, overlap with, overlapped with",
  and: "and, &, +, plus, as well as",
  or: "or, vs, versus, /",
  total:
    "total, in total, overall, altogether, combined, in all, cumulative, cumulatively, sum, all together, all told, summed, added up",

  // Scopes.
  during: "during, in, within, inside, over the course of, in the course of, across, durin, dring",
  while: "while, whilst",
  outside: "outside, outside of, except, except in, except during, excluding, apart from, other than, besides",
  before:
    "before, b 4, prior to, earlier than, ahead of, pre, precede, precedes, preceded, preceding, previous, beforehand",
  after:
    "after, since, following, later than, post, past, beyond, follow, follows, followed, next, afterwards, subsequent, once the",
  "directly before": "followed by",
  "directly after": "preceded by",
  directly: "directly, immediately",
  between: "between, btw, btwn, b / w",
  from: "from",
  until: "to, until, till, til, up to, up until, through, thru, -",
  by: "by",
  at: "at, @, around, at about, at around, t =",
  into: "into",
  mark: "mark",
  onwards: "onwards, onward",
  half: "half",
  halfway: "halfway, half way, midway, midpoint, halfway point, halfway through, midway through",
  then: "then, at that point, at that time, at that moment, at this point, at the time, during that time, in that time",

  // What a question is about, and how it holds.
  operation: `operation, op, case, surgery, procedure, video, vid, recording, footage, operative, operating, cholecystectomy, lap chole,
    chole, thing`,
  it: "it, its, that, them, those, that one, this one",
  use: `use, used, uses, using, usage, in use, employed, utilised, utilized, need, needed, required, require, involved, involve, involves,
    in play, make use of, made use of`,
  see: `see, seen, saw, visible, visibility, in view, into view, on screen, onscreen, on the screen, in frame, in the frame, in the picture,
    in sight, in shot, in the field, in the field of view, on camera, in the image, in the scene, screen, view, the picture, the frame,
    the field, sight, spotted, shown, detected, observed`,
  appear:
    "appear, appears, appeared, appearing, show up, shows up, showed up, turn up, turns up, pop up, pops up, make an appearance",
  occur: `occur, occurs, occurred, occurring, happen, happens, happened, happening, take place, takes place, took place, taking place,
    going on, go on, goes on, went on, under way, underway, ongoing, in progress, doing, performed, perform, carried out, present,
    presence, come, comes, came, go, went, take, takes, took, taken, take up, took up, takes up, spend, spent, spending, lasted, lasts,
    lasting, run, runs, ran, running, labelled, labeled, annotated, recorded, include, includes, included, contain, contains, feature,
    features, featured, stay, stayed, stays, remain, remained, current, get, got, gets, elapsed, passed, go through, went through`,
  reach: "reach, reached, get to, got to",
  of: "of",
  for: "for, on",
  aux: "is, was, were, are, did, does, do, has, have, had, whether, if, any, is it true that, true or false, can you confirm, confirm",
  also: "what about, how about, same for, same question for, same with, same thing for, likewise, and for, and what about",
  filler: `the, a, an, this, there, here, we, they, i, you, he, she, me, us, my, our, their, surgeon, surgeons, team, be, been, being, please,
    pls, plz, thanks, thx, hi, hey, ok, okay, so, um, well, now, quick question, tell, give, show, find, can you, could you, would you, can u,
    do you know, let me know, remind me, i want to know, i would like to know, i need to know, i wonder, check, exactly, precisely, roughly,
    approximately, approx, about, actually, really, even, very, at all, still, already, yet, also, both, either, different, distinct,
    separate, unique, types of, kinds of, type of, kind of, surgical, laparoscopic, just, it take to, it take for, yes or no, y / n`,
} as const;

type Split<Text> = Text extends `${infer Head} ${infer Rest}` ? Head | Split<Rest> : Text;
export type WordTag = Split<keyof typeof PHRASES>;

/** Phrases whose words would mean something else apart, or nothing. */
const COMPOUNDS: Record<string, readonly WordTag[]> = {
  "right before": ["directly", "before"],
  "just before": ["directly", "before"],
  "straight before": ["directly", "before"],
  "right after": ["directly", "after"],
  "just after": ["directly", "after"],
  "straight after": ["directly", "after"],
  "right at": ["at"],
  "longest run": ["longest", "stretch"],
  "shortest run": ["shortest", "stretch"],
  "screen time": ["see", "time"],
  "it take to get to": ["until"],
  "it take to reach": ["until"],
  "it take until": ["until"],
  "can you see": ["aux", "see"],
  "can we see": ["aux", "see"],
  "can i see": ["aux", "see"],
  "can be seen": ["see"],
  "to appear": ["appear"],
  "to show up": ["appear"],
  "to be used": ["use"],
  "to be seen": ["see"],
  "to occur": ["occur"],
  "to happen": ["occur"],
  "to enter": ["enter"],
  "to come in": ["enter"],
  "to complete": ["occur"],
};

export const MEANINGS = new Map<string, readonly WordTag[]>([
  ...Object.entries(PHRASES).flatMap(([tags, phrases]) =>
    phrases.split(",").map((phrase) => [phrase.trim().replace(/\s+/g, " "), tags.split(" ") as WordTag[]] as const),
  ),
  ...Object.entries(COMPOUNDS),
]);
