#include "server/metrics.h"

#include <algorithm>
#include <chrono>
#include <iterator>

#include "base/version.h"
#include "engine/fingerprint.h"
#include "engine/scores/retry.h"
#include "server/logging.h"
#include "server/snapshot.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

// From a power of ten upward, in steps of 1, 2.5 and 5 to a decade.
prometheus::Histogram::BucketBoundaries Buckets(int first_exponent, int decades) {
  prometheus::Histogram::BucketBoundaries bounds;
  for (int exponent = first_exponent; exponent < first_exponent + decades; ++exponent) {
    for (const char* step : {"1e", "2.5e", "5e"})
      bounds.push_back(std::stod(step + std::to_string(exponent)));
  }
  return bounds;
}

constexpr std::array kOutcomes = {"ok",        "refused", "full",      "denied",
                                  "timed_out", "invalid", "cancelled", "failed"};

std::string_view OutcomeLabel(bool opened, const absl::Status& outcome) {
  if (outcome.ok()) return "ok";
  if (absl::IsCancelled(outcome) || absl::IsAborted(outcome) || absl::IsPermissionDenied(outcome))
    return "cancelled";
  if (absl::IsDeadlineExceeded(outcome)) return "timed_out";
  if (absl::IsUnauthenticated(outcome)) return "denied";
  if (!opened) return RetryHint(outcome) ? "full" : "refused";
  return absl::IsInvalidArgument(outcome) ? "invalid" : "failed";
}

}  // namespace

