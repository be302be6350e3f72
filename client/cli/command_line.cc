#include "client/cli/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <string_view>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/flag_table.h"
#include "client/cli/flag_values.h"

namespace vmafd {
namespace {

// A prefix that names one of these alone among them keeps its meaning, whatever flags we add.
constexpr std::string_view kLibvmafFlags[] = {"reference",
                                              "distorted",
                                              "width",
                                              "height",
                                              "pixel_format",
                                              "bitdepth",
                                              "model",
                                              "output",
                                              "xml",
                                              "json",
                                              "csv",
                                              "sub",
                                              "threads",
                                              "feature",
                                              "subsample",
                                              "cpumask",
                                              "gpumask",
                                              "aom_ctc",
                                              "nflx_ctc",
                                              "frame_cnt",
                                              "frame_skip_ref",
                                              "frame_skip_dist",
                                              "no_prediction",
                                              "version",
                                              "quiet"};

// So does a prefix that named one flag alone before these came.
constexpr std::string_view kFlagsAfterFirstRelease[] = {
    "aspect",       "decode_locally", "deinterlace",   "fields",          "follow_changes",
    "match_colour", "matrix",         "no_film_grain", "pipe_buffer_mib", "pipe_stall_seconds",
    "primaries",    "probe",          "range",         "rotate",          "stream",
    "thin",         "transfer"};

bool IsLibvmafs(const Flag& flag) {
  return flag.name != nullptr && std::ranges::count(kLibvmafFlags, flag.name) > 0;
}

bool IsOfFirstRelease(const Flag& flag) {
  return flag.name != nullptr && std::ranges::count(kFlagsAfterFirstRelease, flag.name) == 0;
}

// Its name, and the prefixes that must go on meaning it.
std::vector<std::string> Spellings(const Flag& flag) {
  std::vector<std::string> spellings = {flag.name};
  if (!IsOfFirstRelease(flag)) return spellings;
  std::vector<std::string_view> rivals;
  for (const Flag& other : Flags()) {
    if (&other != &flag && (IsLibvmafs(flag) ? IsLibvmafs(other) : IsOfFirstRelease(other)))
      rivals.emplace_back(other.name);
  }
  for (std::string prefix = flag.name; prefix.pop_back(), !prefix.empty();) {
    if (std::ranges::any_of(rivals,
                            [&](std::string_view name) { return name.starts_with(prefix); }))
      break;
    spellings.push_back(prefix);
  }
  return spellings;
}

int CodeOf(const Flag& flag) {
  return flag.letter != 0 ? flag.letter : 256 + static_cast<int>(&flag - Flags().data());
}

absl::Status ReadFlags(std::vector<std::string> arguments, Parsed& parsed) {
  // libvmaf takes -c and its value, and does nothing with them.
  std::string letters = ":c:";
  std::deque<std::string> names;
  std::vector<option> options;
  for (const Flag& flag : Flags()) {
    if (flag.name == nullptr) continue;
    if (flag.letter != 0)
      absl::StrAppend(&letters, std::string(1, flag.letter), flag.value != nullptr ? ":" : "");
    for (const std::string& name : Spellings(flag)) {
      options.push_back({names.emplace_back(name).c_str(),
                         flag.value != nullptr ? required_argument : no_argument, nullptr,
                         CodeOf(flag)});
    }
  }
  options.emplace_back();
  arguments.insert(arguments.begin(), "vmafc");
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  const int argc = static_cast<int>(arguments.size());
  optind = 0;
  for (int code;
       (code = getopt_long(argc, argv.data(), letters.c_str(), options.data(), nullptr)) != -1;) {
    if (code == 'c') continue;
    const auto flag = std::ranges::find(Flags(), code, CodeOf);
    if (flag == Flags().end()) {
      const bool letter =
          optopt > 0 && optopt < 256 && !std::string_view(argv[optind - 1]).starts_with("--");
      const std::string given =
          letter ? std::string{'-', static_cast<char>(optopt)} : argv[optind - 1];
      return code == ':' ? Invalid(given, " needs a value")
                         : Invalid("unknown or ambiguous flag ", Quoted(given));
    }
    VMAFD_RETURN_IF_ERROR(Within(absl::StrCat("--", flag->name),
                                 flag->apply(parsed, optarg != nullptr ? optarg : "")));
  }
  if (optind < argc)
    return Invalid("unexpected argument ", Quoted(argv[optind]), "; name inputs with -r and -d");
  return absl::OkStatus();
}

absl::Status GatherInputs(Parsed& parsed) {
  parsed.job.inputs = parsed.distorted;
  if (parsed.reference) parsed.job.inputs.insert(parsed.job.inputs.begin(), *parsed.reference);
  const bool probes_one = parsed.action == CommandLine::kProbe && parsed.job.inputs.size() == 1;
  if (!probes_one && (!parsed.reference || parsed.distorted.empty()))
    return Invalid("give a reference with -r and a distorted input with -d");
  if (!parsed.width && !parsed.height && !parsed.pixel_format && !parsed.depth)
    return absl::OkStatus();
  if (!parsed.width || !parsed.height || !parsed.pixel_format)
    return Invalid("raw input needs all of -w, -h, -p and -b");
  VMAFD_ASSIGN_OR_RETURN(const Format format, RawFormat({*parsed.width, *parsed.height},
                                                        *parsed.pixel_format, parsed.depth));
  for (InputOptions& input : parsed.job.inputs) input.raw = input.raw.value_or(format);
  return absl::OkStatus();
}

absl::Status CheckOutputs(Parsed& parsed) {
  // As in libvmaf, the last of several -o wins where there is one log to write.
  if (parsed.distorted.size() == 1 && parsed.report.logs.size() > 1)
    parsed.report.logs = {parsed.report.logs.back()};
  if (!parsed.report.logs.empty() && parsed.report.logs.size() != parsed.distorted.size()) {
    return Invalid("give one -o for each -d: there are ", parsed.report.logs.size(), " and ",
                   parsed.distorted.size());
  }
  const std::vector<std::string> files = parsed.report.Files();
  for (const std::string& file : files) {
    if (std::ranges::count(files, file) > 1) return Invalid("two logs would go to ", Quoted(file));
  }
  if (parsed.report.window > 0 && parsed.report.lines.empty())
    return Invalid("--window needs --lines");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& arguments) {
  Parsed parsed;
  VMAFD_RETURN_IF_ERROR(ReadFlags(arguments, parsed));
  if (parsed.action == CommandLine::kHelp || parsed.action == CommandLine::kVersion)
    return static_cast<CommandLine&&>(parsed);
  VMAFD_RETURN_IF_ERROR(GatherInputs(parsed));
  if (parsed.action == CommandLine::kScore) VMAFD_RETURN_IF_ERROR(CheckOutputs(parsed));
  KeepWhatReportsNeed(parsed.report, parsed.job.keep);
  Request& request = parsed.job.request;
  request.subsample = std::max(request.subsample, 1);
  if (parsed.gpu_mask != 0 && parsed.job.scorer.server.empty() && !parsed.job.scorer.gpu &&
      request.required_backend == Backend::kAuto)
    request.required_backend = Backend::kCpu;
  VMAFD_RETURN_IF_ERROR(CompleteOptions(parsed.job, /*fewest_inputs=*/1));
  return static_cast<CommandLine&&>(parsed);
}

std::string HelpText() {
  std::string text = R"(Usage: vmafc -r REFERENCE -d DISTORTED [flags]

Examples:
  vmafc -r source.mp4 -d encode.mp4
  vmafc -r source.mp4 -d encode.mp4 --feature psnr --feature ssimulacra2 --json -o scores.json
  vmafc -r source.mov -d 1080p.mp4 -d 720p.mp4 -d 360p.mp4 --html ladder.html
  vmafc -r source.mp4 -d encode.mkv --stats --worst 5 --worst_dir worst
  vmafc -r source.yuv -d encode.yuv -w 1920 -h 1080 -p 420 -b 10 -m version=vmaf_v1.0.16_3d0h
  vmafc -r source.mp4 -d encode.mp4 --frames 500-999 --server 127.0.0.1:50051
  vmafc -r source.mov -d master.m3u8 --stream all
  vmafc -r source.mov --crop auto -d encode.mp4 --probe
  vmafc -r source.fifo -d - --lines - --window 60
)";
  for (const Flag& flag : Flags()) {
    if (flag.name == nullptr) {
      absl::StrAppend(&text, "\n", flag.help, "\n");
      continue;
    }
    const std::string spelling =
        absl::StrCat(flag.letter != 0 ? std::string{'-', flag.letter, ','} : "   ", " --",
                     flag.name, " ", flag.value != nullptr ? flag.value : "");
    absl::StrAppendFormat(&text, "  %-26s %s\n", spelling, flag.help);
  }
  return text;
}

}  // namespace vmafd
