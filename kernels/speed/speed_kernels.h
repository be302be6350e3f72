// SpEED's kernels. They turn each plane into a flag for "singular" and two numbers for each of its
// blocks, which the host compares.
//
// Every sum keeps libvmaf's order, since the v1 models' score jumps where a plane is singular. The
// parallelism is across sums, planes and frames, never within a sum.
#pragma once

#include <array>

#include "base/format.h"
#include "kernels/common/exact_math.h"
#include "kernels/planes/planes.h"
#include "kernels/speed/linear_algebra.h"

namespace vmafd::speed {

// The plane is shrunk by this factor, and then cut into blocks of kSide x kSide.
inline constexpr int kShrink = 16;
inline constexpr int kSide = 5;
static_assert(kSide * kSide == kOrder);

enum KernelIndex : uint8_t {
  kShrinking,
  kDetail,
  kCovariance,
  kDecomposition,
  kEntropy,
  kKernelCount
};
using KernelNames = std::array<const char*, kKernelCount>;

// log2(2 pi e).
inline constexpr double kEntropyOfUnitVariance = 4.094191170361282;

// A plane's sums are one of these for its flag, and then one for each block.
struct Result {
  float entropy;
  float variance;
};

// The start of a plane's scratch. The shrunk plane follows, and then its detail.
struct Model {
  Matrix covariance;
  Matrix rotation;
  Matrix triangle;
  float eigenvalues[kOrder];
};

// Which plane a task works on.
struct Subject {
  int frame;
  // 0 for the reference, and r + 1 for rendition r.
  int side;
  int plane;
};

struct Arguments {
  Batch batch;
  // Cb and Cr, or Y alone for differences of frames.
  int plane_count;
  // Of the reference and of a rendition. A temporal one scores inputs[0] less inputs[1].
  planes::Plane inputs[2][2];
  bool temporal;
  planes::Resizer resizer;
  // After the prescale.
  Size size;
  planes::Taps shrinking_taps;
  planes::Taps mean_taps;
  float noise;
  size_t first_result;

  VMAFD_HOST_DEVICE int width() const { return size.width / kShrink; }
  VMAFD_HOST_DEVICE int height() const { return size.height / kShrink; }
  VMAFD_HOST_DEVICE int blocks_across() const { return width() / kSide; }
  VMAFD_HOST_DEVICE int blocks() const { return blocks_across() * (height() / kSide); }
  // The places of a patch inside the whole blocks.
  VMAFD_HOST_DEVICE Size patches() const {
    return {kSide * blocks_across() - kSide + 1, height() / kSide * kSide - kSide + 1};
  }
  VMAFD_HOST_DEVICE size_t plane_scratch_bytes() const {
    return Aligned(sizeof(Model) + 2 * sizeof(float) * width() * height());
  }

  Grid grid(int tasks_for_each_plane) const {
    return {tasks_for_each_plane, batch.frames, (1 + batch.renditions) * plane_count};
  }
  VMAFD_HOST_DEVICE Subject subject(Task task) const {
    return {task.y, task.z / plane_count, task.z % plane_count};
  }
  // The first frame has no difference.
  VMAFD_HOST_DEVICE bool skips(Task task) const { return !batch.has_history(task.y, temporal); }

  VMAFD_HOST_DEVICE Model& model(Subject s) const {
    return *reinterpret_cast<Model*>(batch.scratch.side<uint8_t>(s.frame, s.side) +
                                     s.plane * plane_scratch_bytes());
  }
  VMAFD_HOST_DEVICE float* shrunk(Subject s) const {
    return reinterpret_cast<float*>(&model(s) + 1);
  }
  VMAFD_HOST_DEVICE float* detail(Subject s) const { return shrunk(s) + width() * height(); }
  VMAFD_HOST_DEVICE size_t result_index(int plane) const {
    return first_result + plane * (1 + blocks());
  }
  VMAFD_HOST_DEVICE Result* results(Subject s) const {
    return batch.sums.side<Result>(s.frame, s.side) + result_index(s.plane);
  }
};

// A plane's samples before the prescale.
template <typename T>
struct Source {
  planes::View<T> first;
  planes::View<T> second;
  bool temporal;

  VMAFD_HOST_DEVICE Source(const Arguments& arguments, Subject s)
      : first(arguments.inputs[s.side > 0][s.plane].view<T>(arguments.batch, s.frame, s.side - 1)),
        second(arguments.inputs[s.side > 0][1].view<T>(arguments.batch, s.frame, s.side - 1)),
        temporal(arguments.temporal) {}

  VMAFD_HOST_DEVICE float operator()(int x, int y) const {
    return temporal ? first.at(x, y) - second.at(x, y) : first.at(x, y);
  }
};

// Filters only where a sample is kept. A task takes some outputs of one row.
template <typename T>
struct Shrink {
  using Arguments = speed::Arguments;
  static constexpr int kOutputs = 16;
  struct Memory {
    float down[kOutputs * (2 * planes::Taps::kMaxRadius + 1)];
  };

