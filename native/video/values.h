// Between JavaScript's values and this addon's types. packages/video/src/libav/protocol.ts describes each.
#ifndef SURGKIT_VIDEO_VALUES_H_
#define SURGKIT_VIDEO_VALUES_H_

#include <napi.h>

#include <algorithm>

#include "session.h"

namespace surgkit::video {

struct FieldConverter {
  Napi::Value operator()(bool value) const { return Napi::Boolean::New(env, value); }
  Napi::Value operator()(double value) const { return Napi::Number::New(env, value); }
  Napi::Value operator()(const std::string& value) const { return Napi::String::New(env, value); }
  template <typename T>
  Napi::Value operator()(const std::vector<T>& values) const {
    auto array = Napi::TypedArrayOf<T>::New(env, values.size());
    std::copy(values.begin(), values.end(), array.Data());
    return array;
  }
  Napi::Env env;
};

inline Napi::Object ToObject(Napi::Env env, const Record& record) {
  auto object = Napi::Object::New(env);
  for (const auto& [name, field] : record) object.Set(name, std::visit(FieldConverter{env}, field));
  return object;
}

// Reads an object's properties. One of the wrong type throws.
class Properties {
 public:
  explicit Properties(Napi::Value value) : object_(value.As<Napi::Object>()) {}

  bool Has(const char* name) const { return !object_.Get(name).IsUndefined(); }
  bool Flag(const char* name) const { return object_.Get(name).ToBoolean(); }
  int Int(const char* name) const { return object_.Get(name).As<Napi::Number>(); }
  int64_t Long(const char* name) const { return object_.Get(name).As<Napi::Number>(); }
  double Number(const char* name) const { return object_.Get(name).As<Napi::Number>(); }
  std::string Text(const char* name) const { return object_.Get(name).As<Napi::String>(); }
  Properties Child(const char* name) const { return Properties(object_.Get(name)); }

  template <typename T>
  std::vector<T> Numbers(const char* name, napi_typedarray_type type) const {
    const auto array = object_.Get(name).As<Napi::TypedArrayOf<T>>();
    if (array.TypedArrayType() != type) throw std::invalid_argument(std::string(name) + " has the wrong type.");
    return {array.Data(), array.Data() + array.ElementLength()};
  }

  template <typename T>
  std::vector<T> List(const char* name, T (*read)(const Properties&)) const {
    const auto array = object_.Get(name).As<Napi::Array>();
    std::vector<T> items;
    for (uint32_t i = 0; i < array.Length(); ++i) items.push_back(read(Properties(array.Get(i))));
    return items;
  }

 private:
  Napi::Object object_;
};

inline Size ReadSize(const Properties& from) { return {from.Int("width"), from.Int("height")}; }
inline Rectangle ReadRectangle(const Properties& from) { return {from.Int("x"), from.Int("y"), ReadSize(from)}; }
inline Extent ReadExtent(const Properties& from) {
  return {from.Text("path"), from.Long("start"), from.Long("length")};
}

inline Source ReadSource(const Properties& from) {
  return {from.List("extents", ReadExtent),
          from.Text("name"),
          from.Text("containers"),
          from.Int("maxSide"),
          from.Flag("unpacks"),
          from.Flag("dropsLast")};
}

inline PassPlan ReadPlan(const Properties& from) {
  return {from.Number("key"),
          from.Numbers<double>("seeks", napi_float64_array),
          from.Numbers<double>("wanted", napi_float64_array),
          from.Flag("counts"),
          from.Flag("skips"),
          from.Int("threads")};
}

inline Taps ReadTaps(const Properties& from) {
  const auto integers = [&](const char* name) { return from.Numbers<int32_t>(name, napi_int32_array); };
  return {from.Flag("isAcross"), integers("first"), integers("offsets"), integers("weights")};
}

inline Rendering ReadRendering(const Properties& from) {
  Rendering rendering;
  rendering.stored = ReadSize(from.Child("stored"));
  rendering.square = ReadSize(from.Child("square"));
  rendering.deinterlaces = from.Flag("deinterlaces");
  if (from.Has("hdr")) rendering.transfer = from.Text("hdr") == "PQ" ? Transfer::kPq : Transfer::kHlg;
  rendering.masks = from.List("masks", ReadRectangle);
  rendering.crop = ReadRectangle(from.Child("crop"));
  const Properties orientation = from.Child("orientation");
  rendering.transpose = orientation.Flag("transpose");
  rendering.flip_x = orientation.Flag("flipX");
  rendering.flip_y = orientation.Flag("flipY");
  rendering.resampling = from.List("resampling", ReadTaps);
  if (from.Has("yuv")) {
    rendering.yuv = ReadSize(from.Child("yuv"));
    rendering.is_bt709 = from.Child("yuv").Flag("isBt709");
  }
  return rendering;
}

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_VALUES_H_
