// Counts one build's cache hits, whatever else uses the same cache meanwhile.
#pragma once

#include "gpubuild/launch/tally.hpp"
#include "gpubuild/report/outcome.hpp"

namespace gpubuild::run {

class CacheMeter {
public:
  // Tells the build's launchers where to keep the tally. `earlier` is from this run's other steps.
  CacheMeter(const settings::Settings& settings, os::Command& build,
             const report::CacheFigures& earlier);
  report::CacheFigures read() const;

private:
  // sccache does not say how one compile went, so its server's totals are compared.
  report::CacheFigures sccache_totals() const;

  Path m_program;
  launch::Tally m_tally;
  report::CacheFigures m_earlier;
  report::CacheFigures m_before;
};

}  // namespace gpubuild::run
