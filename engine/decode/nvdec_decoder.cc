#include "engine/decode/nvdec_decoder.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <optional>
#include <thread>
#include <utility>

#include "base/status.h"
#include "engine/decode/nvdec_pool.h"
#include "kernels/common/arithmetic.h"
#include "media/decode/annex_b.h"

namespace vmafd {
namespace {

constexpr int kPicturesAhead = 2;
// No codec's blocks are larger.
constexpr int kMostPadding = 128;
constexpr auto kLongestPicture = std::chrono::seconds(10);

absl::Status Damaged(const char* how) {
  return absl::DataLossError(absl::StrCat("it is damaged: ", how));
}

class NvdecDecoder final : public Decoder {
 public:
  NvdecDecoder(NvdecPool& pool, NvdecOrder order)
      : pool_(pool),
        calls_(pool.calls()),
        order_(std::move(order)),
        codec_(NvdecPool::CodecOf(order_.codec.name)),
        annex_b_(codec_ == cudaVideoCodec_HEVC) {}

  ~NvdecDecoder() override {
    const NvdecPool::Scope scope(pool_);
    if (parser_ != nullptr) calls_.destroy_parser(parser_);
  }

  absl::Status Open() {
    if (has_units()) status_ = annex_b_.Configure(order_.codec.configuration);
    CUVIDPARSERPARAMS parameters{};
    parameters.CodecType = codec_;
    parameters.ulMaxNumDecodeSurfaces = 1;
    // Else the parser would drop a picture that it finds damaged, and not say so.
    parameters.ulErrorThreshold = 100;
    parameters.ulMaxDisplayDelay = pictures_ahead();
    parameters.pUserData = this;
    parameters.pfnSequenceCallback = [](void* self, CUVIDEOFORMAT* format) {
      auto& decoder = *static_cast<NvdecDecoder*>(self);
      return decoder.Run(&NvdecDecoder::OnSequence, *format) ? decoder.kind_.surfaces : 0;
    };
    parameters.pfnDecodePicture = [](void* self, CUVIDPICPARAMS* picture) -> int {
      return static_cast<NvdecDecoder*>(self)->Run(&NvdecDecoder::OnPicture, *picture);
    };
    parameters.pfnDisplayPicture = [](void* self, CUVIDPARSERDISPINFO* shown) -> int {
      return shown == nullptr ||
             static_cast<NvdecDecoder*>(self)->Run(&NvdecDecoder::OnShow, *shown);
    };
    const NvdecPool::Scope scope(pool_);
    return calls_.create_parser(&parser_, &parameters) == CUDA_SUCCESS
               ? absl::OkStatus()
               : absl::InternalError("the driver makes no parser");
  }

  absl::Status Decode(const NumberedPacket* packet, PictureSink sink) override {
    VMAFD_RETURN_IF_ERROR(status_);
    CUVIDSOURCEDATAPACKET bytes = {.flags = CUVID_PKT_ENDOFSTREAM};
    if (packet != nullptr) {
      if (has_units() && !packet->configuration.empty())
        VMAFD_RETURN_IF_ERROR(annex_b_.Configure(packet->configuration));
      if (has_units()) VMAFD_RETURN_IF_ERROR(annex_b_.Rewrite(packet->data, rewritten_));
      const std::string& data = has_units() ? rewritten_ : packet->data;
      if (data.empty()) return absl::OkStatus();
      // The flag has the parser decode the picture now, and not when it sees the next.
      bytes = {CUVID_PKT_ENDOFPICTURE, data.size(), reinterpret_cast<const uint8_t*>(data.data())};
      Note(*packet);
    }
    sink_.emplace(sink);
    handled_ = false;
    const NvdecPool::Scope scope(pool_);
    const CUresult result = calls_.parse(parser_, &bytes);
    VMAFD_RETURN_IF_ERROR(status_);
    if (result != CUDA_SUCCESS) return Damaged("the GPU's parser refuses it");
    // Software may well make a picture of it.
    if (packet != nullptr && !handled_ && !may_lack_references_)
      return Damaged("the GPU's parser finds no picture in a packet");
    return absl::OkStatus();
  }

 private:
  bool has_units() const { return codec_ != cudaVideoCodec_VP9; }
  // VP9 shows a packet's picture during that packet, which is how the two are matched.
  int pictures_ahead() const { return order_.live || !has_units() ? 0 : kPicturesAhead; }

