// Motion on the GPU. The vertical pass is linear, so each frame is filtered on the tensor cores and
// the sums are subtracted before they are rounded.

#include "kernels/common/tensor_filter.cuh"
#include "kernels/motion/motion_kernels.h"

namespace vmafd::motion {
namespace {

using tensor::kHalo;
using tensor::kTile;
using tensor::Quad;

__device__ constexpr tensor::Matrix kMatrices[2] = {tensor::FilterMatrix(Tap, 0),
                                                    tensor::FilterMatrix(Tap, 1)};

// Makes the vertical results positive. The horizontal pass carries it through unchanged.
constexpr int kBias = 65536;

struct Launch {
  Arguments arguments;
  tensor::Strips strips;
};

template <typename T>
__global__ void __launch_bounds__(tensor::kThreads) Motion(const __grid_constant__ Launch launch) {
  const Arguments& arguments = launch.arguments;
  const int frame = blockIdx.y;
  const tensor::Strip strip = launch.strips.OfWarp();
  if (strip.steps == 0 || !arguments.batch.has_history(frame, arguments.distance)) return;
  const tensor::BandReader<T> reader(arguments.batch.reference<T>(frame, arguments.distance),
                                     arguments.batch.reference<T>(frame), arguments.width,
                                     arguments.height, arguments.width, strip.top);
  const tensor::Taps taps = {tensor::LoadMatrix(kMatrices[0]), tensor::LoadMatrix(kMatrices[1])};

  tensor::SamplesOfTwo<T> samples = reader.Read(strip.left - kHalo);
  const auto& [earlier, later] = samples;
  tensor::Vertical<3> left = {};
  uint32_t sum = 0;
#pragma unroll 1
  for (int step = -1; step < strip.steps; ++step) {
    Quad down[2];
#pragma unroll
    for (int column = 0; column < 2; ++column) {
      const Quad a = tensor::Filter(taps, earlier.Column(0, column), earlier.Column(1, column));
      const Quad b = tensor::Filter(taps, later.Column(0, column), later.Column(1, column));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        using Wide = std::conditional_t<sizeof(T) == 1, int32_t, int64_t>;
        const Wide difference = static_cast<Wide>(a.v[i]) - static_cast<Wide>(b.v[i]);
        down[column].v[i] = RoundShift(difference, sizeof(T) == 1 ? 8 : arguments.depth) + kBias;
      }
    }
    const tensor::Vertical<3> right = tensor::Gather<3>(down[0], down[1]);
    const int tile = strip.left + step * kTile;
    if (step + 1 < strip.steps) samples = reader.Read(tile + kTile + kHalo);
    if (step >= 0) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const Quad blurred = tensor::FilterAndRound(taps, left.half[half], right.half[half], 16);
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          if (tensor::Inside(tile, strip.top, half, i, arguments.width, arguments.height)) {
            sum = __usad(blurred.v[i], kBias, sum);
          }
        }
      }
    }
    left = right;
  }
  AddWarpToSum(&arguments.sum(frame), sum);
}

}  // namespace

void DifferenceOnCuda(Launcher& launcher, const char* name, const Arguments& arguments) {
  const int frames = arguments.batch.frames;
  const auto strips = tensor::Strips::Cut(launcher, arguments.width, arguments.height, frames);
  launcher.LaunchCuda(name, arguments.depth == 8 ? Motion<uint8_t> : Motion<uint16_t>,
                      {strips.blocks(), frames}, tensor::kThreads, Launch{arguments, strips});
}

}  // namespace vmafd::motion
