#include "cpu/simd.h"

#include <stdexcept>

namespace surgkit::temp {
namespace {

std::vector<const SimdPath*> Supported() {
  std::vector<const SimdPath*> paths;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) paths.push_back(&kAvx512Path);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) paths.push_back(&kAvx2Path);
#elif defined(__aarch64__)
  paths.push_back(&kNeonPath);
#endif
  paths.push_back(&kPortablePath);
  return paths;
}

}  // namespace

std::vector<std::string> SupportedSimdPaths() {
  std::vector<std::string> names;
  for (const SimdPath* path : Supported()) names.emplace_back(path->name);
  return names;
}

const SimdPath& FindSimdPath(const std::string& name) {
  for (const SimdPath* path : Supported()) {
    if (name.empty() || name == path->name) return *path;
  }
  throw std::invalid_argument("this processor has no SIMD path named \"" + name + "\".");
}

}  // namespace surgkit::temp
