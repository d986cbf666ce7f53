// A compile's side of the scheduler: the jobs that it asks for, and what it reports of them.
#pragma once

#include "gpubuild/compiler/request.hpp"
#include "gpubuild/compiler/run.hpp"
#include "gpubuild/compiler/store.hpp"
#include "gpubuild/schedule/protocol.hpp"

namespace gpubuild::compiler {

// The output's path without any temporary folder's random name, so that the history knows the job
// in the next run.
std::string job_name(const Path& output, const Context& context);
schedule::JobSpec job_for(const Request& request, const Context& context);
schedule::JobSpec part_job(const schedule::JobSpec& whole, std::string_view part);

struct Turn {
  RunConditions conditions;
  bool only_looks = false;  // in the cache
};

class Turns {
public:
  // `store` gives the compile's store, or null while it has none.
  Turns(const Request& request, const Context& context, std::function<Store*()> store);

  // Calls `work` for each turn that the job gets. Nothing if the job was cancelled.
  std::optional<CompileResult> run(const schedule::JobSpec& spec,
                                   const std::function<CompileResult(const Turn&)>& work);
  // The time of all the turns so far.
  double seconds() const { return m_seconds; }

private:
  Turn m_turn;
  double m_seconds = 0;
  std::string m_parallel_flag;
  std::function<Store*()> m_store;
  std::optional<schedule::Client> m_client;
};

}  // namespace gpubuild::compiler
