#include "engine/scores/model.h"

#include <cmath>

#include "absl/strings/str_replace.h"
#include "engine/scores/model_store.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"
#include "tests/support/test_model.h"

namespace vmafd {
namespace {

using test::kTestModel;
using test::Must;

TEST(ModelTest, PredictsAsItsFileSays) {
  // Normalised, these are the second support vector, whose absent entries are 0.
  const std::array features = {0.5625, 0.0, 0.3, 1.0 / 3, 1.0 / 3, 0.5};
  const double sum =
      0.75 * std::exp(-0.25 * 4.15625) - 0.5 + 0.125 * std::exp(-0.25 * 1.796875) + 0.25;
  EXPECT_NEAR(Must(ParseModel(kTestModel)).Raw(features), (sum + 0.25) / 0.0125, 1e-12);
}

TEST(ModelTest, ClipsAndTransformsAsAsked) {
  const Model model = Must(ParseModel(kTestModel));
  EXPECT_EQ(model.Finish(120, {}), 100);
  EXPECT_EQ(model.Finish(-3, {}), 0);
  EXPECT_EQ(model.Finish(120, {.disable_clip = true}), 120);
  EXPECT_EQ(model.Finish(40, {}), 40);
  EXPECT_DOUBLE_EQ(model.Finish(40, {.enable_transform = true}), 47.5);
  EXPECT_EQ(model.Finish(200, {true, true}), 200);
}

TEST(ModelTest, ABadFileNamesItsField) {
  const std::array<const char*, 3> cases[] = {{"}}", "}", "not valid JSON"},
                                              {"model_dict", "other", "model_dict"},
                                              {"LIBSVMNUSVR", "FOREST", "model_type"},
                                              {"[0.0125, ", "[", "slopes must be a list of 7"},
                                              {"[0.0125", "[0", "must not be 0"},
                                              {"[0.0, 100.0]", "[100.0, 0.0]", "score_clip"},
                                              {"\"p0\": 1.5", "\"p0\": \"x\"", "p0"},
                                              {"rbf", "linear", "kernel_type"},
                                              {"gamma 0.25", "gamma nan", "gamma"},
                                              {"total_sv 3", "total_sv 4", "total_sv"},
                                              {"6:0.125", "7:0.125", "index from 1 to 6"}};
  for (const auto& [from, to, cause] : cases)
    EXPECT_THAT(ParseModel(absl::StrReplaceAll(kTestModel, {{from, to}})).status(),
                test::IsInvalid(cause));
  EXPECT_THAT(ParseModel(std::string(100000, '[') + std::string(100000, ']')).status(),
              test::IsInvalid("nested"));
}

TEST(ModelTest, EstimatesAChromaFeatureOfExactly0) {
  const std::string text =
      absl::StrReplaceAll(kTestModel, {{"adm2", "adm3"}, {"motion2", "speed_chroma"}});
  const auto with = [](std::string_view model, const char* weight) {
    return ParseModel(absl::StrReplaceAll(
        model, {{"\"norm_type",
                 absl::StrCat("\"chroma_correction_parameter\": ", weight, ", \"norm_type")}}));
  };
  const Model plain = Must(ParseModel(text));
  const Model corrected = Must(with(text, "120"));
  const auto features = [](double chroma) { return std::array{0.75, chroma, 0.5, 0.5, 0.5, 0.5}; };
  EXPECT_EQ(corrected.Raw(features(0)), plain.Raw(features(30)));
  EXPECT_EQ(corrected.Raw(features(1e-6)), plain.Raw(features(1e-6)));
  EXPECT_THAT(with(text, "0").status(), test::IsInvalid("chroma_correction_parameter: must be"));
  EXPECT_THAT(with(kTestModel, "120").status(), test::IsInvalid("one speed_chroma and one adm3"));
}

TEST(ModelTest, ACollectionGivesAnInterval) {
  const std::string member = absl::StrReplaceAll(kTestModel, {{"LIBSVM", "BOOTSTRAP_LIBSVM"}});
  const auto collection = [&](const char* key, std::string_view last) {
    return ParseModel(
        absl::StrCat("{\"0\": ", member, ", \"1\": ", member, ", \"", key, "\": ", last, "}"));
  };
  const Model model = Must(collection("2", member));
  ASSERT_EQ(model.bootstrap.size(), 2u);
  std::array raw = {60.0, 40.0};
  EXPECT_THAT(model.Confidence(raw, {}),
              testing::Pointwise(testing::DoubleNear(1e-9), {50.0, 10.0, 40.5, 59.5}));
  raw = {130, 110};
  EXPECT_THAT(model.Confidence(raw, {}), testing::ElementsAre(100, 0, 100, 100));
  EXPECT_THAT(collection("2", kTestModel).status(), test::IsInvalid("member 2: model_type"));
  EXPECT_THAT(collection("3", member).status(), test::IsInvalid("member 2: model_dict"));
  EXPECT_THAT(ParseModel(absl::StrCat("{\"0\": ", member, "}")).status(),
              test::IsInvalid("2 to 101 members"));
}

TEST(ModelStoreTest, TakesTheFirstFolderThatHasTheModelAndNeverLeavesIt) {
  const test::TempFolder first;
  const test::TempFolder second;
  first.Write("a.json", kTestModel);
  second.Write("a.json", "broken");
  second.Write("b.json", kTestModel);
  const ModelStore store({first.path(), second.path()});
  EXPECT_THAT(store.Versions(), testing::ElementsAre("a", "b"));
  EXPECT_OK(store.Load({.version = "a"}));
  EXPECT_OK(store.Load({.version = "b"}));
  for (const char* version : {"c", "./a", ""})
    EXPECT_THAT(store.Load({.version = version}).status(),
                test::FailsWith(absl::StatusCode::kNotFound, "the models are: a, b"));
  EXPECT_THAT(ModelStore({}).Load({}).status(),
              test::FailsWith(absl::StatusCode::kNotFound, "./dev models"));
}

}  // namespace
}  // namespace vmafd
