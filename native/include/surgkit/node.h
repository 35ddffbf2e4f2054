// Experimental: reads a kernel's arguments from Node-API. It may change in any release.
//
// What these return is valid until the native call returns. Bad arguments throw std::invalid_argument.
#ifndef SURGKIT_NODE_H_
#define SURGKIT_NODE_H_

#include <napi.h>

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "surgkit/kernel.h"

namespace surgkit {
namespace detail {

inline const void* LentItem(Napi::Value value, const napi_type_tag& tag, const std::string& name, const char* kind) {
  if (!value.IsExternal() || !value.As<Napi::External<SurgkitLoan>>().CheckTypeTag(&tag)) {
    throw std::invalid_argument(name + " is not a " + kind + " lent by an engine.");
  }
  const void* item = value.As<Napi::External<SurgkitLoan>>().Data()->item;
  if (item == nullptr) throw std::invalid_argument(name + " was lent for a call that has since returned.");
  return item;
}

}  // namespace detail

// The context that an engine lent, or null for `undefined`, which asks the kernel to use its own (see host_context.h).
inline const SurgkitContext* BorrowContext(Napi::Value value) {
  if (value.IsUndefined()) return nullptr;
  const auto* context =
      static_cast<const SurgkitContext*>(detail::LentItem(value, SURGKIT_CONTEXT_TAG, "The context", "context"));
  if (context->version < SURGKIT_CONTEXT_VERSION) {
    throw std::invalid_argument("The engine is older than this kernel. Install matching versions.");
  }
  return context;
}

// A contiguous tensor that an engine lent, or a host tensor: `{data: TypedArray, shape: number[], dtype: string}`.
class BorrowedTensor {
 public:
  // `name` is what error messages call the argument.
  BorrowedTensor(Napi::Value value, const std::string& name) {
    if (value.IsExternal()) {
      ReadLent(value, name);
    } else if (value.IsObject()) {
      ReadHost(value.As<Napi::Object>(), name);
    } else {
      throw std::invalid_argument(name + " must be a tensor.");
    }
  }

  // The tensor's `shape` points into this object, so a copy would dangle.
  BorrowedTensor(const BorrowedTensor&) = delete;
  BorrowedTensor& operator=(const BorrowedTensor&) = delete;

  const SurgkitTensor& operator*() const { return tensor_; }
  const SurgkitTensor* operator->() const { return &tensor_; }

 private:
  void ReadLent(Napi::Value value, const std::string& name) {
    tensor_ = *static_cast<const SurgkitTensor*>(detail::LentItem(value, SURGKIT_TENSOR_TAG, name, "tensor"));
    if (tensor_.strides != nullptr || tensor_.byte_offset != 0) {
      throw std::invalid_argument(name + " must be contiguous.");
    }
  }

  void ReadHost(Napi::Object host, const std::string& name) {
    const double count = ReadShape(host.Get("shape"), name);
    const napi_typedarray_type expected_type = ReadType(host.Get("dtype"), name);
    // Read last, so that no getter of this object can run between taking the pointer and checking its length.
    const Napi::Value data = host.Get("data");
    napi_typedarray_type type{};
    size_t length = 0;
    if (!data.IsTypedArray() ||
        napi_get_typedarray_info(host.Env(), data, &type, &length, &tensor_.data, nullptr, nullptr) != napi_ok ||
        type != expected_type) {
      throw std::invalid_argument(name + ".data must be the typed array that its dtype calls for.");
    }
    if (count != static_cast<double>(length)) {
      throw std::invalid_argument(name + ".data holds " + std::to_string(length) + " values, unlike its shape.");
    }
    tensor_.device = {kSurgkitCpu, 0};
  }

  // Returns the number of elements, as a double because that cannot wrap around.
  double ReadShape(Napi::Value value, const std::string& name) {
    constexpr double kLargestSafeInteger = 9007199254740991.0;
    const std::invalid_argument malformed(name + ".shape must be an array of whole numbers.");
    if (!value.IsArray()) throw malformed;
    const auto sizes = value.As<Napi::Array>();
    double count = 1;
    for (uint32_t axis = 0; axis < sizes.Length(); ++axis) {
      const Napi::Value item = sizes.Get(axis);
      const double size = item.IsNumber() ? item.As<Napi::Number>().DoubleValue() : -1;
      if (!(size >= 0 && size <= kLargestSafeInteger && size == std::floor(size))) throw malformed;
      shape_.push_back(static_cast<int64_t>(size));
      count *= size;
    }
    tensor_.ndim = static_cast<int32_t>(shape_.size());
    tensor_.shape = shape_.data();
    return count;
  }

  napi_typedarray_type ReadType(Napi::Value value, const std::string& name) {
    const std::string dtype = value.IsString() ? value.As<Napi::String>().Utf8Value() : "";
    if (dtype == "float32") {
      tensor_.dtype = {kSurgkitFloat, 32, 1};
      return napi_float32_array;
    }
    if (dtype == "bfloat16") {
      tensor_.dtype = {kSurgkitBfloat, 16, 1};
      return napi_uint16_array;
    }
    if (dtype == "int32") {
      tensor_.dtype = {kSurgkitInt, 32, 1};
      return napi_int32_array;
    }
    throw std::invalid_argument(name + ".dtype must be float32, bfloat16 or int32.");
  }

  SurgkitTensor tensor_{};
  std::vector<int64_t> shape_;
};

}  // namespace surgkit

#endif  // SURGKIT_NODE_H_
