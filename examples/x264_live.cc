// Encodes 8-bit 4:2:0 raw video from standard input with x264, and scores each frame on a daemon
// while it does. The daemon gets the source's frames, and the packets as a viewer would.

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "client/remote.h"
#include "x264.h"

namespace {

absl::Status Encode(const std::string& server, vmafd::Size size, float crf, const char* path) {
  x264_param_t settings;
  x264_param_default_preset(&settings, "veryfast", nullptr);
  settings.i_width = size.width;
  settings.i_height = size.height;
  settings.rc.f_rf_constant = crf;
  settings.i_log_level = X264_LOG_WARNING;
  const std::unique_ptr<x264_t, void (*)(x264_t*)> encoder(x264_encoder_open(&settings),
                                                           x264_encoder_close);
  if (encoder == nullptr) return vmafd::Invalid("x264 refuses these settings");
  std::ofstream out(path, std::ios::binary);

  const vmafd::Format source = {size};
  const auto client = vmafd::Connect(server);
  VMAFD_ASSIGN_OR_RETURN(const auto stream,
                         client->Open({.reference = source,
                                       .renditions = {source},
                                       .models = {{}},
                                       .model_scores_only = true,
                                       .codings = {{.input = 1, .codec = {"h264"}}}},
                                      [](const vmafd::FrameScores& scores) {
                                        std::printf("frame %ld: %.6f\n", scores.frame,
                                                    scores.values[0]);
                                      }));

  // Packets leave the encoder late and in coding order, and each key frame has the parameter sets.
  const auto encode = [&](x264_picture_t* picture) {
    x264_nal_t* units = nullptr;
    int count = 0;
    x264_picture_t coded;
    const int bytes = x264_encoder_encode(encoder.get(), &units, &count, picture, &coded);
    if (bytes <= 0) return bytes == 0 ? absl::OkStatus() : absl::InternalError("x264 has failed");
    std::string packet(reinterpret_cast<const char*>(units->p_payload), bytes);
    out << packet;
    const std::unique_ptr<std::vector<uint8_t>> original(
        static_cast<std::vector<uint8_t>*>(coded.opaque));
    // VMAF reads luma alone.
    VMAFD_RETURN_IF_ERROR(stream->Write(0, coded.i_pts, {{original->data()}}));
    return stream->WritePacket(1, {std::move(packet), coded.i_pts, coded.b_keyframe != 0});
  };
  for (int64_t index = 0; std::cin.peek() != EOF; ++index) {
    auto frame = std::make_unique<std::vector<uint8_t>>(source.frame_bytes());
    if (!std::cin.read(reinterpret_cast<char*>(frame->data()), std::ssize(*frame)))
      return vmafd::Invalid("frame ", index, " is cut short");
    x264_picture_t picture;
    x264_picture_init(&picture);
    picture.i_pts = index;
    picture.img = {.i_csp = X264_CSP_I420, .i_plane = 3};
    for (int plane = 0; plane < 3; ++plane) {
      picture.img.plane[plane] = frame->data() + source.plane_offset(plane);
      picture.img.i_stride[plane] = source.plane_size(plane).width;
    }
    picture.opaque = frame.release();
    VMAFD_RETURN_IF_ERROR(encode(&picture));
  }
  while (x264_encoder_delayed_frames(encoder.get()) > 0) VMAFD_RETURN_IF_ERROR(encode(nullptr));
  if (!out.flush()) return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", path));

  VMAFD_ASSIGN_OR_RETURN(const vmafd::Summary summary, stream->Finish());
  std::printf("mean: %.6f\n", summary.renditions[0].pooled[0].mean);
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  vmafd::Size size;
  float crf = 0;
  if (argc != 6 || !absl::SimpleAtoi(argv[2], &size.width) ||
      !absl::SimpleAtoi(argv[3], &size.height) || !absl::SimpleAtof(argv[4], &crf)) {
    std::cerr << "usage: x264_live HOST:PORT WIDTH HEIGHT CRF OUT.264 <SOURCE.yuv\n";
    return 1;
  }
  const absl::Status status = Encode(argv[1], size, crf, argv[5]);
  if (!status.ok()) std::cerr << "x264_live: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
