// Runs a session on the GPU whose kernels read just past the end of the frame ring.
// compute-sanitizer must object, which shows that it would see a real overrun of a separate buffer.

#include <iostream>

#include "client/in_process/in_process.h"
#include "engine/engine.h"
#include "tests/support/environment.h"
#include "tests/support/scoring.h"
#include "tests/support/test_device.h"

int main() {
  using namespace vmafd;  // NOLINT(google-build-using-namespace)
  test::DeviceControls controls;
  controls.fault = test::Fault::kOverrun;
  const auto engine =
      test::Must(Engine::Create(WrapForTest(test::Must(OpenCudaDevice(0)), controls),
                                {.memory = {.separate_buffers = true}}, nullptr));
  const std::vector<test::Clip> inputs = test::MakePair({{64, 64}}, 70);
  std::cout << Score(*UseEngine(*engine), RequestFor(inputs), inputs).status() << "\n";
}
