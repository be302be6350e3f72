// Pictures that the CPU's kernels read in their owner's memory, instead of in a session's ring.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/plan.h"

namespace vmafd {

// A loan stands for a place in the ring, and may change only when that place may be written.
class Loans {
 public:
  explicit Loans(const Plan& plan);

  void Add(int input, int64_t frame, std::shared_ptr<const uint8_t> picture);
  // Gives back the frame's pictures, which no kernel will read again.
  void Return(int64_t frame);
  LoanTable table() const { return {loans_.data(), inputs_}; }

 private:
  size_t FirstOf(int64_t frame) const { return frame % slots_ * inputs_; }

  const int slots_;
  const int inputs_;
  // Both for each slot and input.
  std::vector<Loan> loans_;
  std::vector<std::shared_ptr<const uint8_t>> owners_;
};

}  // namespace vmafd
