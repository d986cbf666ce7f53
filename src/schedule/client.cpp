#include "gpubuild/schedule/client.hpp"

#include "gpubuild/os/loop.hpp"

namespace gpubuild::schedule {
Error scheduler_is_gone() {
  return failure("the gpubuild that started this build has ended",
                 "run gpubuild again; outside it, unset GPUBUILD_CONTEXT");
}

Client::Client(const Path& socket_file) : m_connection(os::Connection::open(socket_file)) {
  if (!m_connection) throw scheduler_is_gone();
  m_connection->on_message([this](const std::optional<std::string>& text) {
    const auto message = text ? parse_message(*text) : std::nullopt;
    if (!message) throw scheduler_is_gone();
    m_answers.push_back(*message);
  });
}

template <typename Answer>
Answer Client::await() {
  os::wait_until([&] { return !m_answers.empty(); });
  Answer answer = std::get<Answer>(m_answers.front());
  m_answers.pop_front();
  return answer;
}

JobId Client::submit(const JobSpec& spec) {
  m_connection->send(message_text(About<JobSpec>{++m_last_job, spec}));
  return m_last_job;
}

void Client::report(JobId job, const Report& report) const {
  m_connection->send(message_text(About<Report>{job, report}));
}

About<Order> Client::await_order() {
  return await<About<Order>>();
}

CacheFigures Client::cache_figures(const Path& build_dir) {
  m_connection->send(message_text(CountQuery{build_dir}));
  return await<CacheFigures>();
}

}  // namespace gpubuild::schedule
