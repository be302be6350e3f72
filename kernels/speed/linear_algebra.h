// SpEED's eigenvalues and its solver, with libvmaf's roundings. They may not be changed even for
// the better: on a nearly singular plane its own error is far above any tolerance.
//
// Functions that take memory are run by a whole team. A singular matrix sets their flag to 1.
#pragma once

#include <cmath>

#include "kernels/common/team.h"

namespace vmafd::speed {

inline constexpr int kOrder = 25;
using Matrix = float[kOrder][kOrder];
inline constexpr double kTiny = 1e-6;

template <typename Term>
VMAFD_HOST_DEVICE float SumFrom(int first, Term term) {
  float sum = 0;
  for (int i = first; i < kOrder; ++i) sum += term(i);
  return sum;
}

VMAFD_HOST_DEVICE float Hypotenuse(float a, float b) { return sqrtf(a * a + b * b); }

// 1 / sqrt(x), for x from 1 to 2. There libvmaf's doubles come to the nearest float, which the GPU
// finds without doubles. A test tries each x.
VMAFD_HOST_DEVICE float NearestInverseRoot(float x) {
#ifdef __CUDA_ARCH__
  return __frsqrt_rn(x);
#else
  return static_cast<float>(1 / sqrt(static_cast<double>(x)));
#endif
}

struct EigenMemory {
  Matrix m;
  float v[kOrder];
  float x[kOrder];
  // The diagonal, and the one beside it.
  float d[kOrder];
  float e[kOrder];
  bool is_diagonal;
};

// Householder's reduction of memory.m to d and e.
VMAFD_HOST_DEVICE void Tridiagonalise(EigenMemory& memory) {
  Matrix& m = memory.m;
  float* v = memory.v;
  float* x = memory.x;
  for (int i = 0; i < kOrder - 1; ++i) {
    const int first = i + 1;
    const int count = kOrder - first;
    const float alpha = m[first][i];
    const float rest = sqrtf(SumFrom(first + 1, [&](int k) { return m[k][i] * m[k][i]; }));
    const float beta =
        rest == 0 ? alpha : (alpha >= 0 ? -Hypotenuse(alpha, rest) : Hypotenuse(alpha, rest));
    team::For(count, [&](int k) {
      if (k == 0) memory.e[i] = beta;
      v[first + k] = k == 0 ? 1 : m[first + k][i] / (alpha - beta);
    });
    if (rest == 0) continue;
    const float tau = (beta - alpha) / beta;
    team::For(count, [&](int k) {
      x[first + k] = SumFrom(first, [&](int l) { return tau * m[first + k][l] * v[l]; });
    });
    const float gamma = -0.5f * tau * SumFrom(first, [&](int k) { return x[k] * v[k]; });
    team::For(count * kOrder, [&](int k) {
      const int j = first + k / kOrder;
      const int l = k % kOrder;
      if (l >= first) m[j][l] -= (x[j] + gamma * v[j]) * v[l] + v[j] * (x[l] + gamma * v[l]);
    });
  }
  team::For(kOrder, [&](int i) { memory.d[i] = m[i][i]; });
}

// One implicit QR step on rows a to b, with Wilkinson's shift.
VMAFD_HOST_DEVICE void Sweep(float* d, float* e, int a, int b) {
  const float g = (d[b - 1] - d[b]) / 2;
  const float last = e[b - 1];
  const float step = g == 0 ? fabsf(last) : last * (last / (fabsf(g) + Hypotenuse(g, last)));
  float shift = g < 0 ? d[b] + step : d[b] - step;
  if (kTiny * fabsf(shift) > fabsf(d[a]) + fabsf(e[a])) shift = 0;
  float x = d[a] - shift;
  float z = e[a];
  float p = d[a];
  float o = e[a];
  for (int k = a; k < b; ++k) {
    const float q = d[k + 1];
    const float next = k + 1 < b ? e[k + 1] : 0;
    const bool steep = fabsf(z) > fabsf(x);
    const float t = z == 0 ? 0 : -(steep ? x : z) / (steep ? z : x);
    const float larger = NearestInverseRoot(1 + t * t);
    const float c = steep ? larger * t : larger;
    const float s = steep ? larger : larger * t;
    if (k > a) e[k - 1] = c * x - s * z;
    const float u = s * p + c * o;
    const float w = s * o + c * q;
    d[k] = c * (c * p - s * o) + s * (s * q - c * o);
    x = c * u - s * w;
    p = s * u + c * w;
    z = -s * next;
    o = c * next;
  }
  e[b - 1] = x;
  d[b] = p;
}

// They stay unsorted.
VMAFD_HOST_DEVICE void FindEigenvalues(const Matrix& matrix, EigenMemory& memory,
                                       float (&eigenvalues)[kOrder], float& flag) {
  team::For(kOrder * kOrder,
            [&](int i) { memory.m[i / kOrder][i % kOrder] = matrix[i / kOrder][i % kOrder]; });
  Tridiagonalise(memory);
  float* const d = memory.d;
  float* const e = memory.e;
  constexpr int kMostSweeps = 500;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    team::For(kOrder - 1, [&](int i) {
      if (fabsf(e[i]) < kTiny * (fabsf(d[i]) + fabsf(d[i + 1]))) e[i] = 0;
    });
    team::Once([&] {
      // The last rows that e still ties together.
      int a = 0;
      int b = 0;
      for (int i = 0; i < kOrder - 1; ++i) {
        a = e[i] != 0 && b != i ? i : a;
        b = e[i] != 0 ? i + 1 : b;
      }
      memory.is_diagonal = b == 0;
      if (b > 0) Sweep(d, e, a, b);
    });
    if (memory.is_diagonal) break;
  }
  team::Once([&] {
    for (int i = 0; i < kOrder; ++i) {
      eigenvalues[i] = d[i];
      if (d[i] < kTiny) flag = 1;
    }
  });
}

