#include "gpubuild/schedule/client.hpp"

#include "gpubuild/os/process_tree.hpp"
#include "gpubuild/util/error.hpp"

namespace gpubuild::schedule {
namespace {

Error scheduler_is_gone() {
  return failure("the gpubuild that started this build has ended",
                 format("run gpubuild again; outside it, unset {}", k_scheduler_variable));
}

}  // namespace

Client::Client(const Environment& environment, const Request& request)
    : m_socket_file(lookup(environment, k_scheduler_variable)),
      m_socket(os::connect_to(m_socket_file)) {
  if (!m_socket || !os::send(m_socket, request_line(request))) throw scheduler_is_gone();
}

int Client::await_turn() {
  return await_answer().value_or(1);
}

std::optional<int> Client::report(Ending ending) {
  os::send(m_socket,
           format("end {} {}\n", name_in(k_ending_names, ending), os::largest_finished_child()));
  return await_answer();
}

// The scheduler is silent while a job runs.
void Client::check_connection() const {
  if (os::wait_for_any({&m_socket}, {})[0]) throw scheduler_is_gone();
}

std::optional<int> Client::await_answer() {
  std::string line;
  while (!line.ends_with('\n')) {
    if (!os::receive(m_socket, line)) throw scheduler_is_gone();
  }
  const auto threads = parse_integer(split_once(trim(line), "go ").second);
  return threads ? std::optional(static_cast<int>(*threads)) : std::nullopt;
}

}  // namespace gpubuild::schedule
