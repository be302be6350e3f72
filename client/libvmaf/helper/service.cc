#include "client/libvmaf/helper/service.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <map>

#include "base/io/background_writer.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "client/in_process/catalogue.h"
#include "client/job/metric_specs.h"
#include "client/libvmaf/helper/destination.h"
#include "client/report/log_writer.h"
#include "engine/scores/model_store.h"
#include "libvmaf/libvmaf.h"

namespace vmafd::libvmaf {
namespace {

using Clock = std::chrono::steady_clock;

int64_t Number(const std::string& text) { return static_cast<int64_t>(std::stoull(text)); }
int Capped(const std::string& text) { return std::clamp<int64_t>(Number(text), 0, INT_MAX); }

absl::Status BothComputedAndImported(const std::string& name) {
  return Invalid("the score ", Quoted(name), " cannot be both computed and imported");
}

// libvmaf counts from 1, in the same order.
static_assert(static_cast<int>(Chroma::kMono) == VMAF_PIX_FMT_YUV400P - 1);
static_assert(static_cast<int>(LogFormat::kSub) == VMAF_OUTPUT_FORMAT_SUB - 1);

}  // namespace

void FlushMessages() { StandardError().Flush({std::chrono::milliseconds(200)}); }

absl::StatusOr<Message> Service::Serve(const Message& request) {
  static const std::map<std::string, Results (Service::*)(Arguments)> kVerbs = {
      {"load", &Service::Load},          {"start", &Service::Start},  {"model", &Service::UseModel},
      {"feature", &Service::UseFeature}, {"open", &Service::Open},    {"frame", &Service::Frame},
      {"flush", &Service::Flush},        {"pool", &Service::Pool},    {"log", &Service::Log},
      {"partial", &Service::PartialLog}, {"import", &Service::Import}};
  return (this->*kVerbs.at(request.at(0)))(Arguments(request).subspan(1));
}

Service::Results Service::Load(Arguments arguments) {
  const std::string& version = arguments[0];
  const std::string& path = arguments[1];
  const absl::StatusOr<std::string> text =
      path.empty() ? ModelStore(ModelStore::StandardFolders("")).Text(version)
                   : ReadFile(path, kMaxModelBytes);
  if (absl::IsNotFound(text.status()) && !version.empty() && !ServerAddress().empty())
    return Message{"", ""};
  VMAFD_RETURN_IF_ERROR(text.status());
  const absl::StatusOr<Model> model = ParseModel(*text);
  VMAFD_RETURN_IF_ERROR(Within(version + path, model.status()));
  return Message{*text, model->bootstrap.empty() ? kSingle : kCollection};
}

Service::Results Service::Start(Arguments arguments) {
  log_level_ = Capped(arguments[0]);
  subsample_ = std::max(Capped(arguments[2]), 1);
  VMAFD_ASSIGN_OR_RETURN(request_.required_backend, RequiredBackend());
  VMAFD_RETURN_IF_ERROR(ReadSessionSettings(request_));
  InProcessOptions local = {
      .backend = request_.required_backend,
      .threads = std::min(Capped(arguments[1]), 256),
      .on_notice = [this](std::string_view text) { PrintMessage(VMAF_LOG_LEVEL_INFO, text); }};
  if (Number(arguments[3]) != 0 && local.backend == Backend::kAuto) local.backend = Backend::kCpu;
  client_ = std::async(std::launch::async, OpenDestination, local);
  return Message();
}

Service::Results Service::UseModel(Arguments arguments) {
  const int64_t flags = Number(arguments[4]);
  ModelRequest& model = request_.models.emplace_back(
      arguments[0], arguments[1], arguments[3], (flags & VMAF_MODEL_FLAG_DISABLE_CLIP) != 0,
      (flags & VMAF_MODEL_FLAG_ENABLE_TRANSFORM) != 0);
  model_paths_.push_back(arguments[2]);
  for (size_t i = 5; i < arguments.size(); i += 3)
    model.overrides.push_back({arguments[i], {{arguments[i + 1], arguments[i + 2]}}});
  return Message();
}

Service::Results Service::UseFeature(Arguments arguments) {
  Request parsed;
  VMAFD_RETURN_IF_ERROR(AddFeature(parsed, arguments[0]));
  for (FeatureRequest& feature : parsed.features) {
    for (size_t i = 1; i < arguments.size(); i += 2)
      feature.options.push_back({arguments[i], arguments[i + 1]});
    Request alone = {.features = {feature}};
    VMAFD_RETURN_IF_ERROR(TakeHeatMapFolder(alone).status());
    VMAFD_RETURN_IF_ERROR(CheckFeature(alone.features[0]));
    request_.features.push_back(feature);
  }
  return Message();
}

Service::Results Service::Open(Arguments arguments) {
  if (stream_ != nullptr) return absl::ResourceExhaustedError("there was no memory for pictures");
  const int64_t pixel_format = Number(arguments[3]);
  if (pixel_format < VMAF_PIX_FMT_YUV420P || pixel_format > VMAF_PIX_FMT_YUV400P)
    return Invalid("the pixel format is unknown");
  const int64_t first_index = Number(arguments[4]);
  request_.reference = {{Capped(arguments[0]), Capped(arguments[1])},
                        Capped(arguments[2]),
                        static_cast<Chroma>(pixel_format - 1)};
  request_.renditions = {request_.reference};
  // The session counts from 0. If that would make it skip the wrong frames, the store skips them.
  request_.subsample = first_index % subsample_ == 0 ? subsample_ : 1;
  VMAFD_RETURN_IF_ERROR(NameModels(request_.models, model_paths_));
  VMAFD_RETURN_IF_ERROR(client_.get().status());
  Request request = request_;
  VMAFD_ASSIGN_OR_RETURN(const std::string heat_map_folder, TakeHeatMapFolder(request));
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<ScoreStream> stream,
                         (*client_.get())->Open(request, [this](const FrameScores& scores) {
                           heat_maps_.Add(scores);
                           scores_->Add(scores);
                         }));
  for (const std::string& column : stream->acceptance().renditions[0].columns) {
    if (imported_.Has(column)) return BothComputedAndImported(column);
  }
  VMAFD_ASSIGN_OR_RETURN(heat_maps_, HeatMapFiles::Create(heat_map_folder, stream->acceptance()));
  stream_ = std::move(stream);
  const Acceptance& acceptance = stream_->acceptance();
  scores_.emplace(acceptance, first_index, subsample_);
  closer_ = std::jthread([this] { scores_->Close(stream_->Wait().status()); });
  for (const std::string& warning : acceptance.warnings)
    PrintMessage(VMAF_LOG_LEVEL_WARNING, warning);
  PrintMessage(VMAF_LOG_LEVEL_DEBUG, "scoring on " + acceptance.device);
  VMAFD_RETURN_IF_ERROR(MapSlots());
  started_ = Clock::now();
  return Message{std::to_string(acceptance.inputs[0].frame_bytes),
                 std::to_string(acceptance.inputs[1].frame_bytes)};
}

