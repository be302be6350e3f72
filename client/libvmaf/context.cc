#include "client/libvmaf/context.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string>
#include <utility>

#include "base/io/result_file.h"
#include "client/libvmaf/pictures.h"

using std::to_string;
using vmafd::MutexLock;
using vmafd::ResultFile;
using vmafd::libvmaf::CheckPlanes;
using vmafd::libvmaf::Consume;
using vmafd::libvmaf::Failure;
using vmafd::libvmaf::HelperProcess;
using vmafd::libvmaf::kSlots;
using vmafd::libvmaf::Message;
using vmafd::libvmaf::Require;
using vmafd::libvmaf::SoundBytes;

namespace {

Failure MissingIndex(int64_t index) {
  return {EINVAL, "index " + to_string(index) + " has not been read, and later ones wait for it"};
}

}  // namespace

VmafContext::VmafContext(const VmafConfiguration& config) {
  const MutexLock lock(mutex_);
  Call({"start", to_string(config.log_level), to_string(config.n_threads),
        to_string(config.n_subsample), to_string(config.gpumask != 0)});
}

VmafContext::~VmafContext() {
  packing_.reset();
  if (!slots_.empty()) munmap(slots_.data(), slots_.size());
}

void VmafContext::CheckProcess() const {
  Require(getpid() == process_, "a context cannot be used across a fork");
}

void VmafContext::PostFrame() {
  if (!packing_) return;
  for (std::future<void>& picture : *packing_) {
    if (picture.valid()) picture.wait();
  }
  packing_.reset();
  helper_.Post({"frame"});
}

Message VmafContext::Call(const Message& request, const HelperProcess::LogSink& sink) {
  PostFrame();
  return helper_.Call(request, sink);
}

void VmafContext::Use(const VmafModel& model) {
  const MutexLock lock(mutex_);
  if (std::ranges::count(models_, model.id) > 0) return;
  Require(!shape_, "models must come before the first picture");
  models_.reserve(models_.size() + 1);
  Call(model.request);
  models_.push_back(model.id);
}

void VmafContext::Use(const char* feature, const VmafFeatureDictionary* dictionary) {
  const MutexLock lock(mutex_);
  Require(!shape_, "features must come before the first picture");
  Message request = {"feature", feature};
  if (dictionary != nullptr) {
    for (const auto& [key, value] : dictionary->options)
      request.insert(request.end(), {key, value});
  }
  Call(request);
}

void VmafContext::Open(const Shape& shape, unsigned index) {
  const Message bytes = Call({"open", to_string(shape[0]), to_string(shape[1]), to_string(shape[2]),
                              to_string(shape[3]), to_string(index)});
  frame_bytes_ = {std::stoul(bytes.at(0)), std::stoul(bytes.at(1))};
  const size_t size = kSlots * (frame_bytes_[0] + frame_bytes_[1]);
  void* slots = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, helper_.memory(), 0);
  if (slots == MAP_FAILED) vmafd::libvmaf::FailWithErrno("mapping the memory for pictures");
  slots_ = {static_cast<uint8_t*>(slots), size};
  shape_ = shape;
  first_index_ = index;
}

std::array<std::span<uint8_t>, 2> VmafContext::NextSlot() {
  PostFrame();
  helper_.AwaitAnswers(kSlots - 1);
  const std::span<uint8_t> slot = slots_.subspan(frames_ % kSlots * (slots_.size() / kSlots));
  return {slot.first(frame_bytes_[0]), slot.subspan(frame_bytes_[0], frame_bytes_[1])};
}

void VmafContext::SendEarlyPictures() {
  if (early_.empty()) return;
  if (!is_open()) Open(*shape_, early_.lowest_index());
  while (const auto* pair = early_.Find(next_index())) {
    const std::array<std::span<uint8_t>, 2> slot = NextSlot();
    for (int input = 0; input < 2; ++input) {
      CheckPlanes((*pair)[input].size(), slot[input].size());
      std::memcpy(slot[input].data(), (*pair)[input].data(), slot[input].size());
    }
    early_.Drop(next_index());
    ++frames_;
    helper_.Post({"frame"});
  }
}

