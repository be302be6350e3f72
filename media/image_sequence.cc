#include "media/image_sequence.h"

#include <filesystem>
#include <set>
#include <string_view>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace vmafd {
namespace {

struct NamePattern {
  std::string before;
  int digits = 0;
  std::string after;

  std::string NameOf(int number) const {
    return absl::StrFormat("%s%0*d%s", before, digits, number, after);
  }
};

std::optional<NamePattern> ParsePattern(const std::string& name) {
  constexpr size_t kMostWidthDigits = 2;
  for (size_t sign = name.find('%'); sign != std::string::npos; sign = name.find('%', sign + 1)) {
    const size_t letter = name.find_first_not_of("0123456789", sign + 1);
    if (letter == std::string::npos || name[letter] != 'd' || letter - sign > kMostWidthDigits + 1)
      continue;
    return NamePattern{name.substr(0, sign),
                       std::stoi("0" + name.substr(sign + 1, letter - sign - 1)),
                       name.substr(letter + 1)};
  }
  return std::nullopt;
}

std::string Escaped(const std::string& text) { return absl::StrReplaceAll(text, {{"%", "%%"}}); }

}  // namespace

absl::StatusOr<std::optional<ImageSequence>> FindImageSequence(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const std::optional<NamePattern> pattern = ParsePattern(path.substr(folder.size()));
  if (!pattern) return std::nullopt;
  std::set<int> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder + ".", error), end; file != end;
       file.increment(error)) {
    const std::string name = file->path().filename();
    std::string_view digits = name;
    int number = 0;
    if (absl::ConsumePrefix(&digits, pattern->before) &&
        absl::ConsumeSuffix(&digits, pattern->after) && absl::SimpleAtoi(digits, &number) &&
        number >= 0 && pattern->NameOf(number) == name)
      numbers.insert(number);
  }
  if (numbers.empty()) return absl::NotFoundError("cannot open " + path + ": no file matches it");
  ImageSequence sequence = {absl::StrCat(Escaped(folder + pattern->before), "%0", pattern->digits,
                                         "d", Escaped(pattern->after)),
                            *numbers.begin()};
  for (const int number : numbers) {
    if (number == sequence.first + sequence.count) ++sequence.count;
  }
  if (sequence.count < std::ssize(numbers))
    sequence.missing = pattern->NameOf(static_cast<int>(sequence.first + sequence.count));
  return sequence;
}

}  // namespace vmafd
