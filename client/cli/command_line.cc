#include "client/cli/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

using Pair = std::pair<std::string, std::string>;

// The command line so far.
struct Parsed : CommandLine {
  std::optional<InputArgument> reference;
  std::vector<InputArgument> distorted;
  // Whether the latest -r or -d, which --raw describes, was -r.
  std::optional<bool> reference_was_last;
  std::optional<int> width;
  std::optional<int> height;
  std::optional<int> depth;
  std::optional<std::string> pixel_format;
};

// Takes C's syntax, as libvmaf does.
template <typename Out>
absl::Status ReadInteger(const std::string& text, int least, int most, Out& out) {
  char* end = nullptr;
  const int64_t value = std::strtoll(text.c_str(), &end, 0);
  if (text.empty() || *end != '\0' || value < least || value > most) {
    return Invalid("must be a whole number from ", least, " to ", most, ", not ", Quoted(text));
  }
  out = static_cast<int>(value);
  return absl::OkStatus();
}

absl::StatusOr<Size> ParseSize(const std::string& text) {
  const Pair sides = absl::StrSplit(text, absl::MaxSplits('x', 1));
  Size size;
  if (absl::SimpleAtoi(sides.first, &size.width) && absl::SimpleAtoi(sides.second, &size.height))
    return size;
  return Invalid("the size must be WIDTHxHEIGHT, not ", Quoted(text));
}

absl::StatusOr<Format> RawFormat(Size size, const std::string& name, std::optional<int> depth) {
  static constexpr struct {
    std::string_view name;
    Chroma chroma;
    // Not 0 for a semi-planar format, whose name gives its depth.
    int depth;
  } kFormats[] = {{"420", Chroma::k420, 0},  {"422", Chroma::k422, 0},  {"444", Chroma::k444, 0},
                  {"400", Chroma::kMono, 0}, {"nv12", Chroma::k420, 8}, {"p010", Chroma::k420, 10}};
  for (const auto& known : kFormats) {
    if (known.name != name) continue;
    if (known.depth == 0 && !depth) return Invalid("raw input needs a bit depth");
    if (known.depth != 0 && depth.value_or(known.depth) != known.depth) {
      return Invalid(name, " has ", known.depth, " bits, not ", *depth);
    }
    const Format format = {size, depth.value_or(known.depth), known.chroma,
                           known.depth == 0 ? Layout::kPlanar : Layout::kSemiPlanar};
    VMAFD_RETURN_IF_ERROR(Validate(format));
    return format;
  }
  return Invalid("the pixel format must be 420, 422, 444, 400, nv12 or p010, not ", Quoted(name));
}

absl::Status DescribeRaw(Parsed& parsed, const std::string& text) {
  if (!parsed.reference_was_last) return Invalid("must follow the -r or -d that it describes");
  const std::vector<std::string> parts = absl::StrSplit(text, ':');
  if (parts.size() < 2 || parts.size() > 3)
    return Invalid("must be as 1280x720:420:10 or 1280x720:nv12");
  VMAFD_ASSIGN_OR_RETURN(const Size size, ParseSize(parts[0]));
  std::optional<int> depth;
  if (parts.size() == 3) VMAFD_RETURN_IF_ERROR(ReadInteger(parts[2], 8, 16, depth));
  InputArgument& input = *parsed.reference_was_last ? *parsed.reference : parsed.distorted.back();
  VMAFD_ASSIGN_OR_RETURN(input.raw, RawFormat(size, parts[1], depth));
  return absl::OkStatus();
}

// Splits at each colon that no backslash precedes.
std::vector<std::string> SplitSettings(const std::string& text) {
  std::vector<std::string> parts(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ':') {
      parts.emplace_back();
    } else {
      parts.back() += text[i] == '\\' && text[i + 1] == ':' ? text[++i] : text[i];
    }
  }
  std::erase(parts, "");
  return parts;
}