  // The parser's calls. Returns whether it may go on.
  template <typename Argument>
  bool Run(absl::Status (NvdecDecoder::*step)(Argument&), Argument& argument) {
    if (status_.ok()) status_ = (this->*step)(argument);
    return status_.ok();
  }

  void Note(const NumberedPacket& packet) {
    if (packet_ < 0) first_time_ = packet.time;
    packet_ = packet.number;
    keys_seen_ += packet.key ? 1 : 0;
    may_lack_references_ = first_time_ && packet.time && *packet.time < *first_time_;
  }

  absl::Status OnSequence(CUVIDEOFORMAT& sequence) {
    const auto& shown = sequence.display_area;
    const Format& promised = order_.format;
    const int64_t width = sequence.coded_width;
    const int64_t height = sequence.coded_height;
    const bool as_promised =
        sequence.codec == codec_ && shown.left >= 0 && shown.top >= 0 && shown.right <= width &&
        shown.bottom <= height &&
        Size{shown.right - shown.left, shown.bottom - shown.top} == promised.size &&
        sequence.chroma_format == (promised.chroma == Chroma::k444 ? cudaVideoChromaFormat_444
                                                                   : cudaVideoChromaFormat_420) &&
        sequence.bit_depth_luma_minus8 + 8 == promised.depth &&
        sequence.bit_depth_chroma_minus8 + 8 == promised.depth;
    if (!as_promised)
      return absl::UnimplementedError("the GPU's parser finds another format than the opening has");
    NvdecPool::Kind kind = {order_.principal, order_.codec.name, promised,
                            sequence.min_num_decode_surfaces + kPicturesAhead + 1};
    if (width > promised.size.width + kMostPadding ||
        height > promised.size.height + kMostPadding || kind.surfaces > NvdecPool::kMostSurfaces)
      return absl::UnimplementedError("it needs more of the GPU's memory than was reserved");
    kind.format.size = {static_cast<int>(Aligned(width, 2)), static_cast<int>(Aligned(height, 2))};
    if (decoder_ != nullptr) {
      return kind.format == kind_.format && kind.surfaces <= kind_.surfaces &&
                     shown.left == left_ && shown.top == top_
                 ? absl::OkStatus()
                 : absl::UnimplementedError("its coding changes midway");
    }
    left_ = shown.left;
    top_ = shown.top;
    kind_ = kind;
    VMAFD_ASSIGN_OR_RETURN(decoder_, pool_.Acquire(kind_, order_.rank, order_.before_waiting));
    return absl::OkStatus();
  }

  absl::Status CheckH264(const CUVIDH264PICPARAMS& picture) {
    if (picture.qpprime_y_zero_transform_bypass_flag != 0)
      return absl::UnimplementedError("decoders disagree on lossless H.264");
    // After a start at an open group, the frames before it are missing by nature.
    if (!began_closed_) began_closed_ = picture.frame_num == 0;
    const bool lacks_a_frame = std::ranges::any_of(picture.dpb, [](const CUVIDH264DPBENTRY& entry) {
      return entry.not_existing != 0 && entry.used_for_reference != 0;
    });
    if (lacks_a_frame && (*began_closed_ || keys_seen_ > 1)) return Damaged("a frame is missing");
    return absl::OkStatus();
  }

  absl::Status OnPicture(CUVIDPICPARAMS& picture) {
    const int surface = picture.CurrPicIdx;
    if (decoder_ == nullptr || surface < 0 || surface >= kind_.surfaces)
      return Damaged("a picture has no header");
    if (codec_ == cudaVideoCodec_H264) VMAFD_RETURN_IF_ERROR(CheckH264(picture.CodecSpecific.h264));
    handled_ = true;
    if (picture.second_field == 0) {
      // The surface's last picture may never have been shown.
      VMAFD_RETURN_IF_ERROR(CheckUpTo(surface));
      packet_of_surface_[surface] = packet_;
      // The driver has no status for VP9.
      if (has_units() && !may_lack_references_) unchecked_.push_back(surface);
    }
    return calls_.decode_picture(decoder_.get(), &picture) == CUDA_SUCCESS
               ? absl::OkStatus()
               : Damaged("the GPU refuses a picture");
  }

