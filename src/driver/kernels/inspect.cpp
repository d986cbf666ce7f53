#include "inspect.hpp"

#include "binary_tools.hpp"
#include "gpubuild/base/os/file.hpp"

namespace gpubuild::driver {
namespace {

using Form = gpu::Image::Form;
using report::FileReport;

struct NamedImage : gpu::Image {
  std::string name;  // its target's, with a number if the object has several for that

  bool has_instructions() const {
    return form() == Form::machine_code || form() == Form::relocatable;
  }
};

using NamedImages = std::vector<NamedImage>;

auto reading(const Path& object, const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw failure(format("the GPU code in {} cannot be read: {}", object, error.what()),
                  error.hint());
  }
}

NamedImages images_of(const Path& object) {
  const os::MappedFile file(object);
  NamedImages images;
  std::map<std::string, int> counts;
  for (gpu::Image& image : reading(object, [&] { return gpu::images_in(file.bytes()); })) {
    const std::string name = image.target.name();
    const int count = ++counts[name];
    images.push_back({std::move(image), count == 1 ? name : format("{}-{}", name, count)});
  }
  return images;
}

// "sm_80" for compute_80, and the other way round.
std::string counterpart_of(gpu::Target target) {
  target.ptx = !target.ptx;
  return target.name();
}

// What is not final about the images.
Words notes_on(const NamedImages& images, const settings::Work& work) {
  std::map<Form, Words> names;
  for (const NamedImage& image : images) {
    const NamedImage* other = find_named(images, counterpart_of(image.target));
    if (image.form() != Form::ptx || (other == nullptr && work.shows_resources))
      append_new(names[image.form()], image.target.name());
  }
  Words notes;
  const auto note = [&](Form form, std::string_view text) {
    if (names.contains(form))
      notes.push_back(format("the code for {} {}", join(names[form], " "), text));
  };
  note(Form::relocatable, "is relocatable, so its figures are settled only at the link, which adds "
                          "what its kernels call");
  note(Form::ptx, "is PTX, which gets its registers only when the driver compiles it; "
                  "add a GPU such as sm_90 to -a");
  note(Form::intermediate,
       "becomes machine code only at the link or when it is loaded, so it has no figures or "
       "assembly yet; if it is relocatable, `-- -fno-gpu-rdc` compiles a HIP file by itself");
  return notes;
}

class Inspection {
public:
  Inspection(const FileCompile& compile, const SingleFiles& files,
             const settings::Settings& settings, FileReport& report)
      : m_compile(compile),
        m_files(files),
        m_settings(settings),
        m_report(report),
        m_folder(compile.flags.empty() ? files.folder_for(compile.edge)
                                       : compile.object.parent_path()),
        m_images(images_of(compile.object)) {
    report.notes = notes_on(m_images, settings.work);
    if (m_images.empty()) report.notes.emplace_back("it has no kernel, and no other GPU code");
  }

  void compare_resources() {
    const Path shown = m_folder / "shown.o";
    const NamedImages earlier =
        read_baseline(m_compile.flags.empty() ? shown : m_compile.own_object());
    struct Pair {
      std::string gpu;
      gpu::Kernels now;
      std::optional<gpu::Kernels> before;
    };
    std::vector<Pair> pairs;
    for (const NamedImage& image : m_images) {
      if (!image.has_instructions()) continue;
      Pair& pair = pairs.emplace_back(Pair{image.name, kernels_of(image)});
      if (const NamedImage* old = find_named(earlier, image.name); old && old->has_instructions())
        pair.before = old->bytes == image.bytes ? pair.now : kernels_of(*old);
    }

    std::vector<gpu::Kernel*> all;
    for (Pair& pair : pairs) {
      for (gpu::Kernel& kernel : pair.now) all.push_back(&kernel);
      if (!pair.before) continue;
      for (gpu::Kernel& kernel : *pair.before) all.push_back(&kernel);
    }
    if (!demangle(all, m_settings.toolchain))
      m_report.notes.emplace_back("the names are mangled, for want of llvm-cxxfilt or c++filt");
    if (all.empty() && !pairs.empty())
      m_report.notes.emplace_back("it has no kernel; one that is a template must be instantiated");
    for (Pair& pair : pairs)
      m_report.gpus.push_back(
          report::compare_kernels(pair.gpu, std::move(pair.now), std::move(pair.before)));
    const auto is_same = [](const NamedImage& one, const NamedImage& other) {
      return one.name == other.name && one.bytes == other.bytes;
    };
    if (m_compile.flags.empty() && !std::ranges::equal(earlier, m_images, is_same))
      write_file(shown, os::MappedFile(m_compile.object).bytes());
  }

