#include "engine/keep/kept_reference.h"

#include <algorithm>
#include <utility>

#include "base/mutex.h"
#include "base/status.h"

namespace vmafd {
namespace {

class KeptSource final : public FrameSource {
 public:
  // `listener` may be null.
  KeptSource(std::vector<KeptPictures::Frame> frames, int window, KeptReference::Listener listener)
      : frames_(std::move(frames)), listener_(std::move(listener)), window_end_(window) {}

  void Start(std::unique_ptr<FrameFeed> feed) override {
    const MutexLock lock(mutex_);
    feed_ = std::move(feed);
    CommitWhatFits();
  }

  void OnRoom(int64_t window_end) override {
    const MutexLock lock(mutex_);
    window_end_ = window_end;
    CommitWhatFits();
  }

  absl::Status Stage(FrameSpan frames, Uploads&, std::span<DevicePicture> pictures) override {
    DecodingProgress progress;
    for (int i = 0; i < frames.count; ++i) {
      const auto& [run, place] = frames_[frames.first + i];
      pictures[i] = run->pictures.get() + place * run->frame_step();
      if (listener_) progress.pictures.emplace_back(run->notes[place]).frame = frames.first + i;
    }
    if (listener_) listener_(std::move(progress));
    return absl::OkStatus();
  }

 private:
  // A call fails only once the session has.
  void CommitWhatFits() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (feed_ == nullptr) return;
    const int64_t count = std::ssize(frames_);
    while (committed_ < std::min(count, window_end_)) feed_->Commit(committed_++).IgnoreError();
    if (committed_ == count || !feed_->Needs(committed_))
      std::exchange(feed_, nullptr)->End(count, [] {}).IgnoreError();
  }

  const std::vector<KeptPictures::Frame> frames_;
  const KeptReference::Listener listener_;
  Mutex mutex_;
  // From the start to the end.
  std::unique_ptr<FrameFeed> feed_ ABSL_GUARDED_BY(mutex_);
  int64_t window_end_ ABSL_GUARDED_BY(mutex_);
  int64_t committed_ ABSL_GUARDED_BY(mutex_) = 0;
};

// A frame is published once it is scored, for then it has surely arrived.
class KeepingSource final : public FrameSource {
 public:
  // `run` is null if there was no room.
  KeepingSource(KeptPictures& store, std::shared_ptr<KeptRun> run, int64_t count, int window,
                std::unique_ptr<FrameSource> usual)
      : store_(store),
        run_(std::move(run)),
        count_(count),
        window_(window),
        usual_(std::move(usual)) {}

  void Start(std::unique_ptr<FrameFeed> feed) override { usual_->Start(std::move(feed)); }
  uint8_t* place(int64_t frame) override { return usual_->place(frame); }
  void ReleaseBelow(int64_t frame) override { usual_->ReleaseBelow(frame); }

  void OnRoom(int64_t window_end) override {
    const int64_t scored = window_end - window_;
    if (run_ != nullptr && scored > published_)
      store_.Publish(*run_, std::exchange(published_, scored), scored);
    usual_->OnRoom(window_end);
  }

  absl::Status Stage(FrameSpan frames, Uploads& uploads,
                     std::span<DevicePicture> pictures) override {
    if (frames.end() > count_) return Invalid("the reference has more frames than hashes");
    return usual_->Stage(frames, uploads, pictures);
  }

 private:
  KeptPictures& store_;
  const std::shared_ptr<KeptRun> run_;
  const int64_t count_;
  const int window_;
  int64_t published_ = 0;
  const std::unique_ptr<FrameSource> usual_;
};

}  // namespace

KeptReference::KeptReference(KeptPictures& store, Request& request, std::string principal,
                             size_t principals_limit, Listener listener)
    : store_(store),
      hashes_(request.reference_hashes),
      principal_(std::move(principal)),
      principals_limit_(principals_limit),
      listener_(std::move(listener)) {
  for (Coding& coding : request.codings) {
    if (coding.input != 0) continue;
    coding.frame_limit = std::ssize(hashes_);
    notes_ = coding.thumbnails ? PictureShape::kWithThumbnails : PictureShape::kPlain;
  }
}

KeptReference::Listener KeptReference::listener_of_decoders() const {
  return [filling = filling_, listener = listener_](DecodingProgress progress) {
    if (progress.input == 0 && *filling != nullptr) {
      for (const PictureNote& note : progress.pictures) (*filling)->notes[note.frame] = note;
    }
    listener(std::move(progress));
  };
}

absl::StatusOr<SourceNeeds> KeptReference::NeedsFor(const SourceInput& input) const {
  VMAFD_ASSIGN_OR_RETURN(const SourceNeeds usual, usual_->NeedsFor(input));
  found_ = store_.Find(principal_, hashes_, {input.format, input.picture_bytes, notes_});
  // The client's slots are the same for a hit as for a miss.
  return is_hit() ? SourceNeeds{.client_slot = usual.client_slot, .host_ring = usual.host_ring}
                  : usual;
}

absl::StatusOr<std::unique_ptr<FrameSource>> KeptReference::Create(
    const SourceInput& input, const SourceMemory& memory) const {
  store_.CountSession(is_hit());
  if (is_hit()) {
    return std::make_unique<KeptSource>(found_, input.window,
                                        notes_ != PictureShape::kNone ? listener_ : nullptr);
  }
  std::shared_ptr<KeptRun>& run = *filling_;
  if (input.picture_bytes > 0) {
    run = store_.Begin(principal_, principals_limit_, hashes_,
                       {input.format, input.picture_bytes, notes_});
  }
  const int count = static_cast<int>(hashes_.size());
  SourceMemory into = memory;
  if (run != nullptr) into.device = {run->pictures.get(), 0, run->frame_step(), count};
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<FrameSource> usual, usual_->Create(input, into));
  return std::make_unique<KeepingSource>(store_, run, count, input.window, std::move(usual));
}

}  // namespace vmafd
