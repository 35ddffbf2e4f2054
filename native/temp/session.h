// One call's checked arguments, scratch memory and backend.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend.h"
#include "kernels.h"

namespace surgkit::temp {

using Shape = std::vector<int64_t>;

class Session {
 public:
  // The tensor named `lead` decides the device and the element type.
  Session(const Call& call, const SurgkitContext& context, const std::string& lead);

  bool Has(const std::string& name) const { return call_.tensors.count(name) > 0; }

  // The sizes of a tensor that has one axis for each name, none of them empty.
  Shape Sizes(const std::string& name, const std::vector<std::string>& axes) const;

  // The data of a tensor of this shape, in the call's element type or in float32.
  void* Elements(const std::string& name, const Shape& shape) const;
  float* Floats(const std::string& name, const Shape& shape) const;
  float* OptionalFloats(const std::string& name, const Shape& shape) const {
    return Has(name) ? Floats(name, shape) : nullptr;
  }

  // Uninitialised, and released with the session.
  template <class T>
  T* Scratch(int64_t count) {
    return static_cast<T*>(Allocate(static_cast<size_t>(count) * sizeof(T)));
  }

  template <class T>
  T* Upload(const std::vector<T>& values) {
    T* copy = Scratch<T>(static_cast<int64_t>(values.size()));
    backend_->Upload(copy, values.data(), values.size() * sizeof(T));
    return copy;
  }

  // Call once every argument is checked. Makes room for what `Finish` reads, with `selecting` frames.
  void Begin(int64_t selecting = 0);
  void Run(Step step) { backend_->Run(step, problem); }
  // Waits for the work, and throws if it met a value that is not finite.
  Selection Finish();

  const Call& call() const { return call_; }
  Backend& backend() { return *backend_; }

  Problem problem{};

 private:
  struct Release {
    const SurgkitContext* context;
    void operator()(void* memory) const { context->release(context->user, memory); }
  };

  const SurgkitTensor& Find(const std::string& name) const;
  void* Data(const std::string& name, const Shape& shape, const std::string& dtype, const std::string& reason) const;
  void* Allocate(size_t bytes);

  const Call& call_;
  const SurgkitContext& context_;
  std::string lead_;
  int64_t selecting_ = 0;
  std::unique_ptr<Backend> backend_;
  // After the backend, so that it is released while the backend's device is still the current one.
  std::vector<std::unique_ptr<void, Release>> scratch_;
};

}  // namespace surgkit::temp
