// The same bits under load, and proof that this test would see the faults that it is there for.

#include <future>
#include <span>

#include "kernels/registry.h"
#include "tests/support/engine_test.h"

namespace vmafd::test {
namespace {

struct Job {
  std::vector<Clip> inputs;
  Request request;
  std::vector<Series> alone;
};

// Each clip is longer than its ring. The last job runs every metric, which under a sanitizer is too
// slow for that.
std::vector<Job> MakeJobs(bool large) {
  const std::vector<std::pair<Format, int>> shapes =
      large
          ? std::vector<std::pair<Format, int>>{{{{1920, 1080}}, 24},
                                                {{{3840, 2160}}, 12},
                                                {{{1920, 1080}, 10}, 12},
                                                {{{641, 361}}, 80}}
          : std::vector<std::pair<Format, int>>{{{{176, 144}}, 80},
                                                {{{97, 65}, 10}, 90},
                                                {{{48, 32}}, 140},
                                                {{{240, 196}}, IsSet("VMAFD_SANITIZED") ? 5 : 70}};
  std::vector<Job> jobs;
  for (const auto& [format, frames] : shapes) {
    const bool last = jobs.size() + 1 == shapes.size();
    Job& job =
        jobs.emplace_back(MakePair(format, frames, last ? Content::kBanded : Content::kScene));
    job.request = last ? EveryMetric(job.inputs) : RequestFor(job.inputs);
    job.alone = ScoreAlone(job.request, job.inputs);
  }
  return jobs;
}

class ConcurrencyTest : public BackendTest {
 protected:
  static const std::vector<Job>& Jobs() {
    static std::vector<Job> jobs[2];
    if (jobs[on_gpu()].empty()) jobs[on_gpu()] = MakeJobs(on_gpu());
    return jobs[on_gpu()];
  }

  // Runs the sessions at once.
  int CountWrong(int sessions, int lateness, std::span<const Job> jobs = Jobs()) {
    std::vector<std::future<bool>> right(sessions);
    for (int i = 0; i < sessions; ++i) {
      right[i] = std::async(std::launch::async, [&, &job = jobs[i % jobs.size()]] {
        const auto scores = Score(*rig_.client, job.request, job.inputs, lateness);
        return scores.ok() && *scores == job.alone;
      });
    }
    return static_cast<int>(std::ranges::count(right, false, &std::future<bool>::get));
  }

  int CountWrongWith(Fault fault) {
    rig_.controls.fault = fault;
    rig_.controls.delay_microseconds = 500;
    rig_.Start(GetParam());
    // Some metrics take a sum as a place in a list, and would write anywhere if it were not
    // cleared, so that fault leaves out the job with every metric.
    const size_t left_out = fault == Fault::kMisorderedClear ? 1 : 0;
    return CountWrong(4, 2, std::span(Jobs()).first(Jobs().size() - left_out));
  }

  Rig rig_;
};

TEST_P(ConcurrencyTest, SessionsEqualALoneOne) {
  rig_.Start(GetParam(), {.memory = {.slab_bytes = size_t{on_gpu() ? 256u : 16u} << 20}});
  for (const Job& job : Jobs())
    EXPECT_EQ(Must(Score(*rig_.client, job.request, job.inputs)), job.alone);
  EXPECT_EQ(rig_.overlaps, 0);
  int runs = 0;
  for (int round = 0; round < (on_gpu() ? 18 : 1); ++round) {
    // A GPU's races show at full speed, so most rounds have no pauses.
    rig_.controls.delay_microseconds = round % 3 == 0 ? 300 : 0;
    for (const int sessions : {4, 16}) {
      for (const int lateness : {0, 2, 3}) {
        if (lateness != 2 && IsSet("VMAFD_SANITIZED")) continue;
        rig_.overlaps = 0;
        ASSERT_EQ(CountWrong(sessions, lateness), 0)
            << sessions << " sessions, " << lateness << " frames late, run " << runs;
        EXPECT_GT(rig_.overlaps, 0) << "no two sessions ran side by side in run " << runs;
        ++runs;
      }
    }
  }
  EXPECT_THAT(rig_.controls.contexts, testing::ElementsAre(testing::Ne(0u)));
  std::cout << runs << " runs on " << rig_.engine->device().name() << "\n";
}

TEST_P(ConcurrencyTest, ALargeSessionOnRecycledMemoryIsRightFromItsFirstFrame) {
  const size_t reserve = size_t{256} << 20;
  rig_.controls.delay_microseconds = 300;
  rig_.Start(GetParam(), {.memory = {reserve, (on_gpu() ? 32 : 24) * reserve}});
  const int64_t allocations = rig_.controls.allocations;
  for (const Size size : {Size{640, 360}, Size{3840, 2160}}) {
    const std::vector<Clip> inputs = MakePair({size}, 2, Content::kBanded);
    const Request request = EveryMetric(inputs);
    EXPECT_EQ(request.features.size(), AllMetrics().size());
    EXPECT_EQ(Must(Score(*rig_.client, request, inputs)), ScoreAlone(request, inputs));
  }
  EXPECT_EQ(rig_.controls.allocations, allocations) << "the memory was not recycled";
}

TEST_P(ConcurrencyTest, FourSessionsOfEveryMetricEqualALoneOne) {
  const std::vector<Clip> inputs =
      MakePair({on_gpu() ? Size{1920, 1080} : Size{320, 200}}, 24, Content::kBanded);
  const Request request = EveryMetric(inputs);
  ASSERT_EQ(request.features.size(), AllMetrics().size());
  const std::vector<Series> alone = ScoreAlone(request, inputs);
  rig_.Start(GetParam());
  std::array<std::future<std::vector<Series>>, 4> sessions;
  for (auto& session : sessions)
    session =
        std::async(std::launch::async, [&] { return Must(Score(*rig_.client, request, inputs)); });
  for (auto& session : sessions) EXPECT_EQ(session.get(), alone);
}

TEST_P(ConcurrencyTest, SeesAMisorderedClear) {
  EXPECT_GT(CountWrongWith(Fault::kMisorderedClear), 0);
}

TEST_P(ConcurrencyTest, SeesAPinnedSlotReusedEarly) {
  EXPECT_GT(CountWrongWith(Fault::kEarlyHostReuse), 0);
}

TEST_P(ConcurrencyTest, SeesADeviceSlotFreedBeforeItsLastReader) {
  EXPECT_GT(CountWrongWith(Fault::kEarlyDeviceReuse), 0);
}

TEST_P(ConcurrencyTest, SeesNoFaultWhereNoneIsPlanted) {
  EXPECT_EQ(CountWrongWith(Fault::kNone), 0);
}

VMAFD_ON_EACH_BACKEND(ConcurrencyTest);

}  // namespace
}  // namespace vmafd::test
