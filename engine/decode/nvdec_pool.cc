#include "engine/decode/nvdec_pool.h"

#include <dlfcn.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "base/status.h"
#include "engine/schedule/clock.h"
#include "kernels/common/arithmetic.h"

namespace vmafd {
namespace {

constexpr auto kLongestIdle = std::chrono::seconds(60);

// AV1 is left out: its film grain need not be exact, and no GPU that decodes it has been tested.
constexpr std::pair<const char*, cudaVideoCodec> kExactCodecs[] = {
    {"h264", cudaVideoCodec_H264}, {"hevc", cudaVideoCodec_HEVC}, {"vp9", cudaVideoCodec_VP9}};

absl::StatusOr<NvdecFunctions> Load() {
  void* const cuda = dlopen("libcuda.so.1", RTLD_LAZY);
  void* const video = dlopen("libnvcuvid.so.1", RTLD_LAZY);
  bool found = cuda != nullptr && video != nullptr;
  const auto find = [&](auto& function, void* library, const char* name) {
    if (found)
      function =
          reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, name));
    found = found && function != nullptr;
  };
  NvdecFunctions calls{};
  find(calls.push_context, cuda, "cuCtxPushCurrent_v2");
  find(calls.pop_context, cuda, "cuCtxPopCurrent_v2");
  find(calls.drain_stream, cuda, "cuStreamSynchronize");
  find(calls.get_capabilities, video, "cuvidGetDecoderCaps");
  find(calls.create_decoder, video, "cuvidCreateDecoder");
  find(calls.destroy_decoder, video, "cuvidDestroyDecoder");
  find(calls.decode_picture, video, "cuvidDecodePicture");
  find(calls.get_status, video, "cuvidGetDecodeStatus");
  find(calls.map, video, "cuvidMapVideoFrame64");
  find(calls.unmap, video, "cuvidUnmapVideoFrame64");
  find(calls.create_parser, video, "cuvidCreateVideoParser");
  find(calls.parse, video, "cuvidParseVideoData");
  find(calls.destroy_parser, video, "cuvidDestroyVideoParser");
  if (found) return calls;
  return absl::FailedPreconditionError(
      "the driver's libnvcuvid is missing; a container needs NVIDIA's capability \"video\"");
}

cudaVideoChromaFormat ChromaOf(const Format& format) {
  return format.chroma == Chroma::k444 ? cudaVideoChromaFormat_444 : cudaVideoChromaFormat_420;
}

cudaVideoSurfaceFormat SurfaceOf(const Format& format) {
  if (format.chroma == Chroma::k444)
    return format.depth > 8 ? cudaVideoSurfaceFormat_YUV444_16Bit : cudaVideoSurfaceFormat_YUV444;
  return format.depth > 8 ? cudaVideoSurfaceFormat_P016 : cudaVideoSurfaceFormat_NV12;
}

}  // namespace

absl::StatusOr<std::unique_ptr<NvdecPool>> NvdecPool::Create(uintptr_t context,
                                                             std::function<size_t()> idle_room) {
  VMAFD_ASSIGN_OR_RETURN(const NvdecFunctions calls, Load());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the device's interface has no types of CUDA's.
  const auto handle = reinterpret_cast<CUcontext>(context);
  std::unique_ptr<NvdecPool> pool(new NvdecPool(calls, handle, std::move(idle_room)));
  if (pool->codecs_.empty()) return absl::FailedPreconditionError("the GPU has no video decoder");
  return pool;
}

NvdecPool::NvdecPool(const NvdecFunctions& calls, CUcontext context,
                     std::function<size_t()> idle_room)
    : calls_(calls), context_(context), idle_room_(std::move(idle_room)) {
  for (const auto& [name, codec] : kExactCodecs) {
    const CUVIDDECODECAPS capabilities = Capabilities(name, {});
    if (capabilities.bIsSupported == 0) continue;
    codecs_.emplace_back(name);
    engines_ = std::max<int>({engines_, capabilities.nNumNVDECs, 1});
  }
  trimmer_ = RunEvery(Seconds(1), [this] { Trim(); });
}

NvdecPool::~NvdecPool() {
  trimmer_ = {};
  const Scope scope(*this);
  for (const Idle& idle : idle_) calls_.destroy_decoder(idle.decoder);
}

size_t NvdecPool::BytesFor(const Format& format, int surfaces) {
  Format padded = format;
  padded.size = {static_cast<int>(Aligned(format.size.width, 256)),
                 static_cast<int>(Aligned(format.size.height, 64))};
  // Each surface has motion vectors beside it, and one more takes the output.
  return (size_t{16} << 20) + (surfaces + 1) * padded.frame_bytes() * 5 / 4;
}

cudaVideoCodec NvdecPool::CodecOf(const std::string& name) {
  for (const auto& [known, codec] : kExactCodecs) {
    if (name == known) return codec;
  }
  return cudaVideoCodec_NumCodecs;
}