Metrics::Metrics(const Device& device, const EngineOptions& options,
                 std::function<void(const absl::Status&)> on_device_lost)
    : on_device_lost_(std::move(on_device_lost)), backend_(BackendName(device.backend())) {
  const auto family = [this](auto builder, const char* name, const char* help) {
    return &builder.Name(std::string("vmafd_") + name).Help(help).Register(registry_);
  };
  const auto counters = [&](const char* name, const char* help) {
    return family(prometheus::BuildCounter(), name, help);
  };
  const auto gauges = [&](const char* name, const char* help) {
    return family(prometheus::BuildGauge(), name, help);
  };
  const auto histograms = [&](const char* name, const char* help) {
    return family(prometheus::BuildHistogram(), name, help);
  };

  gauges("build_info", "Always 1. The labels say what runs, and on what.")
      ->Add({{"version", kVersion},
             {"backend", backend_},
             {"device", device.name()},
             {"fingerprint", ArithmeticFingerprint()}})
      .Set(1);
  gauges("start_time_seconds", "When the daemon started, in seconds since 1970.")
      ->Add({})
      .Set(Seconds(std::chrono::system_clock::now().time_since_epoch()).count());
  busy_ = &gauges("busy_ratio",
                  "The share of the last 10 s in which the device, its link or the decoders "
                  "worked, whichever is greatest.")
               ->Add({});
  durations_ = histograms("kernel_duration_seconds",
                          "Time of one launch, in sampled batches that run alone on the device.");
  timed_pairs_ = counters("kernel_timed_frames_total",
                          "Frame pairs in the batches of the launches that were timed.");
  launches_ = counters("kernel_launches_total", "Kernel launches.");
  for (const char* kernel : Engine::KernelNames()) kernels_.try_emplace(kernel);
  frames_ = &counters("frames_total", "Frame pairs scored. Each rendition counts.")->Add({});
  pixels_ = &counters("pixels_total", "Luma pixels of the frame pairs scored.")->Add({});
  batches_ = &counters("batches_total", "Batches run. Each costs one host wait.")->Add({});
  uploaded_ = &counters("uploaded_bytes_total", "Bytes copied to the device.")->Add({});
  device_busy_ =
      &counters("device_busy_seconds_total", "Time in which the device ran any kernel.")->Add({});
  link_busy_ =
      &counters("link_busy_seconds_total", "Time in which an upload was under way.")->Add({});
  auto* received = counters("received_bytes_total", "Bytes of frames that clients delivered.");
  received_ = {
      &received->Add({{"transport", "grpc"}}), &received->Add({{"transport", "shared_memory"}}),
      &counters("packet_bytes_total", "Bytes of compressed packets that clients delivered.")
           ->Add({})};
  auto* decoded =
      counters("decoded_frames_total", "Pictures decoded, whether they were scored or not.");
  auto* decoder_busy =
      counters("decoder_busy_seconds_total", "Time that decoders worked, summed over all of them.");
  auto* capacities =
      gauges("decoder_capacity", "How many decoders are at work when that kind is fully busy.");
  for (const bool hardware : {false, true}) {
    const prometheus::Labels labels = {{"decoder", hardware ? "hardware" : "software"}};
    decoders_[hardware] = {&decoded->Add(labels), &decoder_busy->Add(labels),
                           &capacities->Add(labels)};
  }
  damaged_ = &counters("damaged_frames_total",
                       "Pictures that may show damage, which software decoded again.")
                  ->Add({});
  queue_wait_ =
      &histograms("queue_wait_seconds", "Time from a frame's last byte to its submission.")
           ->Add({}, Buckets(-5, 6));
  latency_ = &histograms("frame_latency_seconds",
                         "Time from a frame's last byte to the scores that it completes.")
                  ->Add({}, Buckets(-4, 5));
  sessions_ = &gauges("sessions_active", "Sessions accepted and not yet closed.")->Add({});
  gauges("sessions_limit", "The most sessions at a time.")->Add({}).Set(options.limits.sessions);
  live_load_ = &gauges("live_load_ratio",
                       "The estimated share that live sessions need of the device, its link, the "
                       "network, the decoders or the models' threads, whichever is greatest.")
                    ->Add({});
  gauges("live_load_limit_ratio", "The most that live sessions may need.")
      ->Add({})
      .Set(options.limits.live_load);
  auto* budgets = gauges("memory_budget_bytes",
                         "The most memory that may be reserved. Pageable memory counts as pinned.");
  budgets->Add({{"kind", "pinned"}}).Set(static_cast<double>(options.memory.pinned_budget));
  budgets->Add({{"kind", "device"}}).Set(static_cast<double>(options.memory.device_budget));
  dropped_lines_ =
      &counters("log_lines_dropped_total",
                "Lines of the log that nobody read in time, or that could not be written.")
           ->Add({});
  auto* reloads = gauges("reload_failing", "1 while what these files hold now cannot be used.");
  for (const char* files : {"tls", "tokens", "principals"})
    reloads_[files] = &reloads->Add({{"files", files}});
  auto* outcomes = counters("sessions_total", "Sessions closed, by outcome.");
  for (const char* outcome : kOutcomes) outcomes_[outcome] = &outcomes->Add({{"outcome", outcome}});
  auto* used = gauges("memory_used_bytes",
                      "Memory that sessions hold. Pageable memory means that pinning failed.");
  auto* reserved = gauges("memory_reserved_bytes", "Memory taken from the driver, in use or not.");
  auto gauge = memory_.begin();
  for (const char* kind : {"pinned", "pageable", "device"}) {
    *gauge++ = {&used->Add({{"kind", kind}}), &reserved->Add({{"kind", kind}})};
  }
}

void Metrics::OnSessionOpened() { sessions_->Increment(); }

void Metrics::OnSessionClosed(bool opened, const absl::Status& outcome) {
  if (opened) sessions_->Decrement();
  outcomes_.at(OutcomeLabel(opened, outcome))->Increment();
}

void Metrics::OnReceived(size_t bytes, Intake::Way way) {
  received_[static_cast<size_t>(way)]->Increment(static_cast<double>(bytes));
}

void Metrics::SetDecoderCapacities(const Decoders& decoders) {
  for (const bool hardware : {false, true})
    decoders_[hardware].capacity->Set(decoders.capacity(hardware));
}

void Metrics::OnPictureDecoded(bool hardware, bool damaged) {
  decoders_[hardware].frames->Increment();
  if (damaged) damaged_->Increment();
}

