// Scores files through the library alone, as a front end other than vmafc would.

#include "client/job/job.h"

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <functional>
#include <future>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "client/in_process/in_process.h"
#include "tests/support/clips.h"
#include "tests/support/environment.h"
#include "tests/support/scoring.h"
#include "tests/support/status.h"
#include "tests/support/test_model.h"

namespace vmafd {
namespace {

using test::FailsWith;
using test::IsInvalid;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Format kFormat = {{96, 64}};
constexpr int kFrames = 12;

// Keeps what it is told. `on_frame` may stop the job.
struct Recorder final : JobObserver {
  absl::Status OnAccepted(const Acceptance&) override { return Happened("accepted"); }
  void OnScoringBegin(std::optional<int64_t> expected_frames) override {
    events.push_back(absl::StrCat("begin ", expected_frames.value_or(-1)));
  }
  void OnProgress(int64_t frames) override { progress = frames; }
  absl::Status OnFrame(const FrameScores& scores, std::optional<double>) override {
    frames.push_back(scores.frame);
    return on_frame();
  }
  void OnScoringEnd() override { events.emplace_back("end"); }
  absl::Status OnRenditionEnd(int rendition, const RenditionResult&) override {
    return Happened(absl::StrCat("rendition ", rendition));
  }
  absl::Status OnWarning(int rendition, const Remark& warning) override {
    warnings.push_back(absl::StrCat(rendition, ": ", warning.text));
    return absl::OkStatus();
  }
  void OnNote(std::string_view text) override { notes.emplace_back(text); }

  absl::Status Happened(std::string event) {
    events.push_back(std::move(event));
    return absl::OkStatus();
  }

  std::function<absl::Status()> on_frame = absl::OkStatus;
  std::vector<std::string> events;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  std::vector<int64_t> frames;
  int64_t progress = 0;
};

class JobTest : public testing::Test {
 protected:
  // The test model and PSNR, on the CPU.
  JobOptions OptionsFor(const std::vector<test::Clip>& clips) const {
    JobOptions options = {.request = test::RequestFor(clips), .scorer = {.threads = 2}};
    options.request.reference = {};
    options.request.renditions.clear();
    options.request.required_backend = Backend::kCpu;
    for (size_t i = 0; i < clips.size(); ++i)
      options.inputs.push_back({folder_.Write(absl::StrCat(i, ".y4m"), test::ToY4m(clips[i]))});
    return options;
  }