CUVIDDECODECAPS NvdecPool::Capabilities(const std::string& codec, const Format& format) const {
  const std::tuple question(CodecOf(codec), ChromaOf(format), format.depth);
  const MutexLock lock(capabilities_mutex_);
  if (const auto known = capabilities_.find(question); known != capabilities_.end())
    return known->second;
  CUVIDDECODECAPS answer = {CodecOf(codec), ChromaOf(format),
                            static_cast<unsigned>(format.depth - 8)};
  const Scope scope(*this);
  // A failure may pass, so it is not kept.
  if (calls_.get_capabilities(&answer) != CUDA_SUCCESS) return {};
  return capabilities_[question] = answer;
}

std::string NvdecPool::WhyNot(const std::string& codec, const Format& format) const {
  if (std::ranges::count(codecs_, codec) == 0) return "the GPU has no exact decoder of " + codec;
  const CUVIDDECODECAPS can = Capabilities(codec, format);
  const auto [width, height] = format.size;
  if ((format.chroma == Chroma::k420 || format.chroma == Chroma::k444) && can.bIsSupported != 0 &&
      (can.nOutputFormatMask >> SurfaceOf(format) & 1) != 0 && width >= can.nMinWidth &&
      height >= can.nMinHeight && std::cmp_less_equal(width, can.nMaxWidth) &&
      std::cmp_less_equal(height, can.nMaxHeight) &&
      std::cmp_less_equal(DivideUp(width, 16) * DivideUp(height, 16), can.nMaxMBCount))
    return "";
  return absl::StrCat("the GPU does not decode ", codec, " of ", ToString(format));
}

absl::StatusOr<std::shared_ptr<void>> NvdecPool::Acquire(
    const Kind& kind, int64_t rank, const std::function<void()>& before_waiting) {
  const MutexLock lock(mutex_);
  CUvideodecoder decoder = TakeIdle(kind);
  if (decoder == nullptr) {
    const auto place = waiting_ranks_.insert(rank);
    {
      const MutexUnlock unlock(mutex_);
      before_waiting();
    }
    for (decoder = TakeIdle(kind);
         decoder == nullptr && (making_ || place != waiting_ranks_.begin());
         decoder = TakeIdle(kind))
      changed_.Wait(mutex_);
    waiting_ranks_.erase(place);
    changed_.NotifyAll();
  }
  if (decoder == nullptr) {
    making_ = true;
    absl::StatusOr<CUvideodecoder> made;
    {
      const MutexUnlock unlock(mutex_);
      Trim();
      made = Make(kind);
    }
    making_ = false;
    changed_.NotifyAll();
    VMAFD_ASSIGN_OR_RETURN(decoder, made);
  }
  return std::shared_ptr<void>(decoder, [this, kind](CUvideodecoder used) {
    const MutexLock returning(mutex_);
    idle_.push_back({kind, used, RealTime()});
    changed_.NotifyAll();
  });
}

CUvideodecoder NvdecPool::TakeIdle(const Kind& kind) {
  // The newest, so that those which are not needed grow old.
  const auto found = std::ranges::find(idle_.rbegin(), idle_.rend(), kind, &Idle::kind);
  if (found == idle_.rend()) return nullptr;
  CUvideodecoder decoder = found->decoder;
  idle_.erase(std::next(found).base());
  return decoder;
}

absl::StatusOr<CUvideodecoder> NvdecPool::Make(const Kind& kind) {
  const auto [width, height] = kind.format.size;
  CUVIDDECODECREATEINFO info{};
  info.ulWidth = info.ulMaxWidth = info.ulTargetWidth = width;
  info.ulHeight = info.ulMaxHeight = info.ulTargetHeight = height;
  info.display_area = {0, 0, static_cast<int16_t>(width), static_cast<int16_t>(height)};
  info.ulNumDecodeSurfaces = kind.surfaces;
  info.ulNumOutputSurfaces = 1;
  info.CodecType = CodecOf(kind.codec);
  info.ChromaFormat = ChromaOf(kind.format);
  info.bitDepthMinus8 = kind.format.depth - 8;
  info.OutputFormat = SurfaceOf(kind.format);
  info.DeinterlaceMode = cudaVideoDeinterlaceMode_Weave;
  info.ulCreationFlags = cudaVideoCreate_PreferCUVID;
  const Scope scope(*this);
  CUvideodecoder decoder = nullptr;
  const CUresult result = calls_.create_decoder(&decoder, &info);
  if (result == CUDA_SUCCESS) return decoder;
  return absl::UnimplementedError(
      absl::StrCat("the driver makes no decoder for it: error ", result));
}

void NvdecPool::Trim() {
  const size_t room = idle_room_();
  const MutexLock lock(mutex_);
  while (!idle_.empty()) {
    size_t bytes = 0;
    for (const Idle& idle : idle_) bytes += BytesFor(idle.kind.format, idle.kind.surfaces);
    if (bytes <= room && RealTime() < idle_.front().since + kLongestIdle) return;
    CUvideodecoder oldest = idle_.front().decoder;
    idle_.pop_front();
    const MutexUnlock unlock(mutex_);
    const Scope scope(*this);
    calls_.destroy_decoder(oldest);
  }
}

}  // namespace vmafd
