#include "client/job/realigned_feeder.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <thread>
#include <utility>

#include "base/status.h"
#include "client/job/follower.h"

namespace vmafd {
namespace {

std::string Frames(int count) { return absl::StrCat(count, count == 1 ? " frame" : " frames"); }

// One input, and the frames that have been read ahead.
struct Track {
  Input* input;
  std::deque<SourceFrame> ahead;
  NextThumbnails thumbnails;
  bool has_read_all = false;
  bool has_ended = false;
  // The frame that was sent last, and how many more times it stands in.
  SourceFrame shown;
  int repeats = 0;
  Follower follower;
  // For the next frame's record.
  std::vector<Remark> warnings;
  InputOutcome outcome;

  void Drop(size_t count) {
    for (; count > 0 && !ahead.empty(); --count) {
      ahead.pop_front();
      thumbnails.pop_front();
    }
  }
};

// One thread reads all inputs. While it waits for one pipe, the others' writers go on.
class RealignedFeeder {
 public:
  RealignedFeeder(std::span<Input> inputs, const FeedOptions& options, ScoreStream& stream,
                  FrameRecords& records, std::stop_token stop)
      : options_(options),
        reach_(inputs[0].realign_reach),
        stream_(stream),
        records_(records),
        stop_(std::move(stop)) {
    for (Input& input : inputs) tracks_.push_back({&input});
  }

  absl::Status Run() {
    for (; !tracks_[0].has_ended; ++frame_) {
      VMAFD_RETURN_IF_ERROR(ReadAhead(Follower::kNearReach + Follower::kVotes));
      for (int i = 1; i < std::ssize(tracks_); ++i) VMAFD_RETURN_IF_ERROR(Realign(i));
      if (frame_ == 0) VMAFD_RETURN_IF_ERROR(StartTogether());
      VMAFD_RETURN_IF_ERROR(EndWhatIsOver());
      // The reference goes last, since the renditions look at its thumbnail.
      for (int i = static_cast<int>(tracks_.size()) - 1; i >= 0; --i) {
        if (!tracks_[i].has_ended) VMAFD_RETURN_IF_ERROR(Send(i));
      }
    }
    return absl::OkStatus();
  }

  std::vector<InputOutcome> Outcomes() const {
    std::vector<InputOutcome> outcomes;
    for (const Track& track : tracks_) {
      outcomes.push_back(track.outcome);
      if (const CompressedReader* reader = track.input->reader.compressed())
        outcomes.back().faults = reader->faults();
    }
    return outcomes;
  }

 private:
  absl::Status ReadAhead(size_t frames) {
    for (size_t depth = 1; depth <= frames; ++depth) {
      for (Track& track : tracks_) {
        if (track.ahead.size() < depth && !track.has_read_all && !track.has_ended)
          VMAFD_RETURN_IF_ERROR(ReadOne(track));
      }
    }
    return absl::OkStatus();
  }

  // A stop and a frame that is cut short end the input, and are no failures.
  static absl::Status ReadOne(Track& track) {
    const absl::StatusOr<std::optional<VideoReader::Frame>> next = track.input->Next();
    absl::StatusOr<PictureBytes> picture = nullptr;
    if (!next.ok()) picture = next.status();
    if (next.value_or(std::nullopt)) picture = track.input->ReadPicture(**next);
    if (picture.value_or(nullptr) == nullptr) {
      track.has_read_all = true;
      if (absl::IsDataLoss(picture.status())) track.outcome.cut_short = picture.status();
      const bool is_end = absl::IsDataLoss(picture.status()) || absl::IsCancelled(picture.status());
      return is_end ? absl::OkStatus() : picture.status();
    }
    const VideoReader::Frame& frame = **next;
    track.ahead.push_back({frame.index, frame.time, *picture, frame.damaged, frame.changed});
    track.thumbnails.push_back(
        std::make_shared<Thumbnail>(MakeThumbnail(track.input->format, **picture)));
    return absl::OkStatus();
  }

  absl::Status Realign(int input) {
    const NextThumbnails& reference = tracks_[0].thumbnails;
    Track& own = tracks_[input];
    if (own.has_ended || own.repeats > 0 || reference.empty() || own.ahead.empty() ||
        !own.follower.HasDoubts(reference, own.thumbnails))
      return absl::OkStatus();
    VMAFD_RETURN_IF_ERROR(ReadAhead(reach_ + Follower::kVotes));
    const int offset = Follower::Search(reference, own.thumbnails, reach_);
    if (offset == 0) return absl::OkStatus();
    own.Drop(std::max(offset, 0));
    own.repeats = std::max(-offset, 0);
    const std::string what = offset > 0
                                 ? absl::StrCat(" has ", Frames(offset), " too many, left out")
                                 : absl::StrCat(" lacks ", Frames(-offset),
                                                frame_ == 0 ? ", so the clip starts later"
                                                            : ", so its last one stands in");
    own.warnings.push_back({warning::kRealigned, absl::StrCat("realigned: at frame ", frame_, ", ",
                                                              own.input->name(), what)});
    stream_.ReportAlignment({input - 1, own.follower.is_lost(), /*slipped=*/frame_ > 0});
    return absl::OkStatus();
  }

