/** Each metric's name in a sentence, and its group and heading in a table, in the order of a table's columns. */
export const METRICS: Record<string, readonly [name: string, group: string, heading: string]> = {
  correctness: ["Correctness", "Judge", "Correct"],
  relevance: ["Relevance", "Judge", "Relevant"],
  linguisticQuality: ["Linguistic quality", "Judge", "Language"],
  judgeMean: ["The judge's mean", "Judge", "Mean"],
  judgedRate: ["The share judged", "Judge", "Scored %"],
  bleu: ["BLEU", "Overlap", "BLEU"],
  meteor: ["METEOR", "Overlap", "METEOR"],
  rougeL: ["ROUGE-L", "Overlap", "ROUGE-L"],
  cider: ["CIDEr", "Overlap", "CIDEr"],
  answerBleu: ["Per-answer BLEU", "Overlap", "Per-answer BLEU"],
  sacreBleu: ["sacreBLEU", "Overlap", "sacreBLEU"],
  cvsBalancedAccuracy: ["CVS balanced accuracy", "CVS", "bAcc"],
  cvsAnswerRate: ["CVS answer rate", "CVS", "Answered %"],
  assessmentF1: ["Assessment F1", "Assessments", "F1"],
  assessmentAnswerRate: ["Assessment answer rate", "Assessments", "Answered %"],
  timelineAccuracy: ["Timeline accuracy", "Strict", "Accuracy"],
  timelineJaccard: ["Timeline Jaccard", "Strict", "Jaccard"],
  relaxedAccuracy: ["Relaxed accuracy", "Relaxed", "Accuracy"],
  relaxedJaccard: ["Relaxed Jaccard", "Relaxed", "Jaccard"],
  editScore: ["Edit score", "Segments", "Edit"],
  segmentF1At10: ["Segment F1 at 10%", "Segments", "F1@10"],
  segmentF1At25: ["Segment F1 at 25%", "Segments", "F1@25"],
  segmentF1At50: ["Segment F1 at 50%", "Segments", "F1@50"],
  top1: ["Top-1", "Per clip", "Top-1"],
  top3: ["Top-3", "Per clip", "Top-3"],
  balancedAccuracy: ["Balanced accuracy", "All labels", "bAcc"],
  answerRate: ["Answer rate", "All labels", "Answered %"],
  macroPrecision: ["Macro precision", "All labels", "Precision"],
  macroRecall: ["Macro recall", "All labels", "Recall"],
  macroF1: ["Macro F1", "All labels", "Macro F1"],
  meanAveragePrecision: ["Mean average precision", "Ranking", "mAP"],
  meanAuc: ["Mean AUC", "Ranking", "AUC"],
};

/** Those that take each operation as a whole, and so are not pooled over rows. */
export const isOfTimeline = (metric: string): boolean =>
  ["Strict", "Relaxed", "Segments"].includes(METRICS[metric]![1]);

export const nameOf = (metric: string): string => METRICS[metric]?.[0] ?? metric;
