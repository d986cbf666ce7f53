// The address of a shared cache, which may hold a password.
#pragma once

#include "gpubuild/util/files.hpp"

namespace gpubuild::settings {

class RemoteCache {
public:
  // A folder, or a redis:, http: or file: URL, perhaps with ccache's "|attributes". Throws a usage
  // error that does not repeat the address.
  RemoteCache(const std::string& address, bool read_only);

  // ccache's remote_storage setting. Only for a child's environment.
  const std::string& secret_setting() const { return m_setting; }
  // The same without credentials, for everything that is printed or stored.
  std::string printable_setting() const;
  bool is_read_only() const;
  // Empty unless it is a shared folder.
  Path folder() const;

private:
  std::string m_setting;
};

}  // namespace gpubuild::settings
