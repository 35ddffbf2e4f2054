// Chooses a SIMD path at run time.
#pragma once

#include <string>
#include <vector>

#include "cpu/rows.h"

namespace surgkit::temp {

// The names of the paths that this processor can run, best first.
std::vector<std::string> SupportedSimdPaths();

// The supported path of that name, or the best one if the name is empty.
const SimdPath& FindSimdPath(const std::string& name);

}  // namespace surgkit::temp
