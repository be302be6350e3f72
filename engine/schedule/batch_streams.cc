#include "engine/schedule/batch_streams.h"

#include <utility>

#include "base/status.h"

namespace vmafd {

absl::StatusOr<std::unique_ptr<BatchStreams>> BatchStreams::Create(Device& device,
                                                                   Observer& observer,
                                                                   Seconds sample_interval,
                                                                   const TimeSource& now) {
  std::unique_ptr<BatchStreams> made(new BatchStreams(device, observer));
  VMAFD_ASSIGN_OR_RETURN(made->upload_stream_, device.CreateStream());
  made->uploads_.emplace(*made->upload_stream_);
  for (std::unique_ptr<Stream>& stream : made->streams_) {
    VMAFD_ASSIGN_OR_RETURN(stream, device.CreateStream());
  }
  for (Slot& slot : made->slots_) {
    for (std::unique_ptr<Event>* event : {&slot.upload_started, &slot.uploaded, &slot.started}) {
      VMAFD_ASSIGN_OR_RETURN(*event, device.CreateEvent(/*for_host_wait=*/false));
    }
    VMAFD_ASSIGN_OR_RETURN(slot.done, device.CreateEvent(/*for_host_wait=*/true));
  }
  VMAFD_ASSIGN_OR_RETURN(made->converted_, device.CreateEvent(/*for_host_wait=*/false));
  VMAFD_ASSIGN_OR_RETURN(made->fence_, device.CreateEvent(/*for_host_wait=*/false));
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Event> spare, device.CreateEvent(/*for_host_wait=*/true));
  made->busy_meter_.emplace(std::move(spare));
  VMAFD_ASSIGN_OR_RETURN(made->profiler_,
                         KernelProfiler::Create(device, observer, sample_interval, now));
  return made;
}

absl::Status BatchStreams::Enqueue(int slot_index, const BatchOrder& order,
                                   const Workspace::Buffers& workspace) {
  const Plan& plan = *order.resources->plan;
  const int index = slot_index % kStreams;
  Stream& stream = *streams_[index];
  Slot& slot = slots_[slot_index];
  slot.report = {order.session_id, index, order.pairs(), order.pixels()};
  slot.trial = order.trial;
  // A sample's events would lengthen a batch that is timed as a whole.
  slot.sampled = !order.trial && profiler_->StartSample();
  const bool alone = order.trial || slot.sampled;

  VMAFD_RETURN_IF_ERROR(Upload(order, slot));
  // Uploads are in order, so this one's event covers the earlier frames that kernels read too.
  VMAFD_RETURN_IF_ERROR(stream.WaitFor(*slot.uploaded));
  if (alone) VMAFD_RETURN_IF_ERROR(WaitForOtherStreams(stream));
  if (slot.sampled) {
    const size_t steps = plan.checks.size() + plan.conversions.size() + plan.metrics.size();
    VMAFD_RETURN_IF_ERROR(profiler_->LeaveTimeToQueue(stream, steps));
  }
  VMAFD_RETURN_IF_ERROR(stream.Record(*slot.started));
  uint8_t* const sums = workspace.cleared[index].get();
  VMAFD_RETURN_IF_ERROR(
      RunKernels(order, {device_, stream, sums, workspace.scratch[index].get()}, slot.sampled));
  // The GPU fetches its commands over the link, so an upload would lengthen every kernel a little.
  if (alone) VMAFD_RETURN_IF_ERROR(HoldOtherStreams(stream));
  VMAFD_RETURN_IF_ERROR(stream.Download(order.resources->sums_of(order.frames.first), sums,
                                        order.frames.count * plan.sums_bytes));
  return stream.Record(*slot.done);
}

absl::Status BatchStreams::Upload(const BatchOrder& order, Slot& slot) {
  SessionResources& resources = *order.resources;
  VMAFD_RETURN_IF_ERROR(upload_stream_->Record(*slot.upload_started));
  const size_t bytes_before = uploads_->total_bytes();
  if (order.frames.first == 0) {
    uploads_->Add(resources.memory.device_constants.get(), resources.memory.host_constants.get(),
                  resources.plan->constants_bytes, resources.memory.device_constants.get());
  }
  absl::Status status = resources.pictures.Stage(order.frames, order.renditions, *uploads_);
  // Also after a failure, so that no copy of this session's is left for the next batch.
  status.Update(uploads_->Flush());
  VMAFD_RETURN_IF_ERROR(status);
  slot.report.uploaded_bytes = uploads_->total_bytes() - bytes_before;
  return upload_stream_->Record(*slot.uploaded);
}

absl::Status BatchStreams::RunKernels(const BatchOrder& order, const BatchLauncher::Place& place,
                                      bool sampled) {
  const Plan& plan = *order.resources->plan;
  BatchLauncher launcher(order, place, observer_, sampled ? profiler_.get() : nullptr);
  VMAFD_RETURN_IF_ERROR(launcher.Run(plan.checks));
  VMAFD_RETURN_IF_ERROR(launcher.Run(plan.conversions));
  if (plan.history > 0 && !plan.conversions.empty()) {
    // Earlier frames may have been converted on other streams. Each wait covers all before it.
    VMAFD_RETURN_IF_ERROR(place.stream.WaitFor(*converted_));
    VMAFD_RETURN_IF_ERROR(place.stream.Record(*converted_));
  }
  return launcher.Run(plan.metrics);
}

absl::Status BatchStreams::WaitForOtherStreams(Stream& stream) {
  for (const std::unique_ptr<Stream>& other : streams_) {
    if (other.get() == &stream) continue;
    VMAFD_RETURN_IF_ERROR(other->Record(*fence_));
    VMAFD_RETURN_IF_ERROR(stream.WaitFor(*fence_));
  }
  return absl::OkStatus();
}

absl::Status BatchStreams::HoldOtherStreams(Stream& stream) {
  VMAFD_RETURN_IF_ERROR(stream.Record(*fence_));
  for (const std::unique_ptr<Stream>& other : streams_) {
    if (other.get() != &stream) VMAFD_RETURN_IF_ERROR(other->WaitFor(*fence_));
  }
  return upload_stream_->WaitFor(*fence_);
}

absl::StatusOr<BatchTimes> BatchStreams::Await(int slot_index) {
  Slot& slot = slots_[slot_index];
  BatchReport& report = slot.report;
  VMAFD_RETURN_IF_ERROR(slot.done->Wait());
  VMAFD_ASSIGN_OR_RETURN(report.link_seconds, slot.uploaded->SecondsSince(*slot.upload_started));
  VMAFD_ASSIGN_OR_RETURN(const double elapsed, slot.done->SecondsSince(*slot.started));
  VMAFD_RETURN_IF_ERROR(busy_meter_->Measure(elapsed, slot.done, report));
  if (std::exchange(slot.sampled, false)) VMAFD_RETURN_IF_ERROR(profiler_->Report(report.pairs));
  if (!slot.trial) observer_.OnBatch(report);
  return BatchTimes{elapsed, report.busy_seconds, report.link_seconds};
}

absl::Status BatchStreams::Abandon(int slot) {
  VMAFD_RETURN_IF_ERROR(upload_stream_->Drain());
  VMAFD_RETURN_IF_ERROR(streams_[slot % kStreams]->Drain());
  if (std::exchange(slots_[slot].sampled, false)) profiler_->Discard();
  return absl::OkStatus();
}

}  // namespace vmafd
