// FFmpeg's libraries. They bring 70 others, so they load only when compressed video is met.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/format.h"
#include "base/mutex.h"

extern "C" {
#include "libavcodec/avcodec.h"
#include "libavformat/avformat.h"
#include "libavutil/display.h"
#include "libavutil/imgutils.h"
#include "libavutil/pixdesc.h"
#include "libswscale/swscale.h"
}

// clang-format off
#define VMAFD_FOR_EACH_FFMPEG_FUNCTION(APPLY) \
  APPLY(av_codec_is_decoder) APPLY(av_codec_iterate) APPLY(av_dict_free) APPLY(av_dict_get) \
  APPLY(av_dict_set_int) APPLY(av_display_rotation_get) APPLY(av_pix_fmt_desc_get) \
  APPLY(av_find_input_format) APPLY(av_frame_copy_props) APPLY(av_frame_get_buffer) \
  APPLY(av_frame_get_side_data) APPLY(av_guess_sample_aspect_ratio) APPLY(av_image_copy) \
  APPLY(av_image_copy_plane) APPLY(av_image_copy_to_buffer) APPLY(av_probe_input_format3) \
  APPLY(avcodec_flush_buffers) \
  APPLY(av_frame_alloc) APPLY(av_frame_apply_cropping) APPLY(av_frame_clone) APPLY(av_frame_free) \
  APPLY(avcodec_parameters_alloc) APPLY(avcodec_parameters_copy) \
  APPLY(avcodec_parameters_free) APPLY(av_free) APPLY(av_get_pix_fmt) APPLY(av_get_pix_fmt_name) \
  APPLY(av_guess_frame_rate) APPLY(av_log_set_callback) APPLY(av_mallocz) APPLY(av_new_packet) \
  APPLY(av_packet_alloc) APPLY(av_packet_clone) APPLY(av_packet_free) \
  APPLY(av_packet_get_side_data) APPLY(av_packet_new_side_data) APPLY(av_packet_side_data_get) \
  APPLY(av_parser_close) APPLY(av_parser_init) APPLY(av_parser_parse2) APPLY(av_read_frame) \
  APPLY(av_seek_frame) APPLY(av_strdup) APPLY(av_strerror) APPLY(avcodec_alloc_context3) \
  APPLY(avcodec_default_get_buffer2) APPLY(avcodec_descriptor_get_by_name) \
  APPLY(avcodec_find_best_pix_fmt_of_list) APPLY(avcodec_find_decoder) APPLY(avcodec_free_context) \
  APPLY(avcodec_get_class) APPLY(avcodec_get_name) APPLY(avcodec_open2) \
  APPLY(avcodec_parameters_to_context) APPLY(avcodec_receive_frame) APPLY(avcodec_send_packet) \
  APPLY(avformat_alloc_context) APPLY(avformat_close_input) APPLY(avformat_find_stream_info) \
  APPLY(avformat_index_get_entries_count) APPLY(avformat_index_get_entry) \
  APPLY(avformat_open_input) APPLY(avio_alloc_context) APPLY(avio_context_free) APPLY(avio_size) \
  APPLY(sws_alloc_context) APPLY(sws_free_context) APPLY(sws_scale_frame)
// clang-format on

namespace vmafd {

struct FfmpegFunctions {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define VMAFD_DECLARE(name) decltype(&::name) name;
  VMAFD_FOR_EACH_FFMPEG_FUNCTION(VMAFD_DECLARE)
#undef VMAFD_DECLARE
};

// Thread-safe. It also takes over FFmpeg's log, which then prints nothing.
absl::Status LoadFfmpeg();
// Once LoadFfmpeg has succeeded.
const FfmpegFunctions& Av();

struct FfmpegDeleter {
  void operator()(AVFrame* frame) const { Av().av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { Av().av_packet_free(&packet); }
  void operator()(AVCodecContext* context) const { Av().avcodec_free_context(&context); }
  void operator()(AVFormatContext* context) const { Av().avformat_close_input(&context); }
  void operator()(AVCodecParserContext* parser) const { Av().av_parser_close(parser); }
  void operator()(AVCodecParameters* parameters) const {
    Av().avcodec_parameters_free(&parameters);
  }
  void operator()(SwsContext* scaler) const { Av().sws_free_context(&scaler); }
  void operator()(AVIOContext* context) const {
    Av().av_free(context->buffer);
    Av().avio_context_free(&context);
  }
};
template <typename T>
using FfmpegPointer = std::unique_ptr<T, FfmpegDeleter>;

// Takes the errors that FFmpeg logs: those of an AVCodecContext whose `opaque` it is, and those of
// the thread during a Scope. Thread-safe.
class FfmpegErrors {
 public:
  class Scope {
   public:
    explicit Scope(FfmpegErrors& errors);
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    FfmpegErrors* const outer_;
  };

  void Add(const std::string& text);
  // A manifest's demuxer asks for a part by its URL, and may then fail to open it.
  void NoteRequest(std::string_view url);
  void NoteFailedRequest();

  // Quoted. Empty if there has been none.
  std::string first() const;
  // The names of the first few parts that could not be opened, quoted.
  std::vector<std::string> missing_parts() const;
  // Whether any has said that the input ends too soon.
  bool tell_of_a_cut() const;
  void Clear();

 private:
  mutable Mutex mutex_;
  std::string first_ ABSL_GUARDED_BY(mutex_);
  std::string requested_part_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::string> missing_parts_ ABSL_GUARDED_BY(mutex_);
  bool tell_of_a_cut_ ABSL_GUARDED_BY(mutex_) = false;
};

// The words for one of FFmpeg's negative results.
std::string FfmpegErrorText(int error);

inline absl::Status FfmpegLacksMemory() {
  return absl::ResourceExhaustedError("FFmpeg lacks memory");
}

// A scaler whose results do not depend on the instruction set. Null without memory.
FfmpegPointer<SwsContext> NewExactScaler();

// The format of such pictures. Its depth is 0 if they cannot be scored as they are.
Format FormatOf(int pixel_format, Size size);
// The reverse, for a planar format. With `rgb`, the planes are G, B and R.
AVPixelFormat PixelFormatOf(const Format& format, bool rgb);
// Palettes and cinema's XYZ count as RGB.
bool IsRgb(int pixel_format);
// The planar format that loses least of this pixel format. RGB stays RGB, as 4:4:4.
Format PlanarFormatFor(int pixel_format, Size size);
// The names of all such pixel formats, with bars between.
std::string PlanarPixelFormatNames();

}  // namespace vmafd
