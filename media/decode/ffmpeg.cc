#include "media/decode/ffmpeg.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace vmafd {
namespace {

FfmpegFunctions functions;
thread_local FfmpegErrors* errors_of_thread = nullptr;

bool IsTrouble(int level, std::string_view format) {
  // H.264's decoder says these of any start at a key frame that is no IDR picture.
  if (format.starts_with("mmco:") || format.starts_with("number of reference frames")) return false;
  return level <= AV_LOG_ERROR || format.starts_with("concealing ") ||
         format.starts_with("Skipping invalid undecodable");
}

// The demuxers of HLS and DASH skip a part that they cannot open, and tell of it only in the log.
void WatchForMissingParts(std::string_view format, va_list arguments, FfmpegErrors& errors) {
  const bool is_bad_playlist = format.starts_with("parse_playlist error %s [%s]");
  if (is_bad_playlist || format.starts_with("HLS request for url '%s'") ||
      format.starts_with("DASH request for url '%s'")) {
    va_list copy;
    va_copy(copy, arguments);
    const char* url = va_arg(copy, const char*);
    errors.NoteRequest(is_bad_playlist ? va_arg(copy, const char*) : url);
    va_end(copy);
  }
  if (is_bad_playlist || format.starts_with("Failed to open segment") ||
      format.starts_with("Failed to open fragment") ||
      format.starts_with("Failed to open an initialization section"))
    errors.NoteFailedRequest();
}

void OnLog(void* source, int level, const char* format, va_list arguments) {
  if (errors_of_thread != nullptr) WatchForMissingParts(format, arguments, *errors_of_thread);
  if (!IsTrouble(level & 0xff, format)) return;
  FfmpegErrors* errors = errors_of_thread;
  if (source != nullptr && *static_cast<const AVClass**>(source) == Av().avcodec_get_class()) {
    if (void* own = static_cast<AVCodecContext*>(source)->opaque)
      errors = static_cast<FfmpegErrors*>(own);
  }
  if (errors == nullptr) return;
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  errors->Add(std::string(absl::StripAsciiWhitespace(text.data())));
}

absl::Status Load() {
  const auto failure = [] {
    return absl::FailedPreconditionError(absl::StrCat("cannot load FFmpeg: ", dlerror()));
  };
  // The program's own run path leads to the pinned build.
  void* const formats =
      dlopen("libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR), RTLD_LAZY);
  if (formats == nullptr) return failure();
  void* const scaler = dlopen("libswscale.so." AV_STRINGIFY(LIBSWSCALE_VERSION_MAJOR), RTLD_LAZY);
  if (scaler == nullptr) return failure();
#define VMAFD_FIND(name)                                                             \
  functions.name = reinterpret_cast<decltype(functions.name)>(                       \
      dlsym(std::string_view(#name).starts_with("sws_") ? scaler : formats, #name)); \
  if (functions.name == nullptr) return failure();
  VMAFD_FOR_EACH_FFMPEG_FUNCTION(VMAFD_FIND)
  functions.av_log_set_callback(OnLog);
  return absl::OkStatus();
}

std::string DepthSuffix(int depth) { return depth == 8 ? "" : absl::StrCat(depth, "le"); }

const std::map<std::string, Format>& ScorableFormats() {
  static const auto& formats = *[] {
    auto* made = new std::map<std::string, Format>;
    for (const int depth : {8, 10, 12, 16}) {
      const std::string suffix = DepthSuffix(depth);
      (*made)["gray" + suffix] = {{}, depth, Chroma::kMono};
      for (const auto& [name, chroma] :
           {std::pair{"420p", Chroma::k420}, {"422p", Chroma::k422}, {"444p", Chroma::k444}}) {
        (*made)[absl::StrCat("yuv", name, suffix)] = {{}, depth, chroma};
        if (depth == 8) (*made)[absl::StrCat("yuvj", name)] = {{}, depth, chroma};
      }
    }
    return made;
  }();
  return formats;
}

}  // namespace

absl::Status LoadFfmpeg() {
  static const absl::Status& outcome = *new absl::Status(Load());
  return outcome;
}

const FfmpegFunctions& Av() { return functions; }

FfmpegErrors::Scope::Scope(FfmpegErrors& errors)
    : outer_(std::exchange(errors_of_thread, &errors)) {}

FfmpegErrors::Scope::~Scope() { errors_of_thread = outer_; }

void FfmpegErrors::Add(const std::string& text) {
  const MutexLock lock(mutex_);
  if (first_.empty()) first_ = Quoted(text);
  // The demuxers of Matroska and MP4 give a plain end of file, and say the rest only here.
  for (const char* start : {"File ended prematurely", "reached eof", "moov atom not found"})
    tell_of_a_cut_ |= text.starts_with(start);
}

void FfmpegErrors::NoteRequest(std::string_view url) {
  url = url.substr(0, url.starts_with("file:") ? url.size() : url.find('?'));
  const MutexLock lock(mutex_);
  requested_part_ = Quoted(url.substr(url.rfind('/') + 1));
}

void FfmpegErrors::NoteFailedRequest() {
  constexpr size_t kMostNamed = 10;
  const MutexLock lock(mutex_);
  if (missing_parts_.size() < kMostNamed &&
      std::ranges::count(missing_parts_, requested_part_) == 0)
    missing_parts_.push_back(requested_part_);
}

std::vector<std::string> FfmpegErrors::missing_parts() const {
  const MutexLock lock(mutex_);
  return missing_parts_;
}

bool FfmpegErrors::tell_of_a_cut() const {
  const MutexLock lock(mutex_);
  return tell_of_a_cut_;
}

std::string FfmpegErrors::first() const {
  const MutexLock lock(mutex_);
  return first_;
}

void FfmpegErrors::Clear() {
  const MutexLock lock(mutex_);
  first_.clear();
  tell_of_a_cut_ = false;
}

std::string FfmpegErrorText(int error) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  Av().av_strerror(error, text.data(), text.size());
  return text.data();
}

FfmpegPointer<SwsContext> NewExactScaler() {
  FfmpegPointer<SwsContext> scaler(Av().sws_alloc_context());
  if (scaler != nullptr) scaler->flags |= SWS_BITEXACT | SWS_ACCURATE_RND;
  return scaler;
}

Format FormatOf(int pixel_format, Size size) {
  const char* name = Av().av_get_pix_fmt_name(static_cast<AVPixelFormat>(pixel_format));
  const auto found = ScorableFormats().find(name != nullptr ? name : "");
  if (found == ScorableFormats().end()) return {size, 0};
  return {size, found->second.depth, found->second.chroma};
}

AVPixelFormat PixelFormatOf(const Format& format, bool rgb) {
  constexpr std::array kNames = {"yuv420p", "yuv422p", "yuv444p", "gray"};
  const std::string name = rgb ? "gbrp" : kNames[static_cast<int>(format.chroma)];
  return Av().av_get_pix_fmt((name + DepthSuffix(format.depth)).c_str());
}

bool IsRgb(int pixel_format) {
  const AVPixFmtDescriptor& format =
      *Av().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(pixel_format));
  return (format.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_XYZ)) != 0;
}

Format PlanarFormatFor(int pixel_format, Size size) {
  if (const Format as_it_is = FormatOf(pixel_format, size); as_it_is.depth != 0) return as_it_is;
  std::vector<AVPixelFormat> list;
  for (const auto& [name, format] : ScorableFormats())
    list.push_back(Av().av_get_pix_fmt(name.c_str()));
  list.push_back(AV_PIX_FMT_NONE);
  Format format = FormatOf(
      Av().avcodec_find_best_pix_fmt_of_list(list.data(), static_cast<AVPixelFormat>(pixel_format),
                                             /*has_alpha=*/0, nullptr),
      size);
  if (IsRgb(pixel_format)) format.chroma = Chroma::k444;
  return format;
}

std::string PlanarPixelFormatNames() {
  std::string names;
  for (const auto& [name, format] : ScorableFormats()) absl::StrAppend(&names, name, "|");
  return names + "gbrp|gbrp10le|gbrp12le|gbrp16le";
}

}  // namespace vmafd
