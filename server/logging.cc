#include "server/logging.h"

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/io/background_writer.h"
#include "spdlog/pattern_formatter.h"
#include "spdlog/sinks/base_sink.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

// The message. In JSON, a leading "session=ID " becomes a field of its own.
class Message final : public spdlog::custom_flag_formatter {
 public:
  explicit Message(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& entry, const std::tm&,
              spdlog::memory_buf_t& out) override {
    std::string_view text(entry.payload.data(), entry.payload.size());
    std::string line;
    if (json_ && absl::ConsumePrefix(&text, "session=")) {
      const size_t space = text.find(' ');
      line = absl::StrFormat(R"("session":%s,)", text.substr(0, space));
      text.remove_prefix(space + 1);
    }
    if (json_) line += R"("message":")";
    for (const char c : text) {
      if (!absl::ascii_isprint(c)) {
        absl::StrAppendFormat(&line, "%s%02x", json_ ? "\\u00" : "\\x",
                              static_cast<unsigned char>(c));
        continue;
      }
      if (json_ && (c == '"' || c == '\\')) line += '\\';
      line += c;
    }
    if (json_) line += '"';
    out.append(line.data(), line.data() + line.size());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<Message>(json_);
  }

 private:
  bool json_;
};

class BackgroundSink final : public spdlog::sinks::base_sink<std::mutex> {
 private:
  void sink_it_(const spdlog::details::log_msg& entry) override {
    spdlog::memory_buf_t lines;
    if (dropped_in_a_row_ > 0) {
      const std::string text = absl::StrFormat(
          "%d lines of this log were dropped, since nobody read it", dropped_in_a_row_);
      formatter_->format({entry.logger_name, spdlog::level::warn, text}, lines);
    }
    formatter_->format(entry, lines);
    dropped_in_a_row_ =
        StandardError().Offer({lines.data(), lines.size()}) ? 0 : dropped_in_a_row_ + 1;
  }

  void flush_() override {}

  int64_t dropped_in_a_row_ = 0;
};

class LibraryLog final : public absl::LogSink {
 public:
  explicit LibraryLog(std::shared_ptr<spdlog::logger> logger) : logger_(std::move(logger)) {}

  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() == absl::LogSeverity::kInfo) return;
    logger_->warn("{}: {}", entry.source_basename(), entry.text_message());
    if (entry.log_severity() == absl::LogSeverity::kFatal) FlushLog();
  }

 private:
  const std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace

void StartLog(bool json) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<Message>('*', json).set_pattern(
      json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%*})" : "%Y-%m-%dT%H:%M:%S.%eZ %l %*");
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("vmafd", std::make_shared<BackgroundSink>()));
  spdlog::set_formatter(std::move(formatter));
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  // gRPC's threads may log until the process is gone.
  static absl::LogSink* const sink = new LibraryLog(spdlog::default_logger());
  absl::AddLogSink(sink);
}

void FlushLog() { StandardError().Flush({std::chrono::seconds(1)}); }

int64_t DroppedLogLines() { return StandardError().dropped(); }

}  // namespace vmafd
