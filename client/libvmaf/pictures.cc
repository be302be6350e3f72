#include "client/libvmaf/pictures.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <utility>

#include "base/limits.h"
#include "client/libvmaf/failure.h"

// A picture's samples follow it in memory.
struct alignas(64) VmafRef {
  uint8_t* samples() { return reinterpret_cast<uint8_t*>(this + 1); }

  void Blank() {
    if (!std::exchange(blank, true)) std::memset(samples(), 0, bytes);
  }

  size_t bytes;
  bool blank = false;
};

namespace vmafd::libvmaf {
namespace {

constexpr auto kAlignment = std::align_val_t{alignof(VmafRef)};
constexpr size_t kFewestBytesForAThread = 1 << 20;

// Programs allocate two pictures for each frame, and fresh pages cost more than the scoring.
class BufferCache {
 public:
  ~BufferCache() {
    for (auto& cached : buffers_) operator delete(cached.exchange(nullptr), kAlignment);
  }

  VmafRef* Take(size_t bytes) {
    for (auto& cached : buffers_) {
      VmafRef* buffer = cached.exchange(nullptr);
      if (buffer != nullptr && buffer->bytes == bytes) return buffer;
      operator delete(buffer, kAlignment);
    }
    return new (operator new(sizeof(VmafRef) + bytes, kAlignment)) VmafRef{bytes};
  }

  void Give(VmafRef* buffer) {
    for (auto& cached : buffers_) {
      if (buffer != nullptr) buffer = cached.exchange(buffer);
    }
    operator delete(buffer, kAlignment);
  }

 private:
  std::array<std::atomic<VmafRef*>, 8> buffers_{};
};

constinit BufferCache buffer_cache;

int ShiftX(VmafPixelFormat format, int plane) {
  return plane > 0 && format != VMAF_PIX_FMT_YUV444P;
}
int ShiftY(VmafPixelFormat format, int plane) {
  return plane > 0 && format == VMAF_PIX_FMT_YUV420P;
}
size_t SampleBytes(const VmafPicture& picture) { return picture.bpc > 8 ? 2 : 1; }

// A plane as the engine has it.
struct PackedPlane {
  PackedPlane(const VmafPicture& picture, int plane) {
    const int shift_x = ShiftX(picture.pix_fmt, plane);
    const int shift_y = ShiftY(picture.pix_fmt, plane);
    row_bytes = ((picture.w[0] + shift_x) >> shift_x) * SampleBytes(picture);
    rows = (picture.h[0] + shift_y) >> shift_y;
  }

  size_t row_bytes;
  unsigned rows;
};

void Pack(const VmafPicture& picture, std::span<uint8_t> out) {
  const size_t sample = SampleBytes(picture);
  for (int plane = 0; !out.empty(); ++plane) {
    const auto [row_bytes, rows] = PackedPlane(picture, plane);
    const size_t given = std::min(row_bytes, picture.w[plane] * sample);
    const auto* in = static_cast<const uint8_t*>(picture.data[plane]);
    for (unsigned row = 0; row < rows; ++row, out = out.subspan(row_bytes)) {
      const uint8_t* from = in + std::min(row, picture.h[plane] - 1) * picture.stride[plane];
      std::memcpy(out.data(), from, given);
      std::memcpy(out.data() + given, from + given - sample, row_bytes - given);
    }
  }
}

// A program may have pointed a plane at memory of its own, which it expects back at once.
bool OwnsItsSamples(const VmafPicture& picture) {
  return picture.ref != nullptr && std::ranges::all_of(picture.data, [&](const void* plane) {
           const uint8_t* first = picture.ref->samples();
           return plane == nullptr || (plane >= first && plane < first + picture.ref->bytes);
         });
}

}  // namespace

void Allocate(VmafPicture& picture, VmafPixelFormat format, unsigned depth, unsigned width,
              unsigned height) {
  Require(format >= VMAF_PIX_FMT_YUV420P && format <= VMAF_PIX_FMT_YUV400P,
          "the pixel format is unknown");
  Require(depth >= 8 && depth <= 16, "the depth must be 8 to 16 bits");
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxSide)
    throw Failure(EINVAL, "each side must be 1 to " + std::to_string(kMaxSide) + " samples");
  picture = {format, depth};
  const int planes = format == VMAF_PIX_FMT_YUV400P ? 1 : 3;
  std::array<size_t, 4> offsets{};
  for (int plane = 0; plane < planes; ++plane) {
    picture.w[plane] = width >> ShiftX(format, plane);
    picture.h[plane] = height >> ShiftY(format, plane);
    picture.stride[plane] = (picture.w[plane] + 31) / 32 * 32 * SampleBytes(picture);
    offsets[plane + 1] = offsets[plane] + picture.stride[plane] * picture.h[plane];
  }
  picture.ref = buffer_cache.Take(offsets[planes]);
  picture.ref->Blank();
  picture.ref->blank = false;
  for (int plane = 0; plane < planes; ++plane)
    picture.data[plane] = picture.ref->samples() + offsets[plane];
}

void Release(VmafPicture& picture) {
  Require(picture.ref != nullptr, "the picture is not from vmaf_picture_alloc, or is freed");
  buffer_cache.Give(picture.ref);
  picture = {};
}

size_t SoundBytes(const VmafPicture& picture) {
  size_t bytes = 0;
  for (int plane = 0; plane < (picture.pix_fmt == VMAF_PIX_FMT_YUV400P ? 1 : 3); ++plane) {
    const auto [row_bytes, rows] = PackedPlane(picture, plane);
    const unsigned width = picture.w[plane];
    const unsigned height = picture.h[plane];
    if (picture.data[plane] == nullptr || width == 0 || height == 0 ||
        (width + 1) * SampleBytes(picture) < row_bytes || height + 1 < rows)
      break;
    bytes += row_bytes * rows;
  }
  return bytes;
}

void CheckPlanes(size_t sound_bytes, size_t bytes) {
  Require(sound_bytes > 0 && sound_bytes >= bytes,
          "a plane of the picture is missing, or too small for its format");
}

std::future<void> Consume(const VmafPicture& picture, std::span<uint8_t> out) {
  const auto work = [picture, out] {
    Pack(picture, out);
    if (picture.ref == nullptr) return;
    picture.ref->Blank();
    buffer_cache.Give(picture.ref);
  };
  // Deferred, if there is no thread to be had.
  if (OwnsItsSamples(picture) && picture.ref->bytes >= kFewestBytesForAThread)
    return std::async(std::launch::async | std::launch::deferred, work);
  work();
  return {};
}

}  // namespace vmafd::libvmaf

using vmafd::libvmaf::Guard;
using vmafd::libvmaf::RequirePointers;

int vmaf_picture_alloc(VmafPicture* picture, VmafPixelFormat format, unsigned depth, unsigned width,
                       unsigned height) {
  return Guard(__func__, [&] {
    RequirePointers(picture);
    vmafd::libvmaf::Allocate(*picture, format, depth, width, height);
  });
}

int vmaf_picture_unref(VmafPicture* picture) {
  // Programs do this to pictures that they may have handed over already, so it is no news.
  if (picture == nullptr || picture->ref == nullptr) return -EINVAL;
  return Guard(__func__, [&] { vmafd::libvmaf::Release(*picture); });
}
