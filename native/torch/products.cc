// On x64 this file alone is compiled for AVX2, so it uses no inline function that another file could share.
#include "products.h"

#include <alloca.h>
#include <string.h>

namespace surgkit {
namespace {

#ifdef __AVX2__
constexpr int64_t kLanes = 8;
#else
constexpr int64_t kLanes = 4;
#endif
using Floats = float __attribute__((vector_size(4 * kLanes)));
using Words = uint32_t __attribute__((vector_size(4 * kLanes)));
constexpr int64_t kBlock = 2 * kLanes;

// A block of columns. Of bfloat16 these are the even and the odd ones, which takes a shift and a mask and no shuffle.
struct Block {
  Floats first, second;
};

template <class Vector>
Vector Read(const void* source) {
  Vector vector;
  memcpy(&vector, source, sizeof vector);
  return vector;
}

Block Load(const float* source) { return {Read<Floats>(source), Read<Floats>(source + kLanes)}; }
Block Load(const uint16_t* source) {
  const auto words = Read<Words>(source);
  return {reinterpret_cast<Floats>(words << 16), reinterpret_cast<Floats>(words & 0xffff0000u)};
}

// Which column of a block lies at `place`, once it is loaded.
template <class Element>
int64_t ColumnAt(int64_t place) {
  return sizeof(Element) == sizeof(float) ? place : 2 * (place % kLanes) + place / kLanes;
}

float Widen(float value) { return value; }
float Widen(uint16_t bits) {
  const uint32_t word = static_cast<uint32_t>(bits) << 16;
  return Read<float>(&word);
}

float Total(Floats values) {
  for (int64_t half = kLanes / 2; half > 0; half /= 2) {
    for (int64_t lane = 0; lane < half; ++lane) values[lane] += values[lane + half];
  }
  return values[0];
}

// `kRows` rows that lie `spacing` apart. Several long streams draw more from memory than one.
template <int kRows, class Element>
void MultiplyGroup(const Element* rows, int64_t spacing, int64_t width, const float* arranged, float* result) {
  constexpr uintptr_t kBytesAhead = 1024;
  Block sums[kRows] = {};
  int64_t column = 0;
  for (; column + kBlock <= width; column += kBlock) {
    const Block x = Load(arranged + column);
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) {
      const Element* source = rows + i * spacing * width + column;
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(source) + kBytesAhead));
      const Block weights = Load(source);
      sums[i].first += weights.first * x.first;
      sums[i].second += weights.second * x.second;
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < kRows; ++i) {
    float total = Total(sums[i].first + sums[i].second);
    for (int64_t rest = column; rest < width; ++rest) total += Widen(rows[i * spacing * width + rest]) * arranged[rest];
    result[i * spacing] = total;
  }
}

template <class Element>
void Multiply(const Element* rows, int64_t count, int64_t width, const float* vector, float* result) {
  auto* arranged = static_cast<float*>(alloca(width * sizeof(float)));
  const int64_t whole = width - width % kBlock;
  for (int64_t column = 0; column < whole; column += kBlock) {
    for (int64_t i = 0; i < kBlock; ++i) arranged[column + i] = vector[column + ColumnAt<Element>(i)];
  }
  for (int64_t column = whole; column < width; ++column) arranged[column] = vector[column];
  const int64_t quarter = count / 4;
  for (int64_t i = 0; i < quarter; ++i) MultiplyGroup<4>(rows + i * width, quarter, width, arranged, result + i);
  for (int64_t i = 4 * quarter; i < count; ++i) MultiplyGroup<1>(rows + i * width, 0, width, arranged, result + i);
}

// `kBlocks` blocks of columns, whose sums stay in registers.
template <int kBlocks, class Element>
void AddColumns(const Element* rows, int64_t width, const float* weights, int64_t count, float* result) {
  Block sums[kBlocks] = {};
  for (int64_t row = 0; row < count; ++row) {
#pragma GCC unroll 4
    for (int i = 0; i < kBlocks; ++i) {
      const Block values = Load(rows + row * width + i * kBlock);
      sums[i].first += values.first * weights[row];
      sums[i].second += values.second * weights[row];
    }
  }
  float loaded[kBlocks * kBlock];
  memcpy(loaded, sums, sizeof loaded);
  for (int64_t i = 0; i < kBlocks * kBlock; ++i) result[i - i % kBlock + ColumnAt<Element>(i % kBlock)] = loaded[i];
}

template <class Element>
void Add(const Element* rows, int64_t width, const float* weights, int64_t count, float* result) {
  int64_t column = 0;
  for (; column + 4 * kBlock <= width; column += 4 * kBlock) {
    AddColumns<4>(rows + column, width, weights, count, result + column);
  }
  for (; column + kBlock <= width; column += kBlock)
    AddColumns<1>(rows + column, width, weights, count, result + column);
  for (; column < width; ++column) {
    result[column] = 0;
    for (int64_t row = 0; row < count; ++row) result[column] += Widen(rows[row * width + column]) * weights[row];
  }
}

}  // namespace

void MultiplyRows(Matrix matrix, const float* vector, int64_t begin, int64_t end, float* result) {
  const auto run = [&](const auto* rows) {
    Multiply(rows + begin * matrix.width, end - begin, matrix.width, vector, result + begin);
  };
  matrix.bfloat16 ? run(static_cast<const uint16_t*>(matrix.data)) : run(static_cast<const float*>(matrix.data));
}

void AddRows(Matrix matrix, const float* weights, int64_t count, float* result) {
  const auto run = [&](const auto* rows) { Add(rows, matrix.width, weights, count, result); };
  matrix.bfloat16 ? run(static_cast<const uint16_t*>(matrix.data)) : run(static_cast<const float*>(matrix.data));
}

}  // namespace surgkit
