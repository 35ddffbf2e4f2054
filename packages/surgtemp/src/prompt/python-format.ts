// Numbers and times, formatted as Python formatted them in the models' training prompts.
const SMALL = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");

/** As num2words, below a million. */
export function inWords(count: number): string {
  if (count < 20) return SMALL[count]!;
  if (count < 100) return TENS[Math.floor(count / 10) - 2]! + (count % 10 ? `-${inWords(count % 10)}` : "");
  const [unit, name] = count < 1000 ? [100, "hundred"] : [1000, "thousand"];
  const rest = count % unit;
  return `${inWords(Math.floor(count / unit))} ${name}` + (rest ? (rest < 100 ? " and " : ", ") + inWords(rest) : "");
}

/** Python rounds an exact tie to the even digit, and toFixed rounds it up. Only odd eighths are such ties. */
export function twoDecimals(seconds: number): string {
  return (seconds % 0.5 === 0.125 ? seconds - 0.005 : seconds).toFixed(2);
}

const twoDigits = (value: number): string => String(Math.floor(value)).padStart(2, "0");

/** Minutes go past 59. */
export function minutesAndSeconds(seconds: number): string {
  return `${twoDigits(seconds / 60)}:${twoDigits(seconds % 60)}`;
}

export function hoursMinutesAndSeconds(seconds: number): string {
  return `${Math.floor(seconds / 3600)}:${minutesAndSeconds(seconds % 3600)}`;
}
