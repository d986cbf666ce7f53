#include <random>

#include "gpubuild/base/os/file.hpp"
#include "handle_windows.hpp"
// After windows.h.
#include <sddl.h>

namespace gpubuild::os {
namespace {

using Ticks = std::chrono::duration<int64_t, std::ratio<1, 10'000'000>>;
constexpr Ticks k_unix_epoch = std::chrono::seconds(11'644'473'600);

}  // namespace

std::string file_stamp(const Path& file) {
  BY_HANDLE_FILE_INFORMATION facts{};
  if (GetFileInformationByHandle(open_file(file.c_str(), 0).get(), &facts) == 0) return {};
  return format("{}:{}", uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow,
                as_number(facts.ftLastWriteTime));
}

bool is_writable(const Path& path) {
  // For a folder the same bit is the right to add a file.
  return open_file(path.c_str(), FILE_WRITE_DATA) != nullptr;
}

std::optional<FileStatus> status_of(const std::string& path, Links links) {
  using enum FileStatus::Kind;
  const OwnedHandle handle = open_file(Path(path).c_str(), FILE_READ_ATTRIBUTES);
  FILE_BASIC_INFO times{};
  BY_HANDLE_FILE_INFORMATION facts{};
  if (GetFileInformationByHandleEx(handle.get(), FileBasicInfo, &times, sizeof times) == 0 ||
      GetFileInformationByHandle(handle.get(), &facts) == 0) {
    return std::nullopt;
  }
  const auto time = [](LARGE_INTEGER at) { return FileTime(Ticks(at.QuadPart) - k_unix_epoch); };
  const bool is_directory = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return FileStatus{{time(times.LastWriteTime), time(times.ChangeTime)},
                    links == Links::keep && is_link(path) ? link
                    : is_directory                        ? folder
                                                          : file,
                    uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow,
                    facts.dwVolumeSerialNumber,
                    uint64_t{facts.nFileIndexHigh} << 32 | facts.nFileIndexLow};
}

FileTime file_clock_now() {
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  return FileTime(Ticks(static_cast<int64_t>(as_number(now))) - k_unix_epoch);
}

bool set_modified(const Path& path, FileTime time) {
  FILE_BASIC_INFO facts{};
  facts.LastWriteTime.QuadPart =
      (std::chrono::floor<Ticks>(time.time_since_epoch()) + k_unix_epoch).count();
  return SetFileInformationByHandle(open_file(path.c_str(), FILE_WRITE_ATTRIBUTES).get(),
                                    FileBasicInfo, &facts, sizeof facts) != 0;
}

void append_to_file(const Path& file, std::string_view text) {
  DWORD written = 0;
  WriteFile(open_file(file.c_str(), FILE_APPEND_DATA, OPEN_ALWAYS).get(), text.data(),
            static_cast<DWORD>(text.size()), &written, nullptr);
}

std::shared_ptr<void> make_named_pipe(const Path& /*file*/, std::string_view /*contents*/) {
  return nullptr;
}

Path PrivateFolder::create() {
  Path folder =
      std::filesystem::temp_directory_path() / format("gpubuild-{:x}", std::random_device()());
  constexpr const wchar_t* k_only_owner_and_system = L"D:P(A;OICI;FA;;;OW)(A;OICI;FA;;;SY)";
  SECURITY_ATTRIBUTES access{.nLength = sizeof access};
  ConvertStringSecurityDescriptorToSecurityDescriptorW(k_only_owner_and_system, SDDL_REVISION_1,
                                                       &access.lpSecurityDescriptor, nullptr);
  const std::unique_ptr<void, decltype(&LocalFree)> descriptor(access.lpSecurityDescriptor,
                                                               LocalFree);
  if (!descriptor || CreateDirectoryW(folder.c_str(), &access) == 0)
    throw failure(format("cannot create a temporary folder: {}", last_error()),
                  "set TEMP to a folder that you can write to");
  return folder;
}

// Another user's private folder cannot be entered, so the owner needs no check.
bool PrivateFolder::is_this_users(const Path& folder) {
  return is_plain_folder(folder);
}

FileLock::FileLock(const Path& file)
    : m_handle(open_file(file.c_str(), GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS)) {
  if (!m_handle) throw failure(format("cannot open {}: {}", file, last_error()));
}

bool FileLock::lock(bool waits) {
  const DWORD flags = LOCKFILE_EXCLUSIVE_LOCK | (waits ? 0 : LOCKFILE_FAIL_IMMEDIATELY);
  OVERLAPPED start{};
  return LockFileEx(m_handle.get(), flags, 0, 1, 0, &start) != 0 ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

bool FileLock::is_free(const Path& file) {
  const OwnedHandle handle = open_file(file.c_str(), GENERIC_READ | GENERIC_WRITE);
  OVERLAPPED start{};
  return handle && LockFileEx(handle.get(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0,
                              1, 0, &start) != 0;
}

MappedFile::MappedFile(const Path& file) {
  const OwnedHandle handle = open_file(file.c_str(), GENERIC_READ);
  LARGE_INTEGER size{};
  if (!handle || GetFileSizeEx(handle.get(), &size) == 0) throw failure(last_error());
  m_size = static_cast<size_t>(size.QuadPart);
  if (m_size == 0) return;
  const OwnedHandle mapping =
      owned(CreateFileMappingW(handle.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  void* const start = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
  if (start == nullptr) throw failure(last_error());
  m_start.reset(start, UnmapViewOfFile);
}

}  // namespace gpubuild::os
