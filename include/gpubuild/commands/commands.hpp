// The commands. Each returns the exit status, or throws an Error.
#pragma once

#include "gpubuild/settings/resolver.hpp"

namespace gpubuild::commands {

// Chooses the command by the first word, and prints its error, if any.
int dispatch(const Words& words);

// These take the options of a build.
int build(const settings::Invocation& invocation);
int doctor(const settings::Invocation& invocation);
int explain(const settings::Invocation& invocation);
int matrix(const settings::Invocation& invocation);
int report(const settings::Invocation& invocation);
int verify(const settings::Invocation& invocation);

// These take the words after their name.
int detect(const Words& words);
int presets(const Words& words);
int init(const Words& words);
int completion(const Words& words);
int manpage(const Words& words);
int action(const Words& words);

// For a command that changes nothing: what would stop a build is printed as warnings.
settings::Settings planned_settings(settings::Resolver& resolver);

// Throws a failure if standard output cannot take the text.
void print(std::string_view text);

}  // namespace gpubuild::commands