  static Grid GridOf(const Arguments& arguments) {
    return arguments.grid(DivideUp(arguments.width(), kOutputs) * arguments.height());
  }

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory& memory) {
    if (arguments.skips(task)) return;
    const Source<T> source(arguments, arguments.subject(task));
    const planes::Taps& taps = arguments.shrinking_taps;
    const int length = 2 * taps.radius + 1;
    const int row = task.x % arguments.height();
    const int first = task.x / arguments.height() * kOutputs;
    const int count = Min(kOutputs, arguments.width() - first);
    team::For(count * length, [&](int i) {
      const int x =
          Reflect(kShrink * (first + i / length) + i % length - taps.radius, arguments.size.width);
      memory.down[i] = taps.Apply([&](int k) {
        return arguments.resizer.at(arguments.batch, x,
                                    Reflect(kShrink * row + k, arguments.size.height), source);
      });
    });
    float* out = arguments.shrunk(arguments.subject(task)) + row * arguments.width() + first;
    team::For(count, [&](int i) {
      out[i] = taps.Apply([&](int k) { return memory.down[i * length + taps.radius + k]; });
    });
  }
};

// Takes the local mean away. A task takes a row.
struct Detail {
  using Arguments = speed::Arguments;
  using Memory = team::NoMemory;

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory&) {
    if (arguments.skips(task)) return;
    const int width = arguments.width();
    const int height = arguments.height();
    const float* shrunk = arguments.shrunk(arguments.subject(task));
    float* detail = arguments.detail(arguments.subject(task));
    const planes::Taps& taps = arguments.mean_taps;
    team::For(width, [&](int x) {
      const float mean = taps.Apply([&](int dx) {
        return taps.Apply([&](int dy) {
          return shrunk[Reflect(task.x + dy, height) * width + Reflect(x + dx, width)];
        });
      });
      detail[task.x * width + x] = shrunk[task.x * width + x] - mean;
    });
  }
};

// Two tasks for each plane. Each has its own test for a singular one, and its own half of the flag.
struct Decompose {
  using Arguments = speed::Arguments;
  union Memory {
    EigenMemory eigen;
    FactorMemory factor;
  };

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory& memory) {
    if (arguments.skips(task)) return;
    Model& model = arguments.model(arguments.subject(task));
    Result& flag = arguments.results(arguments.subject(task))[0];
    if (task.x == 0) {
      FindEigenvalues(model.covariance, memory.eigen, model.eigenvalues, flag.entropy);
    } else {
      Factor(model.covariance, memory.factor, model.rotation, model.triangle, flag.variance);
    }
  }
};

VMAFD_HOST_DEVICE bool IsSingular(const Result* results) {
  return results[0].entropy != 0 || results[0].variance != 0;
}

struct Entropy {
  using Arguments = speed::Arguments;
  // The model's factors, close at hand for a long chain of reads.
  struct Memory {
    Matrix rotation;
    Matrix triangle;
  };
  static constexpr int kBlocks = 32;

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory& memory) {
    const Subject subject = arguments.subject(task);
    Result* results = arguments.results(subject);
    if (arguments.skips(task) || IsSingular(results)) return;
    const Model& model = arguments.model(subject);
    team::For(kOrder, [&](int column) {
      for (int row = 0; row < kOrder; ++row) {
        memory.rotation[row][column] = model.rotation[row][column];
        memory.triangle[row][column] = model.triangle[row][column];
      }
    });
    constexpr int kRun = team::Together(16);
    const int last = Min((task.x + 1) * kBlocks, arguments.blocks()) - 1;
    team::For(DivideUp(last + 1 - task.x * kBlocks, kRun), [&](int run) {
      const int first = task.x * kBlocks + run * kRun;
      float samples[kOrder][kRun];
      for (int j = 0; j < kRun; ++j) {
        const int block = Min(first + j, last);
        const float* corner = arguments.detail(subject) +
                              kSide * (block / arguments.blocks_across() * arguments.width() +
                                       block % arguments.blocks_across());
        for (int k = 0; k < kOrder; ++k)
          samples[k][j] = corner[k / kSide * arguments.width() + k % kSide];
      }
      float variances[kRun];
      FindVarianceFactors(memory.rotation, memory.triangle, samples, variances);
      for (int j = 0; j < kRun && first + j <= last; ++j) {
        float entropy = 0;
        for (const float eigenvalue : model.eigenvalues)
          entropy =
              static_cast<float>(entropy + (Log2(eigenvalue * variances[j] + arguments.noise) +
                                            kEntropyOfUnitVariance));
        results[1 + first + j] = {entropy, variances[j]};
      }
    });
  }
};

void AnalyseOnCpu(Launcher& launcher, const KernelNames& names, const Arguments& arguments);
void AnalyseOnCuda(Launcher& launcher, const KernelNames& names, const Arguments& arguments);

}  // namespace vmafd::speed
