#include "gpubuild/schedule/protocol.hpp"

#include "gpubuild/util/format.hpp"

namespace gpubuild::schedule {

std::string request_line(const Request& request) {
  return format("want {} {} {} {} {} {} {}\n", name_in(k_role_names, request.role), request.process,
                request.threads, request.most_threads, request.architectures, request.bulk,
                replace_all(request.name, "\n", " "));
}

std::optional<Request> parse_request_line(std::string_view line) {
  const auto take = [&] {
    const auto [word, rest] = split_once(line, " ");
    line = rest;
    return word;
  };
  const auto take_count = [&] {
    return static_cast<int>(std::clamp<int64_t>(parse_integer(take()).value_or(1), 1, 1024));
  };
  if (take() != "want") return std::nullopt;
  const auto role = parse_name<Role>(k_role_names, take());
  const auto process = parse_integer(take());
  if (!role || !process || *process <= 1) return std::nullopt;
  Request request{*role, *process, "", take_count(), take_count(), take_count()};
  request.bulk = std::max<int64_t>(0, parse_integer(take()).value_or(0));
  request.name = line;
  return request;
}

}  // namespace gpubuild::schedule
