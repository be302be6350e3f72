#include "client/job/deinterlacer.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include "base/status.h"
#include "client/job/pixels.h"

namespace vmafd {
namespace {

// One plane of three frames in a row.
template <typename Sample>
struct Frames {
  const Sample* previous;
  const Sample* current;
  const Sample* following;
};

// Replaces the rows of the other field. Where nothing moves they are that field's own, taken from
// before and after. The more there is motion, the more they follow the kept rows around them.
template <typename Sample>
void FillInRows(Frames<Sample> frames, Size size, int kept_parity, bool kept_is_first,
                Sample* out) {
  const Sample* earlier = kept_is_first ? frames.previous : frames.current;
  const Sample* later = kept_is_first ? frames.current : frames.following;
  const int last_kept = size.height - 1 - (size.height - 1 + kept_parity) % 2;
  const auto kept_row = [&](int y) {
    return ptrdiff_t{std::clamp(y, kept_parity, last_kept)} * size.width;
  };
  for (int y = 1 - kept_parity; y < size.height; y += 2) {
    const ptrdiff_t row = ptrdiff_t{y} * size.width;
    const ptrdiff_t above = kept_row(y - 1);
    const ptrdiff_t below = kept_row(y + 1);
    const ptrdiff_t far_above = kept_row(y - 3);
    const ptrdiff_t far_below = kept_row(y + 3);
    for (int x = 0; x < size.width; ++x) {
      const int up = frames.current[above + x];
      const int down = frames.current[below + x];
      const auto change = [&](const Sample* other) {
        return std::abs(other[above + x] - up) + std::abs(other[below + x] - down);
      };
      const int motion = std::max({2 * std::abs(earlier[row + x] - later[row + x]),
                                   change(frames.previous), change(frames.following)}) /
                         2;
      const int if_still = (earlier[row + x] + later[row + x] + 1) / 2;
      const int cubic =
          (9 * (up + down) - frames.current[far_above + x] - frames.current[far_below + x] + 8) >>
          4;
      const int if_moving = std::clamp(cubic, std::min(up, down), std::max(up, down));
      out[row + x] =
          static_cast<Sample>(std::clamp(if_moving, if_still - motion, if_still + motion));
    }
  }
}

}  // namespace

Deinterlacer::MaybeStored Deinterlacer::ReadFrame(VideoReader& reader) {
  VMAFD_ASSIGN_OR_RETURN(const std::optional<VideoReader::Frame> frame, reader.Next());
  if (!frame) return std::nullopt;
  Stored stored = {*frame, reader.FormatOf(*frame)};
  stored.samples.resize(stored.format.frame_bytes());
  VMAFD_RETURN_IF_ERROR(reader.Read(*frame, stored.samples));
  MakePlanar(stored.samples, stored.format);
  return stored;
}

absl::StatusOr<std::optional<VideoReader::Frame>> Deinterlacer::Next(VideoReader& reader) {
  if (next_picture_ == 0) {
    VMAFD_ASSIGN_OR_RETURN(following_, ReadFrame(reader));
  }
  const bool is_second_field = next_picture_ % pictures_a_frame_ != 0;
  if (!is_second_field) {
    VMAFD_RETURN_IF_ERROR(end_);
    if (!following_) return std::nullopt;
    previous_ = std::exchange(current_, std::move(following_));
    MaybeStored read = ReadFrame(reader);
    // Only a cut leaves the frames before it with the bits that they would always have.
    if (!read.ok() && !absl::IsDataLoss(read.status())) return read.status();
    end_ = read.status();
    following_ = std::move(read).value_or(std::nullopt);
  }
  VideoReader::Frame picture = current_->frame;
  picture.index = next_picture_++;
  if (picture.time && is_second_field) *picture.time += frame_seconds_ / 2;
  return picture;
}

const Deinterlacer::Stored& Deinterlacer::NeighbourOrCurrent(
    const std::optional<Stored>& neighbour) const {
  return neighbour && neighbour->format == current_->format ? *neighbour : *current_;
}

std::vector<uint8_t> Deinterlacer::Picture() const {
  const Format& format = current_->format;
  const bool kept_is_first = (next_picture_ - 1) % pictures_a_frame_ == 0;
  const int kept_parity = kept_is_first == top_first_ ? 0 : 1;
  std::vector<uint8_t> picture = current_->samples;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    if (format.plane_size(plane).height < 2) continue;
    WithSampleType(format, [&]<typename Sample>(Sample) {
      const auto plane_of = [&](const Stored& stored) {
        return PlaneOf<const Sample>(stored.samples.data(), format, plane);
      };
      FillInRows<Sample>({plane_of(NeighbourOrCurrent(previous_)), plane_of(*current_),
                          plane_of(NeighbourOrCurrent(following_))},
                         format.plane_size(plane), kept_parity, kept_is_first,
                         PlaneOf<Sample>(picture.data(), format, plane));
    });
  }
  return picture;
}

}  // namespace vmafd
