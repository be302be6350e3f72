#include "tests/support/scoring.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "base/mutex.h"
#include "base/status.h"
#include "tests/support/test_model.h"

namespace vmafd::test {
namespace {

std::vector<double> Flatten(const RenditionSummary& summary) {
  std::vector<double> values = summary.aggregates;
  for (const auto& [min, max, mean, harmonic_mean] : summary.pooled)
    values.insert(values.end(), {min, max, mean, harmonic_mean});
  values.push_back(static_cast<double>(summary.frames));
  return values;
}

std::shared_ptr<const uint8_t> Fenced(std::span<const uint8_t> bytes, bool at_start) {
  const size_t page = getpagesize();
  const size_t inside = (bytes.size() + page - 1) / page * page;
  auto* const mapped = static_cast<uint8_t*>(
      mmap(nullptr, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  CHECK(mapped != MAP_FAILED);
  uint8_t* const picture = mapped + page + (at_start ? 0 : inside - bytes.size());
  CHECK_EQ(mprotect(mapped + page, inside, PROT_WRITE), 0);
  std::ranges::copy(bytes, picture);
  CHECK_EQ(mprotect(mapped + page, inside, PROT_READ), 0);
  return {picture, [=](const uint8_t*) { munmap(mapped, inside + 2 * page); }};
}

absl::Status Send(ScoreStream& stream, int input, int64_t frame, const Clip& clip,
                  Sending sending) {
  // No ring's length is a multiple of 7, so a slot has its turn at each way.
  if (sending == Sending::kWritten || (sending == Sending::kMixed && (frame + input) % 7 < 3))
    return stream.Write(input, frame, PictureOf(clip, frame));
  const size_t needed = stream.acceptance().inputs[input].frame_bytes;
  return stream.Lend(input, frame, Fenced(clip.frame(frame).first(needed), frame % 2 == 1));
}

}  // namespace

std::vector<double> Series::Column(const std::string& name) const {
  const size_t column = std::ranges::find(columns, name) - columns.begin();
  CHECK_LT(column, columns.size()) << name;
  std::vector<double> values;
  for (const FrameScores& frame : frames) {
    if (!frame.values.empty()) values.push_back(frame.values[column]);
  }
  return values;
}

bool SameBits(std::span<const double> a, std::span<const double> b) {
  return std::ranges::equal(a, b, [](double x, double y) {
    return std::bit_cast<uint64_t>(x) == std::bit_cast<uint64_t>(y);
  });
}

bool operator==(const Series& a, const Series& b) {
  return a.columns == b.columns && SameBits(Flatten(a.summary), Flatten(b.summary)) &&
         std::ranges::equal(a.frames, b.frames, [](const FrameScores& x, const FrameScores& y) {
           return x.frame == y.frame && x.terms == y.terms && SameBits(x.values, y.values) &&
                  SameBits(x.mean_terms, y.mean_terms) &&
                  std::ranges::equal(x.maps, y.maps, [](const MapPixels& p, const MapPixels& q) {
                    return *p == *q;
                  });
         });
}

void PrintTo(const Series& series, std::ostream* out) {
  *out << series.frames.size() << " frames, with the means";
  for (size_t i = 0; i < series.summary.pooled.size(); ++i) {
    *out << absl::StrFormat(" %s=%.17g", series.columns[i], series.summary.pooled[i].mean);
  }
}

Request RequestFor(std::span<const Clip> inputs) {
  Request request{.reference = inputs[0].format,
                  .models = {{.json = kTestModel}},
                  .features = {{"psnr", {{"enable_apsnr", "true"}}}}};
  for (const Clip& clip : inputs.subspan(1)) request.renditions.push_back(clip.format);
  return request;
}

Picture PictureOf(const Clip& clip, int64_t frame) {
  Picture picture;
  for (int plane = 0; plane < clip.format.plane_count(); ++plane) {
    picture.planes[plane] = clip.frame(frame).data() + clip.format.plane_offset(plane);
  }
  return picture;
}

absl::StatusOr<std::vector<Series>> Score(Client& client, const Request& request,
                                          std::span<const Clip> inputs, int lateness,
                                          Sending sending) {
  std::vector<Series> results(request.renditions.size());
  // It guards the results until the session has ended.
  Mutex mutex;
  CondVar scored;
  VMAFD_ASSIGN_OR_RETURN(const auto stream, client.Open(request, [&](const FrameScores& scores) {
    const MutexLock lock(mutex);
    results[scores.rendition].frames.push_back(scores);
    scored.NotifyOne();
  }));
  // A session that has failed sends no more scores to wait for.
  bool ended = false;
  auto outcome = std::async(std::launch::async, [&] {
    absl::StatusOr<Summary> summary = stream->Wait();
    const MutexLock lock(mutex);
    ended = true;
    scored.NotifyOne();
    return summary;
  });
  const absl::Cleanup end_the_wait = [&] { stream->Cancel(absl::CancelledError("given up")); };
  const int64_t longest = std::ranges::max_element(inputs, {}, &Clip::frames)->frames;
  for (int64_t frame = 0; frame < longest; ++frame) {
    for (int input = 0; input < std::ssize(inputs); ++input) {
      const Clip& clip = inputs[input];
      if (frame < clip.frames) VMAFD_RETURN_IF_ERROR(Send(*stream, input, frame, clip, sending));
      if (frame + 1 == clip.frames) VMAFD_RETURN_IF_ERROR(stream->End(input, clip.frames));
    }
    const int64_t due = frame + 1 - stream->acceptance().lag - lateness;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    const MutexLock lock(mutex);
    while (!ended && std::ssize(results[0].frames) < due) {
      if (!scored.WaitUntil(mutex, deadline)) {
        return absl::DeadlineExceededError(
            absl::StrCat("the scores of frame ", due - 1, " never came"));
      }
    }
  }
  VMAFD_ASSIGN_OR_RETURN(Summary summary, outcome.get());
  for (size_t r = 0; r < results.size(); ++r) {
    results[r].columns = stream->acceptance().renditions[r].columns;
    results[r].summary = std::move(summary.renditions[r]);
  }
  return results;
}

}  // namespace vmafd::test
