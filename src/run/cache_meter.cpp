#include "cache_meter.hpp"

#include "gpubuild/launch/variables.hpp"
#include "gpubuild/util/json.hpp"

namespace gpubuild::run {

CacheMeter::CacheMeter(const settings::Settings& settings, os::Command& build,
                       const report::CacheFigures& earlier)
    : m_program(settings.cache.program),
      m_tally(tree::state_folder(settings.configuration.build_dir) / "cache-tally"),
      m_earlier(earlier),
      m_before(sccache_totals()) {
  m_tally.clear();
  build.env[launch::k_tally_variable] = m_tally.file().string();
}

report::CacheFigures CacheMeter::read() const {
  using launch::CacheResult;
  const report::CacheFigures after = sccache_totals();
  return {m_earlier.hits + m_tally.count(CacheResult::hit) +
              std::max<int64_t>(0, after.hits - m_before.hits),
          m_earlier.misses + m_tally.count(CacheResult::miss) +
              std::max<int64_t>(0, after.misses - m_before.misses),
          m_earlier.bypassed + m_tally.count(CacheResult::bypass),
          m_earlier.remote_failed || m_tally.has_remote_failure()};
}

report::CacheFigures CacheMeter::sccache_totals() const {
  if (m_program.stem() != "sccache") return {};
  const Json json =
      parse_json(os::capture({{m_program.string(), "--show-stats", "--stats-format=json"}},
                             std::chrono::seconds(10))
                     .output);
  try {
    const auto total = [&](const char* key) {
      int64_t sum = 0;
      for (const Json& count : json.at("stats").at(key).at("counts")) sum += count.get<int64_t>();
      return sum;
    };
    return {total("cache_hits"), total("cache_misses")};
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace gpubuild::run
