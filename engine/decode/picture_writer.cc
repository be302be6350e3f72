#include "engine/decode/picture_writer.h"

#include <algorithm>
#include <numeric>

#include "base/range_table.h"
#include "base/status.h"
#include "kernels/surface/surface_kernel.h"
#include "media/decode/pack.h"

namespace vmafd {
namespace {

// The same on the host and on the device: the thumbnail, the bands' digests, the two tables of the
// range, and a picture on its way from a software decoder.
struct Places {
  explicit Places(const PictureWriter::Job& job) {
    for (int plane = 0; plane < job.format.plane_count(job.planes); ++plane)
      bands += DivideUp(job.format.plane_size(plane).height, surface::kBandRows);
    tables = Aligned(kDigests + bands * sizeof(uint32_t));
    table_bytes =
        job.coding.range_change != RangeChange::kNone ? sizeof(uint16_t) << job.format.depth : 0;
    picture = tables + 2 * table_bytes;
    end = Aligned(picture + job.coding.DecodedFormat(job.format).frame_bytes(job.planes));
  }

  static constexpr size_t kDigests = kThumbnailCells * sizeof(uint16_t);
  int bands = 0;
  size_t tables;
  size_t table_bytes;
  size_t picture;
  size_t end;
};

class PlainLauncher final : public Launcher {
 public:
  PlainLauncher(Stream& stream, bool on_gpu) : stream_(stream), on_gpu_(on_gpu) {}

  const Batch& batch() const override { return no_batch_; }
  bool on_gpu() const override { return on_gpu_; }
  int parallelism() const override { return 1; }

  absl::Status status;

 private:
  void Launch(const KernelCall& call) override { status.Update(stream_.Launch(call)); }

  Stream& stream_;
  const bool on_gpu_;
  const Batch no_batch_{};
};

}  // namespace

size_t PictureWriter::Job::memory_bytes() const { return Places(*this).end; }

absl::StatusOr<std::unique_ptr<PictureWriter>> PictureWriter::Create(Device& device, Job job,
                                                                     uint8_t* host,
                                                                     uint8_t* on_device) {
  const Places places(job);
  const bool to_full = job.coding.range_change == RangeChange::kToFull;
  for (int table = 0; table < 2 && places.table_bytes > 0; ++table) {
    std::ranges::copy(
        LevelTable(job.format.depth, !to_full, job.format.depth, to_full, table == 1),
        reinterpret_cast<uint16_t*>(host + places.tables + table * places.table_bytes));
  }
  std::unique_ptr<PictureWriter> writer(
      new PictureWriter(std::move(job), device.backend() == Backend::kCuda, host, on_device));
  VMAFD_ASSIGN_OR_RETURN(writer->written_, device.CreateEvent(/*for_host_wait=*/true));
  VMAFD_ASSIGN_OR_RETURN(writer->stream_, device.CreateStream());
  if (places.table_bytes > 0) {
    VMAFD_RETURN_IF_ERROR(writer->stream_->Upload(on_device + places.tables, host + places.tables,
                                                  2 * places.table_bytes));
  }
  return writer;
}

absl::Status PictureWriter::Write(const DecodedPicture& picture, uint8_t* to, PictureNote& note) {
  if (job_.planes == Planes::kNone) return absl::OkStatus();
  absl::Status status = Enqueue(picture, to);
  // Also after a failure, the decoder must not get its picture back while the kernel reads it.
  status.Update(status.ok() ? written_->Wait() : stream_->Drain());
  VMAFD_RETURN_IF_ERROR(status);
  const auto* digests = reinterpret_cast<const uint32_t*>(host_ + Places::kDigests);
  note.digest = std::accumulate(digests, digests + Places(job_).bands, uint32_t{0});
  const auto* cells = reinterpret_cast<const uint16_t*>(host_);
  if (job_.coding.thumbnails) note.thumbnail.assign(cells, cells + kThumbnailCells);
  return absl::OkStatus();
}

absl::Status PictureWriter::Enqueue(DecodedPicture picture, uint8_t* to) {
  const Places places(job_);
  const Format& format = job_.format;
  if (on_gpu_ && !picture.on_device) {
    PackPlanes(picture, job_.planes, host_ + places.picture);
    VMAFD_RETURN_IF_ERROR(stream_->Upload(on_device_ + places.picture, host_ + places.picture,
                                          picture.format.frame_bytes(job_.planes)));
    PointAtPackedPlanes(picture, job_.planes, on_device_ + places.picture);
  }
  surface::Arguments arguments = {
      .bands = places.bands,
      .depth = format.depth,
      .padding_bits = picture.high_aligned && format.depth > 8 ? 16 - format.depth : 0,
      .to = to,
      .digests = reinterpret_cast<uint32_t*>(on_device_ + Places::kDigests),
      .thumbnail = job_.coding.thumbnails ? reinterpret_cast<uint16_t*>(on_device_) : nullptr};
  for (int plane = 0; plane < format.plane_count(job_.planes); ++plane) {
    const bool paired = plane > 0 && picture.format.layout == Layout::kSemiPlanar;
    const int stored = paired ? 1 : plane;
    const int step = paired ? 2 : 1;
    const ptrdiff_t stride = picture.strides[stored];
    const int column = (job_.coding.crop_left >> format.shift_x(plane)) * step + (plane - stored);
    const uint8_t* table = on_device_ + places.tables + (plane > 0 ? places.table_bytes : 0);
    arguments.planes[plane] = {
        picture.planes[stored] + (job_.coding.crop_top >> format.shift_y(plane)) * stride +
            column * format.sample_bytes(),
        stride,
        step,
        format.plane_size(plane).width,
        format.plane_size(plane).height,
        static_cast<int>(format.plane_offset(plane) / format.sample_bytes()),
        places.table_bytes > 0 ? reinterpret_cast<const uint16_t*>(table) : nullptr};
  }
  PlainLauncher launcher(*stream_, on_gpu_);
  surface::TakeIn(launcher, arguments);
  VMAFD_RETURN_IF_ERROR(launcher.status);
  const size_t first = job_.coding.thumbnails ? 0 : Places::kDigests;
  VMAFD_RETURN_IF_ERROR(
      stream_->Download(host_ + first, on_device_ + first,
                        Places::kDigests + places.bands * sizeof(uint32_t) - first));
  return stream_->Record(*written_);
}

}  // namespace vmafd
