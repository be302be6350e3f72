#include "server/flags.h"

#include <unistd.h>

#include <algorithm>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/reflection.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "server/flag_file.h"
#include "server/logging.h"

ABSL_FLAG(std::string, listen, "127.0.0.1:50051", "HOST:PORT for gRPC. Port 0 takes a free one.");
ABSL_FLAG(std::string, health_listen, "", "HOST:PORT for gRPC health alone, without TLS.");
ABSL_FLAG(std::string, metrics_listen, "127.0.0.1:9464", "HOST:PORT for /metrics. Empty for none.");
ABSL_FLAG(std::string, model_dir, "", "A folder of model files, searched before the usual ones.");
ABSL_FLAG(std::string, log_format, "text", "text or json.");

ABSL_FLAG(std::string, tls_cert, "", "The daemon's certificate chain, in PEM. It turns TLS on.");
ABSL_FLAG(std::string, tls_key, "", "Its private key.");
ABSL_FLAG(std::string, tls_client_ca, "",
          "Clients need a certificate from one of these authorities.");
ABSL_FLAG(std::string, token_file, "", "Clients need one of its lines as their bearer token.");
ABSL_FLAG(std::string, principals_file, "",
          "Names for tokens and certificates, with their limits, in JSON.");
ABSL_FLAG(bool, insecure, false, "Allow --listen beyond loopback without TLS and authentication.");

ABSL_FLAG(std::string, backend, "auto", "auto, cuda or cpu.");
ABSL_FLAG(std::optional<int>, device, std::nullopt, "Which GPU to use. The default is 0.");
ABSL_FLAG(uint32_t, threads, 0, "Threads of the CPU back end. 0 for one on each core.");
ABSL_FLAG(std::string, packets, "auto",
          "Who decodes compressed video: auto, software, or off to take only frames.");
ABSL_FLAG(int32_t, kernel_sample_ms, 250,
          "Time the kernels of one batch this often. -1 for never.");
ABSL_FLAG(bool, separate_buffers, false,
          "Give each buffer an allocation of its own, for sanitizers. Slow.");

ABSL_FLAG(int32_t, max_sessions, 128, "The most sessions at a time.");
ABSL_FLAG(int32_t, max_connections, 256,
          "The most connections with a session at a time. Twice as many may be open.");
ABSL_FLAG(int32_t, max_named_streams, 0,
          "The most live streams whose scores /metrics has, with their clients' names as labels.");
ABSL_FLAG(double, max_live_load, 0.8,
          "The share of the device, its link, the network, the decoders and the models' threads "
          "that live sessions may need.");
ABSL_FLAG(double, network_gbps, 25,
          "What the network carries, in Gbit/s, for the load of live sessions.");
ABSL_FLAG(uint32_t, pinned_budget_mib, 8192,
          "The most host memory for frames, packets and decoding workers, shared memory included.");
ABSL_FLAG(uint32_t, device_budget_mib, 16384,
          "The most GPU memory, or working memory of the CPU back end.");
ABSL_FLAG(uint32_t, kept_budget_mib, 4096,
          "The most of that for kept references, which get no more than half. 0 for none.");
ABSL_FLAG(double, kept_seconds, 600, "How long a reference is kept after its last use.");
ABSL_FLAG(uint32_t, pinned_reserve_mib, 1024, "Pinned memory to take at the start, on a GPU.");
ABSL_FLAG(uint32_t, device_reserve_mib, 2048, "GPU memory to take at the start.");
ABSL_FLAG(uint32_t, shared_memory_mib, 8192,
          "The most memory to share with clients on this host. 0 for none.");
ABSL_FLAG(std::string, shared_memory_socket, "",
          "The path of the Unix socket that lends shared memory. Empty for an abstract one.");

ABSL_FLAG(double, opening_seconds, 10,
          "How long a client may take to connect, and to send its opening.");
ABSL_FLAG(double, idle_seconds, 120, "How long a client may take to complete a frame, or to read.");
ABSL_FLAG(double, keepalive_seconds, 30,
          "Ping a silent client this often, and wait as long for its answer.");
ABSL_FLAG(std::optional<double>, hang_seconds, std::nullopt,
          "The device, or the daemon, has hung if it has work and makes no progress for this long. "
          "The default is 30, and 600 on the CPU.");
ABSL_FLAG(double, worker_seconds, 60, "How long a decoding worker may take over a picture.");
ABSL_FLAG(double, drain_seconds, 20, "How long sessions may go on after SIGTERM or SIGINT.");

namespace vmafd {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr double kLongestSeconds = 1e6;

// Returns the arguments that are no flags.
absl::StatusOr<std::vector<std::string>> Parse(const std::vector<std::string>& arguments) {
  constexpr std::string_view kPrefix = "VMAFD_FLAG_";
  std::vector<std::string> all;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const size_t equals = text.find('=');
    if (!text.starts_with(kPrefix) || equals == std::string_view::npos) continue;
    all.push_back(absl::StrCat(
        "--", absl::AsciiStrToLower(text.substr(kPrefix.size(), equals - kPrefix.size())),
        text.substr(equals)));
  }
  for (size_t i = 1; i < arguments.size(); ++i) {
    all.push_back(arguments[i]);
    if (all.back() == "--flagfile" && i + 1 < arguments.size()) all.back() += "=" + arguments[++i];
  }
  std::ranges::stable_partition(
      all, [](const std::string& flag) { return flag.starts_with("--flagfile="); });
  VMAFD_ASSIGN_OR_RETURN(all, ExpandFlagFiles(all));
  all.insert(all.begin(), "vmafd");
  std::vector<char*> argv(all.size());
  std::ranges::transform(all, argv.begin(), [](std::string& argument) { return argument.data(); });
  absl::SetProgramUsageMessage(
      "scores video quality for clients over gRPC. Flags may also come from --flagfile=FILE and "
      "from $VMAFD_FLAG_NAME.");
  absl::SetFlagsUsageConfig(
      {.contains_help_flags =
           [](std::string_view file) { return file.ends_with("server/flags.cc"); },
       .version_string = [] { return std::string(kVersion) + "\n"; }});
  const std::vector<char*> rest =
      absl::ParseCommandLine(static_cast<int>(argv.size()), argv.data());
  return std::vector<std::string>(rest.begin() + 1, rest.end());
}

