#include "engine/pipeline.h"

#include <algorithm>
#include <bit>

#include "base/status.h"

namespace vmafd {
namespace {

// A sample times this many kernels at most.
constexpr int kMostTimedKernels = 255;
// A sampled batch on the GPU waits this long for each step, so that its kernels are queued before
// they start and the gaps between the host's launches are not timed.
constexpr int kSampleLeadMicroseconds = 60;
// Samples are at least this many times their own length apart, which bounds their cost.
constexpr int kSampleSpacing = 200;
// A sample starts with this many events in a row. The time between them is what an event adds to
// the time of the kernel before it.
constexpr int kBareEvents = 3;
// A GPU takes this long to start a kernel after an event. Profilers leave it out.
constexpr double kGpuStartSeconds = 1e-6;

// The step's view of the batch. It has no frames if the step has nothing to do.
Batch ViewOf(const BatchOrder& order, const Step& step, int stream) {
  const Plan& plan = *order.plan;
  const SessionMemory& memory = *order.memory;
  Batch batch{.ring = memory.device_ring.get(),
              .slot_bytes = plan.device_slot_bytes,
              .slot_count = plan.device_slots(),
              .frames_before = static_cast<int>(std::min<int64_t>(order.first, kMaxBatchFrames)),
              .reference_offset = step.reference_offset,
              .constants = memory.device_constants.get() + step.constants_offset,
              .lent = memory.in_place() ? memory.loans->table() : LoanTable{}};
  if ((step.renditions & order.renditions) == 0) return batch;
  // A conversion has one picture however many renditions it serves.
  const bool one_each = std::ssize(step.picture_offsets) == std::popcount(step.renditions);
  uint32_t left = step.renditions;
  for (const size_t offset : step.picture_offsets) {
    if (!one_each || (order.renditions >> std::countr_zero(left) & 1) != 0) {
      batch.rendition_offset[batch.renditions++] = offset;
    }
    left &= left - 1;
  }
  // Reported frames are evenly spaced.
  int first = 0;
  for (int i = 0; i < order.frames; ++i) {
    if (!step.every_frame && !plan.Reports(order.first + i)) continue;
    if (batch.frames == 0) first = i;
    batch.slot[batch.frames++] = (order.first + i) % batch.slot_count;
  }
  const size_t spacing = step.every_frame ? 1 : plan.request.subsample;
  uint8_t* const sums = memory.workspace->cleared[stream].get();
  uint8_t* const cells = sums + order.frames * plan.sums_bytes;
  batch.sums = {sums + first * plan.sums_bytes + step.sums_offset, spacing * plan.sums_bytes,
                step.sums.reference, step.sums.pair};
  batch.cells = {cells + step.cells_offset, plan.cells_bytes, step.cells.reference,
                 step.cells.pair};
  batch.scratch = {memory.workspace->scratch[stream].get(), plan.scratch_bytes,
                   step.scratch.reference, step.scratch.pair};
  return batch;
}

}  // namespace

int BatchOrder::pairs() const { return frames * std::popcount(renditions); }

int64_t BatchOrder::pixels() const { return pairs() * plan->groups[0].format.size.area(); }

// The only way from a metric to a stream. One exists only after the clear is on that stream.
class Pipeline::StreamLauncher final : public Launcher {
 public:
  StreamLauncher(Pipeline& pipeline, const BatchOrder& order, int stream, bool sampled)
      : pipeline_(pipeline),
        order_(order),
        index_(stream),
        stream_(*pipeline.streams_[stream]),
        sampled_(sampled) {
    const size_t bytes = order.frames * (order.plan->sums_bytes + order.plan->cells_bytes);
    status_ = stream_.Fill(order.memory->workspace->cleared[stream].get(), 0, bytes);
    for (int i = 0; sampled_ && i < kBareEvents; ++i)
      status_.Update(stream_.Record(*pipeline_.sample_events_[i]));
  }

  absl::Status Run(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      batch_ = ViewOf(order_, step, index_);
      if (batch_.frames > 0) step.stage->Enqueue(*this);
    }
    return status_;
  }

  const Batch& batch() const override { return batch_; }
  bool on_gpu() const override { return pipeline_.device_.backend() == Backend::kCuda; }
  int parallelism() const override { return pipeline_.device_.parallelism(); }

 private:
  void Launch(const KernelCall& call) override {
    if (!status_.ok()) return;
    status_ = stream_.Launch(call);
    pipeline_.observer_.OnLaunch(call.name);
    if (sampled_ && pipeline_.sample_kernels_.size() < kMostTimedKernels) {
      status_.Update(stream_.Record(
          *pipeline_.sample_events_[kBareEvents + pipeline_.sample_kernels_.size()]));
      pipeline_.sample_kernels_.push_back(call.name);
    }
  }

