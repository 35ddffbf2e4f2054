// Reaches any operator through libtorch's dispatcher, converting arguments as its schema asks.
#include <ATen/core/dispatch/Dispatcher.h>

#include "binding.h"

namespace surgkit {
namespace {

c10::IValue ToArgument(Napi::Value value, const c10::TypePtr& type) {
  switch (type->kind()) {
    case c10::TypeKind::OptionalType:
      if (value.IsUndefined()) return {};
      return ToArgument(value, type->expectRef<c10::OptionalType>().getElementType());
    case c10::TypeKind::ListType: {
      const auto& element = type->expectRef<c10::ListType>().getElementType();
      const auto array = value.As<Napi::Array>();
      c10::impl::GenericList list(element);
      for (uint32_t i = 0; i < array.Length(); ++i) list.push_back(ToArgument(array.Get(i), element));
      return list;
    }
    case c10::TypeKind::TensorType:
      return Handles::Of(value.Env()).Get(value);
    case c10::TypeKind::IntType:
      return value.As<Napi::Number>().Int64Value();
    case c10::TypeKind::FloatType:
    case c10::TypeKind::NumberType:
      return value.As<Napi::Number>().DoubleValue();
    case c10::TypeKind::BoolType:
      return value.As<Napi::Boolean>().Value();
    case c10::TypeKind::StringType:
      return ToText(value);
    case c10::TypeKind::DeviceObjType:
      return c10::Device(ToText(value));
    default:
      throw Napi::TypeError::New(value.Env(), "arguments of type " + type->str() + " are not supported");
  }
}

// Arguments are positional. One that is undefined takes the schema's default.
Napi::Value Call(const c10::OperatorHandle& op, const Napi::CallbackInfo& info) {
  const auto& arguments = op.schema().arguments();
  torch::jit::Stack stack;
  stack.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto& fallback = arguments[i].default_value();
    stack.push_back(info[i].IsUndefined() && fallback ? *fallback : ToArgument(info[i], arguments[i].type()));
  }
  op.callBoxed(stack);
  if (stack.empty()) return info.Env().Undefined();
  return Handles::Of(info.Env()).Add(info.Env(), std::move(stack.at(0)).toTensor());
}

// (name, overload) gives a function that returns the operator's first result if it has one, or undefined if there is no
// such operator.
Napi::Value FindOperator(const Napi::CallbackInfo& info) {
  const auto op = c10::Dispatcher::singleton().findSchema({ToText(info[0]), ToText(info[1])});
  if (!op) return info.Env().Undefined();
  return Napi::Function::New(info.Env(),
                             Guarded([op = *op](const Napi::CallbackInfo& call) { return Call(op, call); }));
}

}  // namespace

void ExportDispatch(Napi::Object exports) { Export(exports, "findOperator", FindOperator); }

}  // namespace surgkit
