#include "client/libvmaf/early_pictures.h"

#include <cerrno>
#include <future>
#include <string>

#include "client/libvmaf/failure.h"
#include "client/libvmaf/pictures.h"

namespace vmafd::libvmaf {
namespace {

constexpr size_t kMostBytes = size_t{2} << 30;
// H.264 and HEVC reorder at most this many pictures.
constexpr size_t kPairsBeforeTheStart = 16;

}  // namespace

void EarlyPictures::Hold(unsigned index, const std::array<VmafPicture, 2>& pictures,
                         const std::array<size_t, 2>& bytes) {
  if (bytes_ + bytes[0] + bytes[1] > kMostBytes)
    throw Failure(ENOMEM, "2 GiB of pictures wait for an index below " + std::to_string(index));
  Pair& pair =
      pairs_.emplace(index, Pair{std::vector<uint8_t>(bytes[0]), std::vector<uint8_t>(bytes[1])})
          .first->second;
  bytes_ += bytes[0] + bytes[1];
  const std::array<std::future<void>, 2> copies = {Consume(pictures[1], pair[1]),
                                                   Consume(pictures[0], pair[0])};
  for (const std::future<void>& copy : copies) {
    if (copy.valid()) copy.wait();
  }
}

const EarlyPictures::Pair* EarlyPictures::Find(int64_t index) const {
  const auto held = pairs_.find(index);
  return held == pairs_.end() ? nullptr : &held->second;
}

void EarlyPictures::Drop(int64_t index) {
  for (const std::vector<uint8_t>& picture : pairs_.at(index)) bytes_ -= picture.size();
  pairs_.erase(index);
}

bool EarlyPictures::ShowTheStart() const {
  return pairs_.size() >= kPairsBeforeTheStart || bytes_ >= kMostBytes / 2;
}

}  // namespace vmafd::libvmaf
