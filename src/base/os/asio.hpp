// Boost.Asio takes long to compile, so only this folder's sources see it.
#pragma once

#include <utility>  // which Boost 1.74 uses without including it

#include <boost/asio/io_context.hpp>

namespace gpubuild::os {

namespace asio = boost::asio;
using AsioError = boost::system::error_code;

asio::io_context& loop();

// A handler that calls `member` if its object is still there and the wait was not cancelled.
template <typename Object, typename Member>
auto while_alive(const std::shared_ptr<Object>& object, Member member) {
  return [weak = std::weak_ptr(object), member](const AsioError& error) {
    const auto alive = weak.lock();
    if (alive && error != asio::error::operation_aborted) std::invoke(member, *alive);
  };
}

}  // namespace gpubuild::os