  const test::TempFolder folder_;
  const std::vector<test::Clip> pair_ = test::MakePair(kFormat, kFrames);
};

TEST_F(JobTest, FilesGiveTheBitsOfTheirFramesSentThroughTheClient) {
  JobOptions options = OptionsFor(pair_);
  options.request.models[0].json.clear();
  options.model_paths = {folder_.Write("model.json", test::kTestModel)};
  options.keep.frames = true;
  ASSERT_OK_AND_ASSIGN(const JobResult result, RunJob(options));

  ASSERT_OK_AND_ASSIGN(const auto client, OpenInProcess({.backend = Backend::kCpu, .threads = 2}));
  ASSERT_OK_AND_ASSIGN(const auto expected, test::Score(*client, test::RequestFor(pair_), pair_));
  const RenditionResult& own = result.renditions.at(0);
  const std::vector<std::string>& columns = result.acceptance.renditions[0].columns;
  EXPECT_EQ((test::Series{columns, own.frames, own.summary}), expected[0]);
  EXPECT_EQ(columns[own.main_columns.at(0)], "vmaf");
  EXPECT_TRUE(own.complete);
  EXPECT_OK(result.status);
  EXPECT_EQ(result.inputs.at(1).format, kFormat);
  EXPECT_EQ(result.inputs.at(1).frames_read, kFrames);
}

TEST_F(JobTest, TheObserverHearsAllAndNothingIsPrinted) {
  const JobOptions options =
      OptionsFor({pair_[0], test::MakeClip(kFormat, kFrames - 2, 3), pair_[0]});
  Recorder recorder;
  recorder.on_frame = [] {
    struct sigaction action = {};
    sigaction(SIGTERM, nullptr, &action);
    EXPECT_EQ(action.sa_handler, SIG_DFL);
    return absl::OkStatus();
  };
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const absl::StatusOr<JobResult> result = RunJob(options, &recorder);
  const std::string printed =
      testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr();
  EXPECT_EQ(printed, "");
  ASSERT_OK(result);
  EXPECT_THAT(recorder.events,
              ElementsAre("accepted", "begin 12", "end", "rendition 0", "rendition 1"));
  EXPECT_EQ(recorder.frames.size(), 2u * kFrames - 2);
  EXPECT_EQ(recorder.progress, kFrames);
  EXPECT_THAT(recorder.warnings, ElementsAre(testing::ContainsRegex("^0: .*first 10 frames")));
  EXPECT_THAT(recorder.notes, ElementsAre(HasSubstr("2.y4m are identical")));
  EXPECT_THAT(result->renditions[0].frames, IsEmpty());
}

TEST_F(JobTest, KeepsTheWorstFramesWithTheirPlacesAndPictures) {
  JobOptions options = OptionsFor(pair_);
  options.reference_skip = options.distorted_skip = 2;
  options.keep = {.frames = true, .worst = 1, .worst_by = "psnr_y", .pictures = true};
  ASSERT_OK_AND_ASSIGN(const JobResult result, RunJob(options));
  const RenditionResult& own = result.renditions[0];
  const std::vector<double> psnr =
      test::Series{result.acceptance.renditions[0].columns, own.frames}.Column("psnr_y");
  const int64_t frame = std::ranges::min_element(psnr) - psnr.begin();
  ASSERT_EQ(own.worst.size(), 1u);
  EXPECT_EQ(own.worst[0].frame, frame);
  EXPECT_EQ(own.worst[0].distorted.index, frame + 2);
  EXPECT_TRUE(std::ranges::equal(*own.worst[0].distorted.picture, pair_[1].frame(frame + 2)));
}

TEST_F(JobTest, AStopGivesTheFramesSoFar) {
  constexpr int kLong = 2000;
  std::stop_source stop;
  Recorder recorder;
  recorder.on_frame = [&] {
    stop.request_stop();
    return absl::OkStatus();
  };
  const JobOptions options = OptionsFor(test::MakePair({{32, 32}}, kLong));
  ASSERT_OK_AND_ASSIGN(const JobResult result, RunJob(options, &recorder, stop.get_token()));
  EXPECT_OK(result.status);
  EXPECT_FALSE(result.renditions[0].complete);
  EXPECT_EQ(result.renditions[0].summary.frames, std::ssize(recorder.frames));
  EXPECT_LT(result.renditions[0].summary.frames, kLong);
  EXPECT_THAT(RunJob(options, nullptr, stop.get_token()),
              FailsWith(absl::StatusCode::kCancelled, "before the first frame"));
}

TEST_F(JobTest, AFailureOfTheObserverBecomesTheStatus) {
  Recorder recorder;
  recorder.on_frame = [] { return absl::AbortedError("enough"); };
  ASSERT_OK_AND_ASSIGN(const JobResult result, RunJob(OptionsFor(pair_), &recorder));
  EXPECT_EQ(result.status, absl::AbortedError("enough"));
  EXPECT_FALSE(result.renditions[0].complete);
}

TEST_F(JobTest, AFileThatIsCutShortGivesItsWholeFrames) {
  JobOptions options = OptionsFor(pair_);
  const std::string whole = test::ToY4m(pair_[1]);
  options.inputs[1].path = folder_.Write("cut.y4m", whole.substr(0, whole.size() - 1));
  ASSERT_OK_AND_ASSIGN(const JobResult result, RunJob(options));
  EXPECT_THAT(result.status, FailsWith(absl::StatusCode::kDataLoss, "cut short in frame 11"));
  EXPECT_EQ(result.renditions[0].summary.frames, kFrames - 1);
  EXPECT_FALSE(result.renditions[0].complete);
}

TEST_F(JobTest, JobsRunSideBySide) {
  const JobOptions options = OptionsFor(pair_);
  const auto mean = [&] {
    return test::Must(RunJob(options)).renditions[0].summary.pooled.back().mean;
  };
  std::future<double> other = std::async(std::launch::async, mean);
  const double own = mean();
  EXPECT_EQ(own, other.get());
}

TEST_F(JobTest, BadOptionsNameTheirCause) {
  const std::pair<void (*)(JobOptions&), const char*> cases[] = {
      {[](JobOptions& job) { job.inputs.pop_back(); }, "a distorted input"},
      {[](JobOptions& job) { job.inputs[0].offset = 1; }, "reference cannot have an offset"},
      {[](JobOptions& job) { job.inputs[1].crop = Crop{{32, 32}, -2, 0}; }, "outside the picture"},
      {[](JobOptions& job) { job.inputs[1].frame_rate = 0; }, "frame_rate"},
      {[](JobOptions& job) { job.reference_skip = -1; }, "negative"},
      {[](JobOptions& job) { job.model_paths.resize(5); }, "more model_paths"},
      {[](JobOptions& job) { job.keep.worst_by = "none"; }, "no score 'none'"}};
  for (const auto& [spoil, cause] : cases) {
    JobOptions options = OptionsFor(pair_);
    spoil(options);
    EXPECT_THAT(RunJob(options), IsInvalid(cause));
  }
}

}  // namespace
}  // namespace vmafd
