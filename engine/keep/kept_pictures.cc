#include "engine/keep/kept_pictures.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace vmafd {
namespace {

// So the budget also bounds the notes and the index, on the host, to a twentieth of itself.
constexpr size_t kLeastCostOfAFrame = size_t{128} << 10;

}  // namespace

bool PictureShape::Serves(const PictureShape& wanted) const {
  const auto samples = [](const Format& of) {
    return std::tie(of.size, of.depth, of.chroma, of.layout);
  };
  return samples(format) == samples(wanted.format) && bytes >= wanted.bytes &&
         notes >= wanted.notes;
}

int64_t KeptPictures::Count(const std::string& principal, std::span<const FrameHash> hashes) const {
  const MutexLock lock(mutex_);
  const auto own = holdings_.find(principal);
  if (own == holdings_.end()) return 0;
  return std::ranges::count_if(
      hashes, [&](const FrameHash& hash) { return own->second.index.contains(hash); });
}

std::vector<KeptPictures::Frame> KeptPictures::Find(const std::string& principal,
                                                    std::span<const FrameHash> hashes,
                                                    const PictureShape& shape) {
  const TimePoint now = now_();
  const MutexLock lock(mutex_);
  const auto own = holdings_.find(principal);
  if (own == holdings_.end()) return {};
  std::vector<Frame> frames;
  for (const FrameHash& hash : hashes) {
    const auto found = own->second.index.find(hash);
    if (found == own->second.index.end() || !found->second.entry->run->shape.Serves(shape))
      return {};
    found->second.entry->used_at = now;
    frames.push_back({found->second.entry->run, found->second.frame});
  }
  return frames;
}

std::shared_ptr<KeptRun> KeptPictures::Begin(const std::string& principal, size_t principals_limit,
                                             std::vector<FrameHash> hashes,
                                             const PictureShape& shape) {
  const size_t count = hashes.size();
  auto run = std::make_shared<KeptRun>(
      KeptRun{principal, shape, std::move(hashes), std::vector<PictureNote>(count)});
  const size_t cost = count * std::max(run->frame_step(), kLeastCostOfAFrame);
  if (cost > std::min(options_.budget, principals_limit)) return nullptr;
  Entries::iterator entry;
  {
    const MutexLock lock(mutex_);
    // It counts at once, so that a principal makes room among its own runs sooner.
    entry = entries_.insert(entries_.end(), {run, cost, now_()});
    const size_t& own_cost = holdings_[principal].cost += cost;
    cost_ += cost;
    while (own_cost > principals_limit || cost_ > options_.budget) {
      if (EvictLocked(own_cost > principals_limit ? &principal : nullptr)) continue;
      Drop(entry);
      return nullptr;
    }
  }
  run->pictures = pools_.TakeToKeep(count * run->frame_step()).value_or(nullptr);
  if (run->pictures != nullptr) return run;
  const MutexLock lock(mutex_);
  Drop(entry);
  return nullptr;
}

void KeptPictures::Publish(const KeptRun& run, int64_t begin, int64_t end) {
  const MutexLock lock(mutex_);
  // It is among the latest.
  const auto entry =
      std::prev(std::ranges::find(entries_.rbegin(), entries_.rend(), &run, [](const Entry& known) {
                  return known.run.get();
                }).base());
  entry->used_at = now_();
  auto& index = holdings_[run.principal].index;
  for (int frame = static_cast<int>(begin); frame < end; ++frame) {
    if (run.notes[frame].damaged) continue;
    const auto [place, is_new] = index.try_emplace(run.hashes[frame]);
    if (!is_new) --place->second.entry->findable;
    place->second = {entry, frame};
    ++entry->findable;
  }
}

void KeptPictures::CountSession(bool hit) {
  const MutexLock lock(mutex_);
  ++(hit ? hits_ : misses_);
}

bool KeptPictures::Evict() {
  const MutexLock lock(mutex_);
  return EvictLocked(nullptr);
}

bool KeptPictures::EvictLocked(const std::string* principal) {
  const auto rank = [&](const Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const std::string& owner = entry.run->principal;
    const bool must_stay = !entry.is_idle() || (principal != nullptr && owner != *principal);
    return std::tuple(must_stay, entry.findable > 0, SIZE_MAX - holdings_[owner].cost,
                      entry.used_at);
  };
  const auto first = std::ranges::min_element(entries_, {}, rank);
  if (first == entries_.end() || std::get<0>(rank(*first))) return false;
  Drop(first);
  return true;
}

void KeptPictures::Drop(Entries::iterator entry) {
  const auto own = holdings_.find(entry->run->principal);
  auto& index = own->second.index;
  for (const FrameHash& hash : entry->run->hashes) {
    const auto place = index.find(hash);
    if (place != index.end() && place->second.entry == entry) index.erase(place);
  }
  cost_ -= entry->cost;
  own->second.cost -= entry->cost;
  if (own->second.cost == 0) holdings_.erase(own);
  entries_.erase(entry);
}

void KeptPictures::Tidy() {
  const TimePoint now = now_();
  const MutexLock lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (!entry->is_idle()) {
      entry->used_at = now;
    } else if (entry->findable == 0 || now - entry->used_at > options_.lifetime) {
      Drop(entry);
    }
  }
}

KeptPictures::Report KeptPictures::report() const {
  const MutexLock lock(mutex_);
  Report report = {.bytes = cost_, .hits = hits_, .misses = misses_};
  for (const auto& [principal, own] : holdings_) report.bytes_of_principal[principal] = own.cost;
  return report;
}

}  // namespace vmafd
