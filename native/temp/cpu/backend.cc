// The CPU backend. One thread computes each sum, always in the same order, so the thread count never changes a result.
#include "backend.h"

#include <algorithm>

#include "cpu/simd.h"
#include "layout.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace surgkit::temp {
namespace {

struct SingleThreadTeam {
  int64_t first() const { return 0; }
  int64_t stride() const { return 1; }
  void Sync() const {}
  double Sum(double value) const { return value; }
  double Max(double value) const { return value; }
};

// A large output is freshly mapped, and faulting it in 4 KiB at a time takes longer than computing it.
void PreferHugePages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kHugePage = 2 << 20;
  const uintptr_t begin = (reinterpret_cast<uintptr_t>(memory) + kHugePage - 1) & ~(kHugePage - 1);
  const uintptr_t end = (reinterpret_cast<uintptr_t>(memory) + bytes) & ~(kHugePage - 1);
  // Only a hint: where it is refused, small pages give the same result.
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
}

template <class Element>
class CpuBackend final : public Backend {
 public:
  CpuBackend(const SurgkitContext& context, const RowKernels<Element>& rows) : context_(context), rows_(rows) {}

  void Clear(void* target, size_t bytes) override { memset(target, 0, bytes); }
  void Upload(void* target, const void* host, size_t bytes) override { memcpy(target, host, bytes); }
  void Download(void* host, const void* source, size_t bytes) override { memcpy(host, source, bytes); }

  void Run(Step step, const Problem& p) override {
    ParallelFor(TeamCount(step, p), p.width, [&](int64_t index) { RunStep(SingleThreadTeam{}, step, p, index); });
  }

  int64_t ScanParts(const Problem&) const override { return 1; }

  void ScanVisual(const Problem& p) override {
    ParallelFor(p.frames, p.patches * p.width, [&](int64_t frame) {
      rows_.scan(Row(p, p.visual, frame * p.patches), p.patches, p.width, p.query, p.moments + frame * p.patches,
                 p.frame_means + frame * p.width);
    });
  }

  void AssembleMemory(const Problem& p) override {
    PreferHugePages(p.memory, Bytes(p, MemoryTokens(p)));
    ParallelFor(MemoryTokens(p), p.width, [&](int64_t token) {
      const auto source = SourceOf<Element>(p, token);
      if (source.mean) {
        rows_.scale_floats(source.mean, source.weight, p.width, Row(p, p.memory, token));
      } else {
        rows_.scale(source.elements, source.weight, p.width, Row(p, p.memory, token));
      }
    });
  }

  void ProjectMemoryGradient(const Problem& p) override {
    ParallelFor(MemoryTokens(p), p.width, [&](int64_t token) {
      const auto source = SourceOf<Element>(p, token);
      const Element* upstream = Row(p, p.grad.memory, token);
      p.grad.token_weights[token] = source.mean ? rows_.dot_floats(upstream, source.mean, p.width)
                                                : rows_.dot(upstream, source.elements, p.width);
    });
  }

  void DifferentiateVisual(const Problem& p) override {
    PreferHugePages(p.grad.visual, Bytes(p, p.frames * p.patches));
    ParallelFor(p.frames, p.patches * p.width, [&](int64_t frame) {
      float* query_gradient = p.grad.query_by_frame + frame * p.width;
      std::fill_n(query_gradient, p.width, 0.0f);
      const auto temporal = TemporalTerm<Element>(p, frame);
      for (int64_t i = 0; i < p.patches; ++i) {
        const Element* patch = Row(p, p.visual, frame * p.patches + i);
        const CosineGradient along = DifferentiatePatchScore(p, frame, i);
        const auto spatial = SpatialTerm<Element>(p, frame, i);
        // An absent term has weight 0 and reads the patch again, which is in the cache, so that one loop serves all.
        rows_.differentiate({patch, p.query, spatial.gradient ? spatial.gradient : patch,
                             temporal.gradient ? temporal.gradient : patch, along.other, along.self, spatial.weight,
                             temporal.weight, Row(p, p.grad.visual, frame * p.patches + i), query_gradient},
                            p.width);
      }
    });
  }

 private:
  static const Element* Row(const Problem& p, const void* rows, int64_t row) {
    return static_cast<const Element*>(rows) + row * p.width;
  }
  static Element* Row(const Problem& p, void* rows, int64_t row) { return static_cast<Element*>(rows) + row * p.width; }
  static size_t Bytes(const Problem& p, int64_t rows) { return static_cast<size_t>(rows * p.width) * sizeof(Element); }

  template <class Body>
  void ParallelFor(int64_t count, int64_t elements_per_item, Body body) const {
    // Less than this is done sooner than another thread wakes.
    constexpr int64_t kLeastElements = 1 << 15;
    const SurgkitRangeTask task = [](void* closure, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) (*static_cast<Body*>(closure))(i);
    };
    const int64_t grain = CeilDivide(kLeastElements, std::max<int64_t>(elements_per_item, 1));
    context_.parallel_for(context_.user, count, grain, task, &body);
  }

  const SurgkitContext& context_;
  const RowKernels<Element>& rows_;
};

}  // namespace

std::unique_ptr<Backend> MakeCpuBackend(const SurgkitContext& context, bool bfloat16, const std::string& simd) {
  const SimdPath& path = FindSimdPath(simd);
  if (bfloat16) return std::make_unique<CpuBackend<Bfloat16>>(context, path.bfloat16);
  return std::make_unique<CpuBackend<float>>(context, path.float32);
}

}  // namespace surgkit::temp
