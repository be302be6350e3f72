#include "engine/sources/uploads.h"

#include <array>

#include "tests/support/environment.h"
#include "tests/support/status.h"
#include "tests/support/test_device.h"

namespace vmafd::test {
namespace {

TEST(UploadsTest, JoinsOnlyCopiesThatAreNeighboursInTheSameBuffers) {
  DeviceControls controls;
  const auto device = WrapForTest(OpenCpuDevice(1), controls);
  const auto stream = Must(device->CreateStream());
  const std::array<uint8_t, 8> from = {1, 2, 3, 4, 5, 6, 7, 8};
  std::array<uint8_t, 8> to{};
  Uploads uploads(*stream);
  // Two inputs' pictures of two frames, as their sources add them.
  for (const int place : {0, 2, 1, 3}) uploads.Add(&to[place], &from[place], 1, &to);
  uploads.Add(&to[4], &from[5], 1, &to);
  uploads.Add(&to[6], &from[6], 1, &to);
  // Another buffer, which happens to follow.
  uploads.Add(&to[7], &from[7], 1, &to[7]);
  uploads.Add(&to[5], &from[0], 0, &to);
  ASSERT_OK(uploads.Flush());
  ASSERT_OK(uploads.Flush());
  ASSERT_OK(stream->Drain());
  EXPECT_THAT(to, testing::ElementsAre(1, 2, 3, 4, 6, 0, 7, 8));
  EXPECT_EQ(controls.uploads, 4);
  EXPECT_EQ(uploads.total_bytes(), 7u);
}

}  // namespace
}  // namespace vmafd::test
