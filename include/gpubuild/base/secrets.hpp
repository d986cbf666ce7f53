// Keeps secrets out of what gpubuild shows and stores. What a command is given stays as it is.
//
// A secret is known by its place: it is the value of a variable whose name says so, or the
// credentials in an address. gpubuild hides it there before it encodes anything. Other programs
// repeat a secret anywhere and in any escaping, so its value is also noted, and is looked for in
// their output.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild {

inline constexpr std::string_view k_hidden = "***";

// Whether the name is that of a secret, as UPLOAD_TOKEN and apiKey are, and TOKENIZER, AUTHOR and
// TOKEN_FILE are not.
bool is_secret_name(std::string_view name);
// Notes the variable's value if its name is a secret's, and the secrets inside any value. A short
// one is looked for only as a whole word, and one that cannot be told from other text is left out.
void note_secrets(std::string_view name, std::string_view value);
// Whether the variable seems to hold a secret that `note_secrets` leaves out.
bool is_too_short_to_hide(std::string_view name, std::string_view value);
bool has_noted_secrets();
bool holds_noted_secret(std::string_view text);

// The text with *** for noted values, for credentials, and for the VALUE of a secret NAME=VALUE.
std::string redacted(std::string_view text);
// As `redacted`, for one argument: the VALUE of the first secret pair may hold spaces.
std::string redacted_argument(std::string_view argument);
Words redacted_arguments(Words arguments);
std::string redacted_value(std::string_view name, std::string_view value);

}  // namespace gpubuild