struct FactorMemory {
  // The floats in a row, with the zeros that pad it to whole vectors.
  static constexpr int kPitch = 64;
  // What is left of the matrix, and beside it the rotation so far.
  float both[kOrder][kPitch];
  float reflected[kOrder][kPitch];
  Matrix reflection;
  float v[kOrder];
};

// Finds a rotation that makes the matrix an upper triangle.
VMAFD_HOST_DEVICE void Factor(const Matrix& matrix, FactorMemory& memory, Matrix& rotation,
                              Matrix& triangle, float& flag) {
  constexpr int kPitch = FactorMemory::kPitch;
  constexpr int kRun = team::Together(kPitch);
  constexpr int kRuns = DivideUp(2 * kOrder, kRun);
  auto& both = memory.both;
  team::For(kOrder * kPitch, [&](int i) {
    const int row = i / kPitch;
    const int column = i % kPitch;
    both[row][column] =
        column < kOrder ? matrix[row][column] : static_cast<float>(column - kOrder == row);
  });
  for (int k = 0; k < kOrder - 1; ++k) {
    const int count = kOrder - k;
    // libvmaf adds the length whatever the sign.
    const float head =
        both[k][k] + sqrtf(SumFrom(k, [&](int i) { return both[i][k] * both[i][k]; }));
    const auto at = [&](int i) { return i == k ? head : both[i][k]; };
    const float length = sqrtf(SumFrom(k, [&](int i) { return at(i) * at(i); }));
    team::For(count, [&](int i) { memory.v[k + i] = at(k + i) / length; });
    team::For(count * kOrder, [&](int i) {
      const int row = k + i / kOrder;
      const int column = i % kOrder;
      if (column >= k)
        memory.reflection[row][column] =
            -2 * memory.v[row] * memory.v[column] + static_cast<float>(row == column);
    });
    team::For(count * kRuns, [&](int i) {
      const int row = k + i / kRuns;
      const int first = i % kRuns * kRun;
      float sums[kRun] = {};
      for (int m = k; m < kOrder; ++m) {
        for (int j = 0; j < kRun; ++j) sums[j] += memory.reflection[row][m] * both[m][first + j];
      }
      for (int j = 0; j < kRun; ++j)
        memory.reflected[row][first + j] = first + j <= k ? 0 : sums[j];
    });
    team::For(count * kRuns, [&](int i) {
      const int row = k + i / kRuns;
      const int first = i % kRuns * kRun;
      for (int j = first; j < first + kRun; ++j) both[row][j] = memory.reflected[row][j];
    });
  }
  team::For(kOrder * kOrder, [&](int i) {
    const float* row = both[i / kOrder] + kOrder;
    rotation[i / kOrder][i % kOrder] = row[i % kOrder];
    triangle[i / kOrder][i % kOrder] =
        SumFrom(0, [&](int m) { return row[m] * matrix[m][i % kOrder]; });
  });
  team::Once([&] {
    for (int i = 0; i < kOrder; ++i) {
      if (fabsf(triangle[i][i]) < kTiny) flag = 1;
    }
  });
}

// y' K^-1 y / 25 for kCount vectors y side by side, from K's factors.
template <int kCount>
VMAFD_HOST_DEVICE void FindVarianceFactors(const Matrix& rotation, const Matrix& triangle,
                                           const float (&y)[kOrder][kCount],
                                           float (&factors)[kCount]) {
  float x[kOrder][kCount];
  for (int i = kOrder - 1; i >= 0; --i) {
    float rest[kCount] = {};
    for (int m = 0; m < kOrder; ++m) {
      for (int j = 0; j < kCount; ++j) rest[j] += rotation[i][m] * y[m][j];
    }
    for (int m = i + 1; m < kOrder; ++m) {
      for (int j = 0; j < kCount; ++j) rest[j] -= x[m][j] * triangle[i][m];
    }
    for (int j = 0; j < kCount; ++j) x[i][j] = rest[j] / triangle[i][i];
  }
  for (float& factor : factors) factor = 0;
  for (int i = 0; i < kOrder; ++i) {
    for (int j = 0; j < kCount; ++j) factors[j] += x[i][j] * y[i][j] / kOrder;
  }
}

}  // namespace vmafd::speed
