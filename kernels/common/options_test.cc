#include "kernels/common/options.h"

#include "tests/support/status.h"

namespace vmafd {
namespace {

using test::IsInvalid;

constexpr OptionSpec kSpecs[] = {{"debug", nullptr, OptionSpec::kBool},
                                 {"gain", "g", OptionSpec::kReal, 100, 1, 100},
                                 {"mode", "m", OptionSpec::kInt, 0, 0, 3},
                                 {"skip", "s", OptionSpec::kBool}};

TEST(OptionsTest, OnlyChangedValuesNameOutputs) {
  Options options(kSpecs);
  ASSERT_OK(options.Set("debug", "true"));
  ASSERT_OK(options.Set("gain", "100.0"));
  EXPECT_EQ(options.Suffix(), "");
  ASSERT_OK(options.Set("skip", "true"));
  ASSERT_OK(options.Set("gain", "1.20"));
  EXPECT_EQ(options.Suffix(), "_g_1.2_s");
}

TEST(OptionsTest, NumbersKeepSixDigits) {
  Options options(kSpecs);
  ASSERT_OK(options.Set("gain", "1.23456789"));
  EXPECT_EQ(options.Real("gain"), 1.23457);
}

TEST(OptionsTest, ABadValueChangesNothing) {
  Options options(kSpecs);
  for (const char* text : {"0.5", "101", "nan", "inf", "", "two"})
    EXPECT_THAT(options.Set("gain", text), IsInvalid("from 1 to 100")) << text;
  EXPECT_THAT(options.Set("skip", "1"), IsInvalid("true or false"));
  EXPECT_THAT(options.Set("speed", "1"), IsInvalid("debug, gain, mode, skip"));
  EXPECT_EQ(options, Options(kSpecs));
}

}  // namespace
}  // namespace vmafd
