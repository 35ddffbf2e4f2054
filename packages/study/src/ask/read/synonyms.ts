// What surgeons call the usual instruments and phases. A department adds its own words in its codebook.

/** Each line gives names that mean one thing and, after a colon, looser words that may stand for it. */
function groups(text: string): { names: string[]; looser: string[] }[] {
  return text
    .trim()
    .split("\n")
    .map((line) => {
      const [names, looser = []] = line.split(":").map((part) => part.split(",").map((name) => name.trim()));
      return { names: names!, looser };
    });
}

export const INSTRUMENTS = groups(`
  grasper, grasping forceps, grasper forceps: forceps
  bipolar, bipolar forceps, bipolar cautery, bipolar diathermy, bipolar coagulator, bipolar grasper: forceps
  hook, hook cautery, hook diathermy, hook electrode, hook electrocautery, monopolar hook, l hook, hook dissector, electrocautery hook, j hook
  scissors, shears, endoshears, endoscissors, endo scissors
  clipper, clip applier, clip applicator, clip applyer, clip forceps: applier
  irrigator, suction irrigator, suction irrigation, irrigator aspirator, suction device, irrigation device: suction, irrigation, irrigate, sucker, aspirator
  specimen bag, retrieval bag, endobag, endo bag, endocatch, endo catch, extraction bag, specimen pouch, retrieval pouch: bag, pouch
  stapler, endo stapler, linear stapler
  needle holder, needle driver
  harmonic, harmonic scalpel, ultrasonic shears, ultrasonic dissector
  vessel sealer, ligasure
  maryland, maryland dissector, maryland forceps: dissector
  trocar, port
  retractor, liver retractor
  gauze, swab, sponge
  scalpel, knife
  needle
  suture
  endoloop
  drain
  catheter
  clamp
  mesh
`);

export const STAGES = groups(`
  preparation, prep: prepare, preparing, preparatory, setup, set up
  calot triangle dissection, calot dissection, hepatocystic triangle dissection: calot, calot triangle, triangle dissection, hepatocystic dissection, hepatocystic triangle, ctd
  clipping cutting, clipping division: clip divide, clipping dividing
  gallbladder dissection: gallbladder dissected, liver bed dissection, gallbladder bed dissection, gallbladder dissection off liver bed, gallbladder dissection from liver bed, gallbladder dissection off liver, gallbladder dissection from liver, taking gallbladder off liver bed, taking gallbladder off liver
  gallbladder packaging, gallbladder packing: gallbladder packaged, gallbladder bagged, specimen bagged, packing, bagging, gallbladder bagging, specimen bagging, specimen packaging, specimen packing
  cleaning coagulation: cleanup, clean up, cleaning up, coag, cleaning coag, cleanup coagulation, cleanup coag, cleaning haemostasis, cleaning hemostasis, clean coag
  gallbladder retraction, gallbladder extraction: gallbladder extracted, extraction, retrieval, gallbladder retrieval, specimen extraction, specimen retrieval
`);

export const EVENTS = groups(`
  bleeding, haemorrhage, hemorrhage, bleed
  bile spillage, bile spill
  perforation
  smoke
  conversion
  injury
  complication
  cholangiogram, cholangiography
`);

/** Other names of the usual tasks. They yield to a task that has the name as its own. */
export const TASK_WORDS = {
  stage: ["phase", "step", "stage", "part"],
  instrument: ["instrument", "tool", "device"],
};

/** Words that are written in more than one way, in questions and in labels. */
export const SPELLINGS = new Map([
  ["gb", "gallbladder"],
  ["gall bladder", "gallbladder"],
  ["carlot", "calot"],
  ["calots", "calot"],
  ["bi polar", "bipolar"],
  ["instr", "instrument"],
  ...Object.entries({
    teh: "the",
    hte: "the",
    wat: "what",
    wht: "what",
    wich: "which",
    wen: "when",
    whn: "when",
    hw: "how",
    hwo: "how",
  }),
  ...Object.entries({
    lng: "long",
    mny: "many",
    wsa: "was",
    wuz: "was",
    usd: "used",
    u: "you",
    r: "are",
    aftr: "after",
    frist: "first",
  }),
]);
