#include "gpubuild/schedule/protocol.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/shell_words.hpp"

namespace gpubuild::schedule {
namespace {

const Words k_cache_result_names{"not-asked", "hit", "miss", "bypass"};
const Words k_order_names{"run", "look-up", "over", "cancel"};

std::string text_of(const About<JobSpec>& about) {
  const JobSpec& spec = about.body;
  return format("want {} {} {} {} {} {} {} {} {} {:d} {:d}", about.job,
                name_in(k_role_names, spec.role), spec.process, shell_quote(spec.name),
                shell_quote(spec.build_dir.generic_string()), spec.threads, spec.most_threads,
                spec.architectures, spec.size_hint, spec.may_hit, spec.encloses_jobs);
}

std::string text_of(const About<Order>& about) {
  return format("order {} {} {} {:d}", about.job, name_in(k_order_names, about.body.kind),
                about.body.threads, about.body.uses_remote_cache);
}

std::string text_of(const About<Report>& about) {
  const Report& report = about.body;
  return format("end {} {} {} {} {:d} {} {:d}", about.job, name_in(k_ending_names, report.ending),
                report.largest_process, name_in(k_cache_result_names, report.cache_result),
                report.remote_failed, shell_quote(report.bypass_reason), report.was_audited);
}

std::string text_of(const CountQuery& query) {
  return "count " + shell_quote(query.build_dir.generic_string());
}

std::string text_of(const CacheFigures& figures) {
  std::string text = format("counts {} {} {} {:d} {}", figures.hits, figures.misses,
                            figures.bypassed, figures.remote_failed, figures.audited);
  for (const auto& [reason, count] : figures.bypass_reasons)
    text += format(" {} {}", shell_quote(reason), count);
  return text;
}

class Reader {
public:
  explicit Reader(std::string_view text) : m_words(shell_split(text)) {}

  std::optional<Message> message() {
    const std::string verb = word();
    std::optional<Message> message;
    if (verb == "want") {
      message = About<JobSpec>{number(), spec()};
    } else if (verb == "order") {
      message = About<Order>{number(), {choice<Order::Kind>(k_order_names), count(), flag()}};
    } else if (verb == "end") {
      message = About<Report>{number(),
                              {choice<Ending>(k_ending_names), number(),
                               choice<CacheResult>(k_cache_result_names), flag(), word(), flag()}};
    } else if (verb == "count") {
      message = CountQuery{word()};
    } else if (verb == "counts") {
      message = figures();
    }
    return m_is_damaged || m_next != m_words.size() ? std::nullopt : message;
  }

private:
  JobSpec spec() {
    JobSpec spec{choice<Role>(k_role_names),
                 number(),
                 replace_all(word(), "\n", " "),
                 word(),
                 count(),
                 count(),
                 count(),
                 number(),
                 flag(),
                 flag()};
    m_is_damaged = m_is_damaged || spec.process <= 1;
    return spec;
  }

  CacheFigures figures() {
    CacheFigures figures{number(), number(), number(), flag(), number()};
    while (m_next < m_words.size()) {
      const std::string reason = word();
      figures.bypass_reasons[reason] = number();
    }
    return figures;
  }

  std::string word() { return ++m_next <= m_words.size() ? m_words[m_next - 1] : ""; }

  int64_t number() {
    constexpr int64_t k_largest = int64_t{1} << 50;
    const int64_t value = parse_integer(word()).value_or(-1);
    m_is_damaged = m_is_damaged || value < 0 || value > k_largest;
    return value;
  }

  int count() { return static_cast<int>(std::clamp<int64_t>(number(), 1, 1024)); }
  bool flag() { return number() != 0; }

  template <typename Enum>
  Enum choice(const Words& names) {
    const auto value = parse_name<Enum>(names, word());
    m_is_damaged = m_is_damaged || !value;
    return value.value_or(Enum());
  }

  Words m_words;
  size_t m_next = 0;
  bool m_is_damaged = false;
};

}  // namespace

std::string message_text(const Message& message) {
  return std::visit([](const auto& kind) { return text_of(kind); }, message);
}

std::optional<Message> parse_message(std::string_view text) {
  return Reader(text).message();
}

Error scheduler_is_gone() {
  return failure("the gpubuild that started this build has ended",
                 "run gpubuild again; outside it, unset GPUBUILD_CONTEXT");
}

Client::Client(const Path& socket_file) : m_connection(os::Connection::open(socket_file)) {
  if (!m_connection) throw scheduler_is_gone();
  m_connection->on_message([this](const std::optional<std::string>& text) {
    const auto message = text ? parse_message(*text) : std::nullopt;
    if (!message) throw scheduler_is_gone();
    m_replies.push_back(*message);
  });
}

template <typename Reply>
Reply Client::await() {
  os::wait_until([&] { return !m_replies.empty(); });
  Reply reply = std::get<Reply>(m_replies.front());
  m_replies.pop_front();
  return reply;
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
