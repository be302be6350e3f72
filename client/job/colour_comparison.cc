#include "client/job/colour_comparison.h"

#include <algorithm>

#include "base/status.h"
#include "media/colour_tags.h"

namespace vmafd {
namespace {

constexpr int kLinearTransfer = 8;

ColourModel ModelOf(const Input& input) { return input.description.first.model; }
const Colour& TagsOf(const Input& input) { return input.description.first.colour; }
ColourRange RangeOf(bool full) { return full ? ColourRange::kFull : ColourRange::kLimited; }
const char* RangeName(bool full) { return full ? "full" : "limited"; }

// YUV without a tag has limited range, as its standards say. Raw video and grey may have either.
bool HasKnownRange(const Input& input) {
  return input.preparation.colour.range != ColourRange::kUnspecified ||
         (ModelOf(input) == ColourModel::kYuv && input.description.kind != VideoDescription::kRaw);
}

// What an input needs by itself to meet a partner whose samples will mean `other`. Without a tag
// there, RGB is converted as FFmpeg does by default.
Preparation ToMeet(const Input& input, const Input& partner, const Colour& other) {
  Preparation steps = {.turn = input.preparation.turn, .colour = TagsOf(input)};
  const bool is_grey_of_other_range =
      ModelOf(input) == ColourModel::kGrey && steps.colour.range != ColourRange::kUnspecified &&
      HasKnownRange(partner) && IsFullRange(steps.colour) != IsFullRange(other);
  if (ModelOf(input) == ColourModel::kRgb) {
    const Colour usable = {.matrix =
                               IsConvertibleMatrix(other.matrix) ? other.matrix : kMatrixBt601};
    steps.colour.matrix =
        FilledIn(input.options.colour, FilledIn(usable, {.matrix = kMatrixBt601})).matrix;
  }
  if (ModelOf(input) == ColourModel::kRgb || is_grey_of_other_range) {
    steps.colour.range = RangeOf(IsFullRange(other));
    steps.matches_range = true;
    steps.depth = partner.reader.format().depth;
  }
  return steps;
}

// `matches` says whether the distorted input will take the reference's range in any case.
Preparation ForReference(const Input& reference, const Input& distorted, bool matches) {
  const ColourModel model = ModelOf(distorted);
  // Of two that could give way, the distorted one does.
  Colour other = TagsOf(distorted);
  if (ModelOf(reference) == ColourModel::kGrey && model != ColourModel::kYuv) {
    other = TagsOf(reference);
  } else if (model == ColourModel::kRgb) {
    other = {.matrix = distorted.options.colour.matrix};
  }
  Preparation steps = ToMeet(reference, distorted, other);
  const bool gives_way = model == ColourModel::kRgb ||
                         (model == ColourModel::kGrey && HasKnownRange(distorted)) || matches;
  if (IsFullRange(steps.colour) && (gives_way || IsFullRange(TagsOf(distorted))))
    steps.depth = distorted.reader.format().depth;
  return steps;
}

Preparation ForDistorted(const JobOptions& job, const Input& reference, const Input& distorted) {
  const Colour& wanted = reference.preparation.colour;
  Preparation steps = ToMeet(distorted, reference, wanted);
  if (job.match_colour && ModelOf(distorted) != ColourModel::kGrey) {
    steps.colour = FilledIn(wanted, steps.colour);
    steps.matches_colour = true;
  }
  if (job.match_range || job.match_colour) {
    steps.colour.range = RangeOf(IsFullRange(wanted));
    steps.matches_range = true;
  }
  if (steps.ConvertsColourOf(distorted.description.first) ||
      (IsFullRange(wanted) && IsFullRange(steps.colour)))
    steps.depth = reference.format.depth;
  return steps;
}

absl::Status CheckConvertible(const Input& input) {
  if (!input.preparation.ConvertsColourOf(input.description.first)) return absl::OkStatus();
  for (const Colour& colour : {TagsOf(input), input.preparation.colour}) {
    if (!IsConvertibleMatrix(colour.matrix))
      return Invalid(input.name(), " cannot be converted from or to the colour matrix ",
                     ValueName(ColourTag::kMatrix, colour));
  }
  return absl::OkStatus();
}

// Whether the rendition, scored alone, would have had the reference prepared in another way.
bool NeedsAnotherReference(const Input& reference, const Input& distorted) {
  const Preparation& shared = reference.preparation;
  const Preparation alone = ForReference(reference, distorted, distorted.preparation.matches_range);
  const Format& stored = reference.reader.format();
  if (alone.FormatAfter(stored).depth != shared.FormatAfter(stored).depth) return true;
  return !distorted.preparation.matches_colour &&
         (IsFullRange(alone.colour) != IsFullRange(shared.colour) ||
          Differ(ColourTag::kMatrix, alone.colour, shared.colour));
}

class ColourWarnings {
 public:
  ColourWarnings(const Input& reference, const Input& distorted, Remarks& remarks)
      : reference_(reference),
        distorted_(distorted),
        first_(reference.preparation.colour),
        second_(distorted.preparation.colour),
        remarks_(remarks) {}

