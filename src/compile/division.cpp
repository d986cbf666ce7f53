#include "gpubuild/compile/division.hpp"

#include <set>

#include "gpubuild/compile/depfile.hpp"
#include "gpubuild/util/format.hpp"
#include "gpubuild/util/shell_words.hpp"

namespace gpubuild::compile {
namespace {

constexpr size_t k_most_commands = 1024;

// `count` includes the option itself.
Words without(Words argv, std::string_view option, ptrdiff_t count) {
  for (auto found = argv.begin();
       argv.end() - (found = std::find(found, argv.end(), option)) >= count;)
    found = argv.erase(found, found + count);
  return argv;
}

Words replaced(Words argv, const std::string& from, const std::string& to) {
  std::replace(argv.begin(), argv.end(), from, to);
  return argv;
}

Words inserted(Words argv, size_t at, const Words& more) {
  argv.insert(argv.begin() + static_cast<ptrdiff_t>(std::min(at, argv.size())), more.begin(),
              more.end());
  return argv;
}

bool is_clangs_pass(const Words& argv) {
  return argv.size() > 4 && argv[1] == "-cc1" && argv[argv.size() - 3] == "-x" &&
         argv[argv.size() - 2] == "hip";
}

Words without_depfile(const Words& pass) {
  return without(
      without(without(without(pass, "-dependency-file", 2), "-MT", 2), "-sys-header-deps", 1),
      "-MP", 1);
}

Words listing_into(const Words& pass, const Path& listing) {
  return inserted(without_depfile(pass), 2,
                  {"-dependency-file", listing.string(), "-MT", "part", "-sys-header-deps"});
}

// The two halves are those that -save-temps runs. A clang that leaves the code to lld has only one.
std::optional<Part> hip_part(const Words& pass, const Words& link, const Path& stem) {
  const std::string object = word_after(pass, "-o");
  if (!is_clangs_pass(pass) || !contains(pass, "-fcuda-is-device") || !contains(link, object) ||
      !word_after(pass, "-triple").starts_with("amdgcn") ||
      !program_name(link[0]).ends_with("lld")) {
    return std::nullopt;
  }
  const Path listing = Path(stem).concat(".d");
  const std::string bitcode = stem.string() + ".bc";
  Part part{word_after(pass, "-target-cpu"),
            listing_into(pass, listing),
            listing,
            {{{link}, object, {word_after(link, "-o")}}}};
  for (const char* feature : {"sramecc", "xnack"}) {
    for (const char* sign : {"+", "-"}) {
      if (contains(pass, format("{}{}", sign, feature))) part.gpu += format(":{}{}", feature, sign);
    }
  }
  if (!contains(pass, "-emit-obj")) return part;

  part.in_one_pass = {part.front, link};
  part.front =
      inserted(replaced(replaced(part.front, object, bitcode), "-emit-obj", "-emit-llvm-bc"), 2,
               {"-emit-llvm-uselists", "-disable-llvm-passes"});
  Words back = without(without_depfile(pass), "-mlink-builtin-bitcode", 2);
  back.resize(back.size() - std::min<size_t>(back.size(), 3));
  part.stages[0].commands = {with(back, {"-x", "ir", bitcode}), link};
  part.stages[0].input = bitcode;
  return part;
}

std::optional<Division> divide_hip(std::string_view job_list, const Path& folder) {
  Division division;
  std::vector<Words> commands;
  for (const std::string_view line : lines(job_list)) {
    if (line.starts_with(" \"")) {
      commands.push_back(shell_split(line));
    } else if (has_text(line, "error:")) {
      return std::nullopt;
    } else if (has_text(line, "warning:")) {
      division.messages += format("{}\n", line);
    }
    if (commands.size() > k_most_commands || (!commands.empty() && commands.back().empty()))
      return std::nullopt;
  }
  const auto bundler = std::find_if(commands.begin(), commands.end(), [](const Words& argv) {
    return program_name(argv[0]).starts_with("clang-offload-bundler");
  });
  const ptrdiff_t count = bundler - commands.begin();
  if (bundler == commands.end() || count == 0 || count % 2 != 0) return std::nullopt;
  for (auto pass = commands.begin(); pass != bundler; pass += 2) {
    const auto part = hip_part(pass[0], pass[1], folder / format("part-{}", division.parts.size()));
    if (!part) return std::nullopt;
    division.parts.push_back(*part);
  }
  division.after.assign(bundler, commands.end());
  if (division.after.size() == 1) return division;
  if (!is_clangs_pass(division.after[1])) return std::nullopt;
  division.listing = folder / "host.d";
  division.after[1] = listing_into(division.after[1], division.listing);
  return division;
}

// nvcc hands its lines to a shell. Nothing for one in which that would do more than unquote.
std::optional<std::vector<Words>> nvcc_commands(std::string_view job_list, Division& division) {
  std::vector<Words> commands;
  for (const std::string_view line : lines(job_list)) {
    if (!line.starts_with("#$ ")) {
      division.messages += format("{}\n", line);
      continue;
    }
    std::string text(line.substr(3));
    const auto [name, value] = split_once(text, "=");
    if (name != text && std::all_of(name.begin(), name.end(), is_name_character)) {
      division.environment[std::string(name)] = value;
      continue;
    }
    if (text.starts_with("-- Filter Dependencies") || text.starts_with("rm ")) continue;
    const std::string cicc = "\"$CICC_PATH";
    const bool is_cicc = text.starts_with(cicc);
    if (text.find_first_of("$`", is_cicc ? cicc.size() : 0) != std::string::npos)
      return std::nullopt;
    Words argv = shell_split(text);
    const auto is_for_shell = [&](const ShellWord& word) {
      return word.end - word.begin == word.text.size() &&
             word.text.find_first_of("<>|&;*?(~") != std::string::npos;
    };
    const std::vector<ShellWord> words = scan_shell_words(text, Quoting::posix);
    if (argv.empty() || find_where(words, is_for_shell) || commands.size() > k_most_commands)
      return std::nullopt;
    if (is_cicc) argv[0].replace(0, cicc.size() - 1, lookup(division.environment, "CICC_PATH"));
    commands.push_back(std::move(argv));
  }
  return commands;
}

// Older releases have the first cicc write the module's ID, for which every other would wait.
std::optional<Division> divide_cuda(std::string_view job_list) {
  const std::string makes_id = "--gen_module_id_file";
  Division division{.is_cuda = true};
  const auto commands = nvcc_commands(job_list, division);
  if (!commands) return std::nullopt;
  std::map<std::string, Words> preprocessings;  // by their output
  const auto take_preprocessing = [&](const Words& reader, Path& listing) {
    const auto* found =
        find_where(preprocessings, [&](const auto& one) { return contains(reader, one.first); });
    if (found == nullptr) return Words();
    listing = found->first;
    return preprocessings.extract(listing.string()).mapped();
  };
  for (const Words& argv : *commands) {
    const std::string program = program_name(argv[0]);
    const std::string output = word_after(argv, "-o");
    if (program == "cudafe++" && division.before.empty()) {
      division.before = {take_preprocessing(argv, division.listing),
                         inserted(without(argv, makes_id, 1), 1, {makes_id})};
      division.module_id = word_after(argv, "--module_id_file_name");
    } else if (program == "cicc" && output.ends_with(".ptx") && !contains(argv, "-olto")) {
      Part& part = division.parts.emplace_back(
          Part{replace_all(word_after(argv, "-arch"), "compute_", "sm_")});
      part.front = take_preprocessing(argv, part.listing);
      part.stages = {{{without(argv, makes_id, 1)},
                      part.listing,
                      {output, word_after(argv, "--stub_file_name")}}};
    } else if (program == "ptxas" && !contains(argv, "--compile-only")) {
      Part* part = find_where(division.parts, [&](const Part& one) {
        return contains(argv, one.stages[0].outputs[0].string());
      });
      if (part == nullptr) return std::nullopt;
      part->stages.push_back({{argv}, part->stages[0].outputs[0], {output}});
    } else if (contains(argv, "-E") && division.after.empty()) {
      preprocessings[output] = argv;
    } else if (program == "fatbinary" || !division.after.empty()) {
      division.after.push_back(argv);
    } else {
      return std::nullopt;
    }
  }
  const bool is_whole =
      preprocessings.empty() && !division.before.empty() && !division.before[0].empty() &&
      !division.parts.empty() && division.after.size() == 2 &&
      !find_where(division.parts, [](const Part& part) { return part.front.empty(); });
  return is_whole ? std::optional(division) : std::nullopt;
}

// A line mark has a name as a C string, in which clang writes all but ASCII in octal.
std::string unescaped(std::string_view name) {
  std::string plain;
  for (size_t at = 0; at < name.size(); ++at) {
    const bool is_escape = name[at] == '\\' && at + 1 < name.size();
    char character = is_escape ? name[++at] : name[at];
    if (is_escape && is_digit(character) && at + 2 < name.size()) {
      character =
          static_cast<char>((character - '0') * 64 + (name[at + 1] - '0') * 8 + name[at + 2] - '0');
      at += 2;
    } else if (is_escape && character == 't') {
      character = '\t';
    }
    plain += character;
  }
  return plain;
}

// As in: # 1 "dir/a.h" 1, whose last 1 says that it was entered. Any other may be a #line's name.
Words files_in_preprocessed(std::string_view text) {
  std::set<std::string_view> seen;
  Words files;
  for (size_t at = 0; at != std::string_view::npos; at = text.find("\n#", at + 1)) {
    const std::string_view line = text.substr(at, text.find('\n', at + 1) - at);
    const size_t open = line.find('"');
    const size_t close = line.rfind('"');
    if (open == close ||
        line.substr(0, open).find_first_not_of("\n#line 0123456789") != std::string_view::npos)
      continue;
    const std::string_view name = line.substr(open + 1, close - open - 1);
    if (!seen.insert(name).second) continue;
    std::string file = unescaped(name);
    const bool was_entered = line.substr(close + 1).starts_with(" 1") && !name.starts_with('<');
    if (was_entered || is_file(file)) files.push_back(std::move(file));
  }
  return files;
}

// Each with the lines that lead up to it and those that explain it.
Words diagnostics_in(std::string_view text) {
  Words blocks;
  bool is_leading_up = false;
  for (const std::string_view line : lines(text)) {
    const std::string plain = strip_escapes(line);
    const bool leads_up =
        plain.starts_with("In file included from") || (is_leading_up && plain.starts_with(' '));
    const bool is_headline =
        !plain.starts_with(' ') &&
        (has_text(plain, "warning") || has_text(plain, "error") || plain.starts_with("Remark"));
    if (blocks.empty() || ((leads_up || is_headline) && !is_leading_up)) blocks.emplace_back();
    blocks.back() += format("{}\n", line);
    is_leading_up = leads_up;
  }
  return blocks;
}

}  // namespace

Words job_list_command(const Command& command, const Path& folder, const std::string& id) {
  const bool is_nvcc = command.identity.kind == CompilerKind::nvcc;
  bool has_own_id = false;
  const Words arguments = rewrite(command.arguments, [&](const Argument& argument) {
    const std::string& first = argument.words[0];
    has_own_id |= is_nvcc ? has_text(first, "-frandom-seed")
                          : first.starts_with("-cuid=") || first == "-fuse-cuid=none";
    const bool is_ours =
        argument.meaning == Meaning::hipcc_targets || argument.meaning == Meaning::inner_jobs;
    return is_ours ? Words() : argument.words;
  });
  Words argv = is_nvcc
                   ? Words{command.compiler[0], "--dryrun", "--keep", "--keep-dir", folder.string()}
                   : Words{command.compiler[0], "-###"};
  if (!has_own_id && !id.empty()) argv.push_back((is_nvcc ? "-frandom-seed=" : "-cuid=") + id);
  return with(argv, arguments);
}

std::optional<Division> divide(std::string_view job_list, const Path& folder) {
  return has_text(job_list, "#$ _HERE_=") ? divide_cuda(job_list) : divide_hip(job_list, folder);
}

Words files_in(const Path& listing) {
  return listing.extension() == ".d" ? read_prerequisites(listing)
                                     : files_in_preprocessed(read_file(listing).value_or(""));
}

std::string merge_messages(const Words& texts) {
  std::set<std::string> said;
  std::string merged;
  for (const std::string& text : texts) {
    const Words blocks = diagnostics_in(text);
    const size_t size_before = merged.size();
    for (const std::string& block : blocks) {
      const bool is_count = has_text(block, " generated when compiling for ");
      if (is_count ? merged.size() > size_before : !said.contains(std::string(trim(block))))
        merged += block;
    }
    for (const std::string& block : blocks) said.emplace(trim(block));
  }
  return merged;
}

}  // namespace gpubuild::compile
