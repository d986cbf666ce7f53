// The commands. Each returns the exit status, or throws an Error.
#pragma once

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/config/settings/resolver.hpp"

namespace gpubuild::cli {

// Chooses the command by the first word, and prints its error, if any. `name` is the program's.
int dispatch(const std::string& name, const Words& words);

// These take the options of a build.
int build(const options::Invocation& invocation);
int clean(const options::Invocation& invocation);
int doctor(const options::Invocation& invocation);
int execute(const options::Invocation& invocation);
int explain(const options::Invocation& invocation);
int matrix(const options::Invocation& invocation);
int report(const options::Invocation& invocation);
int test(const options::Invocation& typed);
int verify(const options::Invocation& invocation);
int why(const options::Invocation& invocation);

// These take the words after their name.
int detect(const Words& words);
int presets(const Words& words);
int init(const Words& words);
int completion(const Words& words);
int manpage(const Words& words);
int action(const Words& words);
int launch(const Words& words);

// A resolver with the findings that the build directory holds; with none under --fresh.
settings::Resolver resolver_for(const options::Invocation& invocation, settings::Purpose purpose);

// For a command that changes nothing: what would stop a build is printed as warnings.
settings::Settings planned_settings(settings::Resolver& resolver);

// When that file of the state folder was written; the epoch if there is none.
os::FileTime record_time(std::string_view record, const Path& build_dir);

// The folder of the last `exec` in this project if its `record` is newer than the build's, and the
// options name no build; else `build_dir`.
Path build_or_exec_folder(std::string_view record, const Path& build_dir,
                          settings::Resolver& resolver);

// What --output names; empty if nothing. Only the user may choose that file, so a project's setting
// is ignored.
Path output_file(settings::Resolver& resolver);

// Throws a failure if standard output cannot take the text.
void print(std::string_view text);

}  // namespace gpubuild::cli
