#include "gpubuild/settings/remote_cache.hpp"

#include "gpubuild/util/error.hpp"
#include "gpubuild/util/secrets.hpp"

namespace gpubuild::settings {

namespace {

// From 4.13 on, ccache also takes attributes after a space.
bool is_attribute(const std::string& word) {
  const std::string_view name = split_once(word, "=").first;
  return word == "read-only" ||
         (name != word && name.find_first_of("/:") == std::string_view::npos);
}

std::string with_bars(std::string_view address) {
  std::string text(trim(address));
  std::string attributes;
  for (size_t space = 0;
       (space = text.rfind(' ')) != std::string::npos && is_attribute(text.substr(space + 1));) {
    attributes.insert(0, "|" + text.substr(space + 1));
    text = trim(text.substr(0, space));
  }
  return text + attributes;
}

}  // namespace

RemoteCache RemoteCache::read_only_form_of(std::string_view setting) {
  Words addresses;
  for (const std::string& word : split(setting)) {
    const bool continues = !addresses.empty() && is_attribute(word);
    continues ? addresses.back() += "|" + word : addresses.emplace_back(word);
  }
  RemoteCache remote;
  remote.m_setting = join(addresses, "|read-only ") + "|read-only";
  return remote;
}

RemoteCache::RemoteCache(const std::string& address, bool read_only, const HasHelper& has_helper) {
  const std::string plain = with_bars(address);
  const auto [location, attributes] = split_once(plain, "|");
  const std::string_view scheme = split_once(location, "://").first;
  const bool is_server =
      contains(Words{"redis", "redis+unix", "http"}, scheme) || location.starts_with("redis+unix:");
  const bool is_helpers = !is_server && scheme != location && scheme != "file" && has_helper &&
                          has_helper(std::string(scheme));
  if (is_server || is_helpers) {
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
    throw usage_error(
        "this is not an address that ccache can use",
        "give redis://HOST:PORT, http://HOST/PATH or a folder; for TLS, ccache 4.13 needs "
        "a helper on PATH, such as ccache-storage-https");
  }
  // ccache would wait ten seconds for a server that has stopped answering. The user's attributes
  // come later, and win.
  if (is_server) m_setting += "|connect-timeout=1000|operation-timeout=3000";
  if (!attributes.empty()) m_setting += format("|{}", attributes);
  if (read_only) m_setting += "|read-only";
}

std::string RemoteCache::printable_setting() const {
  Words addresses = split(replace_all(m_setting, "|read-only ", "|read-only\n"), "\n");
  for (std::string& address : addresses) {
    Words parts = split(address, "|");
    const size_t at = parts.empty() ? std::string::npos : parts[0].rfind('@');
    if (at != std::string::npos && !parts[0].starts_with("file:"))
      parts[0] = format("{}://***{}", split_once(parts[0], ":").first, parts[0].substr(at));
    for (size_t index = 1; index < parts.size(); ++index) {
      std::string& part = parts[index];
      const std::string name(split_once(part, "=").first);
      if (name == "header" || has_text(name, "token") || has_text(part, "@"))
        part = has_text(part, "@") ? "***" : format("{}=***", name);
    }
    address = join(parts, "|");
  }
  return redacted(join(addresses, " "));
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
