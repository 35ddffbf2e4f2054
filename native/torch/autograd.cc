// Gradients, including those whose backward pass is written in JavaScript.
#include <c10/core/AutogradState.h>
#include <c10/core/GradMode.h>
#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include "binding.h"

namespace surgkit {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Runs JavaScript's rules during a call to Backward. The graph holds only their numbers, so it may be freed anywhere.
thread_local const Napi::Function* run_rule = nullptr;

// Wrapped so that autograd does not count these tensors among the inputs.
struct Computed {
  variable_list outputs;
};

struct JavaScriptGradient : torch::autograd::Function<JavaScriptGradient> {
  static variable_list forward(AutogradContext* context, at::TensorList, const Computed& computed, int64_t rule) {
    context->saved_data["rule"] = rule;
    variable_list outputs;
    for (const auto& output : computed.outputs) outputs.push_back(output.detach());
    return outputs;
  }

  static variable_list backward(AutogradContext* context, variable_list upstream) {
    TORCH_CHECK(run_rule != nullptr, "a JavaScript gradient was reached from another thread");
    // A rule may record a graph of its own and differentiate it, as activation checkpointing does.
    const c10::AutoGradMode recording(true);
    const Napi::Env env = run_rule->Env();
    const Napi::HandleScope scope(env);
    auto& handles = Handles::Of(env);
    const auto rule = Napi::Number::New(env, context->saved_data["rule"].toInt());
    const auto returned = run_rule->Call({rule, handles.AddAll(env, upstream)});
    TORCH_CHECK(returned.IsArray(), "a JavaScript gradient failed");

    const auto list = returned.As<Napi::Array>();
    // `computed` and `rule` take the last two places, and have no gradient.
    variable_list gradients(list.Length() + 2);
    for (uint32_t i = 0; i < list.Length(); ++i) {
      const Napi::Value handle = list.Get(i);
      if (handle.IsUndefined()) continue;
      gradients[i] = handles.Get(handle);
      handles.Release(handle);
    }
    return gradients;
  }
};

// (inputs, outputs, rule)
Napi::Value Attach(const Napi::CallbackInfo& info) {
  auto& handles = Handles::Of(info.Env());
  const auto inputs = handles.GetAll(info[0]);
  const Computed computed{handles.GetAll(info[1])};
  const int64_t rule = info[2].As<Napi::Number>().Int64Value();
  return handles.AddAll(info.Env(), JavaScriptGradient::apply(at::TensorList(inputs), computed, rule));
}

// (scalar, leaves, runRule)
Napi::Value Backward(const Napi::CallbackInfo& info) {
  auto& handles = Handles::Of(info.Env());
  const auto function = info[2].As<Napi::Function>();
  // On a GPU, autograd would otherwise call JavaScript from a thread of its own.
  auto& state = c10::AutogradState::get_tls_state();
  const auto restore = c10::make_scope_exit([&state, threaded = state.get_multithreading_enabled(), outer = run_rule] {
    state.set_multithreading_enabled(threaded);
    run_rule = outer;
  });
  state.set_multithreading_enabled(false);
  run_rule = &function;
  const auto gradients = torch::autograd::grad({handles.Get(info[0])}, handles.GetAll(info[1]), {},
                                               /*retain_graph=*/false, /*create_graph=*/false, /*allow_unused=*/true);
  return handles.AddAll(info.Env(), gradients);
}

Napi::Value Track(const Napi::CallbackInfo& info) {
  auto& handles = Handles::Of(info.Env());
  return handles.Add(info.Env(), handles.Get(info[0]).detach().requires_grad_(true));
}

Napi::Value IsTracked(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), Handles::Of(info.Env()).Get(info[0]).requires_grad());
}

}  // namespace

void ExportAutograd(Napi::Object exports) {
  Export(exports, "track", Track);
  Export(exports, "isTracked", IsTracked);
  Export(exports, "attach", Attach);
  Export(exports, "backward", Backward);
}

}  // namespace surgkit
