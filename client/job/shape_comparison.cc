#include "client/job/shape_comparison.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace vmafd {
namespace {

// Encoders round a scaled side to an even number.
constexpr double kRoundingPixels = 2.5;
// Codecs pad a side to a whole number of blocks of this size.
constexpr int kBlockSide = 16;

// After the crop, and before any scaling.
Size SizeOf(const Input& input) {
  const Preparation& steps = input.preparation;
  return steps.crop ? steps.crop->size : steps.turn.SizeAfter(input.reader.format().size);
}

double Ratio(Size size) { return static_cast<double>(size.width) / size.height; }

// As a player shows it. Samples are square unless a tag says otherwise.
double ShownRatio(const Input& input) {
  const double sample_aspect = input.description.sample_aspect;
  return input.options.aspect.value_or(Ratio(SizeOf(input)) *
                                       (sample_aspect > 0 ? sample_aspect : 1));
}

// "16:9" or "2.39:1", as --aspect takes it.
std::string RatioName(double ratio) {
  for (int height = 1; height <= 20; ++height) {
    if (const double width = ratio * height;
        std::abs(width - std::round(width)) < 1e-4 && width >= 1)
      return absl::StrCat(std::lround(width), ":", height);
  }
  return absl::StrCat(ratio, ":1");
}

bool IsNear(double one, double other, double share) { return std::abs(one / other - 1) <= share; }

double RoundingShare(Size one, Size other) {
  return kRoundingPixels / std::min({one.width, one.height, other.width, other.height});
}

// Whether the first is the second with less than a block more, on one side or both.
bool MayBePadded(Size padded, Size picture) {
  const auto [least, most] =
      std::minmax({padded.width - picture.width, padded.height - picture.height});
  return least >= 0 && most > 0 && most < kBlockSide;
}

std::string HowItIsTurned(const Input& input) {
  return absl::StrCat(input.name(), " is ", ToString(input.description.orientation),
                      input.options.rotation ? ", as --rotate says" : ", as its rotation tag says");
}

// For two inputs that match as they are stored.
Remark UndoTurns(const Input& reference, const Input& distorted, const char* evidence) {
  std::string turns;
  int count = 0;
  for (const Input* input : {&reference, &distorted}) {
    if (!input->description.orientation.is_upright())
      absl::StrAppend(&turns, count++ > 0 ? ", and " : "", HowItIsTurned(*input));
  }
  return {warning::kRotation,
          absl::StrCat(turns, ", but ", evidence, "; --rotate 0 after ", count > 1 ? "each" : "it",
                       " scores it as it is stored")};
}

Remark OnItsSide(const Input& reference, const Input& distorted) {
  const std::string sizes =
      absl::StrCat(reference.name(), " is ", ToString(SizeOf(reference)), " and ", distorted.name(),
                   " is ", ToString(SizeOf(distorted)));
  if (reference.description.orientation.transposes != distorted.description.orientation.transposes)
    return UndoTurns(reference, distorted, ("then " + sizes).c_str());
  return {warning::kRotation, absl::StrCat(sizes,
                                           ", so one may have lost its rotation tag; --rotate 90 "
                                           "or --rotate 270 after it turns it")};
}

Remark Padded(const Input& padded, const Input& other) {
  Crop crop = padded.preparation.crop.value_or(Crop());
  crop.size = SizeOf(other);
  return {warning::kPadding,
          absl::StrCat(padded.name(), " is ", ToString(SizeOf(padded)), " but ", other.name(),
                       " is ", ToString(crop.size),
                       ", so it may have padding, which is scaled into the picture; --crop ",
                       ToString(crop), " after ", padded.name(),
                       " cuts that off at the right and the bottom")};
}

Remark Stretched(const Input& reference, const Input& distorted) {
  const auto shape = [](const Input& input) {
    return absl::StrCat(input.name(), " is ", ToString(SizeOf(input)), " (",
                        RatioName(ShownRatio(input)), ")");
  };
  return {warning::kAspect,
          absl::StrCat(
              "the aspect ratios differ: ", shape(reference), " but ", shape(distorted),
              ", which is stretched to fit. If one has black bars, --crop auto after it cuts them. "
              "If both show the same picture, --aspect ",
              RatioName(ShownRatio(reference)), " after ", distorted.name(), " says so")};
}

std::optional<Remark> Disagreement(const Input& reference, const Input& distorted) {
  const Size first = SizeOf(reference);
  const Size second = SizeOf(distorted);
  if (int64_t{first.width} * second.height == int64_t{second.width} * first.height)
    return std::nullopt;
  const double first_shown = ShownRatio(reference);
  const double second_shown = ShownRatio(distorted);
  // Two rows of padding change the ratio less than rounding does, and yet ruin the scores.
  if (MayBePadded(first, second) || MayBePadded(second, first)) {
    if (IsNear(first_shown, second_shown, 2e-4)) return std::nullopt;
    return first.area() > second.area() ? Padded(reference, distorted)
                                        : Padded(distorted, reference);
  }
  const double rounding = RoundingShare(first, second);
  if (IsNear(Ratio(first), Ratio(second), rounding) || IsNear(first_shown, second_shown, rounding))
    return std::nullopt;
  return IsNear(first_shown, 1 / second_shown, rounding) ? OnItsSide(reference, distorted)
                                                         : Stretched(reference, distorted);
}

// The angle that an input states, if it is not turned by it since it is no right one.
int AngleLeftUndone(const Input& input) {
  const int angle = input.description.tagged_rotation;
  return angle % 90 != 0 && !input.options.rotation ? angle : 0;
}

// The thumbnail of the picture as it was before that turn, nearly.
Thumbnail Unturned(const Thumbnail& turned, Orientation orientation) {
  Thumbnail stored;
  for (int cell = 0; cell < kThumbnailCells; ++cell) {
    const int row = cell / kThumbnailColumns;
    double x = (cell % kThumbnailColumns + 0.5) / kThumbnailColumns;
    double y = (row + 0.5) / kThumbnailRows;
    if (orientation.transposes) std::swap(x, y);
    if (orientation.flips_across) x = 1 - x;
    if (orientation.flips_down) y = 1 - y;
    stored[cell] = turned[static_cast<int>(y * kThumbnailRows) * kThumbnailColumns +
                          static_cast<int>(x * kThumbnailColumns)];
  }
  return stored;
}

}  // namespace

