#include "client/job/routes.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/job/time_pairer.h"

namespace vmafd {
namespace {

bool IsCompressed(const Input& input) { return input.reader.compressed() != nullptr; }

// What keeps all of a job's inputs from sending packets, or empty.
std::string WhyNoPackets(const JobOptions& job, bool is_fleet, const Pairing& pairing) {
  if (job.scorer.decode_locally) return "--decode_locally is given";
  if (CanReopenAll(pairing)) return "";
  if (job.keep.pictures) return "the worst frames' pictures cannot be read again";
  return is_fleet ? "an input cannot be read again if a daemon is lost" : "";
}

// The engine would raise the reference to each rendition's own depth.
bool NeedsOneDepthForAll(const Input& input, const Pairing& pairing) {
  const auto has_another = [&](const Input& rendition) {
    return rendition.reader.format().depth != input.format.depth;
  };
  return &input == pairing.inputs.data() && input.raises_depth() &&
         std::ranges::any_of(std::span(pairing.inputs).subspan(1), has_another);
}

std::string WhyNotThisInput(const JobOptions& job, const DecodingOffer& offer,
                            const Pairing& pairing, const Input& input) {
  const CompressedReader& reader = *input.reader.compressed();
  if (std::string why = reader.why_only_here(); !why.empty()) return why;
  if (std::string why = input.WhyPreparedHere(); !why.empty()) return why;
  if (NeedsOneDepthForAll(input, pairing)) return "its depth is scaled for a ladder of several";
  const std::string& codec = reader.codec().name;
  if (std::ranges::count(offer.hardware_codecs, codec) > 0) return "";
  if (job.scorer.server.empty())
    return offer.hardware_codecs.empty() ? "no GPU decoder is in use"
                                         : "the GPU has no exact decoder of " + codec;
  if (offer.software_codecs.empty()) return "the daemon takes no packets";
  if (std::ranges::count(offer.software_codecs, codec) == 0)
    return "the daemon does not decode " + codec;
  // Most metrics need luma alone.
  const Format& format = input.reader.format();
  const double raw_bytes =
      static_cast<double>(format.frame_bytes(Planes::kLuma)) * input.description.frames.value_or(0);
  return raw_bytes > 0 && input.reader.file_bytes() > raw_bytes
             ? "its packets are larger than its frames"
             : "";
}

// A decoder repeats and drops frames only as its packets say, so all pairs must be known ahead.
bool PairAllAhead(Pairing& pairing) {
  std::vector<std::shared_ptr<const std::vector<int64_t>>> all = {nullptr};
  for (size_t i = 1; i < pairing.inputs.size(); ++i) {
    const Input& input = pairing.inputs[i];
    if (!input.paired_by_time) return false;
    std::optional<std::vector<int64_t>> frames = PairAheadByTime(pairing.inputs[0], input);
    if (!input.sends_packets || !frames) return false;
    for (size_t place = kMaxPacketUses; place < frames->size(); ++place) {
      if ((*frames)[place] == (*frames)[place - kMaxPacketUses]) return false;
    }
    all.push_back(std::make_shared<std::vector<int64_t>>(*std::move(frames)));
  }
  for (size_t i = 1; i < all.size(); ++i) pairing.inputs[i].shown_frames = all[i];
  return true;
}

void DecodeHere(Input& input, const std::string& why) {
  input.sends_packets = false;
  input.shown_frames = nullptr;
  if (IsCompressed(input)) input.decoder = "software, in the client: " + why;
}

}  // namespace

bool AnyCompressed(const Pairing& pairing) {
  return std::ranges::any_of(pairing.inputs, IsCompressed);
}

bool AnySendsPackets(const Pairing& pairing) {
  return std::ranges::any_of(pairing.inputs, &Input::sends_packets);
}

void ChooseRoutes(const JobOptions& job, const DecodingOffer& offer, bool is_fleet,
                  const std::string& why_none, Pairing& pairing) {
  const std::string common = why_none.empty() ? WhyNoPackets(job, is_fleet, pairing) : why_none;
  for (Input& input : pairing.inputs) {
    if (!IsCompressed(input)) continue;
    const std::string why = common.empty() ? WhyNotThisInput(job, offer, pairing, input) : common;
    DecodeHere(input, why);
    input.sends_packets = why.empty();
  }
  if (!job.pair_by_time || PairAllAhead(pairing)) return;
  for (Input& input : pairing.inputs) {
    if (input.sends_packets) DecodeHere(input, "--pair_by_time needs every input's times ahead");
  }
}

std::string WhyNotKept(const JobOptions& job, const Pairing& pairing) {
  const Input& reference = pairing.inputs[0];
  if (!reference.reader.can_reopen()) return "it cannot be read twice";
  if (!reference.KnownLength()) return "its frames are not known before they are scored";
  const bool reads_pictures_again = AnyCompressed(pairing) && CanReopenAll(pairing);
  return job.keep.pictures && !reads_pictures_again ? "the worst frames' pictures are wanted" : "";
}

Request RequestFor(Request request, std::span<const Input> inputs, int64_t most_frames) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const Input& input = inputs[i];
    if (!input.sends_packets) continue;
    Coding coding = {.input = i, .codec = input.reader.compressed()->codec(), .thumbnails = true};
    if (const std::optional<Crop>& crop = input.preparation.crop) {
      coding.decoded_size = input.reader.format().size;
      coding.crop_left = crop->left;
      coding.crop_top = crop->top;
    }
    if (input.converts_range())
      coding.range_change = input.full_range() ? RangeChange::kToFull : RangeChange::kToLimited;
    // Every daemon that takes packets also scales full range.
    if (input.raises_depth()) {
      Format& format = i == 0 ? request.reference : request.renditions[i - 1];
      format.depth = input.reader.format().depth;
      format.colour.range = input.preparation.colour.range;
    }
    // With an index, each packet says whether it is used.
    if (input.index == nullptr) {
      coding.skip_count = input.FileFrame(0);
      coding.frame_limit = most_frames;
    }
    request.codings.push_back(std::move(coding));
  }
  return request;
}

void NameDecoders(const JobOptions& job, const Acceptance& acceptance, Pairing& pairing) {
  const char* place = job.scorer.server.empty() ? "in the client" : "in the daemon";
  for (const DecoderTerms& decoder : acceptance.decoders) {
    std::string& words = pairing.inputs[decoder.input].decoder;
    words = decoder.hardware ? absl::StrCat("NVDEC, ", place)
                             : absl::StrCat("software, ", place, ": ", decoder.reason);
    if (decoder.input == 0 && acceptance.reference_is_kept) words = "none: the daemon had kept it";
  }
}

}  // namespace vmafd
