#include "gpubuild/settings/remote_cache.hpp"

#include "gpubuild/util/error.hpp"

namespace gpubuild::settings {

RemoteCache::RemoteCache(const std::string& address, bool read_only) {
  const auto [location, attributes] = split_once(trim(address), "|");
  const std::string_view scheme = split_once(location, "://").first;
  const bool is_server =
      contains(Words{"redis", "redis+unix", "http"}, scheme) || location.starts_with("redis+unix:");
  if (is_server) {
    if (location.find_first_of(k_whitespace) != std::string_view::npos)
      throw usage_error("the address holds a space", "write it as %20");
    m_setting = location;
  } else if (location.starts_with("file:") ||
             (scheme == location && location.find_first_of("@:", 2) == std::string_view::npos)) {
    const std::string_view name = location.substr(location.starts_with("file://") ? 7
                                                  : location.starts_with("file:") ? 5
                                                                                  : 0);
    const std::string folder = absolute_here(replace_all(name, "%20", " ")).generic_string();
    m_setting = "file:" + replace_all(replace_all(folder, "%", "%25"), " ", "%20");
  } else {
    throw usage_error("this is not an address that ccache can use",
                      "give redis://HOST:PORT, http://HOST/PATH or a folder; ccache has no TLS");
  }
  // ccache would wait ten seconds for a server that has stopped answering. The user's attributes
  // come later, and win.
  if (is_server) m_setting += "|connect-timeout=1000|operation-timeout=3000";
  if (!attributes.empty()) m_setting += format("|{}", attributes);
  if (read_only) m_setting += "|read-only";
}

std::string RemoteCache::printable_setting() const {
  Words parts = split(m_setting, "|");
  const size_t at = parts[0].rfind('@');
  if (at != std::string::npos && folder().empty())
    parts[0] = format("{}://***{}", split_once(parts[0], ":").first, parts[0].substr(at));
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    const std::string name(split_once(*part, "=").first);
    if (name == "header" || has_text(name, "token") || has_text(*part, "@"))
      *part = has_text(*part, "@") ? "***" : name + "=***";
  }
  return join(parts, "|");
}

bool RemoteCache::is_read_only() const {
  const Words parts = split(m_setting, "|");
  return contains(parts, "read-only") || contains(parts, "read-only=true");
}

Path RemoteCache::folder() const {
  if (!m_setting.starts_with("file:")) return {};
  return replace_all(replace_all(split_once(m_setting, "|").first.substr(5), "%20", " "), "%25",
                     "%");
}

}  // namespace gpubuild::settings
