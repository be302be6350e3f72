// Sessions that score the textured pair as fast as they can, and check every score.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "client/client.h"
#include "tests/bench/textured.h"
#include "tests/support/scoring.h"

namespace vmafd::bench {

using Clock = std::chrono::steady_clock;

inline double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

inline constexpr Size k1080p = {1920, 1080};
inline constexpr Size k2160p = {3840, 2160};

// What sessions tell whoever times them. It may lie in memory that processes share.
struct Tally {
  // The sessions that have filled their ring once.
  std::atomic<int> running = 0;
  std::atomic<int64_t> pairs = 0;
  std::atomic<bool> stop = false;

  // Waits for that many sessions, and lets them settle.
  void AwaitSessions(int sessions) const;
  // Pairs a second over the next `seconds`.
  double Rate(double seconds) const;
};

// What is scored, and on which pair.
struct Work {
  // Model scores alone. Empty for none.
  std::string model = kDefaultModel;
  std::vector<FeatureRequest> features;
  Pair pair = Pair::kTextured;
  // Of the model, each under a name of its own.
  int copies = 1;
};

class Load {
 public:
  // With `copy`, each frame is copied into its slot. Else the slots keep their first frames.
  Load(const Format& reference, const std::vector<Size>& renditions, bool copy,
       const Work& work = {});
  explicit Load(const Format& format, bool copy = false) : Load(format, {format.size}, copy) {}
  Load(Size size, const Work& work) : Load({size}, {size}, false, work) {}

  const Request& request() const { return request_; }
  void set_live_frame_rate(double rate) { request_.live_frame_rate = rate; }

  // One session, until the tally says stop or for `frames`. The hooks may be null.
  struct Hooks {
    // Ahead of the frame's first byte, and of the submission of its last.
    std::function<void(int64_t frame)> before_frame;
    std::function<void(int64_t frame)> before_last_submit;
    ScoreCallback on_scores;
    // Makes a whole window of frames complete at once, so that every batch is full.
    bool in_bursts;
  };
  void Run(Client& client, Tally& tally, int64_t frames = INT64_MAX, const Hooks& hooks = {}) const;

 private:
  Request request_;
  // They repeat after period_ frames.
  std::vector<test::Clip> inputs_;
  int period_;
  // The first frame with all its history. The scores repeat from there.
  int settled_;
  // From the CPU back end, for one period and a frame beyond that.
  std::vector<test::Series> expected_;
  bool copy_;
};

// Sessions on threads, which run until this is destroyed.
class Crowd {
 public:
  Crowd(Client& client, const Load& load, int sessions);
  ~Crowd() { tally.stop = true; }

  Tally tally;

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace vmafd::bench
