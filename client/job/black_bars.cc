#include "client/job/black_bars.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>

#include "base/status.h"
#include "client/job/pictures_again.h"
#include "client/job/pixels.h"

namespace vmafd {
namespace {

// They reach past a film's opening titles. They do not depend on its length or its key frames, so
// every file of the same pictures, and every range of it, gets the same crop.
constexpr std::array<int64_t, 20> kFrames = {0,   4,   8,   16,  24,  32,   48,   64,   96,   128,
                                             192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096};
// A row or a column is black if its mean is no further above black than this, on a scale of 8 bits.
// That allows for an encoder's ringing.
constexpr int kNoiseLevels = 6;

// The first and one more than the last of the rows, or columns, that are not black.
struct Extent {
  void Include(const Extent& other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }
  // Chroma may be subsampled, so a crop starts at an even place. A side without a bar stays whole.
  Extent Even(int length) const { return {(begin + 1) & ~1, end == length ? end : end & ~1}; }
  int length() const { return end > begin ? end - begin : 0; }

  int begin = INT_MAX - 1;
  int end = 0;
};

struct Picture {
  Extent columns;
  Extent rows;
};

void IncludeBrightLines(const std::vector<int64_t>& sums, int64_t threshold, Extent& extent) {
  for (int i = 0; i < std::ssize(sums); ++i) {
    if (sums[i] > threshold) extent.Include({i, i + 1});
  }
}

void IncludeFrame(const Input& input, const std::vector<uint8_t>& frame, Picture& picture) {
  const auto [width, height] = input.format.size;
  std::vector<int64_t> columns(width);
  std::vector<int64_t> rows(height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int sample = SampleOf(input.format, frame, 0, x, y);
      columns[x] += sample;
      rows[y] += sample;
    }
  }
  const int64_t level = ((input.full_range() ? 0 : 16) + kNoiseLevels) << (input.format.depth - 8);
  IncludeBrightLines(columns, level * height, picture.columns);
  IncludeBrightLines(rows, level * width, picture.rows);
}

absl::StatusOr<Picture> FindPicture(const Input& original, const std::stop_token& stop) {
  if (!original.reader.can_reopen()) {
    return Invalid("--crop auto reads its input twice, which it cannot do with ", original.name(),
                   "; give --crop WxH+X+Y instead");
  }
  VMAFD_ASSIGN_OR_RETURN(Input input, original.Reopen(0, stop));
  input.options.deinterlace = Deinterlace::kNo;
  input.takes_changes = true;
  VMAFD_RETURN_IF_ERROR(input.Prepare(input.preparation));
  if (const CompressedReader* reader = input.reader.compressed())
    input.index = reader->MakeIndex(kFrames.back() + 1);
  Picture picture;
  // Scoring reports whatever is wrong with a frame.
  ReadPicturesAgain(input, kFrames, stop, [&](int64_t, const PictureBytes& frame) {
    IncludeFrame(input, *frame, picture);
  }).IgnoreError();
  return picture;
}

}  // namespace

absl::StatusOr<std::vector<std::optional<Crop>>> FindPicturesBetweenBars(
    std::span<const Input> inputs, const std::stop_token& stop) {
  std::vector<Picture> found(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].options.cuts_bars) continue;
    VMAFD_ASSIGN_OR_RETURN(found[i], FindPicture(inputs[i], stop));
  }
  std::vector<std::optional<Crop>> crops(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Size size = inputs[i].format.size;
    // An encode's edges are less sharp than its source's.
    const Picture& picture =
        found[inputs[0].options.cuts_bars && inputs[0].format.size == size ? 0 : i];
    const Extent columns = picture.columns.Even(size.width);
    const Extent rows = picture.rows.Even(size.height);
    const Size kept = {columns.length(), rows.length()};
    if (inputs[i].options.cuts_bars && kept.area() > 0 && kept != size)
      crops[i] = Crop{kept, columns.begin, rows.begin};
  }
  return crops;
}

}  // namespace vmafd
