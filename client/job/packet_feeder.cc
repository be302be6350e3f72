#include "client/job/packet_feeder.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "base/status.h"

namespace vmafd {

PacketFeeder::PacketFeeder(Input& input, int number, const FeedOptions& options,
                           ScoreStream& stream, FrameRecords& records)
    : input_(input), number_(number), options_(options), stream_(stream), records_(records) {
  length_ = input.KnownLength().value_or(0);
  if (options.frame_limit > 0) length_ = std::min(length_, options.frame_limit);
}

void PacketFeeder::Start() {
  thread_ = std::jthread([this] {
    absl::Status status = SendAll();
    if (status.ok()) status = stream_.End(number_, 0);
    if (!status.ok()) stream_.Cancel(status);
  });
}

absl::Status PacketFeeder::SendAll() {
  CompressedReader& reader = *input_.reader.compressed();
  const PacketIndex* index = input_.index.get();
  int64_t packet = 0;
  int64_t last_packet = INT64_MAX;
  if (index != nullptr) {
    if (length_ == 0) return HasNoFrames(input_);
    std::tie(packet, last_packet) = input_.PacketsOf(length_);
  }
  for (; packet <= last_packet && !decoder_has_ended_; ++packet) {
    absl::StatusOr<std::optional<Packet>> next = reader.NextPacket();
    VMAFD_RETURN_IF_ERROR(Within(input_.name(), next.status()));
    if (!*next) break;
    if (const ChangedTraits changed = (*next)->key ? reader.ChangeAt(INT64_MAX) : nullptr;
        changed != nullptr && !input_.PacketsMayChangeTo(*changed)) {
      absl::Status status = input_.MeetChange(*changed);
      if (!absl::IsDataLoss(status)) return status;
      early_end_ = std::move(status);
      break;
    }
    if (number_ == 0 && options_.hashes != nullptr)
      VMAFD_RETURN_IF_ERROR(options_.hashes->CheckPacket(packet, **next));
    if (index != nullptr) (*next)->uses = UsesOf(index->frame_of_packet[packet]);
    VMAFD_RETURN_IF_ERROR(stream_.WritePacket(number_, **std::move(next)));
  }
  return absl::OkStatus();
}

int PacketFeeder::UsesOf(int64_t file_frame) const {
  const auto sent_before = [&](int64_t frame) {
    return std::clamp<int64_t>(input_.SentBefore(frame), 0, length_);
  };
  return static_cast<int>(sent_before(file_frame + 1) - sent_before(file_frame));
}

bool PacketFeeder::AgreesWithIndex(const PictureNote& note) const {
  const PacketIndex* index = input_.index.get();
  if (index == nullptr) return true;
  // After a seek, damage may only mean that the key frame was none.
  const bool has_sought = index->KeyBefore(input_.FileFrame(0)).packet > 0;
  return note.frame >= 0 && note.frame < length_ &&
         note.time == index->time_of(input_.FileFrame(note.frame)) && !(note.damaged && has_sought);
}

void PacketFeeder::OnDecoding(const DecodingProgress& progress) {
  for (const PictureNote& note : progress.pictures) {
    if (!AgreesWithIndex(note)) return Distrust();
    const int64_t file_frame = input_.FileFrame(note.frame);
    FrameRecord record = {{file_frame, input_.TimeOf(file_frame, note.time), nullptr, note.damaged,
                           input_.reader.compressed()->ChangeAt(file_frame)},
                          nullptr,
                          note.digest};
    if (!note.thumbnail.empty())
      record.thumbnail = std::make_shared<Thumbnail>(MakeThumbnail(note.thumbnail));
    records_.Add(number_, note.frame, std::move(record));
    if (options_.on_recorded) options_.on_recorded(note.frame);
  }
  if (!progress.fallback.empty()) outcome_.fallback = progress.fallback;
  if (!progress.frame_count) return;
  decoder_has_ended_ = true;
  records_.End(number_);
  outcome_.frames = *progress.frame_count;
  if (options_.limit_is_exact && outcome_.frames < options_.frame_limit) Distrust();
  if (options_.frame_limit > 0) outcome_.frames = std::min(outcome_.frames, options_.frame_limit);
}

void PacketFeeder::Distrust() {
  records_.Distrust();
  stream_.Cancel(Within(input_.name(), IndexIsUntrue()));
}

InputOutcome PacketFeeder::Join() {
  thread_ = {};
  outcome_.faults = input_.reader.compressed()->faults();
  // Packets are read ahead, so the cut may lie beyond the frames that were wanted.
  if (options_.frame_limit == 0 || outcome_.frames < options_.frame_limit) {
    outcome_.cut_short = early_end_;
    outcome_.cut_short.Update(Within(input_.name(), input_.reader.compressed()->end()));
  }
  return outcome_;
}

}  // namespace vmafd
