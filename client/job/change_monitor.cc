#include "client/job/change_monitor.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "media/colour_tags.h"

namespace vmafd {
namespace {

// Of each input. Later ones are followed, and not told.
constexpr size_t kMostChanges = 20;

bool AreEqual(const ChangedTraits& one, const ChangedTraits& other) {
  return one == nullptr || other == nullptr ? one == other : *one == *other;
}

// Where an input has no tag, it is taken to mean what its partner did at the start.
Colour Meaning(const Input& input, const ChangedTraits& traits, const Input& partner) {
  const Colour colour = FilledIn(input.ColourOf(traits), partner.preparation.colour);
  return FilledIn(colour, {.range = ColourRange::kLimited});
}

}  // namespace

ChangeMonitor::ChangeMonitor(const Pairing& pairing)
    : pairing_(pairing), inputs_(pairing.inputs.size()) {}

void ChangeMonitor::Add(int input, int64_t frame, const SourceFrame& source) {
  History& history = inputs_[input];
  const bool is_first = !std::exchange(history.has_begun, true);
  if (AreEqual(std::exchange(history.added, source.changed), source.changed)) return;
  Event& event = unchecked_[frame].emplace_back(input, source.changed);
  if (history.changes.size() == kMostChanges) return;
  const PictureTraits& first = pairing_.inputs[input].reader.description().first;
  history.changes.push_back({source.index, source.changed != nullptr ? *source.changed : first});
  event.when = absl::StrCat(is_first ? "by" : "at", " frame ", source.index);
}

std::vector<Remarks> ChangeMonitor::CheckBelow(int64_t end) {
  std::vector<Remarks> remarks(pairing_.remarks.size());
  for (; !unchecked_.empty() && unchecked_.begin()->first < end;
       unchecked_.erase(unchecked_.begin())) {
    // Inputs that change alike at one frame stay together.
    const std::vector<Event>& events = unchecked_.begin()->second;
    std::vector<ChangedTraits> before;
    before.reserve(events.size());
    for (const Event& event : events)
      before.push_back(std::exchange(inputs_[event.input].checked, event.traits));
    for (size_t i = 0; i < events.size(); ++i) {
      const int input = events[i].input;
      for (int r = 0; r < std::ssize(remarks) && !events[i].when.empty(); ++r) {
        // A probe may have one input, which is then its own partner.
        const int distorted = std::min<int>(r + 1, std::ssize(inputs_) - 1);
        if (input == 0 || input == distorted)
          RemarkOn(events[i], before[i], input == 0 ? distorted : 0, remarks[r]);
      }
    }
  }
  return remarks;
}

void ChangeMonitor::RemarkOn(const Event& event, const ChangedTraits& before, int partner,
                             Remarks& remarks) const {
  const Input& input = pairing_.inputs[event.input];
  const Input& other = pairing_.inputs[partner];
  const Format& old_format = before != nullptr ? before->format : input.reader.format();
  const Format& new_format = event.traits != nullptr ? event.traits->format : input.reader.format();
  if (new_format != old_format) {
    remarks.conversions.push_back(
        {conversion::kFormatChange,
         absl::StrCat(input.name(), ": it changes from ", ToString(old_format), " to ",
                      ToString(new_format), " ", event.when, ", and each part is scaled")});
    const int scored_depth = std::max(input.format.depth, other.format.depth);
    if (new_format.depth > scored_depth) {
      remarks.warnings.push_back(
          {warning::kDepthLost,
           absl::StrCat(input.name(), " changes to ", new_format.depth, " bits ", event.when,
                        ", but is still scored at ", scored_depth)});
    }
  }
  const Colour old_colour = Meaning(input, before, other);
  const Colour new_colour = Meaning(input, event.traits, other);
  const Colour partners = Meaning(other, inputs_[partner].checked, input);
  for (const ColourTag tag : kColourTags) {
    const Colour& first = input.description.first.colour;
    const Colour& old_tags = before != nullptr ? before->colour : first;
    const Colour& new_tags = event.traits != nullptr ? event.traits->colour : first;
    const auto change = [&](const Colour& from, const Colour& to) {
      return absl::StrCat("the colour ", TagName(tag), " of ", input.name(), " changes from ",
                          ValueName(tag, from), " to ", ValueName(tag, to), " ", event.when);
    };
    if (Differ(tag, old_colour, new_colour) && Differ(tag, new_colour, partners)) {
      const bool is_range = tag == ColourTag::kRange;
      remarks.warnings.push_back(
          {warning::kColourChange,
           absl::StrCat(change(old_colour, new_colour),
                        "; its samples are compared as they are, unless ",
                        is_range ? "--match_range" : "--match_colour", " is given")});
    } else if (Differ(tag, old_tags, new_tags) && !Differ(tag, old_colour, new_colour) &&
               ValueName(tag, input.options.colour).empty()) {
      remarks.conversions.push_back({conversion::kColourConverted,
                                     change(old_tags, new_tags) + ", and each part is converted"});
    }
  }
}

}  // namespace vmafd