absl::Status AddModel(Parsed& parsed, const std::string& text) {
  ModelRequest model{.version = ""};
  std::string path;
  for (const std::string& setting : SplitSettings(text)) {
    const auto [key, value] = Pair(absl::StrSplit(setting, absl::MaxSplits('=', 1)));
    if (key == "version") {
      model.version = value;
    } else if (key == "path") {
      path = value;
    } else if (key == "name") {
      model.name = value;
    } else if (key == "disable_clip" || key == "enable_transform") {
      (key == "disable_clip" ? model.disable_clip : model.enable_transform) =
          setting == key || value == "true";
    } else if (const size_t dot = key.find('.'); dot != std::string::npos && setting != key) {
      model.overrides.push_back({key.substr(0, dot), {{key.substr(dot + 1), value}}});
    } else {
      return Invalid("unknown key ", Quoted(key),
                     "; the keys are version, path, name, disable_clip, enable_transform and "
                     "FEATURE.OPTION=VALUE");
    }
  }
  if (model.version.empty() && path.empty()) return Invalid("needs version=NAME or path=FILE");
  if (model.name.empty()) return Invalid("the name is empty");
  if (std::ranges::count(parsed.request.models, model.name, &ModelRequest::name) > 0) {
    return Invalid("two models are named ", Quoted(model.name),
                   "; give each a name=NAME of its own");
  }
  parsed.model_paths.push_back(model.version.empty() ? path : "");
  parsed.request.models.push_back(std::move(model));
  return absl::OkStatus();
}

absl::Status AddFeature(Parsed& parsed, const std::string& text) {
  const auto [name, settings] = Pair(absl::StrSplit(text, absl::MaxSplits('=', 1)));
  FeatureRequest& feature = parsed.request.features.emplace_back(name);
  for (const std::string& setting : SplitSettings(settings)) {
    const auto [key, value] = Pair(absl::StrSplit(setting, absl::MaxSplits('=', 1)));
    if (value.empty()) return Invalid("the option ", Quoted(key), " needs a value");
    feature.options.push_back({key, value});
  }
  return absl::OkStatus();
}

template <typename Out, typename Value>
absl::Status Set(Out& out, const Value& value) {
  out = value;
  return absl::OkStatus();
}

template <typename Out, typename Value>
absl::Status Set(Out& out, const absl::StatusOr<Value>& value) {
  if (value.ok()) out = *value;
  return value.status();
}

// An empty one would silently turn off what the flag asks for.
absl::Status SetName(std::string& out, const std::string& value) {
  return value.empty() ? Invalid("must not be empty") : Set(out, value);
}

struct Flag {
  const char* name;
  char letter;
  // Null for a switch.
  const char* value;
  const char* help;
  absl::Status (*apply)(Parsed& parsed, const std::string& value);
};

using Text = const std::string&;

