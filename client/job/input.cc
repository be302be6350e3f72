#include "client/job/input.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "media/colour_tags.h"

namespace vmafd {
namespace {

constexpr double kMostThinning = 10000;

Colour WithUsersTags(const PictureTraits& traits, const Colour& users) {
  Colour colour = FilledIn(users, traits.colour);
  // The user's matrix for RGB is the one to convert it with.
  if (traits.model != ColourModel::kYuv) colour.matrix = Colour::kUnspecified;
  return colour;
}

}  // namespace

absl::StatusOr<Input> Input::Open(const InputOptions& options, std::stop_token stop,
                                  bool allow_network, std::shared_ptr<PipeGroup> pipes) {
  Input input;
  input.options = options;
  VMAFD_ASSIGN_OR_RETURN(input.reader, VideoReader::Open(options.path, std::move(stop),
                                                         allow_network, std::move(pipes)));
  return input;
}

absl::Status Input::ReadHeader() {
  ReadOptions reading = {.stream = options.stream, .leave_grain_out = options.leave_grain_out};
  if (options.rotation) reading.orientation = Orientation::Turn(*options.rotation);
  VMAFD_RETURN_IF_ERROR(reader.ReadHeader(options.raw, reading));
  description = reader.description();
  description.first.colour = WithUsersTags(description.first, options.colour);
  description.fields = options.fields.value_or(description.fields);
  if (options.frame_rate) {
    description.frame_rate = options.frame_rate;
    description.rate_is_assumed = false;
  }
  Preparation steps = {.colour = description.first.colour};
  if (reader.compressed() == nullptr && reading.orientation) {
    steps.turn = description.orientation = *reading.orientation;
    if (steps.turn.transposes && description.sample_aspect > 0)
      description.sample_aspect = 1 / description.sample_aspect;
  }
  if (description.first.model == ColourModel::kRgb && !IsFullRange(description.first.colour))
    return Invalid(name(), " is RGB, which is always taken as full range");
  if (options.deinterlace != Deinterlace::kNo && reader.compressed() != nullptr &&
      !description.orientation.is_upright())
    return Invalid("--deinterlace needs the rows of ", name(), " as they are; give --rotate 0");
  if (options.thinned_rate) {
    if (!file_frame_rate())
      return Invalid("--thin needs the frame rate of ", name(), "; give --fps RATE after it");
    const double ratio = *file_frame_rate() / *options.thinned_rate;
    if (ratio < 1 - 1e-5 || ratio > kMostThinning) {
      return Invalid("--thin cannot make ", *options.thinned_rate, " frames a second of the ",
                     *file_frame_rate(), " that ", name(), " has");
    }
    thinning = Thinning(std::max(ratio, 1.0));
  }
  return Prepare(steps);
}

absl::Status Input::Prepare(const Preparation& steps) {
  preparation = steps;
  preparation.crop.reset();
  const Format whole = preparation.FormatAfter(reader.format());
  preparation.crop = steps.crop;
  format = IsScoredAsStored({}) ? reader.format() : steps.FormatAfter(reader.format());
  if (!steps.crop) return absl::OkStatus();
  const auto [size, left, top] = *steps.crop;
  if (size.width > whole.size.width - left || size.height > whole.size.height - top)
    return Invalid("the crop reaches beyond ", name(), ", which is ", ToString(whole.size));
  if (whole.chroma != Chroma::kMono &&
      ((left & whole.shift_x(1)) != 0 || (top & whole.shift_y(1)) != 0)) {
    return Invalid("the crop of ", name(),
                   " must start at an even place, since its chroma is subsampled");
  }
  return absl::OkStatus();
}

std::optional<double> Input::file_frame_rate() const {
  if (!description.frame_rate) return std::nullopt;
  return *description.frame_rate * pictures_a_frame();
}

std::optional<double> Input::frame_rate() const {
  if (!description.frame_rate) return std::nullopt;
  return *file_frame_rate() / thinning.ratio();
}

PictureTraits Input::TraitsOf(const ChangedTraits& changed) const {
  if (changed == nullptr) return description.first;
  return {changed->format, changed->model, WithUsersTags(*changed, options.colour)};
}

Colour Input::ColourOf(const ChangedTraits& changed) const {
  return preparation.ColourAfter(TraitsOf(changed));
}

bool Input::IsScoredAsStored(const VideoReader::Frame& frame) const {
  return frame.changed == nullptr && !preparation.crop && !converts_range() &&
         preparation.turn.is_upright() && options.deinterlace == Deinterlace::kNo &&
         !preparation.ConvertsColourOf(description.first) && !raises_depth() &&
         preparation.resized.value_or(reader.format()) == reader.format();
}

std::string Input::WhyPreparedHere() const {
  if (options.deinterlace != Deinterlace::kNo) return "it is deinterlaced";
  if (realign_reach > 0) return "it is realigned";
  if (preparation.matches_colour) return "its colours are matched";
  if (options.follow_changes) return "its format may change";
  if (!thinning.keeps_all() && index == nullptr && reader.compressed() != nullptr)
    return "it is thinned, and has no index";
  return raises_depth() && converts_range() ? "its range and its depth change in one step" : "";
}

bool Input::PacketsMayChangeTo(const PictureTraits& changed) const {
  const bool range_changes =
      IsFullRange(WithUsersTags(changed, options.colour)) != IsFullRange(description.first.colour);
  return changed.format == reader.format() && changed.model == description.first.model &&
         !(range_changes && (preparation.matches_range || raises_depth()));
}

absl::Status Input::MeetChange(const PictureTraits& changed) const {
  const std::string what =
      changed.format == reader.format()
          ? name() + ": its range changes"
          : absl::StrCat(name(), ": it changes from ", ToString(reader.format()), " to ",
                         ToString(changed.format));
  if (has_met_change == nullptr) {
    return absl::DataLossError(
        what + ", and the inputs cannot be read again; give --follow_changes after it");
  }
  *has_met_change = true;
  return absl::AbortedError(what);
}

bool Input::reads_in_any_order() const {
  return reader.seekable() && options.deinterlace == Deinterlace::kNo &&
         !preparation.ConvertsColourOf(description.first);
}

absl::StatusOr<Input> Input::Reopen(int64_t later, std::stop_token stop) const {
  Input again;
  static_cast<InputPlan&>(again) = *this;
  VMAFD_ASSIGN_OR_RETURN(again.reader, reader.Reopen(std::move(stop)));
  again.skip += later;
  again.first_shown += later;
  return again;
}

void Input::GoNear(int64_t file_frame) {
  if (options.deinterlace != Deinterlace::kNo) return;
  if (index != nullptr) reader.compressed()->Follow(index, file_frame);
  reader.JumpTo(file_frame);
}

int64_t Input::FileFrame(int64_t frame) const {
  return shown_frames != nullptr ? (*shown_frames)[first_shown + frame]
                                 : thinning_start + thinning.OldFrame(skip + frame);
}

int64_t Input::SentBefore(int64_t file_frame) const {
  if (shown_frames == nullptr) return thinning.KeptBelow(file_frame - thinning_start) - skip;
  return std::ranges::lower_bound(*shown_frames, file_frame) - shown_frames->begin() - first_shown;
}

std::optional<int64_t> Input::KnownFileLength() const {
  if (options.deinterlace != Deinterlace::kNo) return std::nullopt;
  return index != nullptr ? index->frames() : reader.evenly_spaced_frames();
}

std::optional<int64_t> Input::KnownLength() const {
  if (shown_frames != nullptr) return std::ssize(*shown_frames) - first_shown;
  if (!KnownFileLength() || paired_by_time || realign_reach > 0) return std::nullopt;
  return std::max<int64_t>(SentBefore(*KnownFileLength()), 0);
}

std::optional<int64_t> Input::EstimatedLength() const {
  if (!description.frames) return std::nullopt;
  return SentBefore(*description.frames * pictures_a_frame());
}

std::pair<int64_t, int64_t> Input::PacketsOf(int64_t frames) const {
  int64_t last = 0;
  for (int64_t frame = 0; frame < frames; ++frame)
    last = std::max(last, index->packet_of_frame[FileFrame(frame)]);
  return {index->KeyBefore(FileFrame(0)).packet, last};
}

std::optional<double> Input::TimeOf(int64_t file_frame, std::optional<int64_t> packet_time) const {
  if (!options.frame_rate && reader.compressed() != nullptr)
    return reader.compressed()->SecondsOf(file_frame, packet_time);
  return file_frame_rate() ? std::optional(file_frame / *file_frame_rate()) : std::nullopt;
}

absl::StatusOr<std::optional<VideoReader::Frame>> Input::Next() {
  return NextFrom(FileFrame(frames_sent_++));
}

absl::StatusOr<std::optional<VideoReader::Frame>> Input::NextFrom(int64_t file_frame) {
  if (options.deinterlace != Deinterlace::kNo && deinterlacer_ == nullptr) {
    deinterlacer_ = std::make_unique<Deinterlacer>(
        description.fields != FieldOrder::kBottomFirst, pictures_a_frame() == 2,
        description.frame_rate ? 1 / *description.frame_rate : 0);
  }
  while (true) {
    VMAFD_ASSIGN_OR_RETURN(std::optional<VideoReader::Frame> frame,
                           deinterlacer_ != nullptr ? deinterlacer_->Next(reader) : reader.Next());
    if (!frame) return frame;
    if (frame->index < file_frame) {
      VMAFD_RETURN_IF_ERROR(Pass(*frame));
      continue;
    }
    if (options.frame_rate) frame->time = frame->index / *file_frame_rate();
    if (reader.FormatOf(*frame) != reader.format() && !takes_changes)
      return MeetChange(*frame->changed);
    return frame;
  }
}

absl::StatusOr<PictureBytes> Input::ReadPicture(const VideoReader::Frame& frame) {
  PictureTraits traits = TraitsOf(frame.changed);
  std::vector<uint8_t> bytes;
  if (deinterlacer_ != nullptr) {
    bytes = deinterlacer_->Picture();
    traits.format.layout = Layout::kPlanar;
  } else {
    bytes.resize(traits.format.frame_bytes());
    VMAFD_RETURN_IF_ERROR(reader.Read(frame, bytes));
  }
  if (!IsScoredAsStored(frame)) {
    VMAFD_RETURN_IF_ERROR(Within(
        name(), PreparePicture(preparation, reader.format(), traits, colour_converter_, bytes)));
  }
  return std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
}

absl::Status Input::Pass(const VideoReader::Frame& frame) {
  return deinterlacer_ != nullptr ? absl::OkStatus() : reader.Read(frame, {});
}

InputResult Input::Describe() const {
  return {.options = options,
          .name = name(),
          .description = reader.description(),
          .format = format,
          .colour = preparation.colour,
          .file_bytes = reader.file_bytes(),
          .frame_rate = frame_rate(),
          .frames_skipped = thinning_start + thinning.OldFrame(skip),
          .decoder = decoder};
}

absl::Status HasNoFrames(const Input& input) {
  const int64_t first = input.thinning_start + input.thinning.OldFrame(input.skip);
  return absl::DataLossError(absl::StrCat(
      input.name(), " has no frames", first > 0 ? absl::StrCat(" from frame ", first, " on") : ""));
}

}  // namespace vmafd
