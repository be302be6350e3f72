#include "client/report/page.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "base/version.h"
#include "client/report/details.h"
#include "client/report/json.h"
#include "client/report/png.h"
#include "client/report/score_text.h"
#include "client/report/table.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

constexpr std::string_view kTemplate =
#include "client/report/page.inc"
    ;

// What all rows share. The first lets 16 renditions of two hours keep every frame's main score.
constexpr size_t kValuesOfLargeCharts = 4'000'000;
constexpr size_t kValuesOfSmallCharts = 1'000'000;
constexpr size_t kFewestValues = 400;
constexpr size_t kLargeCharts = 3;
constexpr size_t kMostTimes = 1000;
constexpr double kPixels = 12 * 1920 * 1080;
constexpr size_t kMostRowsWithAllPictures = 3;
constexpr int kLongestSide = 1920;
constexpr int kShortestLongSide = 320;
// The step that stands for a score that is not finite.
constexpr uint16_t kNoStep = 0xffff;

// A score that is not finite becomes a string, since the page tells "inf" from "nan".
ReportJson Number(double value) {
  return std::isfinite(value) ? RoundedScore(value, 7) : ReportJson(FormatScore(value, 0));
}

struct Extent {
  void Include(double value) {
    if (std::isfinite(value)) *this = {std::min(low, value), std::max(high, value)};
  }

  double low = INFINITY;
  double high = -INFINITY;
};

// Scores are steps of 16 bits between the lowest and the highest. If there is no room for all, each
// group of frames has its lowest and its highest, so that no dip is lost.
ReportJson SeriesOf(const RenditionResult& result, size_t column, size_t most_values) {
  const std::span<const FrameScores> frames = result.frames;
  Extent all;
  int64_t missing = 0;
  for (const FrameScores& frame : frames) {
    all.Include(frame.values[column]);
    missing += std::isfinite(frame.values[column]) ? 0 : 1;
  }
  std::vector<uint16_t> steps;
  const auto add = [&](double value) {
    const double share = all.high > all.low ? (value - all.low) / (all.high - all.low) : 0;
    steps.push_back(std::isfinite(value) ? std::lround(share * (kNoStep - 1)) : kNoStep);
  };
  const size_t group =
      frames.size() <= most_values ? 1 : (2 * frames.size() + most_values - 1) / most_values;
  for (size_t first = 0; first < frames.size(); first += group) {
    Extent own;
    for (const FrameScores& frame : frames.subspan(first, std::min(group, frames.size() - first)))
      own.Include(frame.values[column]);
    add(own.low);
    if (group > 1) add(own.high);
  }
  return {{"mean", Number(result.summary.pooled[column].mean)},
          {"low", all.low},
          {"high", all.high},
          {"missing", missing},
          {"group", group},
          {"steps",
           absl::Base64Escape({reinterpret_cast<const char*>(steps.data()), 2 * steps.size()})}};
}

void AddSeries(const JobResult& result, int rendition, size_t rows, ReportJson& out) {
  const RenditionResult& own = result.renditions[rendition];
  const std::vector<std::string>& columns = result.acceptance.renditions[rendition].columns;
  const std::span<const size_t> large =
      std::span(own.main_columns).first(std::min(own.main_columns.size(), kLargeCharts));
  for (size_t column = 0; column < columns.size(); ++column) {
    const bool is_large = std::ranges::count(large, column) > 0;
    const size_t room =
        is_large ? kValuesOfLargeCharts / large.size() : kValuesOfSmallCharts / columns.size();
    ReportJson series = SeriesOf(own, column, std::max(room / rows, kFewestValues));
    series["name"] = columns[column];
    series["large"] = is_large;
    out["columns"].push_back(std::move(series));
  }
  out["first_frame"] = own.frames[0].frame;
  // The page takes the times between these to be evenly spaced.
  const size_t last = own.times.size() - 1;
  const size_t spacing = last / kMostTimes + 1;
  out["time_spacing"] = spacing;
  for (size_t i = 0; i < last + spacing; i += spacing)
    out["times"].push_back(own.times[std::min(i, last)]);
}

// Of many rows, each has only its very worst frame, and that shrinks if need be.
void AddPictures(const JobResult& result, int rendition, size_t rows, ReportJson& out) {
  const std::vector<WorstFrame>& worst = result.renditions[rendition].worst;
  const Size size = result.inputs[0].format.size;
  const double side = std::max(size.width, size.height);
  const double shrinking = std::ceil(side / kLongestSide);
  const double pairs_that_fit = kPixels / static_cast<double>(2 * rows) /
                                (static_cast<double>(size.area()) / (shrinking * shrinking));
  const size_t most = rows <= kMostRowsWithAllPictures ? SIZE_MAX : 1;
  const int longest_side =
      pairs_that_fit >= 1 ? kLongestSide
                          : std::max(static_cast<int>(side / shrinking * std::sqrt(pairs_that_fit)),
                                     kShortestLongSide);
  const auto add_images = [&](const auto& frame, ReportJson& entry) {
    if (frame.reference.picture == nullptr || frame.distorted.picture == nullptr) return;
    entry["images"] = {
        absl::Base64Escape(ToPng(result.inputs[0], frame.reference.picture, longest_side)),
        absl::Base64Escape(
            ToPng(result.inputs[rendition + 1], frame.distorted.picture, longest_side))};
  };
  const std::vector<MappedFrame>& mapped = result.renditions[rendition].mapped;
  const std::span shown = std::span(mapped).first(std::min(most, mapped.size()));
  for (size_t i = 0; i < shown.size(); ++i) {
    add_images(shown[i], out["mapped"][i]);
    for (size_t map = 0; map < shown[i].maps.size(); ++map)
      out["mapped"][i]["maps"][map]["image"] =
          absl::Base64Escape(ToPng(shown[i].maps[map], longest_side));
    out["map_colours"] = kMapColours;
  }
  // The page takes those of a frame with maps from there.
  for (size_t i = 0; i < std::min(most, worst.size()); ++i) {
    if (std::ranges::count(shown, worst[i].frame, &MappedFrame::frame) == 0)
      add_images(worst[i], out["worst"][i]);
  }
}

}  // namespace

std::string PagePart(const JobResult& result, int rendition, const ReportOptions& options,
                     size_t rows) {
  if (result.renditions[rendition].frames.empty()) return "";
  ReportJson out = Details(result, rendition, options);
  out.erase("statistics");
  AddSeries(result, rendition, rows, out);
  AddPictures(result, rendition, rows, out);
  return Serialize(out);
}

void WritePage(std::span<const Row> rows, const Curves& curves, TextSink sink) {
  constexpr std::string_view kPlaceholder = "THE_RESULT";
  constexpr size_t kPlace = kTemplate.find(kPlaceholder);
  // A file's name must not be able to end the script element that holds the data.
  const auto data = [&](std::string_view json) {
    sink(absl::StrReplaceAll(json, {{"<", "\\u003c"}}));
  };
  sink(kTemplate.substr(0, kPlace));
  data("{\"version\": " + Serialize(kVersion) + ", \"table\": ");
  WriteJsonTable(rows, curves, /*digits=*/10, data);
  const char* separator = ", \"parts\": [";
  for (const Row& row : rows) {
    data(std::exchange(separator, ",\n"));
    data(row.page_part.empty() ? std::string_view("null") : row.page_part);
  }
  data("]}");
  sink(kTemplate.substr(kPlace + kPlaceholder.size()));
}

}  // namespace vmafd
