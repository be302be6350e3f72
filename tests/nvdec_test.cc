// The GPU's decoders, as they pass from one session to the next.

#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include "engine/decode/decoders.h"
#include "engine/decode/nvdec_decoder.h"
#include "tests/coded_fixture.h"
#include "tests/support/coded_clip.h"

namespace vmafd::test {
namespace {

// The driver copies each picture into its one place for output, on the stream of whoever decodes.
TEST(NvdecTest, PicturesThatOneSessionIgnoresNeverShowInTheNext) {
  absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice(0);
  VMAFD_SKIP_UNLESS(gpu.ok(), "VMAFD_REQUIRE_GPU", gpu.status().message());
  const auto engine = Must(Engine::Create(*std::move(gpu), {}, nullptr));
  const Decoders decoders(*engine, {}, nullptr);
  ASSERT_EQ(decoders.why_no_hardware(), "");
  const CodedClip clip = CodedClip::Read(Coded("h264_pyramid.mp4"));
  const auto decode = [&](const Stream& stream, int packets, PictureSink sink) {
    const auto decoder = Must(OpenNvdecDecoder(
        decoders.hardware(), {"", clip.codec, clip.format, false, stream.handle(), [] {}}));
    for (int i = 0; i < packets; ++i) {
      const NumberedPacket packet = {clip.packets[i]};
      EXPECT_OK(decoder->Decode(&packet, sink));
    }
    EXPECT_OK(decoder->Decode(nullptr, sink));
  };
  const auto prompt = Must(engine->device().CreateStream());
  const auto read_first_picture = [&](std::chrono::milliseconds pause) {
    std::vector<uint8_t> luma(clip.format.size.area());
    decode(*prompt, 1, [&](const DecodedPicture& picture) {
      std::this_thread::sleep_for(pause);
      const auto [width, height] = clip.format.size;
      for (ptrdiff_t y = 0; y < height; ++y)
        EXPECT_OK(
            prompt->Download(&luma[y * width], picture.planes[0] + y * picture.strides[0], width));
      return prompt->Drain();
    });
    return luma;
  };
  const std::vector<uint8_t> expected = read_first_picture({});

  const auto late = Must(engine->device().CreateStream());
  // The first picture is not held up, since the next session needs its surface and would wait.
  int pictures = 0;
  decode(*late, 2, [&](const DecodedPicture&) {
    if (pictures++ > 0) return absl::OkStatus();
    EXPECT_OK(late->Drain());
    return late->Delay(/*microseconds=*/300'000);
  });
  ASSERT_EQ(pictures, 2);
  EXPECT_TRUE(read_first_picture(std::chrono::milliseconds(600)) == expected);
}

}  // namespace
}  // namespace vmafd::test
