// libFuzzer's entry, for the target that $VMAFD_FUZZ_TARGET names.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "absl/log/check.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "tests/fuzz/targets.h"

// NOLINTBEGIN(bugprone-reserved-identifier): these names are the compiler's and libFuzzer's.
extern "C" {

// GCC has no counters of the kind that libFuzzer reads, so its calls at each block fill these.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] static uint8_t edges[1 << 16];

[[gnu::no_sanitize_address]] void __wrap___sanitizer_cov_trace_pc() {
  thread_local uintptr_t previous = 0;
  const uintptr_t block = (reinterpret_cast<uintptr_t>(__builtin_return_address(0)) -
                           reinterpret_cast<uintptr_t>(edges)) *
                              0x9e3779b97f4a7c15 >>
                          48;
  ++edges[block ^ previous];
  previous = block >> 1;
}

// Only GCC calls these.
void __sanitizer_cov_trace_cmpf(float, float) {}
void __sanitizer_cov_trace_cmpd(double, double) {}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = [] {
    absl::InitializeLog();
    absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
    const char* name = std::getenv("VMAFD_FUZZ_TARGET");
    const auto* found = std::ranges::find(vmafd::fuzz::kTargets, name != nullptr ? name : "",
                                          [](const auto& known) { return known.first; });
    CHECK(found != std::end(vmafd::fuzz::kTargets)) << "$VMAFD_FUZZ_TARGET names no target";
    return found->second;
  }();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
}
// NOLINTEND(bugprone-reserved-identifier)