  Pipeline& pipeline_;
  const BatchOrder& order_;
  const int index_;
  Stream& stream_;
  const bool sampled_;
  Batch batch_{};
  absl::Status status_;
};

absl::StatusOr<std::unique_ptr<Pipeline>> Pipeline::Create(
    Device& device, Observer& observer, std::chrono::duration<double> sample_interval) {
  std::unique_ptr<Pipeline> pipeline(new Pipeline(device, observer, sample_interval));
  VMAFD_ASSIGN_OR_RETURN(pipeline->upload_stream_, device.CreateStream());
  for (auto& stream : pipeline->streams_) {
    VMAFD_ASSIGN_OR_RETURN(stream, device.CreateStream());
  }
  std::vector<std::unique_ptr<Event>*> plain = {&pipeline->converted_, &pipeline->fence_};
  std::vector<std::unique_ptr<Event>*> awaited = {&pipeline->latest_done_};
  for (Flight& flight : pipeline->flights_) {
    plain.insert(plain.end(), {&flight.upload_started, &flight.uploaded, &flight.started});
    awaited.push_back(&flight.done);
  }
  if (sample_interval.count() < 0) {
    pipeline->sample_due_ = Clock::time_point::max();
  } else {
    pipeline->sample_events_.resize(kBareEvents + kMostTimedKernels);
    for (auto& event : pipeline->sample_events_) plain.push_back(&event);
  }
  for (const bool for_host_wait : {false, true}) {
    for (std::unique_ptr<Event>* event : for_host_wait ? awaited : plain) {
      VMAFD_ASSIGN_OR_RETURN(*event, device.CreateEvent(for_host_wait));
    }
  }
  return pipeline;
}

absl::Status Pipeline::Submit(int ticket, const BatchOrder& order) {
  const int index = ticket % kStreams;
  Stream& stream = *streams_[index];
  Flight& flight = flights_[ticket];
  flight.report = {order.session_id, index, order.pairs(), order.pixels()};
  flight.trial = order.trial;
  flight.sampled = !order.trial && Clock::now() >= sample_due_.load();
  const bool alone = flight.sampled || flight.trial;
  VMAFD_RETURN_IF_ERROR(Upload(order, flight));
  // Uploads are in order, so this one's event covers the earlier frames that kernels read too.
  VMAFD_RETURN_IF_ERROR(stream.WaitFor(*flight.uploaded));
  if (alone) VMAFD_RETURN_IF_ERROR(BeginAlone(index));
  if (flight.sampled) {
    sample_due_ = Clock::time_point::max();
    sample_kernels_.clear();
    if (device_.backend() == Backend::kCuda) {
      const Plan& plan = *order.plan;
      const size_t steps = plan.checks.size() + plan.conversions.size() + plan.metrics.size();
      VMAFD_RETURN_IF_ERROR(stream.Delay(static_cast<int>(steps) * kSampleLeadMicroseconds));
    }
  }
  VMAFD_RETURN_IF_ERROR(stream.Record(*flight.started));
  flight.failure = RunKernels(order, index, flight.sampled);
  if (!absl::IsResourceExhausted(flight.failure)) VMAFD_RETURN_IF_ERROR(flight.failure);
  if (alone) VMAFD_RETURN_IF_ERROR(EndAlone(index));
  const size_t sums_bytes = order.plan->sums_bytes;
  VMAFD_RETURN_IF_ERROR(stream.Download(
      order.memory->host_sums.get() + order.first % order.plan->acceptance.window * sums_bytes,
      order.memory->workspace->cleared[index].get(), order.frames * sums_bytes));
  return stream.Record(*flight.done);
}

absl::Status Pipeline::Upload(const BatchOrder& order, Flight& flight) {
  const Plan& plan = *order.plan;
  const SessionMemory& memory = *order.memory;
  VMAFD_RETURN_IF_ERROR(upload_stream_->Record(*flight.upload_started));
  // Pictures that follow each other on both sides go in one copy.
  uint8_t* to = memory.device_constants.get();
  const uint8_t* from = memory.host_constants.get();
  size_t bytes = order.first == 0 ? plan.constants_bytes : 0;
  const auto flush = [&] {
    flight.report.uploaded_bytes += bytes;
    return bytes == 0 ? absl::OkStatus()
                      : upload_stream_->Upload(to, from, std::exchange(bytes, 0));
  };
  VMAFD_RETURN_IF_ERROR(flush());
  const uint32_t inputs = order.renditions << 1 | 1;
  const int frames = memory.in_place() ? 0 : order.frames;
  for (int64_t frame = order.first; frame < order.first + frames; ++frame) {
    uint8_t* device_slot = memory.device_slot(plan, frame);
    const uint8_t* host_slot = memory.host_slot(plan, frame);
    for (size_t input = 0; input < plan.acceptance.inputs.size(); ++input) {
      if ((inputs >> input & 1) == 0) continue;
      const InputTerms& terms = plan.acceptance.inputs[input];
      if (bytes == 0 || to + bytes != device_slot + terms.slot_offset ||
          from + bytes != host_slot + terms.slot_offset) {
        VMAFD_RETURN_IF_ERROR(flush());
        to = device_slot + terms.slot_offset;
        from = host_slot + terms.slot_offset;
      }
      bytes += Aligned(terms.frame_bytes);
    }
  }
  VMAFD_RETURN_IF_ERROR(flush());
  return upload_stream_->Record(*flight.uploaded);
}