// The pages are taken now, since a lack of them later would be a SIGBUS in the host.
absl::Status Service::MapSlots() {
  for (const InputTerms& input : stream_->acceptance().inputs) slot_bytes_ += input.frame_bytes;
  const size_t bytes = kSlots * slot_bytes_;
  if (const int error = posix_fallocate(kHelperMemory, 0, bytes); error != 0)
    return absl::ErrnoToStatus(error, "allocating the memory for pictures");
  const void* slots = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, kHelperMemory, 0);
  if (slots == MAP_FAILED) return absl::ErrnoToStatus(errno, "mapping the memory for pictures");
  slots_ = static_cast<const uint8_t*>(slots);
  return absl::OkStatus();
}

Service::Results Service::Frame(Arguments) {
  const uint8_t* bytes = slots_ + frames_ % kSlots * slot_bytes_;
  for (int input = 0; input < 2; ++input) {
    VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot,
                           stream_->Borrow(input, frames_));
    std::memcpy(slot->data(), bytes, slot->size());
    bytes += slot->size();
    VMAFD_RETURN_IF_ERROR(stream_->Submit(input, frames_));
  }
  ++frames_;
  return Message();
}

Service::Results Service::Flush(Arguments) {
  if (frames_ == 0) return Message();
  absl::Status outcome = stream_->Finish().status();
  closer_.join();
  outcome.Update(heat_maps_.Commit());
  flushed_ = Clock::now();
  VMAFD_RETURN_IF_ERROR(outcome);
  return Message();
}

