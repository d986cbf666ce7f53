// The address of a shared cache, which may hold a password.
#pragma once

#include "gpubuild/base/files.hpp"

namespace gpubuild::settings {

class RemoteCache {
public:
  // Whether ccache has a program for another kind of address, such as https.
  using HasHelper = std::function<bool(const std::string& scheme)>;

  // `setting` is a folder, or one or more of ccache's URLs with their attributes. Throws a usage
  // error that does not repeat the address.
  RemoteCache(const std::string& setting, bool read_only, const HasHelper& has_helper = {});
  // The read-only form of ccache's own remote_storage setting, which may have several addresses.
  static RemoteCache read_only_form_of(std::string_view setting);

  // ccache's remote_storage setting. Only for a child's environment.
  const std::string& secret_setting() const { return m_setting; }
  // The setting without credentials, for everything that is printed or stored.
  std::string printable_setting() const;
  bool is_read_only() const;
  // The shared folder; empty if the address is a server's.
  Path folder() const;

private:
  RemoteCache() = default;

  std::string m_setting;
};

}  // namespace gpubuild::settings