absl::Status Pipeline::RunKernels(const BatchOrder& order, int stream, bool sampled) {
  const Plan& plan = *order.plan;
  StreamLauncher launcher(*this, order, stream, sampled);
  VMAFD_RETURN_IF_ERROR(launcher.Run(plan.checks));
  VMAFD_RETURN_IF_ERROR(launcher.Run(plan.conversions));
  if (plan.history > 0 && !plan.conversions.empty()) {
    // Earlier frames may have been converted on other streams. Each wait covers all before it.
    VMAFD_RETURN_IF_ERROR(streams_[stream]->WaitFor(*converted_));
    VMAFD_RETURN_IF_ERROR(streams_[stream]->Record(*converted_));
  }
  return launcher.Run(plan.metrics);
}

// Time between events includes other streams' work, so a batch that is timed runs alone.
absl::Status Pipeline::BeginAlone(int stream) {
  for (int other = 0; other < kStreams; ++other) {
    if (other == stream) continue;
    VMAFD_RETURN_IF_ERROR(streams_[other]->Record(*fence_));
    VMAFD_RETURN_IF_ERROR(streams_[stream]->WaitFor(*fence_));
  }
  return absl::OkStatus();
}

absl::Status Pipeline::EndAlone(int stream) {
  VMAFD_RETURN_IF_ERROR(streams_[stream]->Record(*fence_));
  for (int other = 0; other < kStreams; ++other) {
    if (other != stream) VMAFD_RETURN_IF_ERROR(streams_[other]->WaitFor(*fence_));
  }
  // The GPU fetches its commands over the link, so an upload would lengthen every kernel.
  return upload_stream_->WaitFor(*fence_);
}

absl::StatusOr<Pipeline::Result> Pipeline::Await(int ticket) {
  Flight& flight = flights_[ticket];
  VMAFD_RETURN_IF_ERROR(flight.done->Wait());
  VMAFD_ASSIGN_OR_RETURN(flight.report.link_seconds,
                         flight.uploaded->SecondsSince(*flight.upload_started));
  VMAFD_RETURN_IF_ERROR(MeasureBusyTime(flight));
  if (flight.sampled) VMAFD_RETURN_IF_ERROR(ReportSample(flight.report.pairs));
  if (!flight.trial) observer_.OnBatch(flight.report);
  return Result{flight.report, flight.failure};
}

absl::Status Pipeline::MeasureBusyTime(Flight& flight) {
  BatchReport& report = flight.report;
  VMAFD_ASSIGN_OR_RETURN(const double length, flight.done->SecondsSince(*flight.started));
  report.busy_seconds = length;
  const std::lock_guard lock(latest_mutex_);
  if (latest_report_) {
    VMAFD_ASSIGN_OR_RETURN(const double beyond, flight.done->SecondsSince(*latest_done_));
    if (!flight.trial) report.busy_seconds = std::max(std::min(beyond, length), 0.0);
    if (beyond <= 0) return absl::OkStatus();
    report.overlapped = beyond < length && latest_report_->session_id != report.session_id &&
                        latest_report_->stream != report.stream;
  }
  std::swap(latest_done_, flight.done);
  latest_report_ = report;
  return absl::OkStatus();
}

absl::Status Pipeline::ReportSample(int pairs) {
  const auto gap_before = [this](size_t event) {
    return sample_events_[event]->SecondsSince(*sample_events_[event - 1]);
  };
  VMAFD_ASSIGN_OR_RETURN(double overhead, gap_before(kBareEvents - 1));
  if (device_.backend() == Backend::kCuda) overhead += kGpuStartSeconds;
  double total = 0;
  for (size_t i = 0; i < sample_kernels_.size(); ++i) {
    VMAFD_ASSIGN_OR_RETURN(const double seconds, gap_before(kBareEvents + i));
    observer_.OnKernelTimed(sample_kernels_[i], std::max(seconds - overhead, 0.0), pairs);
    total += seconds;
  }
  // An interval of 0 asks for every batch that can be had.
  const double pause = sample_interval_.count() == 0
                           ? 0
                           : std::max(sample_interval_.count(), kSampleSpacing * total);
  sample_due_ = Clock::now() +
                std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(pause));
  return absl::OkStatus();
}

}  // namespace vmafd
