#include "tone_map.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace surgkit::video {
namespace {

// In cd/m²: diffuse white (BT.2408), which is the unit of light here, and the peak that HLG is rendered for.
constexpr double kWhite = 203;
constexpr double kHlgPeak = 1000;
// Light up to this is kept as it is. All above it shares what is left, on a curve that never quite reaches 1.
constexpr float kKnee = 0.5f;

class Curve {
 public:
  explicit Curve(double (*function)(double)) {
    for (int i = 0; i <= kSteps; ++i) values_[i] = static_cast<float>(function(1.0 * i / kSteps));
  }
  float operator()(float x) const { return values_[static_cast<int>(std::clamp(x, 0.f, 1.f) * kSteps + 0.5f)]; }

 private:
  static constexpr int kSteps = 4095;
  std::array<float, kSteps + 1> values_;
};

double PqLight(double signal) {
  const double root = std::pow(signal, 1 / 78.84375);
  return std::pow(std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125) * 1e4 / kWhite;
}

double HlgSceneLight(double signal) {
  return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

// These two take a square root, which spends more of a curve's steps on the shadows.
double HlgGain(double luminance_root) { return std::pow(luminance_root, 2 * (1.2 - 1)) * kHlgPeak / kWhite; }
double Bt1886Level(double light_root) { return 255 * std::pow(light_root, 2 / 2.4) + 0.5; }

using Rgb = std::array<float, 3>;

// BT.2407, equation 1.
Rgb InBt709(const Rgb& wide) {
  const auto [r, g, b] = wide;
  return {1.6605f * r - 0.5876f * g - 0.0728f * b, -0.1246f * r + 1.1329f * g - 0.0083f * b,
          -0.0182f * r - 0.1006f * g + 1.1187f * b};
}

}  // namespace

void ToneMap(const Picture& from, const Picture& to, Transfer transfer, bool is_wide) {
  static const Curve pq(PqLight), hlg(HlgSceneLight), hlg_gain(HlgGain), level(Bt1886Level);
  const Curve& light_of = transfer == Transfer::kPq ? pq : hlg;
  for (int y = 0; y < to.size.height; ++y) {
    for (int x = 0; x < to.size.width; ++x) {
      uint16_t signal[3];
      std::memcpy(signal, from.Row(y) + x * sizeof signal, sizeof signal);
      Rgb light;
      for (int c = 0; c < 3; ++c) light[c] = light_of(signal[c] * (1.f / 65535));
      if (transfer == Transfer::kHlg) {
        const float gain = hlg_gain(std::sqrt(0.2627f * light[0] + 0.678f * light[1] + 0.0593f * light[2]));
        for (float& channel : light) channel *= gain;
      }
      if (is_wide) light = InBt709(light);
      // One factor for all three channels keeps the hue.
      const float peak = std::max({light[0], light[1], light[2]});
      const float over = peak - kKnee;
      const float factor = over > 0 ? (kKnee + (1 - kKnee) * over / (over + 1 - kKnee)) / peak : 1;
      for (int c = 0; c < 3; ++c) {
        to.Row(y)[3 * x + c] = static_cast<uint8_t>(level(std::sqrt(std::max(light[c] * factor, 0.f))));
      }
    }
  }
}

}  // namespace surgkit::video
