#include <cmath>
#include <string>
#include <vector>

#include "base/io/csv.h"
#include "client/decide/bd_rate.h"
#include "client/decide/curves.h"
#include "client/decide/gate.h"
#include "tests/support/status.h"

namespace vmafd {
namespace {

using test::IsInvalid;
using testing::ElementsAre;
using testing::HasSubstr;

// The points and the results are those of the JCT-VC cases in the tests of Netflix's BD-rate
// calculator (github.com/Netflix/vmaf, python/test/bd_rate_calculator_test.py).
TEST(BdRateTest, AgreesWithPublishedValues) {
  EXPECT_NEAR(*BdRate({"a",
                       {{108048.8736, 43.6471},
                        {61279.976, 40.3953},
                        {33905.6656, 37.247},
                        {18883.6928, 34.2911}}},
                      {"b",
                       {{108061.2784, 43.6768},
                        {61299.9936, 40.4232},
                        {33928.7472, 37.2761},
                        {18910.912, 34.3147}}}),
              -0.465215420752807, 1e-6);
  EXPECT_NEAR(*BdRate({"a",
                       {{40433.8848, 37.5761},
                        {7622.7456, 35.3756},
                        {2394.488, 33.8977},
                        {1017.6184, 32.0603}}},
                      {"b",
                       {{40370.12, 37.5982},
                        {7587.0024, 35.4025},
                        {2390.0944, 33.9194},
                        {1017.0984, 32.0822}}}),
              -1.8779823450567612, 1e-6);
}

TEST(BdRateTest, SaysWhyThereIsNone) {
  const RateCurve sound = {"sound", {{1, 10}, {2, 20}, {4, 30}, {8, 40}}};
  EXPECT_THAT(BdRate(sound, {"few", {{1, 10}, {2, 20}, {4, 30}}}),
              IsInvalid("few has fewer than four"));
  for (const double third : {20.0, 19.0})
    EXPECT_THAT(BdRate({"odd", {{1, 10}, {2, 20}, {4, third}, {8, 40}}}, sound),
                IsInvalid("odd is not monotonic"));
  const RateCurve better = {"better", {{1, 40}, {2, 50}, {4, 60}, {8, 70}}};
  EXPECT_THAT(BdRate(sound, better), IsInvalid("do not overlap in quality"));
  EXPECT_NEAR(*BdQuality(sound, better), 30, 1e-12);
}

Row RowAt(const char* size, double bitrate, double score, const char* metric = "vmaf") {
  return {.labels = {"title"},
          .size = size,
          .kilobits_per_second = bitrate,
          .metrics = {{metric, {{"mean", score}}}},
          .reaches_target = score >= 60};
}

TEST(CurvesTest, ALadderHasItsHullItsCrossoverAndItsCheapestGoodEncode) {
  // Each size gains evenly with each doubling, so they meet at 400 kb/s.
  const std::vector<Row> rows = {RowAt("small", 100, 40),       RowAt("small", 200, 50),
                                 RowAt("small", 800, 70),       RowAt("large", 200, 45),
                                 RowAt("large", 800, 75),       RowAt("large", 1600, 90),
                                 RowAt("large", 3200, 90 + 15), RowAt("tiny", 3300, 20)};
  const Ladder ladder = CompareCurves(rows, {}).ladders.at(0);
  EXPECT_THAT(ladder.hull, ElementsAre(0, 1, 4, 5, 6));
  EXPECT_THAT(ladder.switches, ElementsAre(testing::FieldsAre(
                                   "small", "large", testing::DoubleNear(400, 1e-9), true)));
  EXPECT_EQ(rows[*ladder.cheapest].kilobits_per_second, 800);
}

TEST(CurvesTest, ACurveThatMerelyEndsIsNoCrossing) {
  EXPECT_THAT(
      Takeovers(
          {{"a", {{100, 50}, {400, 70}}}, {"b", {{200, 10}, {800, 20}}}, {"lone", {{300, 99}}}}),
      ElementsAre(testing::FieldsAre("a", "b", testing::DoubleNear(400, 1e-9), false)));
}

TEST(CurvesTest, AMetricThatFallsWithQualityKeepsItsSign) {
  std::vector<Row> rows;
  for (const char* series : {"old", "new"}) {
    for (int i = 0; i < 4; ++i) {
      rows.push_back(RowAt("size", (series[0] == 'o' ? 200 : 100) << i, 8 - i, "cambi"));
      rows.back().labels.series = series;
    }
  }
  const BdResult result = CompareCurves(rows, {}).bd_rates.at(0);
  EXPECT_NEAR(result.percent, -50, 1e-9);
  EXPECT_NEAR(result.quality, -1, 1e-9);
  rows[1].state = Row::State::kCutShort;
  EXPECT_THAT(CompareCurves(rows, {}).bd_rates.at(0).remark, HasSubstr("is not scored whole"));
}

// Two frames a second.
Verdict VerdictOn(const std::string& text, const std::vector<double>& scores,
                  const Baseline& baseline = {}) {
  RenditionResult result;
  for (const double score : scores) {
    result.times.push_back(0.5 * static_cast<double>(result.frames.size()));
    result.frames.push_back({0, std::ssize(result.frames), {score, score}});
  }
  return Judge(*ParseRequirement(text), {.columns = {"v0.6.p1", "cambi"}}, result, baseline);
}

TEST(GateTest, EachMeasureIsFoundWithItsPlace) {
  const std::vector<double> scores = {90, 70, 95, 80, 78, 99};
  EXPECT_EQ(VerdictOn("v0.6.p1.min > 70", scores).text,
            "needs v0.6.p1.min > 70, found 70.000000, at frame 1 (0:00:00.500)");
  EXPECT_FALSE(VerdictOn("v0.6.p1.min>70", scores).is_met);
  EXPECT_TRUE(VerdictOn("v0.6.p1.min>=70", scores).is_met);
  EXPECT_EQ(VerdictOn("v0.6.p1.p12.5<80", scores).found, 75);
  EXPECT_EQ(VerdictOn("v0.6.p1.median<80", scores).found, 85);
  EXPECT_THAT(VerdictOn("v0.6.p1.worst_1s>=80", scores).text,
              HasSubstr("79.000000, in frames 3-4"));
  EXPECT_EQ(VerdictOn("cambi.worst_1s<=5", scores).found, 88.5);
  EXPECT_EQ(VerdictOn("cambi.worst_9s<=5", scores).found, VerdictOn("cambi.mean<=5", scores).found);
}

TEST(GateTest, AnUndefinedScoreNeverPassesButAnInfiniteOneMay) {
  for (const char* text : {"cambi.max<=9", "cambi.max>=0", "cambi.worst_1s>=0"})
    EXPECT_THAT(VerdictOn(text, {1, NAN, 2}).text, HasSubstr("undefined at frame 1"));
  EXPECT_EQ(VerdictOn("v0.6.p1.worst_1s>=1", {INFINITY, 2, 4, INFINITY}).found, 3);
  EXPECT_TRUE(VerdictOn("v0.6.p1.mean>=1", {INFINITY, 2}).is_met);
}

TEST(GateTest, ADropIsALossOfQuality) {
  const Baseline earlier = {{{"v0.6.p1", {90, 90, 90, 90}}, {"cambi", {90, 90, 90, 90}}}};
  EXPECT_THAT(VerdictOn("v0.6.p1.mean.drop<=1", {90, 90, 90, 82}, earlier).text,
              HasSubstr("found 2.000000, and it is worst in frames 2-3"));
  EXPECT_EQ(VerdictOn("cambi.mean.drop<=1", {90, 90, 90, 82}, earlier).found, -2);
  EXPECT_TRUE(VerdictOn("v0.6.p1.mean.drop<=0", {90, 90, 90, 89.9999996}, earlier).is_met);
  EXPECT_THAT(VerdictOn("v0.6.p1.mean.drop<=1", {90}, earlier).text,
              HasSubstr("baseline has 4 frames"));
}

TEST(CsvTest, TakesWhatSpreadsheetsSave) {
  for (const char* text :
       {"a,b\n\"x,;\"\"y\nz\", '=1 \n", "\xef\xbb\xbf\"a\";b\r\n;\r\n\"x,;\"\"y\nz\";'=1",
        "sep=\t\ra\tb\r\r\"x,;\"\"y\nz\"\t=1\r"}) {
    ASSERT_OK_AND_ASSIGN(const Csv csv, ParseCsv(text));
    ASSERT_EQ(csv.records.size(), 2u) << text;
    EXPECT_THAT(csv.records[0].cells, ElementsAre("a", "b"));
    EXPECT_THAT(csv.records[1].cells, ElementsAre("x,;\"y\nz", "=1"));
  }
  EXPECT_THAT(ParseCsv("a\nb\n\"c"), IsInvalid("line 3: a quote is never closed"));
  EXPECT_THAT(ParseCsv(std::string("a\0,\0", 4)), IsInvalid("CSV UTF-8"));
}

}  // namespace
}  // namespace vmafd
