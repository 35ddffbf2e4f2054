import type { Finding } from "../records/codebook.js";

const criterion = (name: string, title: string, definition: string): Finding => ({
  name,
  title,
  definition,
  kind: "cvs",
  scale: ["not achieved", "achieved"],
  blankMeansAbsent: false,
});

/** The three criteria of the critical view of safety in cholecystectomy, in the order C1, C2, C3. */
export const CVS_FINDINGS: readonly Finding[] = [
  criterion(
    "two_structures",
    "two structures criterion",
    "Exactly two tubular structures, the cystic duct and the cystic artery, can be followed into the gallbladder.",
  ),
  criterion(
    "hepatocystic_triangle",
    "hepatocystic triangle criterion",
    "Fat and fibrous tissue have been cleared from the hepatocystic triangle, so that nothing can lie hidden in it.",
  ),
  criterion(
    "cystic_plate",
    "cystic plate criterion",
    "The lower part of the gallbladder has been freed from the liver bed, so that the cystic plate behind it shows.",
  ),
];
