#include "kernels/ingest/ingest.h"

#include "base/range_table.h"
#include "base/status.h"

namespace vmafd::ingest {
namespace {

int SampleOffset(const Format& format, int plane) {
  return static_cast<int>(format.plane_offset(plane) / format.sample_bytes());
}

int PaddingBits(const Format& format) {
  return format.layout == Layout::kSemiPlanar && format.depth > 8 ? 16 - format.depth : 0;
}

}  // namespace

bool RangeCheck::AppliesTo(const Format& format) {
  return format.depth > 8 && format.depth + PaddingBits(format) < 16;
}

RangeCheck::RangeCheck(const Format& format, Planes planes) {
  arguments_.depth = format.depth;
  arguments_.planes = format.plane_count(planes);
  for (int plane = 0; plane <= arguments_.planes; ++plane) {
    arguments_.bounds[plane] = SampleOffset(format, plane);
  }
  needs_.sums.reference = sizeof(Excess);
}

void RangeCheck::Enqueue(Launcher& launcher) const {
  CheckArguments arguments = arguments_;
  arguments.batch = launcher.batch();
  VMAFD_LAUNCH(Check, launcher, arguments);
}

absl::Status RangeCheck::Verdict(const uint8_t* sums) const {
  const Excess& excess = *reinterpret_cast<const Excess*>(sums);
  for (int plane = 0; plane < arguments_.planes; ++plane) {
    if (excess.greatest[plane] == 0) continue;
    return Invalid("plane ", PlaneName(plane), " has the sample ", excess.greatest[plane],
                   ", out of range for ", arguments_.depth, " bits (at most ",
                   (1 << arguments_.depth) - 1, "); check the bit depth");
  }
  return absl::OkStatus();
}

Format DepthScaling::FormatAfter(Format from, int depth) {
  from.depth = depth;
  from.layout = Layout::kPlanar;
  return from;
}

DepthScaling::DepthScaling(const Format& from, int depth, Planes planes) {
  arguments_.from_depth = from.depth;
  arguments_.padding_bits = PaddingBits(from);
  arguments_.planes = from.plane_count(planes);
  for (int plane = 0; plane < arguments_.planes; ++plane) {
    const bool paired = plane > 0 && from.layout == Layout::kSemiPlanar;
    arguments_.from[plane] = {
        paired ? SampleOffset(from, 1) + plane - 1 : SampleOffset(from, plane), paired ? 2 : 1,
        static_cast<int>(from.plane_size(plane).area())};
    arguments_.to_offsets[plane] = SampleOffset(from, plane);
  }
  for (const bool chroma : {false, true}) {
    needs_.AddConstants<uint16_t>(
        LevelTable(from.depth, /*from_full=*/true, depth, /*to_full=*/true, chroma));
  }
}

void DepthScaling::Enqueue(Launcher& launcher) const {
  ScaleDepthArguments arguments = arguments_;
  arguments.batch = launcher.batch();
  VMAFD_LAUNCH(ScaleDepth, launcher, arguments);
}

bool Conversion::Needed(const Format& from, const Format& to, Planes planes) {
  if (planes == Planes::kNone) return false;
  if (from.size != to.size || from.depth != to.depth || PaddingBits(from) != 0) return true;
  return to.plane_count(planes) > 1 && (from.chroma != to.chroma || from.layout != to.layout);
}

Conversion::Conversion(const Format& from, const Format& to, Planes planes, Scaler scaler) {
  for (int plane = 0; plane < Min(to.plane_count(planes), 2); ++plane) {
    const Size source = from.plane_size(plane);
    const Size target = to.plane_size(plane);
    const bool paired = plane > 0 && from.layout == Layout::kSemiPlanar;
    const ConvertArguments& pass = passes_.emplace_back(
        ConvertArguments{.planes = plane + 1,
                         .from = source,
                         .to = target,
                         .from_depth = from.depth,
                         .to_depth = to.depth,
                         .padding_bits = PaddingBits(from),
                         .from_offset = SampleOffset(from, plane),
                         .from_plane_step = paired ? 1 : static_cast<int>(source.area()),
                         .from_sample_step = paired ? 2 : 1,
                         .to_offset = SampleOffset(to, plane),
                         .pitch = static_cast<int>(Aligned(target.width, 32)),
                         .across = AddTables(MakeAxisFilter(scaler, source.width, target.width)),
                         .down = AddTables(MakeAxisFilter(scaler, source.height, target.height))});
    needs_.scratch.reference =
        Max(needs_.scratch.reference, sizeof(uint16_t) * pass.planes * pass.pitch * source.height);
  }
}

AxisTables Conversion::AddTables(const AxisFilter& filter) {
  const size_t outputs = filter.first.size();
  const size_t stride = Aligned(outputs, 32);
  std::vector<int32_t> first = filter.first;
  first.resize(stride);
  std::vector<int16_t> weights(2 * stride * DivideUp(filter.taps, 2));
  for (size_t i = 0; i < outputs; ++i) {
    for (int k = 0; k < filter.taps; ++k) {
      weights[(k / 2 * stride + i) * 2 + k % 2] = filter.weights[i * filter.taps + k];
    }
  }
  return {filter.taps, static_cast<int>(stride), needs_.AddConstants<int32_t>(first),
          needs_.AddConstants<int16_t>(weights)};
}

void Conversion::Enqueue(Launcher& launcher) const {
  for (ConvertArguments arguments : passes_) {
    arguments.batch = launcher.batch();
    VMAFD_LAUNCH(Convert, launcher, arguments);
  }
}

}  // namespace vmafd::ingest
