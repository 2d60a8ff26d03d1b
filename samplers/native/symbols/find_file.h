// Finds the files that hold a module's symbols. Inside a host, call these only
// on a DescriptorThread.
#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_FIND_FILE_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_FIND_FILE_H_

#include <optional>
#include <string>

#include "samplers/native/module_file.h"
#include "samplers/native/symbols/elf_file.h"

namespace jfrw::native {

// The file that a module was loaded from, even if it has since been moved,
// replaced or deleted. Failing that, what the module has in memory. `path` is
// set to where the file is or was.
std::optional<ElfFile> FindModuleFile(const ModuleFile& module,
                                      std::string& path);

// The separate file with the .symtab of `file`, which is or was at `path`: by
// its build id under `debug_directory`, or by its .gnu_debuglink.
std::optional<ElfFile> FindDebugFile(const ElfFile& file,
                                     const std::string& path,
                                     const std::string& debug_directory);

// Follows links, and drops the kernel's " (deleted)".
std::string RealPath(const std::string& path);

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_FIND_FILE_H_