Service::Results Service::Import(Arguments arguments) {
  const std::string& name = arguments[0];
  if (stream_ != nullptr &&
      std::ranges::count(stream_->acceptance().renditions[0].columns, LoggedName(name)) > 0)
    return BothComputedAndImported(name);
  VMAFD_RETURN_IF_ERROR(imported_.Add(name, Number(arguments[2]), FromBytes(arguments[1])));
  return Message();
}

Service::Results Service::Pool(Arguments arguments) {
  constexpr std::array kMethods = {&Pooled::min, &Pooled::max, &Pooled::mean,
                                   &Pooled::harmonic_mean};
  const size_t method = Number(arguments[2]) - VMAF_POOL_METHOD_MIN;
  if (method >= kMethods.size()) return Invalid("the pooling method is unknown");
  const std::string name =
      (arguments[0].empty() ? "" : request_.models.at(Number(arguments[0])).name) + arguments[1];
  const int64_t first = Number(arguments[3]);
  const int64_t last = Number(arguments[4]);
  if (!scores_ && !imported_.Has(name)) return Invalid("no picture has been read");
  VMAFD_ASSIGN_OR_RETURN(const Pooled pooled, imported_.Has(name)
                                                  ? imported_.Pool(name, first, last, subsample_)
                                                  : scores_->Pool(name, first, last, frames_));
  return Message{ToBytes(pooled.*kMethods[method])};
}

Service::Results Service::Log(Arguments arguments) {
  VMAFD_RETURN_IF_ERROR(SendLog(arguments[0], /*after_failure=*/false));
  return Message();
}

Service::Results Service::PartialLog(Arguments arguments) {
  VMAFD_RETURN_IF_ERROR(SendLog(arguments[0], /*after_failure=*/true));
  return Message();
}

absl::Status Service::SendLog(const std::string& format_number, bool after_failure) {
  const int64_t format = Number(format_number);
  if (format < VMAF_OUTPUT_FORMAT_XML || format > VMAF_OUTPUT_FORMAT_SUB)
    return Invalid("the log's format is unknown");
  if (!scores_ && (imported_.empty() || after_failure)) return Invalid("no picture has been read");
  const std::chrono::duration<double> elapsed = flushed_.value_or(Clock::now()) - started_;
  LogParts log = {.details = {{"complete", true}}};
  if (scores_) {
    VMAFD_ASSIGN_OR_RETURN(log, scores_->CopyLog(frames_, after_failure));
  }
  imported_.AddTo(log, subsample_);
  WriteLog({log.terms, log.frames, log.summary, log.details, frames_ / elapsed.count()},
           {static_cast<LogFormat>(format - 1)},
           [](std::string_view piece) { SendToLibrary({kLogPiece, std::string(piece)}); });
  return absl::OkStatus();
}

void Service::PrintMessage(int level, std::string_view text) const {
  constexpr std::array kLevels = {"", "ERROR", "WARNING", "INFO", "DEBUG"};
  if (level <= log_level_)
    StandardError().Offer(absl::StrCat("libvmaf ", kLevels[level], " ", text, "\n"));
}

}  // namespace vmafd::libvmaf