constexpr Flag kFlags[] = {
    {"reference", 'r', "FILE", "The source: Y4M or raw video. - is standard input.",
     [](Parsed& p, Text v) {
       p.reference_was_last = true;
       return Set(p.reference, InputArgument{v});
     }},
    {"distorted", 'd', "FILE", "The encode. Repeat it for up to 16 renditions.",
     [](Parsed& p, Text v) {
       p.reference_was_last = false;
       return Set(p.distorted.emplace_back().path, v);
     }},
    {"width", 'w', "N", "Of raw input.",
     [](Parsed& p, Text v) { return ReadInteger(v, 1, INT_MAX, p.width); }},
    {"height", 'h', "N", "Of raw input.",
     [](Parsed& p, Text v) { return ReadInteger(v, 1, INT_MAX, p.height); }},
    {"pixel_format", 'p', "NAME", "Of raw input: 420, 422, 444, 400, nv12 or p010.",
     [](Parsed& p, Text v) { return Set(p.pixel_format, v); }},
    {"bitdepth", 'b', "N", "Of raw input: 8, 10, 12 or 16.",
     [](Parsed& p, Text v) { return ReadInteger(v, 8, 16, p.depth); }},
    {"raw", 0, "WxH:NAME[:N]", "The four above, for the preceding -r or -d alone.", DescribeRaw},
    {"model", 'm', "SPEC", "version=NAME or path=FILE, then :name=NAME and more.", AddModel},
    {"feature", 0, "SPEC", "A further metric: NAME[=OPTION=VALUE[:...]].", AddFeature},
    {"no_prediction", 'n', nullptr, "No model scores, and no default model.",
     [](Parsed& p, Text) { return Set(p.request.no_prediction, true); }},
    {"model_scores_only", 0, nullptr, "Leave out the models' features, which is faster.",
     [](Parsed& p, Text) { return Set(p.request.model_scores_only, true); }},
    {"frame_cnt", 0, "N", "Score the first N frames only.",
     [](Parsed& p, Text v) { return ReadInteger(v, 0, INT_MAX, p.frame_count); }},
    {"subsample", 0, "N", "Report every Nth frame.",
     [](Parsed& p, Text v) { return ReadInteger(v, 0, INT_MAX, p.request.subsample); }},
    {"scale", 0, "WxH", "Score at this size instead of the reference's.",
     [](Parsed& p, Text v) { return Set(p.request.scale_to, ParseSize(v)); }},
    {"scaler", 0, "NAME", "bicubic (the default) or lanczos.",
     [](Parsed& p, Text v) {
       p.request.scaler = v == "lanczos" ? Scaler::kLanczos : Scaler::kBicubic;
       return v == "lanczos" || v == "bicubic"
                  ? absl::OkStatus()
                  : Invalid("must be bicubic or lanczos, not ", Quoted(v));
     }},
    {"output", 'o', "FILE", "Write a log: one for each -d, in order.",
     [](Parsed& p, Text v) { return Set(p.outputs.emplace_back(), v); }},
    {"xml", 0, nullptr, "The log is XML (the default).",
     [](Parsed& p, Text) { return Set(p.log.format, LogFormat::kXml); }},
    {"json", 0, nullptr, "The log is JSON.",
     [](Parsed& p, Text) { return Set(p.log.format, LogFormat::kJson); }},
    {"csv", 0, nullptr, "The log is CSV.",
     [](Parsed& p, Text) { return Set(p.log.format, LogFormat::kCsv); }},
    {"sub", 0, nullptr, "The log is a subtitle file.",
     [](Parsed& p, Text) { return Set(p.log.format, LogFormat::kSub); }},
    {"precision", 0, "N|max", "Significant digits of scores. max is 17, which is exact.",
     [](Parsed& p, Text v) { return ReadInteger(v == "max" ? "17" : v, 1, 17, p.log.digits); }},
    {"quiet", 'q', nullptr, "Print no notices, and with -o no scores.",
     [](Parsed& p, Text) { return Set(p.quiet, true); }},
    {"server", 0, "HOST:PORT", "Score on that daemon instead of in this process.",
     [](Parsed& p, Text v) { return v.empty() ? Invalid("needs HOST:PORT") : Set(p.server, v); }},
    {"no_shared_memory", 0, nullptr, "Send frames over gRPC even to a daemon on this host.",
     [](Parsed& p, Text) { return Set(p.remote.shared_memory, false); }},
    {"tls", 0, nullptr, "Reach the daemon over TLS. The next four imply it.",
     [](Parsed& p, Text) { return Set(p.remote.tls, true); }},
    {"tls_ca", 0, "FILE", "Trust these authorities instead of the system's.",
     [](Parsed& p, Text v) { return SetName(p.remote.ca_file, v); }},
    {"tls_cert", 0, "FILE", "This client's certificate, for mutual TLS.",
     [](Parsed& p, Text v) { return SetName(p.remote.cert_file, v); }},
    {"tls_key", 0, "FILE", "Its key.",
     [](Parsed& p, Text v) { return SetName(p.remote.key_file, v); }},
    {"tls_name", 0, "NAME", "Expect this name in the daemon's certificate.",
     [](Parsed& p, Text v) { return SetName(p.remote.server_name, v); }},
    {"token_file", 0, "FILE", "Send the bearer token on its first line.",
     [](Parsed& p, Text v) { return SetName(p.remote.token_file, v); }},
    {"retry_seconds", 0, "N", "Keep trying this long while the daemon is full. The default is 60.",
     [](Parsed& p, Text v) {
       int seconds = 0;
       VMAFD_RETURN_IF_ERROR(ReadInteger(v, 0, INT_MAX, seconds));
       return Set(p.remote.retry_time, std::chrono::seconds(seconds));
     }},
    {"live", 0, "RATE", "The inputs are live, at this many frames a second.",
     [](Parsed& p, Text v) {
       const bool valid =
           absl::SimpleAtod(v, &p.request.live_frame_rate) && p.request.live_frame_rate > 0;
       return valid ? absl::OkStatus() : Invalid("must be a number above 0, not ", Quoted(v));
     }},
    {"backend", 0, "NAME", "auto (the default), cuda or cpu. A daemon must match it.",
     [](Parsed& p, Text v) { return Set(p.request.required_backend, ParseBackend(v)); }},
    {"device", 0, "N", "Which GPU to use, without --server.",
     [](Parsed& p, Text v) { return ReadInteger(v, 0, INT_MAX, p.gpu); }},
    {"threads", 0, "N", "CPU threads, without --server. The default is all cores.",
     [](Parsed& p, Text v) { return ReadInteger(v, 0, INT_MAX, p.threads); }},
    {"model_dir", 0, "FOLDER", "Where to look for models first, before $VMAFD_MODEL_DIR.",
     [](Parsed& p, Text v) { return Set(p.model_dir, v); }},
    {"version", 'v', nullptr, "Print the version.",
     [](Parsed& p, Text) { return Set(p.action, CommandLine::kVersion); }},
    {"help", 0, nullptr, "Print this.",
     [](Parsed& p, Text) { return Set(p.action, CommandLine::kHelp); }},
};

