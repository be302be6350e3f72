#include "media/pipe.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/status.h"

namespace vmafd {
namespace {

// A pipe that is silent for less than this is only slower than the others.
constexpr auto kSilenceBeforeBuffering = std::chrono::milliseconds(50);
constexpr auto kTick = std::chrono::milliseconds(10);
constexpr size_t kPieceBytes = size_t{1} << 20;

// At its end too. A FIFO that has had no writer is not ready, though a read would give 0.
bool IsReady(const UniqueFd& file) {
  pollfd ready = {file.get(), POLLIN};
  return poll(&ready, 1, 0) > 0;
}

// OK if the read may be tried again.
absl::Status FailureOfRead() {
  if (errno == EINTR || errno == EAGAIN) return absl::OkStatus();
  return absl::DataLossError(absl::ErrnoToStatus(errno, "it cannot be read").message());
}

absl::Status Stopped() { return absl::CancelledError("its reading was stopped"); }

}  // namespace

std::shared_ptr<Pipe> PipeGroup::Add(UniqueFd file, std::string name) {
  auto pipe = std::make_shared<Pipe>(shared_from_this(), std::move(file), std::move(name));
  const MutexLock lock(mutex_);
  pipes_.push_back(pipe);
  return pipe;
}

std::vector<std::shared_ptr<Pipe>> PipeGroup::Others(const Pipe& pipe) const {
  std::vector<std::shared_ptr<Pipe>> others;
  const MutexLock lock(mutex_);
  for (const std::weak_ptr<Pipe>& known : pipes_) {
    if (std::shared_ptr<Pipe> other = known.lock(); other != nullptr && other.get() != &pipe)
      others.push_back(std::move(other));
  }
  return others;
}

absl::StatusOr<size_t> Pipe::ReadSome(std::span<uint8_t> out, const std::stop_token& stop) {
  if (stop.stop_requested()) return Stopped();
  const MutexLock lock(mutex_);
  if (!buffer_.empty()) {
    const size_t count =
        buffer_.front().copy(reinterpret_cast<char*>(out.data()), out.size(), bytes_taken_);
    bytes_taken_ += count;
    if (bytes_taken_ == buffer_.front().size()) {
      buffer_.pop_front();
      bytes_taken_ = 0;
    }
    buffered_bytes_ -= count;
    group_->buffered_bytes_ -= count;
    return count;
  }
  VMAFD_RETURN_IF_ERROR(failure_);
  if (has_ended_) return 0;
  is_being_read_ = true;
  absl::Status status;
  ssize_t got = -1;
  {
    const MutexUnlock unlock(mutex_);
    while (got < 0 && status.ok() && (status = AwaitBytes(stop)).ok()) {
      got = read(file_.get(), out.data(), out.size());
      if (got < 0) status = FailureOfRead();
    }
  }
  is_being_read_ = false;
  if (!absl::IsCancelled(status)) failure_ = status;
  VMAFD_RETURN_IF_ERROR(status);
  return got;
}

absl::Status Pipe::AwaitBytes(const std::stop_token& stop) {
  if (IsReady(file_)) return absl::OkStatus();
  const PipeLimits& limits = group_->limits_;
  Clock::duration waited{};
  Clock::duration waited_with_full_buffer{};
  for (Clock::time_point last = Clock::now(); !stop.stop_requested();) {
    const bool is_silent = waited >= kSilenceBeforeBuffering;
    std::vector<std::shared_ptr<Pipe>> others = group_->Others(*this);
    std::erase_if(others, [&](const auto& other) { return !other->ShouldBuffer(is_silent); });
    const bool is_full = group_->buffered_bytes_ >= limits.buffer_bytes;
    std::vector<pollfd> watched = {{file_.get(), POLLIN}};
    for (size_t i = 0; i < others.size() && !is_full; ++i)
      watched.push_back({others[i]->file_.get(), POLLIN});
    poll(watched.data(), watched.size(), kTick.count());
    if (watched[0].revents != 0) return absl::OkStatus();
    for (size_t i = 1; i < watched.size(); ++i) {
      if (watched[i].revents != 0) others[i - 1]->Buffer(is_silent);
    }

    // Time in which this process was stopped does not count.
    const Clock::time_point now = Clock::now();
    const auto step = std::min<Clock::duration>(now - std::exchange(last, now), 10 * kTick);
    waited += step;
    const auto held_up = is_full && limits.buffer_bytes > 0
                             ? std::ranges::find_if(others, &Pipe::MayHoldUpItsWriter)
                             : others.end();
    const bool has_stalled = limits.stall_time && waited >= *limits.stall_time;
    if (held_up != others.end()) {
      waited_with_full_buffer += step;
      if (has_stalled || waited_with_full_buffer >= limits.stall_time_with_full_buffer())
        return BufferIsTooSmall(**held_up);
    } else if (has_stalled) {
      return absl::DataLossError(
          absl::StrCat("it has given nothing for ", limits.stall_time->count(), " s"));
    }
  }
  return Stopped();
}

bool Pipe::ShouldBuffer(bool another_is_silent) const {
  const MutexLock lock(mutex_);
  // A lag that is known needs no new proof, or every frame would wait for one.
  return !is_being_read_ && !has_ended_ && failure_.ok() &&
         (another_is_silent || buffered_bytes_ < known_lag_bytes_);
}

void Pipe::Buffer(bool another_is_silent) {
  const MutexLock lock(mutex_);
  if (is_being_read_ || !IsReady(file_)) return;
  std::array<char, 65536> block;
  const ssize_t got = read(file_.get(), block.data(), block.size());
  if (got < 0) failure_.Update(FailureOfRead());
  has_ended_ |= got == 0;
  if (got <= 0) return;
  if (buffer_.empty() || buffer_.back().size() + got > kPieceBytes)
    buffer_.emplace_back().reserve(kPieceBytes);
  buffer_.back().append(block.data(), got);
  buffered_bytes_ += got;
  group_->buffered_bytes_ += got;
  // An encoder's lag varies a little.
  if (another_is_silent)
    known_lag_bytes_ = std::max(known_lag_bytes_, buffered_bytes_ + buffered_bytes_ / 4);
}

bool Pipe::MayHoldUpItsWriter() const {
  pollfd ready = {file_.get(), POLLIN};
  return poll(&ready, 1, 0) > 0 && (ready.revents & POLLHUP) == 0;
}

absl::Status Pipe::BufferIsTooSmall(const Pipe& held_up) const {
  const PipeLimits& limits = group_->limits_;
  return absl::ResourceExhaustedError(absl::StrCat(
      "it has given nothing for ", limits.stall_time_with_full_buffer().count(), " s, while ",
      held_up.name_, " is ahead by the whole buffer of ", limits.buffer_bytes >> 20,
      " MiB. If one program feeds both, raise --pipe_buffer_mib or shorten its lookahead; if not, "
      "give --pipe_buffer_mib 0"));
}

void Pipe::Unread(std::string bytes) {
  const MutexLock lock(mutex_);
  if (bytes.empty()) return;
  if (!buffer_.empty()) buffer_.front().erase(0, std::exchange(bytes_taken_, 0));
  buffered_bytes_ += bytes.size();
  group_->buffered_bytes_ += bytes.size();
  buffer_.push_front(std::move(bytes));
}

absl::Status Pipe::failure() const {
  const MutexLock lock(mutex_);
  return failure_;
}

}  // namespace vmafd
