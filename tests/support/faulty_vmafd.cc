// vmafd on the test device. Its last argument is the file of its Trap.

#include "server/run.h"
#include "tests/support/test_device.h"

int main(int argc, char** argv) {
  // It is its own decoding worker.
  if (argc == 2) return vmafd::RunDaemon({argv, argv + argc});
  static vmafd::test::DeviceControls controls;
  controls.trap = &vmafd::test::MapFile<vmafd::test::Trap>(argv[argc - 1]);
  return vmafd::RunDaemon({argv, argv + argc - 1},
                          [](auto device) { return WrapForTest(std::move(device), controls); });
}
