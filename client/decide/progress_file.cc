#include "client/decide/progress_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"
#include "base/io/result_file.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

constexpr std::string_view kSignature = "vmafc progress ";
// Change it with the fields of Row.
constexpr std::string_view kVersionLine = "1\n";
constexpr size_t kMostBytes = size_t{2} << 30;

template <typename Side, typename... Parts>
void TransferAll(Side& side, Parts&... parts);

// Gives each of a value's plain parts to `side`, which writes or reads it.
template <typename Side, typename T>
void Transfer(Side& side, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    side.Number(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    side.Text(value);
  } else if constexpr (std::is_same_v<T, Verdict>) {
    TransferAll(side, value.requirement, value.is_met, value.found, value.text);
  } else if constexpr (std::is_same_v<T, Row>) {
    // Only complete rows are kept, and their labels are the next run's to give.
    TransferAll(side, value.reference, value.distorted, value.size, value.codec,
                value.kilobits_per_second, value.frames, value.metrics, value.aggregates,
                value.warnings, value.verdicts, value.reaches_target, value.summary,
                value.page_part);
  } else if constexpr (requires { value.first; }) {
    TransferAll(side, value.first, value.second);
  } else {
    size_t count = value.size();
    side.Number(count);
    for (size_t i = 0; i < count && side.is_good(); ++i)
      Transfer(side, i < value.size() ? value[i] : value.emplace_back());
  }
}

template <typename Side, typename... Parts>
void TransferAll(Side& side, Parts&... parts) {
  (Transfer(side, parts), ...);
}

struct Writer {
  template <typename T>
  void Number(T number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
  }
  void Text(const std::string& text) {
    Number(text.size());
    bytes += text;
  }
  static bool is_good() { return true; }

  std::string bytes;
};

struct Reader {
  template <typename T>
  void Number(T& number) {
    const std::string_view bytes = Take(sizeof(T));
    if constexpr (std::is_same_v<T, bool>) {
      number = bytes == "\1";
    } else if (is_good()) {
      std::memcpy(&number, bytes.data(), bytes.size());
    }
  }
  void Text(std::string& text) {
    size_t size = 0;
    Number(size);
    text = Take(size);
  }
  std::string_view Take(size_t count) {
    has_failed |= count > rest.size();
    return has_failed ? "" : std::exchange(rest, rest.substr(count)).substr(0, count);
  }
  bool is_good() const { return !has_failed; }

  std::string_view rest;
  bool has_failed = false;
};

std::string Record(std::string key, Row& row) {
  Writer writer;
  TransferAll(writer, key, row);
  return std::move(writer.bytes);
}

std::string Header(const std::string& run_key) {
  Writer writer = {absl::StrCat(kSignature, kVersionLine)};
  writer.Text(run_key);
  return std::move(writer.bytes);
}

}  // namespace

std::optional<std::map<std::string, Row>> ParseProgress(std::string_view bytes,
                                                        const std::string& run_key) {
  if (!bytes.empty() && !bytes.starts_with(kSignature)) return std::nullopt;
  std::map<std::string, Row> rows;
  if (!absl::ConsumePrefix(&bytes, Header(run_key))) return rows;
  for (Reader reader = {bytes}; reader.is_good();) {
    std::string key;
    Row row;
    TransferAll(reader, key, row);
    // A crash may leave zeros at a file's end.
    if (reader.is_good() && !key.empty() && !row.metrics.empty()) rows[key] = std::move(row);
  }
  return rows;
}

absl::StatusOr<ProgressFile> ProgressFile::Open(const std::string& path,
                                                const std::string& run_key) {
  const absl::StatusOr<std::string> bytes = ReadFile(path, kMostBytes);
  if (!absl::IsNotFound(bytes.status())) VMAFD_RETURN_IF_ERROR(bytes.status());
  std::optional<std::map<std::string, Row>> rows = ParseProgress(bytes.value_or(""), run_key);
  if (!rows) return Invalid(path, " is another kind of file");
  ProgressFile progress;
  progress.path_ = path;
  progress.rows_ = *std::move(rows);
  // The last record may be cut, so the whole ones are written anew.
  ResultFile anew(path, ResultFile::kReplace);
  anew.Append(Header(run_key));
  for (auto& [key, row] : progress.rows_) anew.Append(Record(key, row));
  VMAFD_RETURN_IF_ERROR(absl::ErrnoToStatus(anew.Commit(), "cannot write " + path));
  progress.file_ = UniqueFd(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!progress.file_.valid()) return absl::ErrnoToStatus(errno, "cannot write " + path);
  return progress;
}

std::optional<Row> ProgressFile::Take(const std::string& key) {
  auto found = rows_.extract(key);
  return found.empty() ? std::nullopt : std::optional(std::move(found.mapped()));
}

absl::Status ProgressFile::Add(const std::string& key, Row& row) {
  if (!file_.valid()) return absl::OkStatus();
  const std::string record = Record(key, row);
  const ssize_t written = TEMP_FAILURE_RETRY(write(file_.get(), record.data(), record.size()));
  if (written == std::ssize(record)) return absl::OkStatus();
  absl::Status failure = absl::ErrnoToStatus(written < 0 ? errno : ENOSPC, "cannot write " + path_);
  // Nothing could be read after a record that is cut.
  file_ = UniqueFd();
  return failure;
}

void ProgressFile::Remove() {
  file_ = UniqueFd();
  unlink(path_.c_str());
}

}  // namespace vmafd