void CompareShapes(const Input& reference, const Input& distorted, Remarks& remarks) {
  if (std::optional<Remark> remark = Disagreement(reference, distorted))
    remarks.warnings.push_back(*std::move(remark));
  if (AngleLeftUndone(reference) == AngleLeftUndone(distorted)) return;
  for (const Input* input : {&reference, &distorted}) {
    if (AngleLeftUndone(*input) == 0) continue;
    remarks.warnings.push_back(
        {warning::kRotation,
         absl::StrCat(input->name(), " has a rotation tag of ", AngleLeftUndone(*input),
                      " degrees, but only right angles are turned; if it is to be scored as it is "
                      "stored, --rotate 0 after it says so")});
  }
}

bool ShapesAgree(const Input& reference, const Input& distorted) {
  return !Disagreement(reference, distorted);
}

TurnCheck::TurnCheck(const Input& reference, const Input& distorted)
    : reference_(reference),
      distorted_(distorted),
      frames_(reference.description.orientation != distorted.description.orientation &&
                      ShapesAgree(reference, distorted)
                  ? 0
                  : kFrames) {}

void TurnCheck::Add(const Thumbnail& reference, const Thumbnail& distorted) {
  // A flat picture, as in a fade from black, looks the same either way up.
  if (has_seen_enough() || SquaredError(reference, {}) < 1) return;
  ++frames_;
  error_as_scored_ += SquaredError(reference, distorted);
  error_as_stored_ += SquaredError(Unturned(reference, reference_.description.orientation),
                                   Unturned(distorted, distorted_.description.orientation));
}

std::optional<Remark> TurnCheck::Verdict() const {
  if (3 * error_as_stored_ + frames_ >= error_as_scored_) return std::nullopt;
  return UndoTurns(reference_, distorted_, "the pictures match far better without that");
}

}  // namespace vmafd