  void write_assembly() {
    write_ptx();
    for (const NamedImage& image : m_images) {
      if (!image.has_instructions()) continue;
      const gpu::Vendor vendor = image.target.vendor;
      const bool is_amd = vendor == gpu::Vendor::amd;
      const Path binary = write(image, is_amd ? "co" : "cubin", image.bytes);
      const std::string text =
          disassemble(binary, vendor, m_settings.toolchain, m_settings.configuration.source_dir);
      m_report.assembly.push_back({image.name, write(image, is_amd ? "s" : "sass", text)});
    }
  }

private:
  gpu::Kernels kernels_of(const gpu::Image& image) const {
    return reading(m_compile.object, [&] { return kernels_in(image); });
  }

  // One that is missing or cannot be read gives no differences.
  NamedImages read_baseline(const Path& object) {
    const bool is_own = !m_compile.flags.empty();
    try {
      if (is_file(object)) {
        NamedImages images = images_of(object);
        m_report.baseline =
            is_own ? FileReport::Baseline::own_object : FileReport::Baseline::last_shown;
        if (is_own && is_out_of_date(object))
          m_report.notes.emplace_back(
              "the build's own object is out of date, so the differences include other changes");
        return images;
      }
    } catch (const Error&) {
      return {};
    }
    if (is_own)
      m_report.notes.emplace_back(
          "there are no differences to show until the file is built without flags");
    return {};
  }

  bool is_out_of_date(const Path& object) const {
    const auto modified = [](const Path& file) {
      return os::status_of(file.string()).value_or(os::FileStatus()).modified;
    };
    const os::FileTime built = modified(object);
    return std::ranges::any_of(m_compile.files_read(), [&](const std::string& name) {
      return modified(absolute_from(m_files.build_dir, name)) > built;
    });
  }

  Path write(const NamedImage& image, std::string_view extension, std::string_view bytes) const {
    Path file = m_folder / format("{}.{}", replace_all(image.name, ":", "_"), extension);
    write_file(file, bytes);
    return file;
  }

  // An object for sm_80 alone does not hold the PTX that its code came from. The same compile is
  // asked to keep that, and is believed only if it has made the same instructions.
  NamedImages compile_for_ptx() const {
    if (!takes_flags(m_files.build_dir, m_compile.edge)) return {};
    FileCompile variant = m_compile.variant({}, m_folder / "ptx");
    variant.keeps_ptx = true;
    m_files.run({variant});
    NamedImages images = images_of(variant.object);
    const auto is_reproduced = [&](const NamedImage& image) {
      const NamedImage* again = find_named(images, image.name);
      return !image.has_instructions() ||
             (again != nullptr && have_same_instructions(image, *again));
    };
    return std::ranges::all_of(m_images, is_reproduced) ? images : NamedImages();
  }

  void write_ptx() {
    const auto lacks_ptx = [&](const NamedImage& image) {
      return image.target.vendor == gpu::Vendor::nvidia && image.has_instructions() &&
             find_named(m_images, counterpart_of(image.target)) == nullptr;
    };
    const bool is_lacking = find_where(m_images, lacks_ptx) != nullptr;
    const NamedImages compiled = is_lacking ? compile_for_ptx() : NamedImages();
    for (const NamedImage& image : compiled.empty() ? m_images : compiled) {
      if (image.form() == Form::ptx)
        m_report.assembly.push_back(
            {image.name, write(image, "ptx", trim(image.bytes, {"\0", 1}))});
    }
    if (is_lacking && (compiled.empty() || m_report.assembly.empty()))
      m_report.notes.emplace_back(
          "the object does not hold the PTX of each GPU; add such as compute_90 to -a");
  }

  const FileCompile& m_compile;
  const SingleFiles& m_files;
  const settings::Settings& m_settings;
  FileReport& m_report;
  Path m_folder;
  NamedImages m_images;
};

}  // namespace

void inspect_objects(const std::vector<FileCompile>& compiles, const SingleFiles& files,
                     const settings::Settings& settings, std::vector<FileReport>& reports) {
  const settings::Work& work = settings.work;
  if (!work.shows_resources && !work.writes_assembly && work.file_flags.empty()) return;
  std::optional<Error> first_error;
  for (const FileCompile& compile : compiles) {
    FileReport& report = reports.emplace_back(
        FileReport{.source = compile.source, .object = compile.object, .flags = compile.flags});
    if (std::ranges::count(compiles, compile.source, &FileCompile::source) > 1)
      report.target = compile.target();
    if (!work.shows_resources && !work.writes_assembly) continue;
    try {
      Inspection inspection(compile, files, settings, report);
      if (work.shows_resources) inspection.compare_resources();
      if (work.writes_assembly) inspection.write_assembly();
    } catch (const Error& error) {
      if (error.exit_status() > k_exit_signal) throw;
      if (!first_error) first_error = error;
    }
  }
  if (first_error) throw Error(*first_error);
}

}  // namespace gpubuild::driver