  // At the start no rendition has a picture to repeat.
  absl::Status StartTogether() {
    const int latest = std::ranges::max_element(tracks_, {}, &Track::repeats)->repeats;
    VMAFD_RETURN_IF_ERROR(ReadAhead(latest + 1));
    for (Track& track : tracks_) track.Drop(latest - std::exchange(track.repeats, 0));
    return absl::OkStatus();
  }

  absl::Status EndWhatIsOver() {
    const auto has_frame = [](const Track& track) {
      return !track.has_ended && (track.repeats > 0 || !track.ahead.empty());
    };
    const bool is_cut_off =
        stop_.stop_requested() || (options_.frame_limit > 0 && frame_ == options_.frame_limit);
    const bool all_end = is_cut_off || !has_frame(tracks_[0]) ||
                         std::ranges::none_of(std::span(tracks_).subspan(1), has_frame);
    for (int i = 0; i < std::ssize(tracks_); ++i) {
      Track& track = tracks_[i];
      if (track.has_ended || (!all_end && has_frame(track))) continue;
      if (frame_ == 0) {
        if (stop_.stop_requested())
          return absl::CancelledError("interrupted before the first frame");
        if (has_frame(track)) continue;
        VMAFD_RETURN_IF_ERROR(track.outcome.cut_short);
        return HasNoFrames(*track.input);
      }
      // One more shows that this input is the longer. A cut further on harms no score.
      track.outcome.frames = frame_ + (has_frame(track) && !is_cut_off ? 1 : 0);
      if (has_frame(track) || is_cut_off) track.outcome.cut_short = absl::OkStatus();
      track.has_ended = true;
      records_.End(i);
      VMAFD_RETURN_IF_ERROR(stream_.End(i, frame_));
    }
    return absl::OkStatus();
  }

  absl::Status Send(int input) {
    Track& own = tracks_[input];
    if (own.repeats > 0) {
      --own.repeats;
    } else {
      if (input > 0) Follow(input);
      own.shown = own.ahead.front();
      own.Drop(1);
    }
    VMAFD_ASSIGN_OR_RETURN(const std::optional<std::span<uint8_t>> slot,
                           stream_.Borrow(input, frame_));
    if (slot) std::copy_n(own.shown.picture->begin(), slot->size(), slot->begin());
    // It gets no thumbnail, so nothing else judges the alignment, and a digest like no other's.
    FrameRecord record = {own.shown, nullptr, static_cast<size_t>(input),
                          std::exchange(own.warnings, {})};
    if (!options_.records_picture || !options_.records_picture(frame_))
      record.source.picture = nullptr;
    records_.Add(input, frame_, std::move(record));
    if (options_.on_recorded) options_.on_recorded(frame_);
    return stream_.Submit(input, frame_);
  }

  void Follow(int input) {
    Track& own = tracks_[input];
    const bool was_lost = own.follower.is_lost();
    own.follower.Note(*tracks_[0].thumbnails.front(), *own.thumbnails.front());
    if (own.follower.is_lost() == was_lost) return;
    const std::string what = was_lost ? " is in step again"
                                      : absl::StrCat(" matches no frame of the reference within ",
                                                     reach_, ", and is paired as it comes");
    own.warnings.push_back({warning::kAlignment, absl::StrCat("alignment: by frame ", frame_, ", ",
                                                              own.input->name(), what)});
    stream_.ReportAlignment({input - 1, !was_lost});
  }

  const FeedOptions& options_;
  const int reach_;
  ScoreStream& stream_;
  FrameRecords& records_;
  const std::stop_token stop_;
  std::vector<Track> tracks_;
  // The next to be sent.
  int64_t frame_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<InputOutcome>> FeedRealigned(std::span<Input> inputs,
                                                        const FeedOptions& options,
                                                        ScoreStream& stream, FrameRecords& records,
                                                        std::stop_source& stop) {
  RealignedFeeder feeder(inputs, options, stream, records, stop.get_token());
  std::jthread thread([&] {
    if (const absl::Status status = feeder.Run(); !status.ok()) stream.Cancel(status);
  });
  const absl::Status status = stream.Wait().status();
  stop.request_stop();
  thread.join();
  VMAFD_RETURN_IF_ERROR(status);
  return feeder.Outcomes();
}

}  // namespace vmafd
