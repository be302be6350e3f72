#include "engine/loans.h"

namespace vmafd {

Loans::Loans(const Plan& plan)
    : slots_(plan.device_slots()), inputs_(static_cast<int>(plan.acceptance.inputs.size())) {
  for (int slot = 0; slot < slots_; ++slot) {
    // An input without bytes has the offset of the next one, so it must match none.
    for (const InputTerms& terms : plan.acceptance.inputs)
      loans_.push_back({terms.frame_bytes > 0 ? terms.slot_offset : SIZE_MAX, nullptr});
  }
  owners_.resize(loans_.size());
}

void Loans::Add(int input, int64_t frame, std::shared_ptr<const uint8_t> picture) {
  loans_[FirstOf(frame) + input].picture = picture.get();
  owners_[FirstOf(frame) + input] = std::move(picture);
}

void Loans::Return(int64_t frame) {
  for (int input = 0; input < inputs_; ++input) Add(input, frame, nullptr);
}

}  // namespace vmafd
