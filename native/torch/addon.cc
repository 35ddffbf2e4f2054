// The Node-API binding to libtorch. packages/engine-torch/src/addon.ts describes each function.
#include <cstdlib>

#include "binding.h"

namespace {

// oneDNN compiles code for each shape of product, and both it and libtorch keep the last 1,024. Every new length of
// prompt would add some MB. Neither cache can be sized through libtorch's interface, and a user's own value wins.
void BoundKernelCaches() {
  for (const char* name : {"ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"})
    setenv(name, "48", /*overwrite=*/0);
}

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  BoundKernelCaches();
  env.SetInstanceData(new surgkit::Handles());
  surgkit::ExportDevices(exports);
  surgkit::ExportDispatch(exports);
  surgkit::ExportStorage(exports);
  surgkit::ExportAutograd(exports);
  surgkit::ExportLending(exports);
  surgkit::ExportAttention(exports);
  surgkit::ExportDecoding(exports);
  surgkit::ExportLinear(exports);
  surgkit::ExportRanks(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(surgkit_torch, Init)
