// The kernel of echo_metric.h, for both back ends.
#pragma once

#include <cstdint>

#include "kernels/common/team.h"

namespace vmafd::test::echo {

struct Kernel {
  struct Arguments {
    Batch batch;
    int pixels;
    int history;
  };
  using Memory = team::NoMemory;

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory&) {
    const Batch& batch = arguments.batch;
    uint32_t& sum = *batch.sums.pair<uint32_t>(task.y, task.z);
    for (int back = 0; back <= arguments.history && batch.has_history(task.y, back); ++back) {
      const uint8_t* reference = batch.reference(task.y, back);
      const uint8_t* distorted = batch.distorted(task.y, task.z, back);
      team::For(arguments.pixels,
                [&](int i) { team::Add(sum, (back + 1) * (reference[i] + 3 * distorted[i])); });
    }
  }
};

void EchoOnCuda(Launcher& launcher, Grid grid, const Kernel::Arguments& arguments);

}  // namespace vmafd::test::echo