void Metrics::OnDecoderBusy(bool hardware, double seconds) {
  decoders_[hardware].busy->Increment(seconds);
}

void Metrics::SampleBusyTime() {
  constexpr size_t kSamples = 11;
  const auto share = [](const DecoderSeries& decoders) {
    return decoders.busy->Value() / std::max(decoders.capacity->Value(), 1.0);
  };
  busy_samples_.push_back(
      {RealTime(),
       {device_busy_->Value(), link_busy_->Value(), share(decoders_[0]), share(decoders_[1])}});
  if (busy_samples_.size() > kSamples) busy_samples_.pop_front();
  const BusySample& first = busy_samples_.front();
  const BusySample& last = busy_samples_.back();
  double most = 0;
  for (size_t i = 0; i < last.seconds.size(); ++i)
    most = std::max(most, last.seconds[i] - first.seconds[i]);
  busy_->Set(most > 0 ? std::min(most / SecondsBetween(first.time, last.time), 1.0) : 0);
}

Metrics::Kernel& Metrics::SeriesOf(const char* kernel) {
  Kernel& series = kernels_.at(kernel);
  std::call_once(series.first_run, [&] {
    const prometheus::Labels labels = {{"kernel", kernel}, {"backend", backend_}};
    series.duration = &durations_->Add(labels, Buckets(-6, 6));
    series.timed_pairs = &timed_pairs_->Add(labels);
    series.launches = &launches_->Add(labels);
  });
  return series;
}

void Metrics::OnLaunch(const char* kernel) { SeriesOf(kernel).launches->Increment(); }

void Metrics::OnKernelTimed(const char* kernel, double seconds, int pairs) {
  SeriesOf(kernel).duration->Observe(seconds);
  SeriesOf(kernel).timed_pairs->Increment(pairs);
}

void Metrics::OnBatch(const BatchReport& report) {
  batches_->Increment();
  frames_->Increment(report.pairs);
  pixels_->Increment(static_cast<double>(report.pixels));
  uploaded_->Increment(static_cast<double>(report.uploaded_bytes));
  device_busy_->Increment(report.busy_seconds);
  link_busy_->Increment(report.link_seconds);
}

void Metrics::OnFrame(double queue_wait, double latency) {
  queue_wait_->Observe(queue_wait);
  latency_->Observe(latency);
}

void Metrics::OnWarning(std::string_view text) { spdlog::warn("{}", text); }

std::vector<prometheus::MetricFamily> Metrics::Collect() const {
  const int64_t dropped = DroppedLogLines();
  dropped_lines_->Increment(static_cast<double>(dropped - lines_counted_.exchange(dropped)));
  live_load_->Set(engine_->live_load());
  const MemoryReport report = engine_->memory();
  auto gauge = memory_.begin();
  for (const MemoryUse& use : {report.pinned, report.pageable, report.device}) {
    gauge->used->Set(static_cast<double>(use.live));
    gauge->reserved->Set(static_cast<double>(use.reserved));
    ++gauge;
  }
  Snapshot more;
  more.Gauge("waiting_seconds", "What the frames that wait for the device will take of it.", {},
             engine_->waiting_seconds());
  const KeptPictures::Report kept = engine_->kept().report();
  for (const auto& [outcome, count] : {std::pair("hit", kept.hits), {"miss", kept.misses}}) {
    more.Counter("kept_reference_sessions_total", "Sessions that asked for a kept reference.",
                 {{"outcome", outcome}}, static_cast<double>(count));
  }
  more.Gauge("kept_reference_bytes", "What kept references take of their budget.", {},
             static_cast<double>(kept.bytes));
  more.Gauge("kept_reference_budget_bytes", "The most that they may take.", {},
             static_cast<double>(engine_->kept().options().budget));
  std::vector<prometheus::MetricFamily> families = registry_.Collect();
  std::ranges::move(more.Collect(), std::back_inserter(families));
  return families;
}

}  // namespace vmafd
