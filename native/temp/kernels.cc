// Each kernel binds its arguments, which checks them, and then runs a list of stages on whichever backend has them.
#include "kernels.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "layout.h"
#include "session.h"

namespace surgkit::temp {
namespace {

Shape PatchShape(const Problem& p) { return {p.frames, p.rows, p.columns}; }
Shape VisualShape(const Problem& p) { return {p.frames, p.rows, p.columns, p.width}; }

void BindVisual(Session& s, Problem& p) {
  const Shape shape = s.Sizes("visual", {"frames", "rows", "columns", "width"});
  p.frames = shape[0];
  p.rows = shape[1];
  p.columns = shape[2];
  p.width = shape[3];
  p.patches = p.rows * p.columns;
  p.visual = s.Elements("visual", shape);
}

void BindText(Session& s, Problem& p) {
  p.text_tokens = s.Sizes("text", {"tokens", "width"})[0];
  p.text = s.Elements("text", {p.text_tokens, p.width});
}

void BindSeparators(Session& s, Problem& p) {
  p.grid_separator = s.Elements("separators.grid", {p.width});
  p.frame_separator = s.Elements("separators.frame", {p.width});
}

void BindScores(Session& s, Problem& p) {
  p.patch_scores = s.Floats("patchScores", PatchShape(p));
  p.frame_scores = s.Floats("frameScores", {p.frames});
}

// What the fused forward pass saves besides the scores.
void BindSaved(Session& s, Problem& p) {
  p.patch_norms = s.Floats("patchNorms", PatchShape(p));
  p.frame_means = s.Floats("frameMeans", {p.frames, p.width});
}

void BindNoise(Session& s, Problem& p) {
  p.logits = s.Scratch<double>(p.frames);
  if (p.options.noise == Noise::kNone) return;
  const std::vector<double>& gumbel = s.call().gumbel;
  const bool finite = std::all_of(gumbel.begin(), gumbel.end(), [](double draw) { return std::isfinite(draw); });
  if (static_cast<int64_t>(gumbel.size()) != p.frames || !finite || !(p.options.temperature > 0)) {
    throw std::invalid_argument("noise needs a positive temperature and one finite draw for each frame.");
  }
  p.gumbel = s.Upload(gumbel);
}

int32_t* BindGivenFrames(Session& s, Problem& p) {
  const std::vector<int32_t>& frames = s.call().frames;
  const std::set<int32_t> distinct(frames.begin(), frames.end());
  if (frames.empty() || distinct.size() != frames.size() || *distinct.begin() < 0 || *distinct.rbegin() >= p.frames) {
    throw std::invalid_argument("selected must hold distinct frames from 0 to " + std::to_string(p.frames - 1) + ".");
  }
  p.top_k = static_cast<int64_t>(frames.size());
  return s.Upload(frames);
}

void BindChoice(Session& s, Problem& p) {
  BindNoise(s, p);
  if (p.options.choice == Choice::kGiven) {
    p.candidates = BindGivenFrames(s, p);
    return;
  }
  p.top_k = s.call().top_k;
  if (p.top_k < 1 || p.top_k > p.frames) throw std::invalid_argument("topK must be from 1 to the number of frames.");
  p.candidates = s.Scratch<int32_t>(p.top_k);
}

void BindMemoryGradient(Session& s, Problem& p) {
  p.selected = BindGivenFrames(s, p);
  p.grad.memory = s.Elements("upstream.memory", {MemoryTokens(p), p.width});
  p.grad.visual = s.Elements("grad.visual", VisualShape(p));
  p.grad.grid_separator = s.Elements("grad.separators.grid", {p.width});
  p.grad.frame_separator = s.Elements("grad.separators.frame", {p.width});
}

void BindSimilarityGradient(Session& s, Problem& p) {
  p.grad.upstream_patch_scores = s.OptionalFloats("upstream.patchScores", PatchShape(p));
  p.grad.upstream_frame_scores = s.OptionalFloats("upstream.frameScores", {p.frames});
  p.grad.patch_scores = s.Scratch<float>(p.frames * p.patches);
  p.grad.frame_scores = s.Scratch<float>(p.frames);
  p.grad.visual = s.Elements("grad.visual", VisualShape(p));
  p.grad.text = s.Elements("grad.text", {p.text_tokens, p.width});
}

void MakeQuery(Session& s, Problem& p) {
  p.query = s.Scratch<float>(p.width);
  if (p.text) {
    p.text_norms = s.Scratch<float>(p.text_tokens);
    s.Run(Step::kMeasureText);
  }
  s.Run(Step::kAverageText);
}

void Scan(Session& s, Problem& p) {
  MakeQuery(s, p);
  if (!p.frame_means) p.frame_means = s.Scratch<float>(p.frames * p.width);
  if (!p.patch_norms) p.patch_norms = s.Scratch<float>(p.frames * p.patches);
  p.parts = s.backend().ScanParts(p);
  p.moments = s.Scratch<Moments>(p.frames * p.parts * p.patches);
  s.backend().ScanVisual(p);
  s.Run(Step::kScoreFrame);
}

void Weigh(Session& s, Problem& p) {
  p.patch_weights = s.Scratch<float>(p.top_k * p.patches);
  p.frame_weights = s.Scratch<float>(p.frames);
  s.Run(Step::kWeighTokens);
}

void DifferentiateMemory(Session& s, Problem& p) {
  Weigh(s, p);
  p.slots = s.Scratch<int32_t>(p.frames);
  p.grad.token_weights = s.Scratch<float>(MemoryTokens(p));
  s.backend().ProjectMemoryGradient(p);
  s.Run(Step::kDifferentiateSeparators);
  s.Run(Step::kDifferentiateWeights);
}

void DifferentiateInputs(Session& s, Problem& p) {
  p.grad.query_by_frame = s.Scratch<float>(p.frames * p.width);
  s.backend().DifferentiateVisual(p);
  if (!p.text) return;
  p.grad.query = s.Scratch<float>(p.width);
  s.Run(Step::kSumQueryGradient);
  s.Run(Step::kDifferentiateText);
}

Selection Similarity(const Call& call, const SurgkitContext& context) {
  Session s(call, context, "visual");
  Problem& p = s.problem;
  BindVisual(s, p);
  BindText(s, p);
  BindScores(s, p);
  s.Begin();
  Scan(s, p);
  return s.Finish();
}

Selection SimilarityBackward(const Call& call, const SurgkitContext& context) {
  Session s(call, context, "visual");
  Problem& p = s.problem;
  BindVisual(s, p);
  BindText(s, p);
  BindSimilarityGradient(s, p);
  p.patch_scores = s.Scratch<float>(p.frames * p.patches);
  p.frame_scores = s.Scratch<float>(p.frames);
  s.Begin();
  Scan(s, p);
  s.Run(Step::kSeedScoreGradients);
  DifferentiateInputs(s, p);
  return s.Finish();
}

Selection TopK(const Call& call, const SurgkitContext& context) {
  Session s(call, context, "frameScores");
  Problem& p = s.problem;
  p.frames = s.Sizes("frameScores", {"frames"})[0];
  p.frame_scores = s.Floats("frameScores", {p.frames});
  p.probabilities = s.Floats("probabilities", {p.frames});
  BindChoice(s, p);
  s.Begin(p.top_k);
  s.Run(Step::kSelectFrames);
  return s.Finish();
}

Selection TopKBackward(const Call& call, const SurgkitContext& context) {
  Session s(call, context, "frameScores");
  Problem& p = s.problem;
  p.frames = s.Sizes("frameScores", {"frames"})[0];
  p.frame_scores = s.Floats("frameScores", {p.frames});
  p.grad.probabilities = s.Floats("upstream.probabilities", {p.frames});
  p.grad.frame_scores = s.Floats("grad.frameScores", {p.frames});
  p.probabilities = s.Scratch<float>(p.frames);
  BindNoise(s, p);
  s.Begin();
  s.Run(Step::kSeedScoreGradients);
  s.Run(Step::kDifferentiateSelection);
  return s.Finish();
}

Selection Pyramid(const Call& call, const SurgkitContext& context) {
  Session s(call, context, "visual");
  Problem& p = s.problem;
  BindVisual(s, p);
  BindSeparators(s, p);
  BindScores(s, p);
  p.selected = BindGivenFrames(s, p);
  p.memory = s.Elements("memory", {MemoryTokens(p), p.width});
  s.Begin();
  s.Run(Step::kCheckScores);
  Scan(s, p);
  Weigh(s, p);
  s.backend().AssembleMemory(p);
  return s.Finish();
}

Selection PyramidBackward(const Call& call, const SurgkitContext& context) {
  Session s(call, context, "visual");
  Problem& p = s.problem;
  BindVisual(s, p);
  BindSeparators(s, p);
  BindScores(s, p);
  BindMemoryGradient(s, p);
  p.grad.patch_scores = s.Floats("grad.patchScores", PatchShape(p));
  p.grad.frame_scores = s.Floats("grad.frameScores", {p.frames});
  p.grad.gates = s.Floats("grad.gates", {p.frames});
  s.Begin();
  s.Run(Step::kCheckScores);
  Scan(s, p);
  s.Run(Step::kSeedScoreGradients);
  DifferentiateMemory(s, p);
  DifferentiateInputs(s, p);
  return s.Finish();
}

// Reads the visual tensor once, and the selected frames once more. Without `memory` it only prepares a backward pass.
Selection Fused(const Call& call, const SurgkitContext& context) {
  Session s(call, context, "visual");
  Problem& p = s.problem;
  BindVisual(s, p);
  BindText(s, p);
  BindSeparators(s, p);
  BindScores(s, p);
  BindSaved(s, p);
  BindChoice(s, p);
  if (s.Has("memory")) p.memory = s.Elements("memory", {MemoryTokens(p), p.width});
  s.Begin(p.top_k);
  Scan(s, p);
  s.Run(Step::kSelectFrames);
  if (p.memory) {
    Weigh(s, p);
    s.backend().AssembleMemory(p);
  }
  return s.Finish();
}

// Reads the visual tensor once, and the selected frames once more.
Selection FusedBackward(const Call& call, const SurgkitContext& context) {
  Session s(call, context, "visual");
  Problem& p = s.problem;
  BindVisual(s, p);
  BindText(s, p);
  BindSeparators(s, p);
  BindScores(s, p);
  BindSaved(s, p);
  BindMemoryGradient(s, p);
  BindSimilarityGradient(s, p);
  p.grad.gates = s.Scratch<float>(p.frames);
  if (p.options.straight_through) {
    // The gate is 1 + s - stop_gradient(s), so its gradient is that of the probability s.
    BindNoise(s, p);
    p.probabilities = s.Scratch<float>(p.frames);
    p.grad.probabilities = p.grad.gates;
  }
  s.Begin();
  MakeQuery(s, p);
  s.Run(Step::kSeedScoreGradients);
  DifferentiateMemory(s, p);
  if (p.options.straight_through) s.Run(Step::kDifferentiateSelection);
  DifferentiateInputs(s, p);
  return s.Finish();
}

}  // namespace

const std::array<Kernel, 8> kKernels = {{
    {"cosineSimilarity", Similarity},
    {"cosineSimilarityBackward", SimilarityBackward},
    {"gumbelTopK", TopK},
    {"gumbelTopKBackward", TopKBackward},
    {"assemblePyramid", Pyramid},
    {"assemblePyramidBackward", PyramidBackward},
    {"temp", Fused},
    {"tempBackward", FusedBackward},
}};

}  // namespace surgkit::temp
