#include "gpubuild/compiler/slice.hpp"

#include <set>

#include "gpubuild/base/format.hpp"

namespace gpubuild::compiler {
namespace {

const std::string k_list_macro = "__CUDA_ARCH_LIST__";

// In ascending order, as nvcc has them.
std::string merged_list(const Words& numbers) {
  std::set<int64_t> sorted;
  for (const std::string& number : numbers) sorted.insert(parse_integer(number).value_or(0));
  Words list;
  for (const int64_t number : sorted) list.push_back(std::to_string(number));
  return join(list, ",");
}

}  // namespace

void make_slice(Compile& compile) {
  if (compile.slice_of.empty() || compile.identity.list.driver != Driver::nvcc) return;
  std::string list;
  for (JobList* jobs : {&compile.identity.list, &compile.identity.host_list}) {
    for (Words& job : jobs->jobs) {
      for (std::string& word : job) {
        const auto [name, own] = split_once(word, "=");
        if (name != k_list_macro && name != "-D" + k_list_macro) continue;
        list = merged_list(with(compile.slice_of, split(own, ",")));
        word = format("{}={}", name, list);
      }
    }
  }
  if (list.empty()) return;
  // These follow nvcc's own definition in each of its host compiler's commands.
  append(compile.command.compiler,
         {"-Xcompiler", format("-U{0},-D{0}={1}", k_list_macro, replace_all(list, ",", "\\,"))});
}

}  // namespace gpubuild::compiler
