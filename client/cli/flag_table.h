// Every flag of vmafc: its spelling, its line in the help, and what it sets.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/command_line.h"

namespace vmafd {

// The command line so far, with the flags whose meaning depends on others that may follow.
struct Parsed : CommandLine {
  std::optional<InputOptions> reference;
  std::vector<InputOptions> distorted;
  // Whether the latest -r or -d, which --raw and its kin describe, was -r.
  std::optional<bool> reference_was_last;
  std::optional<int> width;
  std::optional<int> height;
  std::optional<int> depth;
  std::optional<std::string> pixel_format;
  int64_t gpu_mask = 0;
};

enum class Section : uint8_t {
  // Flags that describe the -r or -d before them.
  kOneInput,
  // Flags that change no result.
  kScorer,
  kOther,
};

struct Flag {
  // Null for a heading of the help.
  const char* name;
  char letter;
  // Null for a switch.
  const char* value;
  const char* help;
  absl::Status (*apply)(Parsed& parsed, const std::string& value);
  // Whether the value may be left out. It is then given only after "=".
  bool is_value_optional = false;
  // Of a heading.
  Section section = Section::kOther;
};

// In the order of the help.
std::span<const Flag> Flags();
// That of the heading above it.
Section SectionOf(const Flag& flag);

}  // namespace vmafd