  void OnRange() {
    const auto says_nothing = [](const Input& input) {
      return input.description.kind == VideoDescription::kRaw && !HasKnownRange(input);
    };
    if (says_nothing(reference_) || says_nothing(distorted_) ||
        IsFullRange(first_) == IsFullRange(second_))
      return;
    Add(warning::kColourRange, absl::StrCat(RangeName(IsFullRange(first_)), " range"),
        RangeName(IsFullRange(second_)), "; --match_range converts it");
  }

  void OnMatrix() {
    if (Differ(ColourTag::kMatrix, first_, second_))
      AddForTag(warning::kColourMatrix, ColourTag::kMatrix);
  }

  void OnTransfer() {
    if (IsHdr(first_) == IsHdr(second_)) {
      // Pictures tagged as sRGB become video tagged as BT.709 without a conversion.
      const bool are_alike =
          !IsHdr(first_) && !BothAre(ColourModel::kYuv) &&
          (first_.transfer == kLinearTransfer) == (second_.transfer == kLinearTransfer);
      if (Differ(ColourTag::kTransfer, first_, second_) && !are_alike)
        AddForTag(warning::kColourTransfer, ColourTag::kTransfer);
      return;
    }
    const Input& other = IsHdr(first_) ? distorted_ : reference_;
    const bool is_tagged = Differ(ColourTag::kTransfer, first_, second_);
    // Y4M and raw video cannot say that they are HDR, but it needs more than 8 bits.
    if (!is_tagged && other.reader.format().depth > 8) return;
    Add(warning::kColourTransfer, IsHdr(first_) ? "HDR" : "SDR", IsHdr(second_) ? "HDR" : "SDR",
        is_tagged ? Remedy()
                  : absl::StrCat(kAsTheyAre, ". If it only lacks the tag, give --transfer ",
                                 ValueName(ColourTag::kTransfer, IsHdr(first_) ? first_ : second_),
                                 " after ", other.name()));
  }

  void OnPrimaries() {
    if (Differ(ColourTag::kPrimaries, first_, second_) && !AnyIsGrey())
      AddForTag(warning::kColourPrimaries, ColourTag::kPrimaries);
  }

 private:
  static constexpr char kAsTheyAre[] = "; their samples are compared as they are";

  bool BothAre(ColourModel model) const {
    return ModelOf(reference_) == model && ModelOf(distorted_) == model;
  }
  bool AnyIsGrey() const {
    return ModelOf(reference_) == ColourModel::kGrey || ModelOf(distorted_) == ColourModel::kGrey;
  }

  std::string Remedy() const {
    const bool can_convert = IsConvertibleMatrix(first_.matrix) &&
                             IsConvertibleMatrix(second_.matrix) &&
                             ModelOf(distorted_) != ColourModel::kGrey;
    return absl::StrCat(kAsTheyAre, can_convert ? ", unless --match_colour is given" : "");
  }

  void AddForTag(std::string_view code, ColourTag tag) {
    Add(code, absl::StrCat("the colour ", TagName(tag), " ", ValueName(tag, first_)),
        ValueName(tag, second_), Remedy());
  }

  void Add(std::string_view code, const std::string& first, const std::string& second,
           const std::string& remedy) {
    const bool is_of_conversion = code == warning::kColourMatrix;
    const auto who = [&](const Input& input) {
      return input.name() + (is_of_conversion && ModelOf(input) == ColourModel::kRgb
                                 ? ", as converted from RGB,"
                                 : "");
    };
    remarks_.warnings.push_back({code, absl::StrCat(who(reference_), " has ", first, " but ",
                                                    who(distorted_), " has ", second, remedy)});
  }

  const Input& reference_;
  const Input& distorted_;
  const Colour& first_;
  const Colour& second_;
  Remarks& remarks_;
};

}  // namespace

absl::Status ChooseColours(const JobOptions& job, std::span<Input> inputs) {
  Input& reference = inputs[0];
  const bool matches = job.match_range || job.match_colour;
  Preparation steps = ForReference(reference, inputs[inputs.size() > 1 ? 1 : 0], matches);
  // Should the reference change midway, it is brought back to what it was.
  steps.matches_range |= matches;
  steps.matches_colour = job.match_colour;
  VMAFD_RETURN_IF_ERROR(reference.Prepare(steps));
  for (Input& distorted : inputs.subspan(1))
    VMAFD_RETURN_IF_ERROR(distorted.Prepare(ForDistorted(job, reference, distorted)));
  for (const Input& input : inputs) VMAFD_RETURN_IF_ERROR(CheckConvertible(input));
  return absl::OkStatus();
}

void CompareColours(const Input& reference, const Input& distorted, Remarks& remarks) {
  ColourWarnings warnings(reference, distorted, remarks);
  if (NeedsAnotherReference(reference, distorted)) {
    remarks.warnings.push_back(
        {warning::kSharedReference,
         absl::StrCat(reference.name(), " is converted once, to suit the first -d, but ",
                      distorted.name(),
                      " has another matrix, range or depth; score it in a run of its own")});
  } else {
    warnings.OnRange();
    warnings.OnMatrix();
  }
  warnings.OnTransfer();
  warnings.OnPrimaries();
}

}  // namespace vmafd
