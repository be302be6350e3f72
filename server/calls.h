// The ScoreStream calls that are under way.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/mutex.h"
#include "server/principals.h"
#include "vmafd/v1/vmafd.pb.h"

namespace vmafd {

struct Timeouts {
  std::chrono::milliseconds opening;
  // For a client to complete a frame while the daemon has none to score, or to take a message.
  std::chrono::milliseconds idle;
};

// Thread-safe.
class Call {
 public:
  virtual ~Call() = default;

  // Ends the call if its client has taken too long.
  virtual void Enforce(const Timeouts& timeouts) = 0;
  virtual void Fail(const absl::Status& cause) = 0;
  // It never changes.
  virtual const Principal& principal() const = 0;
  // Nothing unless it has a session that is scoring.
  virtual std::optional<v1::ListSessionsResponse::Session> Describe() = 0;
};

// Thread-safe.
class Calls {
 public:
  Calls(int max_sessions, int max_connections);

  size_t max_calls() const { return max_calls_; }

  // Fails past a limit, and after Close. `peer` names the call's connection.
  absl::Status Add(const std::shared_ptr<Call>& call, const std::string& peer);
  void Remove(Call* call, const std::string& peer);
  std::vector<std::shared_ptr<Call>> All() const;

  void Close();
  void AwaitNone(std::chrono::milliseconds longest);

 private:
  const size_t max_calls_;
  const size_t max_connections_;
  mutable Mutex mutex_;
  CondVar removed_;
  std::map<std::string, std::vector<std::shared_ptr<Call>>> by_peer_ ABSL_GUARDED_BY(mutex_);
  size_t count_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace vmafd
