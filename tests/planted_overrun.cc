// Runs a session on the GPU whose kernels read just past the end of the frame ring.
// compute-sanitizer must object, which shows that it would see a real overrun of a separate buffer.

#include <iostream>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/status.h"
#include "client/in_process/in_process.h"
#include "engine/engine.h"
#include "tests/support/environment.h"
#include "tests/support/scoring.h"

namespace vmafd {
namespace {

// Uploads as usual, and says that each picture starts 16 bytes later than it does.
class ShiftedFrames final : public SourceKind {
 public:
  absl::StatusOr<SourceNeeds> NeedsFor(const SourceInput& input) const override {
    return UploadedFrames().NeedsFor(input);
  }
  absl::StatusOr<std::unique_ptr<FrameSource>> Create(const SourceInput& input,
                                                      const SourceMemory& memory) const override {
    return std::make_unique<Source>(test::Must(UploadedFrames().Create(input, memory)));
  }

 private:
  class Source final : public FrameSource {
   public:
    explicit Source(std::unique_ptr<FrameSource> inner) : inner_(std::move(inner)) {}

    uint8_t* place(int64_t frame) override { return inner_->place(frame); }
    absl::Status Stage(FrameSpan frames, Uploads& uploads,
                       std::span<DevicePicture> pictures) override {
      VMAFD_RETURN_IF_ERROR(inner_->Stage(frames, uploads, pictures));
      for (DevicePicture& picture : pictures) picture += 16;
      return absl::OkStatus();
    }

   private:
    const std::unique_ptr<FrameSource> inner_;
  };
};

}  // namespace
}  // namespace vmafd

int main() {
  using namespace vmafd;  // NOLINT(google-build-using-namespace)
  const auto engine = test::Must(Engine::Create(
      test::Must(OpenCudaDevice(0)),
      {.memory = {.separate_buffers = true}, .default_source = std::make_shared<ShiftedFrames>()},
      nullptr));
  const std::vector<test::Clip> inputs = test::MakePair({{64, 64}}, 70);
  std::cout << Score(*UseEngine(*engine), RequestFor(inputs), inputs).status() << "\n";
}
