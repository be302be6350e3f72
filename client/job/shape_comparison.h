// The part of comparison.h that asks whether two inputs show the same part of the same picture.
#pragma once

#include "client/job/input.h"
#include "client/job/thumbnail.h"

namespace vmafd {

// Warns where scaling one input to the other's size would stretch it.
void CompareShapes(const Input& reference, const Input& distorted, Remarks& remarks);
// Whether it gives no such warning.
bool ShapesAgree(const Input& reference, const Input& distorted);

// Tells by their first frames whether two inputs that are turned differently, and yet agree in
// shape, match better as they are stored. The inputs must outlive it.
class TurnCheck {
 public:
  TurnCheck(const Input& reference, const Input& distorted);

  void Add(const Thumbnail& reference, const Thumbnail& distorted);
  bool has_seen_enough() const { return frames_ == kFrames; }
  std::optional<Remark> Verdict() const;

 private:
  static constexpr int kFrames = 8;

  const Input& reference_;
  const Input& distorted_;
  int frames_;
  double error_as_scored_ = 0;
  double error_as_stored_ = 0;
};

}  // namespace vmafd
