// Reads the rows of a tile as vectors, past the picture's edges too. Included once for each
// instruction set.

#if defined(VMAFD_KERNELS_COMMON_ROW_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_COMMON_ROW_VECTORS_INL_H_
#undef VMAFD_KERNELS_COMMON_ROW_VECTORS_INL_H_
#else
#define VMAFD_KERNELS_COMMON_ROW_VECTORS_INL_H_
#endif

#include "kernels/common/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::HWY_NAMESPACE {

// The vectors that cover `length` columns from `first` on, of which there are at most kMostColumns.
// Only columns [begin, end) are read. Any other comes from `border(column)`, which must map
// neighbours to the same place or to neighbours, as mirroring and clamping do. So a vector across
// an edge is a shuffle of one inside, and that shuffle is found once for all rows.
template <typename Tag, int kMostColumns>
class RowVectors {
 public:
  static constexpr int kLength = hn::MaxLanes(Tag());

  template <typename Border>
  RowVectors(int first, int length, int begin, int end, Border border)
      : first_(first), count_(DivideUp(length, kLength)), width_(end - begin) {
    inner_begin_ = Min(DivideUp(Max(begin - first, 0), kLength), count_);
    inner_end_ = Clamp((end - first) / kLength, inner_begin_, count_);
    for (int i = 0; i < count_; ++i) {
      if (IsInner(i)) continue;
      int start = Max(end - kLength, begin);
      for (int lane = 0; lane < kLength; ++lane) start = Min(start, border(column(i) + lane));
      edges_[i].start = start;
      for (int lane = 0; lane < kLength; ++lane)
        edges_[i].lanes[lane] = static_cast<Index>(border(column(i) + lane) - start);
    }
  }

  int count() const { return count_; }
  int column(int i) const { return first_ + i * kLength; }

  template <typename T>
  HWY_INLINE hn::Vec<Tag> Load(const T* row, int i) const {
    return HWY_LIKELY(IsInner(i)) ? LoadWidened(Tag(), row + column(i)) : LoadEdge(row, i);
  }

  // Calls `use(i, load)` for each vector, where `load(row)` is Load without its test.
  template <typename Use>
  HWY_INLINE void ForEach(Use use) const {
    const int first = first_;
    const int inner_end = inner_end_;
    for (int i = 0; i < count_; ++i) {
      if (i == inner_begin_) {
        for (; i < inner_end; ++i)
          use(i, [&](const auto* row)
                     HWY_ATTR { return LoadWidened(Tag(), row + first + i * kLength); });
        if (i == count_) return;
      }
      use(i, [&](const auto* row) HWY_ATTR { return LoadEdge(row, i); });
    }
  }

 private:
  using Index = hwy::MakeSigned<hn::TFromD<Tag>>;

  struct Edge {
    int start;
    Index lanes[kLength];
  };

  bool IsInner(int i) const { return i >= inner_begin_ && i < inner_end_; }

  template <typename T>
  HWY_INLINE hn::Vec<Tag> LoadEdge(const T* row, int i) const {
    const T* samples = row + edges_[i].start;
    T padded[kLength];
    if (HWY_UNLIKELY(width_ < kLength)) {
      for (int lane = 0; lane < kLength; ++lane) padded[lane] = samples[Min(lane, width_ - 1)];
      samples = padded;
    }
    return hn::TableLookupLanes(LoadWidened(Tag(), samples),
                                hn::SetTableIndices(Tag(), edges_[i].lanes));
  }

  int first_;
  int count_;
  int width_;
  int inner_begin_;
  int inner_end_;
  Edge edges_[DivideUp(kMostColumns, kLength)];
};

}  // namespace vmafd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
