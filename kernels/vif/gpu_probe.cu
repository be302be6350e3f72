// Runs VIF's arithmetic on the GPU for vif_math_test.cc. Both functions give -1 without a GPU.

#include "kernels/vif/vif_math.h"

namespace vmafd::vif {
namespace {

__device__ unsigned long long answer;

__global__ void Noise(int32_t a, int32_t b, int32_t c) { answer = FitChannel(a, b, c).noise; }

__global__ void CountWrongChannels() {
  uint64_t state = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < 4096; ++i) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    const uint64_t bits = state ^ state >> 29;
    const int32_t a = (static_cast<uint32_t>(bits) >> (2 + i % 16)) + kNoise;
    const int32_t c = (bits >> (34 + i / 16 % 28)) + 1;
    const int32_t b = (state >> (34 + i % 7)) + 1;
    Channel quick;
    if (int64_t{c} * c / a >= 1 << 30 || !FitChannelQuickly(a, b, c, RoughInverse(a), quick))
      continue;
    const Channel exact = FitChannel(a, b, c);
    if (quick.signal != exact.signal || quick.noise != exact.noise) atomicAdd(&answer, 1);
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

int64_t WrongChannelsOnGpu() {
  return Ask([] { CountWrongChannels<<<16384, 256>>>(); });
}

}  // namespace vmafd::vif
