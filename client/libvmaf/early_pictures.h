// Holds the pairs of pictures that come before their turn, since a session takes them in order.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "libvmaf/picture.h"

namespace vmafd::libvmaf {

class EarlyPictures {
 public:
  // The packed planes of a reference and of a distorted picture.
  using Pair = std::array<std::vector<uint8_t>, 2>;

  // Keeps the leading `bytes` of each picture, and frees both. If it throws a Failure, they are
  // untouched.
  void Hold(unsigned index, const std::array<VmafPicture, 2>& pictures,
            const std::array<size_t, 2>& bytes);
  // Null unless the pair of that index is held.
  const Pair* Find(int64_t index) const;
  void Drop(int64_t index);

  bool empty() const { return pairs_.empty(); }
  // There must be one.
  int64_t lowest_index() const { return pairs_.begin()->first; }
  // Whether so many are held that the lowest may be taken for the clip's first.
  bool ShowTheStart() const;

 private:
  std::map<int64_t, Pair> pairs_;
  size_t bytes_ = 0;
};

}  // namespace vmafd::libvmaf
