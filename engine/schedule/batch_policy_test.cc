#include "engine/schedule/batch_policy.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "gmock/gmock.h"

namespace vmafd {
namespace {

constexpr double kMs = 1e-3;
constexpr Seconds kBatchTime(1.5 * kMs);

// A session of the simulation. A batch job always has its window full.
struct Client {
  double device_seconds;
  double link_seconds = 0;
  int window = 15;
  int batch_frames = 3;
  double live_rate = 0;
  // When a batch job starts, and whether a live one ignores its stated rate.
  double start = 0;
  bool floods = false;
  PrincipalAccount* principal = nullptr;

  SessionAccount account;
  int64_t submitted = 0;
  double used_seconds = 0;
  double longest_batch = 0;
  double longest_wait = 0;
};

// Runs the policy against a device that holds 8 batches, and runs them one after another. Returns
// the share of the time that went to batches which were timed alone.
double Simulate(std::vector<Client>& clients, double seconds) {
  struct Queued {
    Client* client;
    BatchPolicy::Charge charge;
  };
  BatchPolicy policy(kBatchTime);
  std::vector<const SessionAccount*> accounts;
  for (Client& client : clients) {
    client.account = {client.live_rate, client.window, client.batch_frames};
    client.account.principal = client.principal;
    accounts.push_back(&client.account);
  }
  std::deque<Queued> device;
  double timed_alone = 0;
  for (double time = 0; time < seconds;) {
    const TimePoint now = After(TimePoint(), 100 + time);
    while (device.size() < 8) {
      for (Client& client : clients) {
        const bool paced = client.live_rate > 0 && !client.floods;
        const int64_t arrived =
            paced ? static_cast<int64_t>(time * client.live_rate) + 1 : INT32_MAX;
        client.account.ready_frames =
            static_cast<int>(std::min<int64_t>(time < client.start ? 0 : arrived - client.submitted,
                                               client.window - client.account.frames_on_device));
      }
      const auto choice = policy.Choose(accounts, now);
      if (!choice) break;
      Client& client = clients[choice->session];
      const int frames = std::min(choice->most_frames, client.account.ready_frames);
      client.submitted += frames;
      device.push_back({&client, policy.Submit(client.account, frames, now)});
    }
    if (device.empty()) {
      time += 0.1 * kMs;
      continue;
    }
    const auto [client, charge] = device.front();
    device.pop_front();
    const double length = charge.frames * client->device_seconds;
    time += length;
    timed_alone += charge.timed_alone ? length : 0;
    client->used_seconds += length;
    client->longest_batch = std::max(client->longest_batch, length);
    if (client->live_rate > 0 && time > 0.1) {
      const int64_t oldest = client->submitted - client->account.frames_on_device;
      client->longest_wait = std::max(client->longest_wait, time - oldest / client->live_rate);
    }
    policy.Finish(client->account, charge,
                  BatchTimes{length, length, charge.frames * client->link_seconds},
                  After(TimePoint(), 100 + time));
  }
  return timed_alone / seconds;
}

TEST(BatchPolicyTest, BatchJobsGetEqualSecondsWhateverTheirCostsAndWindows) {
  const std::vector<Client> mixes[] = {
      {{0.079 * kMs, 0.083 * kMs, 15, 3}, {0.23 * kMs, 0.125 * kMs, 10, 2}},
      // Both windows fit the device's queue together.
      {{0.316 * kMs, 0.45 * kMs, 4, 1}, {0.92 * kMs, 0.67 * kMs, 4, 1}},
      {{0.004 * kMs, 0, 64, 16}, {20 * kMs, 0, 4, 1}, {0.079 * kMs}}};
  for (std::vector<Client> clients : mixes) {
    EXPECT_LT(Simulate(clients, 4), 0.08) << "too much time in solo turns";
    for (const Client& client : clients)
      EXPECT_NEAR(client.used_seconds * clients.size(), 4, 0.1) << client.device_seconds;
  }
}

TEST(BatchPolicyTest, APrincipalGetsItsWeightsShareHoweverManySessionsItOpens) {
  for (const int sessions : {1, 4, 40}) {
    for (const double weight : {0.25, 1.0, 3.0}) {
      PrincipalAccount greedy = {weight};
      PrincipalAccount modest;
      PrincipalAccount broadcaster;
      std::vector<Client> clients(sessions, {.device_seconds = 0.23 * kMs, .principal = &greedy});
      clients.push_back({.device_seconds = 0.1 * kMs, .live_rate = 60, .principal = &broadcaster});
      clients.push_back({.device_seconds = 0.079 * kMs, .principal = &modest});
      Simulate(clients, 8);
      const double share = 8 / (1 + weight);
      EXPECT_NEAR(clients.back().used_seconds, share, 0.05 * share) << sessions << " " << weight;
      // One may have just had a solo turn.
      for (int i = 0; i < sessions; ++i)
        EXPECT_NEAR(clients[i].used_seconds, clients[0].used_seconds, 0.02) << sessions;
      EXPECT_LT(clients[sessions].longest_wait, 6 * kMs);
    }
  }
}

TEST(BatchPolicyTest, AJobThatIsAheadWaitsWhileABusyOneRefillsItsWindow) {
  BatchPolicy policy(kBatchTime);
  SessionAccount behind = {.window = 4};
  SessionAccount ahead = {.window = 4, .ready_frames = 4, .charged_seconds = 10 * kMs};
  const SessionAccount* const accounts[] = {&behind, &ahead};
  const TimePoint now = After(TimePoint(), 100);
  policy.Finish(behind, policy.Submit(behind, 4, now), BatchTimes{kMs, kMs}, now);
  EXPECT_FALSE(policy.Choose(accounts, now));
  const TimePoint later = BatchPolicy::NextChange(accounts, now).value_or(now);
  EXPECT_LT(SecondsBetween(now, later), 2 * kMs);
  EXPECT_TRUE(policy.Choose(accounts, later));
  EXPECT_FALSE(BatchPolicy::NextChange(accounts, later));
}

TEST(BatchPolicyTest, OnlyAJobWithMuchOnTheDeviceWaitsForAFullBatch) {
  const auto submits = [](double live_rate, int ready, int on_device) {
    const SessionAccount account = {live_rate, 12, 3, ready, nullptr, on_device};
    const SessionAccount* const accounts[] = {&account};
    return BatchPolicy(kBatchTime).Choose(accounts, After(TimePoint(), 100)).has_value();
  };
  EXPECT_FALSE(submits(0, 2, 6));
  EXPECT_TRUE(submits(0, 3, 6));
  EXPECT_TRUE(submits(0, 1, 5));
  EXPECT_TRUE(submits(60, 1, 6));
}

TEST(BatchPolicyTest, AJobThatNeedsOnlyTheLinkPaysForIt) {
  std::vector<Client> clients = {{0.005 * kMs, 0.125 * kMs}, {0.079 * kMs, 0.083 * kMs}};
  Simulate(clients, 1);
  EXPECT_NEAR(clients[0].submitted * 0.125 / 2, clients[1].submitted * 0.079, 20);
}

TEST(BatchPolicyTest, AnIdleSessionSavesUpNoTime) {
  std::vector<Client> clients = {{0.1 * kMs}, {.device_seconds = 0.1 * kMs, .start = 1}};
  Simulate(clients, 2);
  EXPECT_NEAR(clients[1].used_seconds, 0.5, 0.02);
}

TEST(BatchPolicyTest, OnlyBatchesBesideOtherSessionsAreBoundedInTime) {
  std::vector<Client> clients = {{0.6 * kMs, 0, 64, 16}};
  EXPECT_EQ(Simulate(clients, 0.1), 0) << "a lone session need not be timed";
  EXPECT_DOUBLE_EQ(clients[0].longest_batch, 16 * 0.6 * kMs);
  clients = {{0.6 * kMs, 0, 64, 16}, {0.1 * kMs}};
  Simulate(clients, 0.1);
  EXPECT_DOUBLE_EQ(clients[0].longest_batch, 2 * 0.6 * kMs);
}

TEST(BatchPolicyTest, ALiveStreamWaitsForOnlyAShortQueue) {
  std::vector<Client> clients(4, {1.4 * kMs, 0, 4, 1});
  clients.push_back({.device_seconds = 0.1 * kMs, .live_rate = 60});
  Simulate(clients, 2);
  // Eight queued batches would take 11 ms.
  EXPECT_LT(clients.back().longest_wait, 6 * kMs);
  EXPECT_NEAR(clients.back().submitted, 120, 1);
  for (int i = 0; i < 4; ++i) EXPECT_NEAR(clients[i].used_seconds, 0.5, 0.02);
}

TEST(BatchPolicyTest, BeyondItsRateALiveStreamIsABatchJob) {
  std::vector<Client> clients = {{.device_seconds = kMs, .live_rate = 100, .floods = true}, {kMs}};
  Simulate(clients, 4);
  // Its rate, with a second's burst, and half of the rest.
  EXPECT_NEAR(clients[0].used_seconds, 0.5 + 3.5 / 2, 0.05);
}

TEST(BatchPolicyTest, NothingIsChosenWithoutReadyFrames) {
  const SessionAccount idle = {.window = 4};
  const std::vector<const SessionAccount*> accounts = {&idle};
  EXPECT_FALSE(BatchPolicy(kBatchTime).Choose(accounts, TimePoint()));
}

}  // namespace
}  // namespace vmafd
