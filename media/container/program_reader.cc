#include "media/container/program_reader.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "base/status.h"
#include "media/container/external_ffmpeg.h"
#include "media/container/library_reader.h"

namespace vmafd {
namespace {

class ProgramReader final : public CompressedReader {
 public:
  ProgramReader(std::string folder, Origin origin, const ReadOptions& options)
      : folder_(std::move(folder)), origin_(std::move(origin)), options_(options) {}

  absl::Status Open() {
    if (origin_.can_reopen()) {
      absl::StatusOr<std::unique_ptr<CompressedReader>> own = OpenLibraryReader(origin_, options_);
      // No program can read a stream that is not there.
      if (absl::IsOutOfRange(own.status())) return own.status();
      packets_ = std::move(own).value_or(nullptr);
    }
    if (packets_ != nullptr) {
      description_ = packets_->description();
      options_.stream = description_.choice.chosen;
      options_.orientation = description_.orientation;
    }
    VMAFD_RETURN_IF_ERROR(StartProgram());
    const VideoDescription& written = frames_->description();
    if (packets_ == nullptr) description_ = written;
    description_.first.format = written.first.format;
    description_.first.model = written.first.model;
    return absl::OkStatus();
  }

  const VideoDescription& description() const override { return description_; }
  const Codec& codec() const override { return frames_->codec(); }
  std::string why_only_here() const override { return "$VMAFD_FFMPEG_DIR is set"; }

  std::optional<double> SecondsOf(int64_t frame, std::optional<int64_t> time) const override {
    return description_.is_stills ? std::nullopt : frames_->SecondsOf(frame, time);
  }

  ContainerFaults faults() const override {
    ContainerFaults faults = packets_ != nullptr ? packets_->faults() : ContainerFaults();
    if (faults.first_error.empty() && program_ != nullptr)
      faults.first_error = program_->first_error();
    return faults;
  }

  bool can_reopen() const override { return origin_.can_reopen(); }

  std::unique_ptr<CompressedReader> Reopen(std::stop_token stop) const override {
    auto reader = std::make_unique<ProgramReader>(folder_, origin_, options_);
    reader->description_ = description_;
    if (packets_ != nullptr) reader->packets_ = packets_->Reopen(stop);
    reader->origin_.stop = std::move(stop);
    return reader;
  }

  // The program decodes from the start, on threads of its own.
  std::shared_ptr<const PacketIndex> MakeIndex(int64_t) const override { return nullptr; }
  void Follow(std::shared_ptr<const PacketIndex>, int64_t) override {}
  void set_threads(int) override {}

  absl::StatusOr<std::optional<Packet>> NextPacket() override {
    return packets_ != nullptr ? packets_->NextPacket() : std::nullopt;
  }

  ChangedTraits ChangeAt(int64_t frame) const override {
    return packets_ != nullptr ? packets_->ChangeAt(frame) : nullptr;
  }

  absl::Status end() const override {
    return packets_ != nullptr ? packets_->end() : absl::OkStatus();
  }

  absl::StatusOr<std::optional<Picture>> NextPicture() override {
    if (frames_ == nullptr) VMAFD_RETURN_IF_ERROR(StartProgram());
    VMAFD_ASSIGN_OR_RETURN(std::optional<Picture> picture, frames_->NextPicture());
    if (!picture) {
      VMAFD_RETURN_IF_ERROR(End());
      return std::nullopt;
    }
    ReadPacketsBelow((picture->frame + 1) * (description_.coded_as_fields ? 2 : 1));
    picture->changed = ChangeAt(picture->frame);
    if (picture->changed != nullptr && (picture->changed->format != description_.first.format ||
                                        picture->changed->model != description_.first.model))
      return Within(absl::StrCat("frame ", picture->frame), ExternalFfmpeg::FormatChanges());
    return picture;
  }

  absl::Status ReadPicture(std::span<uint8_t> out) override { return frames_->ReadPicture(out); }

 private:
  absl::Status StartProgram() {
    // Changes of colour are this reader's to report, if it can see them.
    VMAFD_ASSIGN_OR_RETURN(program_,
                           ExternalFfmpeg::Start(folder_, origin_, options_,
                                                 /*converts_changes=*/packets_ == nullptr));
    RawFrames raw;
    if (description_.coded_as_fields) raw.first_field = description_.fields;
    absl::StatusOr<std::unique_ptr<CompressedReader>> frames =
        OpenLibraryReader(program_->output(), {.orientation = options_.orientation}, raw);
    // Its output is empty only if it has ended, and then it knows better why.
    if (!frames.ok() && !absl::IsCancelled(frames.status()) && !program_->first_error().empty())
      return Invalid("FFmpeg failed: ", program_->first_error());
    VMAFD_ASSIGN_OR_RETURN(frames_, std::move(frames));
    return absl::OkStatus();
  }

  void ReadPacketsBelow(int64_t pictures) {
    while (packets_ != nullptr && pictures_in_packets_ < pictures) {
      const std::optional<Packet> packet = packets_->NextPacket().value_or(std::nullopt);
      pictures_in_packets_ = packet ? pictures_in_packets_ + packet->uses : INT64_MAX;
    }
  }

  // The program takes a cut for an end.
  absl::Status End() {
    if (origin_.pipe != nullptr) VMAFD_RETURN_IF_ERROR(origin_.pipe->failure());
    VMAFD_RETURN_IF_ERROR(program_->Finish());
    ReadPacketsBelow(INT64_MAX);
    return end();
  }

  const std::string folder_;
  Origin origin_;
  ReadOptions options_;
  VideoDescription description_;
  // The libraries' reader of the input, or null.
  std::unique_ptr<CompressedReader> packets_;
  int64_t pictures_in_packets_ = 0;
  // A reader that has been reopened makes these with its first read.
  std::unique_ptr<ExternalFfmpeg> program_;
  std::unique_ptr<CompressedReader> frames_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CompressedReader>> OpenProgramReader(const std::string& folder,
                                                                    Origin origin,
                                                                    const ReadOptions& options) {
  auto reader = std::make_unique<ProgramReader>(folder, std::move(origin), options);
  VMAFD_RETURN_IF_ERROR(reader->Open());
  return reader;
}

}  // namespace vmafd
