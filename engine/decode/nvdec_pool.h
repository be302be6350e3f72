// The driver's video decoders. One takes 60 ms to make and 80 to destroy, so they are kept.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "base/format.h"
#include "base/mutex.h"
// clang-format off
#include "ffnvcodec/dynlink_cuda.h"
#include "ffnvcodec/dynlink_nvcuvid.h"
// clang-format on

namespace vmafd {

struct NvdecFunctions {
  tcuCtxPushCurrent_v2* push_context;
  tcuCtxPopCurrent_v2* pop_context;
  tcuStreamSynchronize* drain_stream;
  tcuvidGetDecoderCaps* get_capabilities;
  tcuvidCreateDecoder* create_decoder;
  tcuvidDestroyDecoder* destroy_decoder;
  tcuvidDecodePicture* decode_picture;
  tcuvidGetDecodeStatus* get_status;
  tcuvidMapVideoFrame64* map;
  tcuvidUnmapVideoFrame64* unmap;
  tcuvidCreateVideoParser* create_parser;
  tcuvidParseVideoData* parse;
  tcuvidDestroyVideoParser* destroy_parser;
};

// Thread-safe. It outlives its decoders.
class NvdecPool {
 public:
  // The most pictures that a decoder holds.
  static constexpr int kMostSurfaces = 24;

  // What a decoder is made for. It may hide a missing picture behind what its surfaces held before,
  // so it never serves another principal.
  struct Kind {
    std::string principal;
    std::string codec;
    // With the size as it is coded, before the stream's own crop.
    Format format;
    int surfaces = 0;

    bool operator==(const Kind&) const = default;
  };

  // Makes the engine's context the thread's, until the end of the scope.
  class Scope {
   public:
    explicit Scope(const NvdecPool& pool) : pool_(pool) { pool.calls_.push_context(pool.context_); }
    Scope(const Scope&) = delete;
    ~Scope() {
      CUcontext popped = nullptr;
      pool_.calls_.pop_context(&popped);
    }

   private:
    const NvdecPool& pool_;
  };

  // `idle_room` says how much device memory unused decoders may hold now.
  static absl::StatusOr<std::unique_ptr<NvdecPool>> Create(uintptr_t context,
                                                           std::function<size_t()> idle_room);
  ~NvdecPool();

  // The most device memory that a decoder of such pictures takes.
  static size_t BytesFor(const Format& format, int surfaces = kMostSurfaces);
  static cudaVideoCodec CodecOf(const std::string& name);

  const NvdecFunctions& calls() const { return calls_; }
  int engines() const { return engines_; }
  // Those that it takes in some format, and whose standards make every decoder give the same bits.
  const std::vector<std::string>& codecs() const { return codecs_; }
  // Why the hardware cannot decode such a stream, or empty.
  std::string WhyNot(const std::string& codec, const Format& format) const;

  // Gives a CUvideodecoder, which goes back to the pool with its last copy. `before_waiting` is
  // called first if one must be made. They are made for the lowest `rank` first, so that one
  // session has all its decoders before the next has any.
  absl::StatusOr<std::shared_ptr<void>> Acquire(const Kind& kind, int64_t rank,
                                                const std::function<void()>& before_waiting);

 private:
  struct Idle {
    Kind kind;
    CUvideodecoder decoder;
    std::chrono::steady_clock::time_point since;
  };

  NvdecPool(const NvdecFunctions& calls, CUcontext context, std::function<size_t()> idle_room);

  // The driver is slow to answer, and answers one at a time, so it is asked each thing once.
  CUVIDDECODECAPS Capabilities(const std::string& codec, const Format& format) const;
  CUvideodecoder TakeIdle(const Kind& kind) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<CUvideodecoder> Make(const Kind& kind);
  // Destroys the oldest idle decoders, while they are too old or too large.
  void Trim();

  const NvdecFunctions calls_;
  CUcontext context_;
  const std::function<size_t()> idle_room_;
  int engines_ = 0;
  std::vector<std::string> codecs_;

  mutable Mutex capabilities_mutex_;
  // By codec, chroma and depth.
  mutable std::map<std::tuple<cudaVideoCodec, cudaVideoChromaFormat, int>, CUVIDDECODECAPS>
      capabilities_ ABSL_GUARDED_BY(capabilities_mutex_);

  Mutex mutex_;
  CondVar changed_;
  // The oldest first.
  std::list<Idle> idle_ ABSL_GUARDED_BY(mutex_);
  // The driver makes one at a time. Those who wait here can take one that falls idle meanwhile.
  bool making_ ABSL_GUARDED_BY(mutex_) = false;
  std::multiset<int64_t> waiting_ranks_ ABSL_GUARDED_BY(mutex_);
  std::jthread trimmer_;
};

}  // namespace vmafd
