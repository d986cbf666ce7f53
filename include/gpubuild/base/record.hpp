// Structures as JSON, for the files that only gpubuild reads. A structure lists its members once:
//
//   static void fields(auto& self, auto&& field) { field("name", self.name); }
//
// A member that the file lacks keeps its default, so adding one needs no new format.
#pragma once

#include <chrono>

#include "gpubuild/base/json.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild {

// A file's name is any bytes, but JSON holds only UTF-8, so the bytes are stored as Latin-1.
std::string bytes_as_text(std::string_view bytes);
std::string text_as_bytes(std::string_view text);

template <typename T>
Json to_record(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return bytes_as_text(value);
  } else if constexpr (std::is_same_v<T, Path>) {
    return bytes_as_text(value.generic_string());
  } else if constexpr (std::is_enum_v<T>) {
    return name_in(names_for(value), value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (requires { value.time_since_epoch(); }) {
    return value.time_since_epoch().count();
  } else if constexpr (requires { value.to_text(); }) {
    return bytes_as_text(value.to_text());
  } else if constexpr (requires { value.has_value(); }) {
    return value ? to_record(*value) : Json();
  } else if constexpr (requires { value.second; }) {
    return Json::array({to_record(value.first), to_record(value.second)});
  } else if constexpr (requires { value.begin(); }) {
    // A map is stored as a list too, since an ordered JSON object is slow to fill.
    Json list = Json::array();
    for (const auto& item : value) list.push_back(to_record(item));
    return list;
  } else {
    Json object = Json::object();
    T::fields(value, [&](const char* key, const auto& member) { object[key] = to_record(member); });
    return object;
  }
}

// Throws the JSON library's exceptions for a value of the wrong type.
template <typename T>
T from_record(const Json& json) {
  if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Path>) {
    return text_as_bytes(json.get_ref<const std::string&>());
  } else if constexpr (std::is_enum_v<T>) {
    return parse_name<T>(names_for(T()), json.get<std::string>()).value_or(T());
  } else if constexpr (std::is_arithmetic_v<T>) {
    return json.get<T>();
  } else if constexpr (requires(T value) { value.time_since_epoch(); }) {
    return T(typename T::duration(json.get<int64_t>()));
  } else if constexpr (requires { T::from_text(""); }) {
    return T::from_text(from_record<std::string>(json));
  } else if constexpr (requires(T value) { value.has_value(); }) {
    return json.is_null() ? T() : T(from_record<typename T::value_type>(json));
  } else if constexpr (requires(T value) { value.second; }) {
    return {from_record<std::remove_const_t<typename T::first_type>>(json.at(0)),
            from_record<typename T::second_type>(json.at(1))};
  } else if constexpr (requires(T value) { value.begin(); }) {
    T list;
    for (const Json& item : json)
      list.insert(list.end(), from_record<typename T::value_type>(item));
    return list;
  } else {
    T value;
    T::fields(value, [&]<typename Member>(const char* key, Member& member) {
      if (const auto found = json.find(key); found != json.end())
        member = from_record<Member>(*found);
    });
    return value;
  }
}

template <typename T>
std::string record_text(const T& value, int version) {
  Json json{{"format", version}};
  T::fields(value, [&](const char* key, const auto& member) { json[key] = to_record(member); });
  return json_line(json);
}

// Nothing if the text is damaged, or of another version.
template <typename T>
std::optional<T> parse_record(std::string_view text, int version) {
  const Json json = parse_json(text);
  // A static binary's first exception costs 2 ms, so a missing file throws none.
  if (!json.is_object()) return std::nullopt;
  try {
    if (json.at("format") != version) return std::nullopt;
    return from_record<T>(json);
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace gpubuild
