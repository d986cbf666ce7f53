#include "gpubuild/config/settings/remote_cache.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/secrets.hpp"

namespace gpubuild::settings {

namespace {

// From 4.13 on, ccache also takes attributes after a space.
bool is_attribute(std::string_view word) {
  const std::string_view name = split_once(word, "=").first;
  return word == "read-only" || (word.starts_with('@') && !has_text(name, ":")) ||
         (name != word && name.find_first_of("/:") == std::string_view::npos);
}

// The address's URL scheme; empty for a folder's plain name, even with a drive letter.
std::string_view scheme_of(std::string_view address) {
  const std::string_view scheme = split_once(address, ":").first;
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || c == '+' || c == '-';
  };
  return scheme != address && scheme.size() > 1 &&
                 std::all_of(scheme.begin(), scheme.end(), is_allowed)
             ? scheme
             : "";
}

// The setting's addresses, each with its attributes after bars, as every release of ccache takes
// them. Any other space is part of a folder's name.
Words addresses_in(std::string_view setting) {
  Words addresses;
  for (std::string_view rest = trim(setting), word; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of(k_whitespace), rest.size());
    word = rest.substr(0, end);
    rest.remove_prefix(std::min(end + 1, rest.size()));
    if (addresses.empty() || !scheme_of(word).empty()) {
      addresses.emplace_back(word);
    } else {
      addresses.back().append(is_attribute(word) ? "|" : " ").append(word);
    }
  }
  for (std::string& address : addresses) address = join(split(address, "|"), "|");
  return addresses;
}

std::string folder_address(std::string_view location) {
  const bool is_url = location.starts_with("file:");
  if (is_url) location.remove_prefix(5);
  if (is_url && location.starts_with("//")) {
    const std::string_view host = split_once(location.substr(2), "/").first;
    // Only Windows reaches another machine's folder by its name.
    if (host.empty() || host == "localhost") {
      location.remove_prefix(2 + host.size());
    } else if (os::family() == "windows") {
      return "file:" + replace_all(location, " ", "%20");
    } else {
      throw usage_error("a file:// address can name no other host than localhost",
                        "write file:///PATH, with three slashes");
    }
  }
  const std::string name = replace_all(location, "%20", " ");
  const std::string here = replace_all(absolute_here(".").generic_string(), "%", "%25");
  return "file:" +
         replace_all(
             absolute_from(here, is_url ? name : replace_all(name, "%", "%25")).generic_string(),
             " ", "%20");
}

// Checks an address and adds timeouts, since ccache would wait ten seconds for a dead server. Its
// own clients take connect-timeout and operation-timeout, and its storage helpers data-timeout. The
// user's attributes come later, and win.
std::string checked_address(std::string_view address, const RemoteCache::HasHelper& has_helper) {
  const auto [location, attributes] = split_once(address, "|");
  const std::string scheme(scheme_of(location));
  const std::string own = attributes.empty() ? "" : format("|{}", attributes);
  if (scheme == "file" ||
      (scheme.empty() && location.find_first_of("@:", 2) == std::string_view::npos))
    return folder_address(location) + own;
  const bool has_authority = location.substr(scheme.size()).starts_with("://");
  const bool is_built_in =
      scheme == "redis+unix" || (has_authority && (scheme == "redis" || scheme == "http"));
  if (!is_built_in && scheme != "crsh" && !has_text(own, "|helper=") &&
      !(has_authority && has_helper && has_helper(scheme))) {
    throw usage_error(
        "this is not an address that ccache can use",
        "give redis://HOST:PORT, http://HOST/PATH or a folder; for TLS, ccache 4.13 needs "
        "a storage helper, such as ccache-storage-https");
  }
  if (location.find_first_of(k_whitespace) != std::string_view::npos)
    throw usage_error("the address holds a space", "write it as %20");
  return format("{}{}|data-timeout=3s{}", location,
                is_built_in ? "|connect-timeout=1000|operation-timeout=3000" : "", own);
}

}  // namespace

RemoteCache RemoteCache::read_only_form_of(std::string_view setting) {
  RemoteCache remote;
  remote.m_setting = join(addresses_in(setting), "|read-only ") + "|read-only";
  note_secrets("", remote.m_setting);
  return remote;
}

RemoteCache::RemoteCache(const std::string& setting, bool read_only, const HasHelper& has_helper) {
  Words addresses = addresses_in(setting);
  for (std::string& address : addresses)
    address = checked_address(address, has_helper) + (read_only ? "|read-only" : "");
  m_setting = join(addresses, " ");
  note_secrets("", m_setting);
}

std::string RemoteCache::printable_setting() const {
  Words addresses = split(m_setting);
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
  const Words addresses = split(m_setting);
  return std::all_of(addresses.begin(), addresses.end(), [](const std::string& address) {
    const Words parts = split(address, "|");
    return contains(parts, "read-only") || contains(parts, "read-only=true");
  });
}

Path RemoteCache::folder() const {
  if (!m_setting.starts_with("file:")) return {};
  return replace_all(replace_all(split(m_setting, " |")[0].substr(5), "%20", " "), "%25", "%");
}

}  // namespace gpubuild::settings