// Nothing may throw once the pictures are taken, so those that they unblock go with the next call.
void VmafContext::Read(const VmafPicture& reference, VmafPicture distorted, unsigned index) {
  const MutexLock lock(mutex_);
  const auto shape = [](const VmafPicture& picture) {
    return Shape{picture.w[0], picture.h[0], picture.bpc, static_cast<unsigned>(picture.pix_fmt)};
  };
  Require(!flushed_, "the context has been flushed");
  Require(shape(reference) == shape(distorted), "the two pictures differ in size, depth or format");
  Require(!shape_ || shape(reference) == *shape_,
          "the pictures differ from the first in size, depth or format");
  if (!is_open() && index == 0) Open(shape(reference), index);
  if (is_open() || early_.ShowTheStart()) SendEarlyPictures();
  if (index < first_index_) {
    throw Failure(EINVAL, "index " + to_string(index) + " comes too late: the clip started with " +
                              to_string(first_index_));
  }
  if (index < next_index() || early_.Find(index) != nullptr)
    throw Failure(EINVAL, "index " + to_string(index) + " has been read already");
  const std::array<size_t, 2> sound_bytes = {SoundBytes(reference), SoundBytes(distorted)};
  for (int input = 0; input < 2; ++input) CheckPlanes(sound_bytes[input], frame_bytes_[input]);
  // One picture may stand for both. Then it is copied as the distorted one, before it is freed.
  if (distorted.ref == reference.ref) distorted.ref = nullptr;
  if (!is_open() || index != next_index()) {
    early_.Hold(index, {reference, distorted}, is_open() ? frame_bytes_ : sound_bytes);
    shape_ = shape(reference);
    return;
  }
  const std::array<std::span<uint8_t>, 2> slot = NextSlot();
  packing_ = {Consume(distorted, slot[1]), Consume(reference, slot[0])};
  ++frames_;
}

void VmafContext::Flush() {
  const MutexLock lock(mutex_);
  SendEarlyPictures();
  if (!early_.empty()) throw MissingIndex(next_index());
  Require(!std::exchange(flushed_, true), "the context has been flushed");
  Call({"flush"});
}

void VmafContext::Import(const char* feature, double value, unsigned index) {
  const MutexLock lock(mutex_);
  Call({"import", feature, vmafd::libvmaf::ToBytes(value), to_string(index)});
}

double VmafContext::Pool(const VmafModel* model, const char* name, Pooling pooling) {
  const MutexLock lock(mutex_);
  std::string number;
  if (model != nullptr) {
    const auto used = std::ranges::find(models_, model->id);
    Require(used != models_.end(), "the model was not given to vmaf_use_features_from_model");
    number = to_string(used - models_.begin());
  }
  SendEarlyPictures();
  try {
    return vmafd::libvmaf::FromBytes(Call({"pool", number, name, to_string(pooling.method),
                                           to_string(pooling.first), to_string(pooling.last)})
                                         .at(0));
  } catch (const Failure& failure) {
    // The helper knows nothing of the pictures that are held.
    if (failure.code == EINVAL && !early_.empty() && pooling.last >= next_index())
      throw MissingIndex(next_index());
    throw;
  }
}

// The path is the host's, and may name one of its streams, so the helper does not open it.
void VmafContext::WriteLog(const char* path, VmafOutputFormat format) {
  const MutexLock lock(mutex_);
  std::optional<ResultFile> file;
  try {
    SendEarlyPictures();
    Call({"log", to_string(format)}, [&](std::string_view piece) {
      if (!file) file.emplace(path, ResultFile::kOverwrite);
      file->Append(piece);
    });
  } catch (const Failure& failure) {
    throw Failure(failure.code, failure.what() + WritePartialLog(path, format));
  }
  errno = file->Commit();
  if (errno != 0) vmafd::libvmaf::FailWithErrno(std::string("cannot write ") + path);
}

std::string VmafContext::WritePartialLog(const std::string& path, VmafOutputFormat format) {
  std::optional<ResultFile> file;
  // Nothing lies beside a pipe or a device.
  if (std::error_code missing; std::filesystem::is_other(path, missing)) return "";
  try {
    helper_.CallDespiteFailure({"partial", to_string(format)}, [&](std::string_view piece) {
      if (!file) file.emplace(path + ".partial", ResultFile::kNew);
      file->Append(piece);
    });
  } catch (const Failure&) {
    return "";
  }
  return file->Commit() == 0 ? "; the frames scored so far are in " + file->path().string() : "";
}

void VmafContext::set_preallocated(const VmafPictureConfiguration& config) {
  const MutexLock lock(mutex_);
  preallocated_ = config;
}

std::optional<VmafPictureConfiguration> VmafContext::preallocated() {
  const MutexLock lock(mutex_);
  return preallocated_;
}