// Reads flags that have a range, and keeps the first complaint.
class Checker {
 public:
  template <typename T>
  T Within(const absl::Flag<T>& flag, double least, double most) {
    return Checked(absl::GetFlagReflectionHandle(flag).Name(), absl::GetFlag(flag), least, most);
  }

  std::chrono::milliseconds Time(const absl::Flag<double>& flag, double least = 0.01) {
    return std::chrono::milliseconds(
        static_cast<int64_t>(1000 * Within(flag, least, kLongestSeconds)));
  }

  template <typename T>
  T Checked(std::string_view name, T value, double least, double most) {
    if (value >= least && value <= most) return value;
    status.Update(Invalid("--", name, " must be from ", least, " to ", most, ", not ", value));
    return static_cast<T>(least);
  }

  absl::Status status;
};

}  // namespace

absl::StatusOr<DaemonOptions> ReadFlags(const std::vector<std::string>& arguments) {
  using absl::GetFlag;
  const absl::StatusOr<std::vector<std::string>> rest = Parse(arguments);
  const std::string log_format = GetFlag(FLAGS_log_format);
  StartLog(log_format == "json");
  if (log_format != "json" && log_format != "text")
    return Invalid("--log_format must be text or json, not ", Quoted(log_format));
  VMAFD_RETURN_IF_ERROR(rest.status());
  if (!rest->empty()) return Invalid("unexpected argument ", Quoted(rest->front()));
  Checker check;
  DaemonOptions options{
      .listen = GetFlag(FLAGS_listen),
      .health_listen = GetFlag(FLAGS_health_listen),
      .metrics_listen = GetFlag(FLAGS_metrics_listen),
      .access = {GetFlag(FLAGS_tls_cert), GetFlag(FLAGS_tls_key), GetFlag(FLAGS_tls_client_ca),
                 GetFlag(FLAGS_token_file), GetFlag(FLAGS_insecure),
                 GetFlag(FLAGS_principals_file)},
      .shared_memory_socket = GetFlag(FLAGS_shared_memory_socket),
      .shared_memory_bytes = GetFlag(FLAGS_shared_memory_mib) * kMiB,
      .max_connections = check.Within(FLAGS_max_connections, 1, 1e6),
      .max_named_streams = check.Within(FLAGS_max_named_streams, 0, 1e4),
      .timeouts = {check.Time(FLAGS_opening_seconds), check.Time(FLAGS_idle_seconds)},
      .keepalive_time = check.Time(FLAGS_keepalive_seconds, 0.1),
      .worker_time = check.Time(FLAGS_worker_seconds),
      .drain_time = check.Time(FLAGS_drain_seconds, 0),
      .device = {.gpu = GetFlag(FLAGS_device),
                 .threads = static_cast<int>(check.Within(FLAGS_threads, 0, 4096))},
      .engine = {
          .model_folders = ModelStore::StandardFolders(GetFlag(FLAGS_model_dir)),
          .memory = {GetFlag(FLAGS_pinned_reserve_mib) * kMiB,
                     GetFlag(FLAGS_device_reserve_mib) * kMiB, 256 * kMiB,
                     GetFlag(FLAGS_separate_buffers),
                     check.Within(FLAGS_pinned_budget_mib, 1, 1e9) * kMiB,
                     check.Within(FLAGS_device_budget_mib, 1, 1e9) * kMiB},
          .sample_interval = std::chrono::milliseconds(GetFlag(FLAGS_kernel_sample_ms)),
          .limits = {check.Within(FLAGS_max_sessions, 1, 1e6),
                     check.Within(FLAGS_max_live_load, 0, 10),
                     check.Within(FLAGS_network_gbps, 1e-6, 1e6) * 1e9 / 8},
          .keeping = {GetFlag(FLAGS_kept_budget_mib) * kMiB, check.Time(FLAGS_kept_seconds)}}};
  if (const std::optional<double> seconds = GetFlag(FLAGS_hang_seconds)) {
    options.engine.hang_time = std::chrono::duration<double>(
        check.Checked("hang_seconds", *seconds, 0.01, kLongestSeconds));
  }
  VMAFD_RETURN_IF_ERROR(check.status);
  const absl::StatusOr<Backend> backend = ParseBackend(GetFlag(FLAGS_backend));
  VMAFD_RETURN_IF_ERROR(Within("--backend", backend.status()));
  options.device.backend = *backend;
  if (const std::string packets = GetFlag(FLAGS_packets); packets != "auto") {
    if (packets != "software" && packets != "off")
      return Invalid("--packets must be auto, software or off, not ", Quoted(packets));
    options.packets = packets == "off" ? PacketDecoding::kOff : PacketDecoding::kSoftware;
  }
  VMAFD_RETURN_IF_ERROR(Within("--model_dir", ModelStore::CheckFolder(GetFlag(FLAGS_model_dir))));
  return options;
}

}  // namespace vmafd
