// The words that Stanford's tokenizer (CoreNLP 3.4.1) treats specially, as found by running it on a dictionary.

/** A pattern for any of the words, in any case, longest first. */
export function anyOf(list: string): string {
  const patterns = list
    .split(/\s+/)
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`).replaceAll(".", "\\."));
  return `(?:${patterns.join("|")})`;
}

/** These keep their full stop, unless a word is joined to it. */
export const LEADING_ABBREVIATION = `(?:${anyOf(`a.k.a adj adm adv alex assoc asst atty attys ave brig capt cf cie cmdr col
  comdr cpl dept det dr drs elec ens ft gen gov govs hon insp invt jos lieut lt maj messrs mlle mme mr mrs ms msgr mt natl
  pfc ph pres prof profs pvt rep reps rev sen sens sfc sgt spc st ste supt supts treas vs wm`)}|[Mm][ft]g)`;

/** These keep it even when one letter is joined to it. A capital here must be written as one. */
export const TRAILING_ABBREVIATION = `(?:${anyOf(`jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thurs fri
  al ala ariz Ark Az calif colo conn ct dak Del fla ga Ill ind kan kans ky La Mass md mich minn Miss mo mont neb nev okla
  Ore Pa penn tenn Tex va vt Wash wis wisc wyo assn bancorp bhd bldg blvd bros co corp cos ed.d esq est etc ext inc intl
  jr ltd ph.d plc rd rt seq sq sr sys tel univ`)}|[Pp]p?t[ey]s?)`;

/** These keep it before a number. */
export const NUMBERING_ABBREVIATION = anyOf("art ca fig figs no nos op pp prop");

/** After a single letter and a full stop, these show that a sentence has ended. */
export const SENTENCE_OPENER =
  anyOf(`A About According Additionally After An As At But Earlier He Her Here However If In
  It Last Many More Mr. Ms. Now Once One Other Our She Since So Some Such That The Their Then There These They This We What
  When While Yet You`);

export const FILE_EXTENSION =
  anyOf(`bat bmp c cgi class cpp dll doc docx exe gif gz h htm html jar java jpeg jpg mov mp3
  pdf php pl png ppt ps py sql tar txt wav x xml zip`);
