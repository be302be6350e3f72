#include "server/logging.h"

#include <memory>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "spdlog/pattern_formatter.h"
#include "spdlog/sinks/stdout_sinks.h"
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

class LibraryLog final : public absl::LogSink {
 public:
  explicit LibraryLog(std::shared_ptr<spdlog::logger> logger) : logger_(std::move(logger)) {}

  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() == absl::LogSeverity::kInfo) return;
    logger_->warn("{}: {}", entry.source_basename(), entry.text_message());
  }

 private:
  const std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace

void StartLog(bool json) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<Message>('*', json).set_pattern(
      json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%*})" : "%Y-%m-%dT%H:%M:%S.%eZ %l %*");
  spdlog::set_default_logger(spdlog::stderr_logger_mt("vmafd"));
  spdlog::set_formatter(std::move(formatter));
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  // gRPC's threads may log until the process is gone.
  static absl::LogSink* const sink = new LibraryLog(spdlog::default_logger());
  absl::AddLogSink(sink);
}

}  // namespace vmafd
