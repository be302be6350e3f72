// libvmaf's scores for generated clips, so that the suite checks scores with nothing beside it.

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/cli/command_line.h"
#include "tests/support/engine_test.h"
#include "tests/support/test_model.h"

namespace vmafd::test {
namespace {

struct Recording {
  Format format;
  Content content;
  // vmafc's flags, which are libvmaf's. The path of any model stands for the test model.
  const char* flags;
  // Each column's mean over MakePair's four frames, and each aggregate.
  std::map<std::string, double> scores;
};

// From libvmaf f85a8536's scalar code (--cpumask -1), printing 17 digits, on make_clip's files.
// ssim and ssimulacra2 are from its fork lusoris/vmaf, at c2a3c7e0.
std::vector<Recording> Recordings() {
  return {
#include "tests/recorded_scores.inc"
  };
}

double Tolerance(std::string_view name) {
  if (absl::StrContains(name, "integer_")) return 0;
  // libvmaf's float ADM divides by a reciprocal that differs between processors.
  if (name.starts_with("adm") || name.starts_with("aim")) return 2e-6;
  // Our sums have an order of their own, and ciede's last steps are in floats.
  if (name == "ciede2000" || name == "ssimulacra2") return 1e-6;
  if (name == "ssim") return 1e-9;
  // Models and PSNR go through the host's exp and log10.
  return 1e-12;
}

class RecordedTest : public BackendTest {};

TEST_P(RecordedTest, EqualsLibvmaf) {
  Rig rig;
  rig.Start(GetParam());
  for (const auto& [format, content, flags, expected] : Recordings()) {
    SCOPED_TRACE(ToString(format) + " " + flags);
    Request request =
        Must(ParseCommandLine(absl::StrSplit(absl::StrCat("-r a -d b ", flags), ' '))).job.request;
    request.reference = request.renditions.emplace_back(format);
    for (ModelRequest& model : request.models) model.json = kTestModel;
    const Series series = Must(Score(*rig.client, request, MakePair(format, 4, content)))[0];
    std::map<std::string, double> scores;
    for (size_t i = 0; i < series.columns.size(); ++i)
      scores[series.columns[i]] = series.summary.pooled[i].mean;
    const std::vector<Aggregate> aggregates =
        Must(rig.client->Open(request, nullptr))->acceptance().renditions[0].aggregates;
    for (size_t i = 0; i < aggregates.size(); ++i) {
      if (aggregates[i].peak != 0) scores[aggregates[i].name] = series.summary.aggregates[i];
    }

    EXPECT_EQ(scores.size(), expected.size());
    for (const auto& [name, value] : expected) {
      ASSERT_TRUE(scores.contains(name)) << name;
      EXPECT_NEAR(scores[name], value, Tolerance(name)) << name;
    }
  }
}

VMAFD_ON_EACH_BACKEND(RecordedTest);

}  // namespace
}  // namespace vmafd::test
