#include "client/cli/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <string_view>

#include "absl/strings/str_format.h"
#include "base/limits.h"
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
constexpr std::string_view kFlagsAfterFirstRelease[] = {"aspect",
                                                        "baseline",
                                                        "jobs",
                                                        "junit",
                                                        "cancel_session",
                                                        "keep_reference",
                                                        "list_sessions",
                                                        "name",
                                                        "realign",
                                                        "map_dir",
                                                        "map_frames",
                                                        "maps",
                                                        "require",
                                                        "series",
                                                        "side_by_side",
                                                        "table",
                                                        "target",
                                                        "title",
                                                        "decode_locally",
                                                        "deinterlace",
                                                        "fields",
                                                        "follow_changes",
                                                        "match_colour",
                                                        "matrix",
                                                        "no_film_grain",
                                                        "pipe_buffer_mib",
                                                        "pipe_stall_seconds",
                                                        "primaries",
                                                        "probe",
                                                        "range",
                                                        "rotate",
                                                        "stream",
                                                        "thin",
                                                        "transfer"};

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

int ArgumentKind(const Flag& flag) {
  if (flag.value == nullptr) return no_argument;
  return flag.is_value_optional ? optional_argument : required_argument;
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
      options.push_back(
          {names.emplace_back(name).c_str(), ArgumentKind(flag), nullptr, CodeOf(flag)});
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
    const std::string value = optarg != nullptr ? optarg : "";
    VMAFD_RETURN_IF_ERROR(Within(absl::StrCat("--", flag->name), flag->apply(parsed, value)));
    if (SectionOf(*flag) != Section::kScorer && flag->letter != 'q')
      absl::StrAppend(&parsed.flags_that_count, flag->name, " ", value.size(), " ", value, "\n");
  }
  if (optind < argc)
    return Invalid("unexpected argument ", Quoted(argv[optind]), "; name inputs with -r and -d");
  return absl::OkStatus();
}

absl::Status GatherInputs(Parsed& parsed) {
  parsed.job.inputs = parsed.distorted;
  if (parsed.reference) parsed.job.inputs.insert(parsed.job.inputs.begin(), *parsed.reference);
  const bool probes_one = parsed.action == CommandLine::kProbe && parsed.job.inputs.size() == 1;
  if (!parsed.jobs_file.empty()) {
    if (!parsed.distorted.empty() || !parsed.report.logs.empty() ||
        parsed.action == CommandLine::kProbe)
      return Invalid(
          "--jobs goes with neither -d, -o nor --probe; its column log names each row's log");
  } else if (!probes_one && (!parsed.reference || parsed.distorted.empty()))
    return Invalid("give a reference with -r and a distorted input with -d");
  if (!parsed.width && !parsed.height && !parsed.pixel_format && !parsed.depth)
    return absl::OkStatus();
  if (!parsed.width || !parsed.height || !parsed.pixel_format)
    return Invalid("raw input needs all of -w, -h, -p and -b");
  VMAFD_ASSIGN_OR_RETURN(const Format format, RawFormat({*parsed.width, *parsed.height},
                                                        *parsed.pixel_format, parsed.depth));
  parsed.raw = format;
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
  if (parsed.job.keep.maps.empty() && !parsed.report.map_folder.empty())
    return Invalid("--map_dir needs --maps");
  if (!parsed.job.keep.maps.empty() && parsed.report.map_folder.empty() &&
      parsed.report.html.empty())
    return Invalid("--maps needs --map_dir or --html");
  if (parsed.report.window > 0 && parsed.report.lines.empty())
    return Invalid("--window needs --lines");
  if (!parsed.report.lines.empty() &&
      (!parsed.jobs_file.empty() || parsed.distorted.size() > kMaxRenditions))
    return Invalid("--lines follows one job, of at most ", kMaxRenditions, " -d");
  if (std::ranges::any_of(parsed.demands.requirements, &Requirement::is_of_drop) &&
      std::ranges::count(parsed.labels, "", &Labels::baseline) > 0)
    return Invalid("a requirement of a drop needs --baseline LOG after each -d");
  return absl::OkStatus();
}

}  // namespace

bool CommandLine::prints_a_table() const {
  return !jobs_file.empty() ||
         std::ranges::any_of(labels, [](const Labels& own) { return !own.series.empty(); });
}

absl::StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& arguments) {
  Parsed parsed;
  VMAFD_RETURN_IF_ERROR(ReadFlags(arguments, parsed));
  if (parsed.action == CommandLine::kHelp || parsed.action == CommandLine::kVersion)
    return static_cast<CommandLine&&>(parsed);
  if (parsed.manages_sessions()) {
    if (parsed.job.scorer.server.empty())
      return Invalid("--list_sessions and --cancel_session need --server");
    return static_cast<CommandLine&&>(parsed);
  }
  VMAFD_RETURN_IF_ERROR(GatherInputs(parsed));
  if (parsed.action == CommandLine::kScore) VMAFD_RETURN_IF_ERROR(CheckOutputs(parsed));
  KeepWhatReportsNeed(parsed.report, parsed.job.keep);
  parsed.job.keep.frames |= parsed.compares_encodes() || !parsed.demands.requirements.empty();
  Request& request = parsed.job.request;
  request.subsample = std::max(request.subsample, 1);
  if (parsed.gpu_mask != 0 && parsed.job.scorer.server.empty() && !parsed.job.scorer.gpu &&
      request.required_backend == Backend::kAuto)
    request.required_backend = Backend::kCpu;
  VMAFD_RETURN_IF_ERROR(CompleteOptions(parsed.job, /*fewest_inputs=*/0));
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
  vmafc -r source.mov -d encode.mp4 --require 'vmaf.mean>=93' --strict --junit gate.xml
  vmafc --jobs encodes.csv --table scores.csv --html report.html
  vmafc -r source.fifo -d - --lines - --window 60
)";
  for (const Flag& flag : Flags()) {
    if (flag.name == nullptr) {
      absl::StrAppend(&text, "\n", flag.help, "\n");
      continue;
    }
    const std::string spelling = absl::StrCat(
        flag.letter != 0 ? std::string{'-', flag.letter, ','} : "   ", " --", flag.name,
        flag.is_value_optional ? "" : " ", flag.value != nullptr ? flag.value : "");
    absl::StrAppendFormat(&text, "  %-26s %s\n", spelling, flag.help);
  }
  return text;
}

}  // namespace vmafd
