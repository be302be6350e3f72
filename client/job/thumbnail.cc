#include "client/job/thumbnail.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "hwy/highway.h"

namespace vmafd {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kColumns = kThumbnailColumns;
constexpr int kRows = kThumbnailRows;
constexpr int kLines = kThumbnailLines;

// Sums the columns of `lines`. The lines lie too far apart for the processor to foresee, so it is
// asked for those of the `next` call meanwhile.
template <typename T, typename Sum>
void SumColumns(std::span<const T* const> lines, const T* const* next, std::span<Sum> sums) {
  const hn::Full128<Sum> wide;
  const hn::Rebind<T, decltype(wide)> narrow;
  constexpr size_t kLanes = 16 / sizeof(Sum);
  // A block is a cache line of samples.
  constexpr size_t kVectors = 8;
  constexpr size_t kBlock = kVectors * kLanes;
  if (sums.size() < kBlock) {
    for (size_t x = 0; x < sums.size(); ++x) {
      sums[x] = 0;
      for (const T* line : lines) sums[x] += line[x];
    }
    return;
  }
  for (size_t start = 0; start < sums.size(); start += kBlock) {
    const size_t x = std::min(start, sums.size() - kBlock);
    hn::Vec<decltype(wide)> totals[kVectors];
#pragma GCC unroll 8
    for (auto& total : totals) total = hn::Zero(wide);
    for (size_t line = 0; line < lines.size(); ++line) {
      __builtin_prefetch(next[line] + x);
#pragma GCC unroll 8
      for (size_t i = 0; i < kVectors; ++i)
        totals[i] += hn::PromoteTo(wide, hn::LoadU(narrow, lines[line] + x + i * kLanes));
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kVectors; ++i) hn::StoreU(totals[i], wide, &sums[x + i * kLanes]);
  }
}

template <typename Sum>
int Total(const Sum* sums, int count) {
  int total = 0;
  int i = 0;
  // Four sums of 8-bit samples add up within 16 bits, which one multiplication does.
  for (uint64_t four; sizeof(Sum) == 2 && i + 4 <= count; i += 4) {
    std::memcpy(&four, sums + i, sizeof(four));
    total += static_cast<int>(four * 0x0001000100010001 >> 48);
  }
  for (; i < count; ++i) total += sums[i];
  return total;
}

// A Sum holds kLines samples.
template <typename T, typename Sum>
Thumbnail MeanCells(const Format& format, std::span<const uint8_t> luma) {
  const auto [width, height] = format.size;
  const int lines = std::clamp(height / kRows, 1, kLines);
  const float unit =
      1 << ((format.depth > 8 && format.layout == Layout::kSemiPlanar ? 16 : format.depth) - 8);
  Thumbnail cells;
  std::array<const T*, kRows * kLines> starts;
  for (int line = 0; line < kRows * lines; ++line) {
    const size_t y = (2 * line + 1) * height / (2 * kRows * lines);
    starts[line] = reinterpret_cast<const T*>(luma.data()) + y * width;
  }
  std::array<int, kColumns> lefts;
  std::array<int, kColumns> rights;
  std::array<float, kColumns> divisors;
  for (int column = 0; column < kColumns; ++column) {
    lefts[column] = column * width / kColumns;
    rights[column] = std::max((column + 1) * width / kColumns, lefts[column] + 1);
    divisors[column] = unit * (rights[column] - lefts[column]) * lines;
  }
  std::vector<Sum> sums(width);
  for (int row = 0; row < kRows; ++row) {
    SumColumns<T, Sum>(std::span(starts).subspan(row * lines, lines),
                       &starts[std::min(row + 1, kRows - 1) * lines], sums);
    std::array<int, kColumns> totals;
    for (int column = 0; column < kColumns; ++column)
      totals[column] = Total(sums.data() + lefts[column], rights[column] - lefts[column]);
    for (int column = 0; column < kColumns; ++column)
      cells[row * kColumns + column] = totals[column] / divisors[column];
  }
  return cells;
}

// The mean of `term` over the cells, or as much of it as is `enough`. Many sums side by side keep
// the adders busy.
template <typename Term>
float MeanOf(Term term, float enough = INFINITY) {
  constexpr size_t kSums = 32;
  constexpr size_t kPart = kThumbnailCells / 9;
  std::array<float, kSums> sums{};
  float mean = 0;
  for (size_t part = 0; part < kThumbnailCells && mean < enough; part += kPart) {
    for (size_t i = part; i < part + kPart; i += kSums) {
#pragma GCC unroll 32
      for (size_t j = 0; j < kSums; ++j) sums[j] += term(i + j);
    }
    mean = std::reduce(sums.begin(), sums.end()) / kThumbnailCells;
  }
  return mean;
}

Thumbnail LessItsMean(Thumbnail cells) {
  const float mean = MeanOf([&](size_t i) { return cells[i]; });
  for (float& cell : cells) cell -= mean;
  return cells;
}

}  // namespace

Thumbnail MakeThumbnail(const Format& format, std::span<const uint8_t> luma) {
  return LessItsMean(format.depth == 8 ? MeanCells<uint8_t, uint16_t>(format, luma)
                                       : MeanCells<uint16_t, uint32_t>(format, luma));
}

Thumbnail MakeThumbnail(std::span<const uint16_t> cells) {
  Thumbnail scaled;
  for (size_t i = 0; i < scaled.size(); ++i) scaled[i] = cells[i] / 256.0f;
  return LessItsMean(scaled);
}

uint32_t MakeDigest(const Format& format, std::span<const uint8_t> samples) {
  uint32_t digest = 0;
  for (uint32_t i = 0; i < samples.size() / format.sample_bytes(); ++i)
    digest += DigestWeight(i) *
              (format.depth == 8 ? samples[i] : samples[2 * i] | samples[2 * i + 1] << 8);
  return digest;
}

float SquaredError(const Thumbnail& a, const Thumbnail& b, float enough) {
  return MeanOf([&](size_t i) { return (a[i] - b[i]) * (a[i] - b[i]); }, enough);
}

}  // namespace vmafd
