// Runs VIF's arithmetic on the GPU for vif_math_test.cc. Both functions give -1 without a GPU.

#include "kernels/vif/vif_math.h"

namespace vmafd::vif {
namespace {

__device__ unsigned long long answer;

__global__ void Noise(int32_t a, int32_t b, int32_t c) { answer = FitChannel(a, b, c).noise; }

__global__ void CountWrongQuotients() {
  uint64_t state = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < 4096; ++i) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    const uint64_t bits = state ^ state >> 29;
    const double a = (static_cast<uint32_t>(bits) >> (2 + i % 16)) + kNoise + kEpsilon;
    const double c = (bits >> (33 + i / 16 % 28)) + 1;
    if (Divide(c, a) != __ddiv_rn(c, a)) atomicAdd(&answer, 1);
  }
}

template <typename Launch>
int64_t Ask(Launch launch) {
  int64_t value = 0;
  if (cudaMemcpyToSymbol(answer, &value, sizeof(value)) != cudaSuccess) return -1;
  launch();
  if (cudaGetLastError() != cudaSuccess) return -1;
  return cudaMemcpyFromSymbol(&value, answer, sizeof(value)) == cudaSuccess ? value : -1;
}

}  // namespace

int64_t NoiseOnGpu(int32_t a, int32_t b, int32_t c) {
  return Ask([=] { Noise<<<1, 1>>>(a, b, c); });
}

int64_t WrongQuotientsOnGpu() {
  return Ask([] { CountWrongQuotients<<<16384, 256>>>(); });
}

}  // namespace vmafd::vif
