#include "client/job/preparation.h"

#include <algorithm>

#include "base/status.h"
#include "client/job/pixels.h"
#include "client/job/resize.h"
#include "media/colour_tags.h"

namespace vmafd {
namespace {

// On its side, 4:2:2 is no format.
Format Turnable(Format format, Orientation turn) {
  if (turn.transposes && format.chroma == Chroma::k422) format.chroma = Chroma::k444;
  return format;
}

Format FormatBeforeCrop(const Preparation& steps, const Format& stored) {
  if (steps.resized) return *steps.resized;
  return {steps.turn.SizeAfter(stored.size), std::max(stored.depth, steps.depth),
          Turnable(stored, steps.turn).chroma};
}

absl::Status ConvertColour(const Preparation& steps, PictureTraits& traits, int depth,
                           ColourConverter& converter, std::vector<uint8_t>& picture) {
  const Colour to = FilledIn(steps.ColourAfter(traits), {.matrix = kMatrixBt601});
  traits.colour = FilledIn(traits.colour, {.matrix = to.matrix});
  // Between two matrices, FFmpeg goes through RGB of no more bits than the result has.
  const int working_depth = traits.model == ColourModel::kRgb ? depth : 16;
  VMAFD_ASSIGN_OR_RETURN(picture, converter.Convert(picture, traits, to, working_depth));
  traits.format.depth = working_depth;
  ConvertLevels(picture, traits.format, IsFullRange(to), IsFullRange(to), depth);
  return absl::OkStatus();
}

}  // namespace

Format Preparation::FormatAfter(const Format& stored) const {
  Format format = FormatBeforeCrop(*this, stored);
  if (crop) format.size = crop->size;
  return format;
}

bool Preparation::ConvertsColourOf(const PictureTraits& traits) const {
  if (traits.model != ColourModel::kYuv) return traits.model == ColourModel::kRgb;
  return matches_colour && (Differ(ColourTag::kMatrix, traits.colour, colour) ||
                            Differ(ColourTag::kTransfer, traits.colour, colour) ||
                            Differ(ColourTag::kPrimaries, traits.colour, colour));
}

Colour Preparation::ColourAfter(const PictureTraits& traits) const {
  Colour after = traits.colour;
  if (ConvertsColourOf(traits)) {
    if (matches_colour) after = FilledIn(colour, after);
    after.matrix = colour.matrix;
  }
  if (matches_range || traits.model == ColourModel::kRgb) after.range = colour.range;
  return after;
}

absl::Status PreparePicture(const Preparation& steps, const Format& first, PictureTraits traits,
                            ColourConverter& converter, std::vector<uint8_t>& picture) {
  Format& format = traits.format;
  const auto resize = [&](const Format& to) {
    if (format != to) picture = Resized(picture, format, to, steps.scaler);
    format = to;
  };
  MakePlanar(picture, format);
  if (!steps.turn.is_upright()) {
    resize(Turnable(format, steps.turn));
    Turn(picture, format, steps.turn);
  }
  const int depth = std::max(format.depth, steps.depth);
  if (steps.ConvertsColourOf(traits)) {
    VMAFD_RETURN_IF_ERROR(ConvertColour(steps, traits, depth, converter, picture));
  } else {
    ConvertLevels(picture, format, IsFullRange(traits.colour),
                  IsFullRange(steps.ColourAfter(traits)), depth);
  }
  resize(FormatBeforeCrop(steps, first));
  if (steps.crop) CropTo(picture, format, *steps.crop);
  return absl::OkStatus();
}

}  // namespace vmafd
