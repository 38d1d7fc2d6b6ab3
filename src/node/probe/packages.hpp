#pragma once

#include <map>
#include <string>

#include "node/probe/interpreter.hpp"

namespace ranktop::probe {

struct Package {
    std::string version;
    std::string origin;    ///< `conda`, `editable PATH` or a URL. Empty for one from an index.
    std::string folder;    ///< Where its modules are. Empty for one of conda's that is not for Python.
    std::string metadata;  ///< The file that describes it.
};

/// By normal name.
using Packages = std::map<std::string, Package>;

/// From the metadata of pip, uv, setuptools and conda. Of two with one name, the one that would be imported.
Packages read_packages(const FileTree& files, const Interpreter& interpreter);

}  // namespace ranktop::probe