  // Fails if that surface's picture is damaged, or one before it, which it may refer to.
  absl::Status CheckUpTo(int surface) {
    const auto deadline = std::chrono::steady_clock::now() + kLongestPicture;
    while (std::ranges::count(unchecked_, surface) > 0) {
      CUVIDGETDECODESTATUS status{};
      if (calls_.get_status(decoder_.get(), unchecked_.front(), &status) != CUDA_SUCCESS)
        return absl::UnimplementedError("the GPU does not tell of damage");
      if (status.decodeStatus >= cuvidDecodeStatus_Error)
        return Damaged("the GPU has met an error");
      if (status.decodeStatus != cuvidDecodeStatus_InProgress) {
        unchecked_.pop_front();
      } else if (std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      } else {
        return absl::InternalError("the GPU's decoder has hung");
      }
    }
    return absl::OkStatus();
  }

  absl::Status OnShow(CUVIDPARSERDISPINFO& shown) {
    const int surface = shown.picture_index;
    if (decoder_ == nullptr || surface < 0 || surface >= kind_.surfaces)
      return Damaged("a picture has no header");
    handled_ |= !has_units();
    // Mapping waits for the picture too, but on a busy core.
    VMAFD_RETURN_IF_ERROR(CheckUpTo(surface));
    CUVIDPROCPARAMS how{};
    how.progressive_frame = 1;
    how.output_stream =
        reinterpret_cast<CUstream>(order_.stream);  // NOLINT(performance-no-int-to-ptr)
    unsigned long long address = 0;
    unsigned pitch = 0;
    if (calls_.map(decoder_.get(), surface, &address, &pitch, &how) != CUDA_SUCCESS)
      return Damaged("the GPU gives no picture");
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers.
    DecodedPicture picture = Describe(reinterpret_cast<const uint8_t*>(address), pitch);
    picture.packet = has_units() ? packet_of_surface_[surface] : packet_;
    absl::Status status = (*sink_)(picture);
    // Mapping only enqueues a copy. If the sink has not waited for it, it could land in the next
    // picture of whoever gets the decoder after us.
    if (calls_.drain_stream(how.output_stream) != CUDA_SUCCESS)
      status.Update(absl::InternalError("the GPU has failed to copy a picture"));
    calls_.unmap(decoder_.get(), address);
    return status;
  }

  DecodedPicture Describe(const uint8_t* surface, ptrdiff_t pitch) const {
    DecodedPicture picture = {.format = order_.format, .on_device = true, .high_aligned = true};
    Format& format = picture.format;
    if (format.chroma == Chroma::k420) format.layout = Layout::kSemiPlanar;
    for (int plane = 0; plane < (format.chroma == Chroma::k420 ? 2 : 3); ++plane) {
      // Pairs of chroma at half the width take as many bytes as luma.
      picture.planes[plane] =
          surface + (plane * kind_.format.size.height + (top_ >> format.shift_y(plane))) * pitch +
          left_ * format.sample_bytes();
      picture.strides[plane] = static_cast<int>(pitch);
    }
    return picture;
  }

  NvdecPool& pool_;
  const NvdecFunctions& calls_;
  const NvdecOrder order_;
  const cudaVideoCodec codec_;
  AnnexBWriter annex_b_;
  std::string rewritten_;
  CUvideoparser parser_ = nullptr;
  // The first failure.
  absl::Status status_;

  // From the sequence's header.
  NvdecPool::Kind kind_;
  std::shared_ptr<void> decoder_;
  int left_ = 0;
  int top_ = 0;

  // Of the packet that is being parsed.
  std::optional<PictureSink> sink_;
  int64_t packet_ = -1;
  bool handled_ = false;
  bool may_lack_references_ = false;

  std::optional<int64_t> first_time_;
  std::optional<bool> began_closed_;
  int64_t keys_seen_ = 0;
  std::array<int64_t, NvdecPool::kMostSurfaces> packet_of_surface_{};
  // The surfaces whose decoding has not been seen to succeed, in coding order.
  std::deque<int> unchecked_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Decoder>> OpenNvdecDecoder(NvdecPool& pool, NvdecOrder order) {
  auto decoder = std::make_unique<NvdecDecoder>(pool, std::move(order));
  VMAFD_RETURN_IF_ERROR(decoder->Open());
  return decoder;
}

}  // namespace vmafd
