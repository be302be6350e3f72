// The daemon's Prometheus metrics. docs/monitoring.md lists them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "engine/decode/decoders.h"
#include "engine/engine.h"
#include "engine/observer.h"
#include "prometheus/collectable.h"
#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "server/intake.h"

namespace vmafd {

// A kernel's series exist once it has run, and all others from the start. Every label comes from a
// closed set. Thread-safe.
class Metrics final : public Observer, public DecodingObserver, public prometheus::Collectable {
 public:
  Metrics(const Device& device, const EngineOptions& options,
          std::function<void(const absl::Status&)> on_device_lost);

  // The engine whose memory and load each scrape reads. It must be set before the first.
  void Watch(const Engine& engine) { engine_ = &engine; }

  void OnSessionOpened();
  void OnSessionClosed(bool opened, const absl::Status& outcome);
  void OnReceived(size_t bytes, Intake::Way way);
  void SetDecoderCapacities(const Decoders& decoders);
  // `files` is "tls", "tokens" or "principals".
  void SetReloadFailing(const char* files, bool failing) {
    reloads_.at(files)->Set(failing ? 1 : 0);
  }

  // To be called about once a second, by one thread.
  void SampleBusyTime();

  uint64_t batches() const { return static_cast<uint64_t>(batches_->Value()); }

  void OnPictureDecoded(bool hardware, bool damaged) override;
  void OnDecoderBusy(bool hardware, double seconds) override;

  void OnLaunch(const char* kernel) override;
  void OnKernelTimed(const char* kernel, double seconds, int pairs) override;
  void OnBatch(const BatchReport& report) override;
  void OnFrame(double queue_wait, double latency) override;
  void OnWarning(std::string_view text) override;
  void OnDeviceLost(const absl::Status& cause) override { on_device_lost_(cause); }

  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  struct Kernel {
    std::once_flag first_run;
    prometheus::Histogram* duration;
    prometheus::Counter* timed_pairs;
    prometheus::Counter* launches;
  };
  struct DecoderSeries {
    prometheus::Counter* frames;
    prometheus::Counter* busy;
    prometheus::Gauge* capacity;
  };
  struct MemoryGauges {
    prometheus::Gauge* used;
    prometheus::Gauge* reserved;
  };

  struct BusySample {
    TimePoint time;
    // The device's, the link's, and those of both kinds of decoder over their capacities.
    std::array<double, 4> seconds;
  };

  Kernel& SeriesOf(const char* kernel);

  const std::function<void(const absl::Status&)> on_device_lost_;
  const std::string backend_;
  const Engine* engine_ = nullptr;
  prometheus::Registry registry_;
  absl::node_hash_map<std::string_view, Kernel> kernels_;
  prometheus::Family<prometheus::Histogram>* durations_;
  prometheus::Family<prometheus::Counter>* timed_pairs_;
  prometheus::Family<prometheus::Counter>* launches_;
  std::deque<BusySample> busy_samples_;
  prometheus::Gauge* busy_;
  absl::flat_hash_map<std::string_view, prometheus::Counter*> outcomes_;
  absl::flat_hash_map<std::string_view, prometheus::Gauge*> reloads_;
  prometheus::Counter* dropped_lines_;
  // Those that the counter has.
  mutable std::atomic<int64_t> lines_counted_ = 0;
  prometheus::Counter* frames_;
  prometheus::Counter* pixels_;
  prometheus::Counter* batches_;
  prometheus::Counter* uploaded_;
  prometheus::Counter* device_busy_;
  prometheus::Counter* link_busy_;
  // For each Intake::Way.
  std::array<prometheus::Counter*, 3> received_;
  // Software, and hardware.
  std::array<DecoderSeries, 2> decoders_;
  prometheus::Counter* damaged_;
  prometheus::Histogram* queue_wait_;
  prometheus::Histogram* latency_;
  prometheus::Gauge* sessions_;
  prometheus::Gauge* live_load_;
  // Pinned, pageable and device.
  std::array<MemoryGauges, 3> memory_;
};

}  // namespace vmafd
