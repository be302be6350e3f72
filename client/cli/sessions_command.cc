#include <span>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/remote_module.h"
#include "client/report/output_file.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

std::string AsText(std::span<const ListedSession> sessions) {
  constexpr char kLine[] = "%-24s %-16s %-12s %-13s %5s %9s %8s %9s  %s\n";
  const auto or_dash = [](const std::string& text) {
    return text.empty() ? "-" : absl::CHexEscape(text);
  };
  std::string text = absl::StrFormat(kLine, "session", "name", "principal", "inputs", "live",
                                     "frames", "age, s", "device, s", "client");
  for (const ListedSession& one : sessions) {
    absl::StrAppendFormat(
        &text, kLine, one.id, or_dash(one.name), or_dash(one.principal),
        absl::StrCat(ToString(one.size), " x", one.renditions),
        one.live_frame_rate > 0 ? absl::StrFormat("%.4g", one.live_frame_rate) : "-",
        absl::StrCat(one.frames), absl::StrFormat("%.0f", one.age_seconds),
        absl::StrFormat("%.2f", one.device_seconds), or_dash(one.peer));
  }
  return text;
}

std::string AsJson(std::span<const ListedSession> sessions) {
  nlohmann::ordered_json all = nlohmann::ordered_json::array();
  for (const ListedSession& one : sessions) {
    all.push_back({{"id", one.id},
                   {"name", one.name},
                   {"principal", one.principal},
                   {"peer", one.peer},
                   {"width", one.size.width},
                   {"height", one.size.height},
                   {"renditions", one.renditions},
                   {"live_frame_rate", one.live_frame_rate},
                   {"frames", one.frames},
                   {"age_seconds", one.age_seconds},
                   {"device_seconds", one.device_seconds}});
  }
  return all.dump(2) + "\n";
}

}  // namespace

Outcome ManageSessions(const CommandLine& command, const std::stop_source& stop) {
  const ScorerOptions& scorer = command.job.scorer;
  const absl::StatusOr<const RemoteModule*> module = LoadRemoteModule();
  if (!module.ok()) return {.status = module.status()};
  if (command.action == CommandLine::kCancelSession)
    return {.status = (*module)->cancel_session(scorer.server, command.session_id, scorer.remote)};
  SessionList list = (*module)->list_sessions(scorer.server, scorer.remote);
  if (!list.status.ok() && list.sessions.empty()) return {.status = list.status};
  const std::string text = command.report.log_style.format == LogFormat::kJson
                               ? AsJson(list.sessions)
                               : AsText(list.sessions);
  list.status.Update(WriteWhole(
      "-", [&](TextSink sink) { sink(text); },
      OutputFor(command, /*has_failed_midway=*/false, stop.get_token())));
  return {.status = list.status};
}

}  // namespace vmafd
