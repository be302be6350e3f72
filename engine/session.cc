#include "engine/session.h"

#include <utility>

namespace vmafd {
namespace {

// The handle keeps the feed's source alive only until the session's outcome, so there is no cycle.
class InputFeed final : public FrameFeed {
 public:
  InputFeed(Scheduler& scheduler, Scheduler::Handle session, int input)
      : scheduler_(scheduler), session_(std::move(session)), input_(input) {}

  bool Needs(int64_t frame) override {
    return scheduler_.Place(session_, input_, frame).value_or(Placement::kNow) != Placement::kNever;
  }
  absl::Status Commit(int64_t frame) override { return scheduler_.Commit(session_, input_, frame); }
  absl::Status End(int64_t frame_count, absl::FunctionRef<void()> announce) override {
    return scheduler_.End(session_, input_, frame_count, announce);
  }
  void Fail(const absl::Status& cause) override { scheduler_.Cancel(session_, cause); }

 private:
  Scheduler& scheduler_;
  const Scheduler::Handle session_;
  const int input_;
};

}  // namespace

Session::Session(Scheduler& scheduler, Scheduler::Handle handle,
                 std::shared_ptr<SessionResources> resources, Acceptance acceptance)
    : scheduler_(scheduler),
      handle_(std::move(handle)),
      resources_(std::move(resources)),
      acceptance_(std::move(acceptance)) {
  for (int input = 0; input < resources_->plan->input_count(); ++input)
    source(input).Start(std::make_unique<InputFeed>(scheduler_, handle_, input));
}

Session::~Session() { Cancel(absl::CancelledError("the session was closed before its end")); }

absl::StatusOr<Placement> Session::Place(int input, int64_t frame) const {
  return scheduler_.Place(handle_, input, frame);
}

absl::Status Session::Commit(int input, int64_t frame) {
  return scheduler_.Commit(handle_, input, frame);
}

absl::Status Session::End(int input, int64_t frame_count) {
  return scheduler_.End(handle_, input, frame_count);
}

bool Session::busy() const { return scheduler_.Busy(handle_); }

void Session::Cancel(const absl::Status& cause) { scheduler_.Cancel(handle_, cause); }

}  // namespace vmafd
