#include "client/cli/flag_table.h"

#include <algorithm>
#include <chrono>
#include <climits>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/flag_values.h"
#include "client/job/metric_specs.h"
#include "client/report/table.h"
#include "media/colour_tags.h"

namespace vmafd {
namespace {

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

// An empty value would silently turn off what the flag asks for.
absl::Status SetName(std::string& out, const std::string& value) {
  return value.empty() ? Invalid("must not be empty") : Set(out, value);
}

// For a flag that describes the latest -r or -d.
absl::StatusOr<InputOptions*> LastInput(Parsed& parsed) {
  if (!parsed.reference_was_last) return Invalid("must follow the -r or -d that it describes");
  return *parsed.reference_was_last ? &*parsed.reference : &parsed.distorted.back();
}

template <typename Field, typename Value>
absl::Status SetOnLastInput(Parsed& parsed, Field InputOptions::* field, const Value& value) {
  VMAFD_ASSIGN_OR_RETURN(InputOptions* const input, LastInput(parsed));
  return Set(input->*field, value);
}

template <ColourTag kTag>
absl::Status SetColourTag(Parsed& parsed, const std::string& value) {
  VMAFD_ASSIGN_OR_RETURN(InputOptions* const input, LastInput(parsed));
  return ParseValue(kTag, value, input->colour);
}

template <std::string Labels::* kLabel>
absl::Status SetLabel(Parsed& parsed, const std::string& value) {
  if (parsed.reference_was_last.value_or(true)) return Invalid("must follow a -d");
  return SetName(parsed.labels.back().*kLabel, value);
}

absl::Status SetCapped(int& out, const absl::StatusOr<int64_t>& value, int most) {
  out = static_cast<int>(std::min<int64_t>(value.value_or(0), most));
  return value.status();
}

using Text = const std::string&;

constexpr Flag Heading(const char* text, Section section = Section::kOther) {
  return {.help = text, .section = section};
}

constexpr Flag kFlags[] = {
    Heading("Inputs: MP4, MKV and whatever else FFmpeg reads, %04d.png, Y4M, or raw video. - is "
            "standard input."),
    {"reference", 'r', "FILE", "The source.",
     [](Parsed& p, Text v) {
       p.reference_was_last = true;
       return Set(p.reference, InputOptions{v});
     }},
    {"distorted", 'd', "FILE", "The encode. It may be repeated.",
     [](Parsed& p, Text v) {
       p.reference_was_last = false;
       p.labels.emplace_back();
       return Set(p.distorted.emplace_back().path, v);
     }},
    {"jobs", 0, "FILE", "Score each row of this CSV: reference, distorted, and more.",
     [](Parsed& p, Text v) { return SetName(p.jobs_file, v); }},
    {"width", 'w', "N", "Of raw input.",
     [](Parsed& p, Text v) { return Set(p.width, ParseInteger(v, 1, INT_MAX)); }},
    {"height", 'h', "N", "Of raw input.",
     [](Parsed& p, Text v) { return Set(p.height, ParseInteger(v, 1, INT_MAX)); }},
    {"pixel_format", 'p', "NAME", "Of raw input: 420, 422, 444, 400, nv12 or p010.",
     [](Parsed& p, Text v) { return Set(p.pixel_format, v); }},
    {"bitdepth", 'b', "N", "Of raw input: 8, 10, 12 or 16.",
     [](Parsed& p, Text v) { return Set(p.depth, ParseInteger(v, 8, 16)); }},
    {"allow_network", 0, nullptr, "Let FFmpeg fetch inputs by URL.",
     [](Parsed& p, Text) { return Set(p.job.allow_network, true); }},
    {"pipe_buffer_mib", 0, "N", "Keep this much of pipes that are ahead. The default is 1024.",
     [](Parsed& p, Text v) {
       VMAFD_ASSIGN_OR_RETURN(const size_t mebibytes, ParseInteger(v, 0, 1 << 20));
       return Set(p.job.pipes.buffer_bytes, mebibytes << 20);
     }},
    {"pipe_stall_seconds", 0, "N", "Give up on a pipe that gives or takes nothing this long.",
     [](Parsed& p, Text v) {
       VMAFD_ASSIGN_OR_RETURN(const int seconds, ParseInteger(v, 1, 1000000));
       return Set(p.job.pipes.stall_time, std::chrono::seconds(seconds));
     }},

    Heading("For the -r or -d before them", Section::kOneInput),
    {"raw", 0, "WxH:NAME[:N]", "It is raw video of this size, pixel format and depth.",
     [](Parsed& p, Text v) { return SetOnLastInput(p, &InputOptions::raw, ParseRaw(v)); }},
    {"stream", 0, "N|all", "Read this video stream or rung, from 0. Or score each of a -d.",
     [](Parsed& p, Text v) {
       VMAFD_RETURN_IF_ERROR(SetOnLastInput(p, &InputOptions::every_stream, v == "all"));
       return v == "all" ? absl::OkStatus()
                         : SetOnLastInput(p, &InputOptions::stream, ParseInteger(v, 0, INT_MAX));
     }},
    {"crop", 0, "WxH+X+Y|auto", "Score only this part of its frames, or cut its black bars.",
     [](Parsed& p, Text v) {
       VMAFD_RETURN_IF_ERROR(SetOnLastInput(p, &InputOptions::cuts_bars, v == "auto"));
       return v == "auto" ? absl::OkStatus() : SetOnLastInput(p, &InputOptions::crop, ParseCrop(v));
     }},
    {"deinterlace", 0, "EACH", "Make a whole picture for each of its frames, or fields.",
     [](Parsed& p, Text v) {
       return SetOnLastInput(p, &InputOptions::deinterlace, ParseDeinterlace(v));
     }},
    {"thin", 0, "RATE", "Keep only this many of its frames a second.",
     [](Parsed& p, Text v) {
       return SetOnLastInput(p, &InputOptions::thinned_rate, ParseRate(v));
     }},
    {"no_film_grain", 0, nullptr, "Leave out the grain that its decoder would add.",
     [](Parsed& p, Text) { return SetOnLastInput(p, &InputOptions::leave_grain_out, true); }},
    {"follow_changes", 0, nullptr, "Its size may change midway. Only pipes need this.",
     [](Parsed& p, Text) { return SetOnLastInput(p, &InputOptions::follow_changes, true); }},
    {"offset", 0, "N", "This -d is N frames late. Below 0, it is early.",
     [](Parsed& p, Text v) {
       return p.reference_was_last == false
                  ? SetOnLastInput(p, &InputOptions::offset, ParseInteger(v, -INT_MAX, INT_MAX))
                  : Invalid("must follow a -d");
     }},
    {"bitrate", 0, "KBPS", "Its bitrate, in place of the one that is measured.",
     [](Parsed& p, Text v) {
       return SetOnLastInput(p, &InputOptions::kilobits_per_second, ParseRate(v));
     }},
    {"series", 0, "NAME", "The curve that this -d is a point of. The first is the anchor.",
     SetLabel<&Labels::series>},
    {"title", 0, "NAME", "What this -d is an encode of, if not of its reference.",
     SetLabel<&Labels::title>},
    {"baseline", 0, "LOG", "An earlier log, against which this -d's drop is measured.",
     SetLabel<&Labels::baseline>},

    Heading("For the -r or -d before them, whatever it says itself", Section::kOneInput),
    {"fps", 0, "RATE", "Its frames a second.",
     [](Parsed& p, Text v) { return SetOnLastInput(p, &InputOptions::frame_rate, ParseRate(v)); }},
    {"range", 0, "NAME", "limited or full.", SetColourTag<ColourTag::kRange>},
    {"matrix", 0, "NAME", "bt709, bt601, bt2020nc and so on.", SetColourTag<ColourTag::kMatrix>},
    {"transfer", 0, "NAME", "bt709, srgb, pq, hlg and so on.", SetColourTag<ColourTag::kTransfer>},
    {"primaries", 0, "NAME", "bt709, bt2020, p3 and so on.", SetColourTag<ColourTag::kPrimaries>},
    {"fields", 0, "ORDER", "progressive, or top or bottom for the field that comes first.",
     [](Parsed& p, Text v) {
       return SetOnLastInput(p, &InputOptions::fields, ParseFieldOrder(v));
     }},
    {"rotate", 0, "DEGREES", "Turn it by 0, 90, 180 or 270, counter-clockwise.",
     [](Parsed& p, Text v) {
       return SetOnLastInput(p, &InputOptions::rotation, ParseRightAngle(v));
     }},
    {"aspect", 0, "W:H", "The shape in which the part that is scored is shown.",
     [](Parsed& p, Text v) { return SetOnLastInput(p, &InputOptions::aspect, ParseAspect(v)); }},

    Heading("What to score. The default is the model vmaf_v0.6.1."),
    {"model", 'm', "SPEC", "version=NAME or path=FILE, then :name=NAME and more.",
     [](Parsed& p, Text v) { return AddModel(p.job, v); }},
    {"feature", 0, "SPEC", "A further metric: NAME[=OPTION=VALUE[:...]].",
     [](Parsed& p, Text v) { return AddFeature(p.job.request, v); }},
    {"aom_ctc", 0, "VERSION", "AOM's common test conditions, v1.0 to v7.0.",
     [](Parsed& p, Text v) { return AddAomPreset(p.job, v); }},
    {"nflx_ctc", 0, "VERSION", "Netflix's, v1.0.",
     [](Parsed& p, Text v) { return AddNetflixPreset(p.job, v); }},
    {"no_prediction", 'n', nullptr, "No model scores, and no default model.",
     [](Parsed& p, Text) { return Set(p.job.request.no_prediction, true); }},
    {"model_scores_only", 0, nullptr, "Leave out the models' features, which is faster.",
     [](Parsed& p, Text) { return Set(p.job.request.model_scores_only, true); }},
    {"model_dir", 0, "FOLDER", "Where to look for models first, before $VMAFD_MODEL_DIR.",
     [](Parsed& p, Text v) { return Set(p.job.scorer.model_dir, v); }},

    Heading("Which frames, and how they are paired"),
    {"frames", 0, "FIRST-[LAST]", "Score these, with the bits that they have in the whole clip.",
     [](Parsed& p, Text v) { return Set(p.job.range, ParseRange(v)); }},
    {"frame_cnt", 0, "N", "The clip ends after N frames.",
     [](Parsed& p, Text v) { return Set(p.job.frame_count, ParseLimit(v)); }},
    {"frame_skip_ref", 0, "N", "The clip starts N frames into the reference.",
     [](Parsed& p, Text v) { return Set(p.job.reference_skip, ParseCount(v)); }},
    {"frame_skip_dist", 0, "N", "The clip starts N frames into each -d.",
     [](Parsed& p, Text v) { return Set(p.job.distorted_skip, ParseCount(v)); }},
    {"subsample", 0, "N", "Report every Nth frame.",
     [](Parsed& p, Text v) { return SetCapped(p.job.request.subsample, ParseCount(v), INT_MAX); }},
    {"find_offset", 0, "N", "Find each -d's offset, within N frames, and apply it.",
     [](Parsed& p, Text v) { return Set(p.job.offset_reach, ParseInteger(v, 1, 10000)); }},
    {"pair_by_time", 0, nullptr, "Pair each reference frame with the one shown at its time.",
     [](Parsed& p, Text) { return Set(p.job.pair_by_time, true); }},
    {"realign", 0, "N", "Follow late starts and slips of up to N frames, and tell of each.",
     [](Parsed& p, Text v) { return Set(p.job.realign_reach, ParseInteger(v, 1, 10000)); }},
    {"scale", 0, "WxH", "Score at this size instead of the reference's.",
     [](Parsed& p, Text v) { return Set(p.job.request.scale_to, ParseSize(v)); }},
    {"scaler", 0, "NAME", "bicubic (the default) or lanczos.",
     [](Parsed& p, Text v) {
       p.job.request.scaler = v == "lanczos" ? Scaler::kLanczos : Scaler::kBicubic;
       return v == "lanczos" || v == "bicubic"
                  ? absl::OkStatus()
                  : Invalid("must be bicubic or lanczos, not ", Quoted(v));
     }},
    {"match_range", 0, nullptr, "Bring each -d to the reference's range, full or limited.",
     [](Parsed& p, Text) { return Set(p.job.match_range, true); }},
    {"match_colour", 0, nullptr, "And to its matrix, transfer and primaries.",
     [](Parsed& p, Text) { return Set(p.job.match_colour, true); }},

    Heading("Results. A file named - is standard output."),
    {"output", 'o', "FILE", "Write a log: one for each -d, in order.",
     [](Parsed& p, Text v) { return Set(p.report.logs.emplace_back(), v); }},
    {"xml", 0, nullptr, "The log is XML (the default).",
     [](Parsed& p, Text) { return Set(p.report.log_style.format, LogFormat::kXml); }},
    {"json", 0, nullptr, "The log is JSON.",
     [](Parsed& p, Text) { return Set(p.report.log_style.format, LogFormat::kJson); }},
    {"csv", 0, nullptr, "The log is CSV.",
     [](Parsed& p, Text) { return Set(p.report.log_style.format, LogFormat::kCsv); }},
    {"sub", 0, nullptr, "The log is a subtitle file.",
     [](Parsed& p, Text) { return Set(p.report.log_style.format, LogFormat::kSub); }},
    {"html", 0, "FILE", "Write a page with charts, warnings and the worst frames.",
     [](Parsed& p, Text v) { return SetName(p.report.html, v); }},
    {"lines", 0, "FILE", "Write a line of JSON for each frame, as soon as it is scored.",
     [](Parsed& p, Text v) { return SetName(p.report.lines, v); }},
    {"window", 0, "N", "Among those lines, pool every N frames.",
     [](Parsed& p, Text v) { return Set(p.report.window, ParseInteger(v, 1, 1000000)); }},
    {"stats", 0, nullptr, "Print the median, deviation, extremes and percentiles too.",
     [](Parsed& p, Text) { return Set(p.report.summary_has_statistics, true); }},
    {"percentiles", 0, "P,P...", "Which percentiles. The default is 1,5.",
     [](Parsed& p, Text v) {
       p.report.summary_has_statistics = true;
       return Set(p.report.percentiles, ParsePercentiles(v));
     }},
    {"pool", 0, "FIRST-[LAST]", "Statistics of these frames too. It may be repeated.",
     [](Parsed& p, Text v) {
       p.report.summary_has_statistics = true;
       return Set(p.report.ranges.emplace_back(), ParseRange(v));
     }},
    {"worst", 0, "N", "List the N worst frames, with their times.",
     [](Parsed& p, Text v) { return Set(p.job.keep.worst, ParseInteger(v, 1, 1000)); }},
    {"worst_by", 0, "NAME", "Rank them by this score instead of the first model's.",
     [](Parsed& p, Text v) { return SetName(p.job.keep.worst_by, v); }},
    {"worst_dir", 0, "FOLDER", "Write both pictures of each there, as PNG.",
     [](Parsed& p, Text v) { return SetName(p.report.worst_folder, v); }},
    {"maps", 0, "METRICS", "Draw where these find errors, such as butteraugli,psnr.",
     [](Parsed& p, Text v) {
       p.job.keep.maps = absl::StrSplit(v, ',');
       return absl::OkStatus();
     }},
    {"map_frames", 0, "LIST", "Draw them for these frames instead of the worst.",
     [](Parsed& p, Text v) { return Set(p.job.keep.map_frames, ParseFrameList(v)); }},
    {"map_dir", 0, "FOLDER", "Write the maps there, as PNG. The page shows them too.",
     [](Parsed& p, Text v) { return SetName(p.report.map_folder, v); }},
    {"precision", 0, "N|max", "Significant digits of scores. max is 17, which is exact.",
     [](Parsed& p, Text v) {
       return Set(p.report.log_style.digits, ParseInteger(v == "max" ? "17" : v, 1, 17));
     }},
    {"table", 0, "FILE", "Write a row for each encode, as .csv or .json.",
     [](Parsed& p, Text v) {
       return IsTable(v) ? Set(p.report.tables.emplace_back(), v)
                         : Invalid("must end in .csv or .json, unlike ", Quoted(v));
     }},
    {"junit", 0, "FILE", "Write the verdicts for a CI system.",
     [](Parsed& p, Text v) { return SetName(p.report.junit, v); }},
    {"quiet", 'q', nullptr, "Print no progress or notes, and with -o no scores.",
     [](Parsed& p, Text) { return Set(p.quiet, true); }},

    Heading("Decisions"),
    {"require", 0, "RULE", "As 'vmaf.mean>=93'. A miss makes the exit status 3.",
     [](Parsed& p, Text v) {
       return Set(p.demands.requirements.emplace_back(), ParseRequirement(v));
     }},
    {"strict", 0, "[=CODES]", "A warning makes it 2: any, those named, or all but -CODE.",
     [](Parsed& p, Text v) { return p.demands.strictness.Add(v); }, /*is_value_optional=*/true},
    {"target", 0, "SCORE|RULE", "Name the cheapest encode that reaches this.",
     [](Parsed& p, Text v) { return Set(p.demands.target, ParseTarget(v)); }},

    Heading("Where to score. The default is this process, on the GPU if there is one.",
            Section::kScorer),
    {"backend", 0, "NAME", "auto, cuda or cpu. A daemon must match it.",
     [](Parsed& p, Text v) { return Set(p.job.request.required_backend, ParseBackend(v)); }},
    {"device", 0, "N", "Which GPU to use, without --server.",
     [](Parsed& p, Text v) { return Set(p.job.scorer.gpu, ParseInteger(v, 0, INT_MAX)); }},
    {"threads", 0, "N", "CPU threads, without --server. The default is all cores.",
     [](Parsed& p, Text v) { return SetCapped(p.job.scorer.threads, ParseLimit(v), 256); }},
    {"side_by_side", 0, "N", "Score this many pairs of a batch at a time.",
     [](Parsed& p, Text v) { return Set(p.side_by_side, ParseInteger(v, 1, 64)); }},
    {"gpumask", 0, "BITS", "Anything but 0 keeps this process off the GPU.",
     [](Parsed& p, Text v) { return Set(p.gpu_mask, ParseMask(v)); }},
    {"cpumask", 0, "BITS", "Ignored: every instruction set gives the same bits.",
     [](Parsed&, Text v) { return ParseMask(v).status(); }},
    {"server", 0, "HOST:PORT[,...]", "Score on that daemon, or across all of those.",
     [](Parsed& p, Text v) { return SetName(p.job.scorer.server, v); }},
    {"no_shared_memory", 0, nullptr, "Send frames over gRPC even to a daemon on this host.",
     [](Parsed& p, Text) { return Set(p.job.scorer.remote.shared_memory, false); }},
    {"decode_locally", 0, nullptr, "Decode on this process's cores, and send no packets.",
     [](Parsed& p, Text) { return Set(p.job.scorer.decode_locally, true); }},
    {"live", 0, "RATE", "Have the daemon reserve room for this many frames a second.",
     [](Parsed& p, Text v) { return Set(p.job.request.live_frame_rate, ParseRate(v)); }},
    {"name", 0, "NAME", "Name the session in its lists, and a live one in its metrics.",
     [](Parsed& p, Text v) { return SetName(p.job.request.name, v); }},
    {"keep_reference", 0, nullptr, "Have it keep the reference, so that later jobs need not send it.",
     [](Parsed& p, Text) { return Set(p.job.scorer.keep_reference, true); }},
    {"retry_seconds", 0, "N", "Keep trying this long while it is full or gone. The default is 60.",
     [](Parsed& p, Text v) {
       p.job.scorer.remote.waits_for_daemon = true;
       VMAFD_ASSIGN_OR_RETURN(const int seconds, ParseInteger(v, 0, INT_MAX));
       return Set(p.job.scorer.remote.retry_time, std::chrono::seconds(seconds));
     }},
    {"segment_frames", 0, "N", "Cut the clip this often, across daemons or decoders. 0 for never.",
     [](Parsed& p, Text v) {
       return Set(p.job.scorer.remote.segment_frames, ParseInteger(v, 0, INT_MAX));
     }},
    {"buffer_mib", 0, "N", "Across daemons, keep this much unscored. The default is 1024.",
     [](Parsed& p, Text v) {
       VMAFD_ASSIGN_OR_RETURN(const size_t mebibytes, ParseInteger(v, 1, 1 << 20));
       return Set(p.job.scorer.remote.buffer_bytes, mebibytes << 20);
     }},
    {"tls", 0, nullptr, "Reach it over TLS. The next four imply this.",
     [](Parsed& p, Text) { return Set(p.job.scorer.remote.tls, true); }},
    {"tls_ca", 0, "FILE", "Trust these authorities instead of the system's.",
     [](Parsed& p, Text v) { return SetName(p.job.scorer.remote.ca_file, v); }},
    {"tls_cert", 0, "FILE", "This client's certificate, for mutual TLS.",
     [](Parsed& p, Text v) { return SetName(p.job.scorer.remote.cert_file, v); }},
    {"tls_key", 0, "FILE", "Its key.",
     [](Parsed& p, Text v) { return SetName(p.job.scorer.remote.key_file, v); }},
    {"tls_name", 0, "NAME", "Expect this name in the daemon's certificate.",
     [](Parsed& p, Text v) { return SetName(p.job.scorer.remote.server_name, v); }},
    {"token_file", 0, "FILE", "Send the bearer token on its first line.",
     [](Parsed& p, Text v) { return SetName(p.job.scorer.remote.token_file, v); }},

    Heading("Other"),
    {"probe", 0, nullptr, "Describe the inputs, and score nothing. It takes --json.",
     [](Parsed& p, Text) { return Set(p.action, CommandLine::kProbe); }},
    {"list_sessions", 0, nullptr, "List your sessions on the --server. It takes --json.",
     [](Parsed& p, Text) { return Set(p.action, CommandLine::kListSessions); }},
    {"cancel_session", 0, "ID", "End one of those.",
     [](Parsed& p, Text v) {
       p.action = CommandLine::kCancelSession;
       return SetName(p.session_id, v);
     }},
    {"version", 'v', nullptr, "Print the version.",
     [](Parsed& p, Text) { return Set(p.action, CommandLine::kVersion); }},
    {"help", 0, nullptr, "Print this.",
     [](Parsed& p, Text) { return Set(p.action, CommandLine::kHelp); }},
};

}  // namespace

std::span<const Flag> Flags() { return kFlags; }

Section SectionOf(const Flag& flag) {
  const Flag* heading = &flag;
  while (heading->name != nullptr) --heading;
  return heading->section;
}

}  // namespace vmafd
