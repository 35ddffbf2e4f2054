// The Node-API binding to libtorch. packages/engine-torch/src/addon.ts describes each function.
#include "binding.h"

namespace {

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  env.SetInstanceData(new surgkit::Handles());
  surgkit::ExportDevices(exports);
  surgkit::ExportDispatch(exports);
  surgkit::ExportStorage(exports);
  surgkit::ExportAutograd(exports);
  surgkit::ExportLending(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(surgkit_torch, Init)
