// Keeps secrets out of what gpubuild shows: the value of a variable whose name says that it is one,
// and the credentials in an address. What a command is given stays as it is.
#pragma once

#include "gpubuild/base/text.hpp"

namespace gpubuild {

// Whether the name is that of a secret, as UPLOAD_TOKEN and apiKey are, and TOKENIZER, AUTHOR and
// TOKEN_FILE are not.
bool is_secret_name(std::string_view name);
// If the name is a secret's, its value is from now on hidden wherever it appears, unless it is too
// short to be told from other text.
void note_if_secret(std::string_view name, std::string_view value);

// The text with *** for noted values, for credentials, and for the VALUE of a secret NAME=VALUE.
std::string redacted(std::string_view text);
// As `redacted`, for one argument: the VALUE of the first secret pair may hold spaces.
std::string redacted_argument(std::string_view argument);
Words redacted_arguments(Words arguments);
std::string redacted_value(std::string_view name, std::string_view value);

}  // namespace gpubuild