int CodeOf(const Flag& flag) {
  return flag.letter != 0 ? flag.letter : 256 + static_cast<int>(&flag - kFlags);
}

absl::Status ReadFlags(std::vector<std::string> arguments, Parsed& parsed) {
  std::string letters = ":";
  std::vector<option> options;
  for (const Flag& flag : kFlags) {
    if (flag.letter != 0)
      absl::StrAppend(&letters, std::string(1, flag.letter), flag.value != nullptr ? ":" : "");
    options.push_back({flag.name, flag.value != nullptr ? required_argument : no_argument, nullptr,
                       CodeOf(flag)});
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
    const Flag* flag = std::ranges::find(kFlags, code, CodeOf);
    if (flag == std::end(kFlags)) {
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
  if (!parsed.reference || parsed.distorted.empty()) {
    return Invalid("give a reference with -r and a distorted input with -d");
  }
  parsed.inputs = parsed.distorted;
  parsed.inputs.insert(parsed.inputs.begin(), *parsed.reference);
  if (std::ranges::count(parsed.inputs, "-", &InputArgument::path) > 1) {
    return Invalid("only one input can be standard input");
  }
  if (!parsed.width && !parsed.height && !parsed.pixel_format && !parsed.depth)
    return absl::OkStatus();
  if (!parsed.width || !parsed.height || !parsed.pixel_format)
    return Invalid("raw input needs all of -w, -h, -p and -b");
  VMAFD_ASSIGN_OR_RETURN(const Format format, RawFormat({*parsed.width, *parsed.height},
                                                        *parsed.pixel_format, parsed.depth));
  for (InputArgument& input : parsed.inputs) input.raw = input.raw.value_or(format);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(const std::vector<std::string>& arguments) {
  Parsed parsed;
  VMAFD_RETURN_IF_ERROR(ReadFlags(arguments, parsed));
  if (parsed.action != CommandLine::kScore) return CommandLine{parsed.action};
  VMAFD_RETURN_IF_ERROR(GatherInputs(parsed));
  // As in libvmaf, the last of several -o wins where there is one log to write.
  if (parsed.distorted.size() == 1 && parsed.outputs.size() > 1)
    parsed.outputs = {parsed.outputs.back()};
  if (!parsed.outputs.empty() && parsed.outputs.size() != parsed.distorted.size()) {
    return Invalid("give one -o for each -d: there are ", parsed.outputs.size(), " and ",
                   parsed.distorted.size());
  }
  for (const std::string& output : parsed.outputs) {
    if (std::ranges::count(parsed.outputs, output) > 1)
      return Invalid("two logs would go to ", Quoted(output));
  }
  if (!parsed.server.empty() && parsed.gpu)
    return Invalid("--device does not apply with --server: the daemon has chosen its GPU");
  Request& request = parsed.request;
  request.subsample = std::max(request.subsample, 1);
  if (request.models.empty() && !request.no_prediction) {
    request.models.emplace_back();
    parsed.model_paths.emplace_back();
  }
  return static_cast<CommandLine&&>(parsed);
}

std::string HelpText() {
  std::string text = "Usage: vmafc -r REFERENCE -d DISTORTED [flags]\n\n";
  for (const Flag& flag : kFlags) {
    const std::string spelling =
        absl::StrCat(flag.letter != 0 ? std::string{'-', flag.letter, ','} : "   ", " --",
                     flag.name, " ", flag.value != nullptr ? flag.value : "");
    absl::StrAppendFormat(&text, "  %-26s %s\n", spelling, flag.help);
  }
  return text + R"(
Examples:
  vmafc -r source.y4m -d encode.y4m
  vmafc -r source.y4m -d encode.y4m --feature psnr --json -o scores.json --server 127.0.0.1:50051
  vmafc -r source.yuv -d encode.yuv -w 1920 -h 1080 -p 420 -b 10 -m version=vmaf_v0.6.1neg
  vmafc -r source.y4m -d 1080p.y4m -d 720p.y4m --json -o 1080p.json -o 720p.json
)";
}

}  // namespace vmafd
