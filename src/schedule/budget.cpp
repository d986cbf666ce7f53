#include "gpubuild/schedule/budget.hpp"

#include <thread>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::schedule {
namespace {

constexpr double k_seconds_between_readings = 0.2;
constexpr double k_seconds_between_renewals = 1;
constexpr double k_claim_lifetime = 5;
constexpr std::chrono::hours k_age_of_leftovers{24};
constexpr std::chrono::milliseconds k_longest_wait_for_lock{500};
constexpr std::string_view k_lock_file = "lock";

// Keeps back a reserve for the rest of the machine, and for what grows between two samples.
int64_t without_reserve(int64_t available) {
  return available -
         std::clamp(available / 10, std::min(available / 4, 512 * k_mebibyte), 4 * k_gibibyte);
}

struct Others {
  Claim claim;
  int64_t ceiling = 0;
};

// A file is "1 SECONDS USED PROMISED CEILING", padded so that it can be rewritten in place.
Others read_others(const Path& ours, double now) {
  Others others;
  for (const Path& file : list_folder(ours.parent_path())) {
    if (file == ours) continue;
    std::vector<int64_t> fields;
    for (const std::string& word : split(read_file(file).value_or("")))
      fields.push_back(std::clamp<int64_t>(parse_integer(word).value_or(0), 0, int64_t{1} << 50));
    if (fields.size() == 5 && fields[0] == 1 &&
        std::abs(now - static_cast<double>(fields[1])) < k_claim_lifetime) {
      others = {{others.claim.used + fields[2], others.claim.promised + fields[3]},
                std::max(others.ceiling, fields[4])};
    }
  }
  return others;
}

// Removes the claims of gpubuilds that were killed.
void remove_leftovers(const Path& folder) {
  const auto long_ago = std::filesystem::file_time_type::clock::now() - k_age_of_leftovers;
  for (const Path& file : list_folder(folder)) {
    std::error_code ignored;
    if (file.filename() != k_lock_file &&
        std::filesystem::last_write_time(file, ignored) < long_ago)
      std::filesystem::remove(file, ignored);
  }
}

}  // namespace

MemoryBudget::~MemoryBudget() {
  if (!m_file.is_open()) return;
  m_file.close();
  std::error_code ignored;
  std::filesystem::remove(m_setup.claims_file, ignored);
}

void MemoryBudget::exclusively(const std::function<void()>& decide) {
  std::optional<os::FileLock> lock;
  if (open_claims_file()) {
    const auto deadline = std::chrono::steady_clock::now() + k_longest_wait_for_lock;
    while (!(lock = os::FileLock::try_lock(m_setup.claims_file.parent_path() / k_lock_file)) &&
           std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  decide();
}

bool MemoryBudget::open_claims_file() {
  if (!m_file.is_open() && !m_setup.claims_file.empty()) {
    std::error_code ignored;
    std::filesystem::create_directories(m_setup.claims_file.parent_path(), ignored);
    remove_leftovers(m_setup.claims_file.parent_path());
    m_file.open(m_setup.claims_file, std::ios::out | std::ios::binary);
  }
  return m_file.is_open();
}

Budget MemoryBudget::budget(int64_t used, double now) {
  if (!m_asked_at || now - *m_asked_at >= k_seconds_between_readings) {
    const int64_t available = m_setup.available();
    m_ceiling = std::max(m_ceiling, without_reserve(available));
    m_room = without_reserve(available + used);
    m_asked_at = now;
  }
  const Others others =
      m_setup.claims_file.empty() ? Others() : read_others(m_setup.claims_file, now);
  m_ceiling = std::max(m_ceiling, others.ceiling);

  // Shared pages count once for each process that has them, so `used` alone could lift the room
  // above the ceiling.
  int64_t room = std::min(m_room, m_ceiling - others.claim.used);
  // A --memory above what the machine has had is taken to count on swap.
  const int64_t asked = m_setup.asked.value_or(m_ceiling);
  room += std::max<int64_t>(0, asked - m_ceiling);
  const int64_t bytes = std::max<int64_t>(1, std::min(asked, room));
  const int64_t untaken = others.claim.promised - others.claim.used;
  return {bytes, std::max<int64_t>(0, untaken - std::max<int64_t>(0, room - bytes))};
}

void MemoryBudget::publish(Claim claim, double now) {
  const bool is_due = claim != Claim() && now - m_published_at >= k_seconds_between_renewals;
  if ((claim == m_published && !is_due) || !open_claims_file()) return;
  m_file.seekp(0) << format("1 {:16} {:16} {:16} {:16}\n", static_cast<int64_t>(now), claim.used,
                            claim.promised, m_ceiling)
                  << std::flush;
  m_published = claim;
  m_published_at = now;
}

}  // namespace gpubuild::schedule
