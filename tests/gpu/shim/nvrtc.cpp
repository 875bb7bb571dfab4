// NVRTC. The real one compiles each kernel, and must do so without a warning. Meanwhile the host's
// compiler builds the same source, and the path of that build stands in for the cubin.

#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <nvrtc.h>
#include <string>
#include <unistd.h>
#include <vector>

#include "shim.h"

#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(real_library(), #function))

namespace {

void* real_library() {
    static void* const library = dlopen(REAL_NVRTC, RTLD_NOW | RTLD_DEEPBIND);
    REQUIRE(library);
    return library;
}

} // namespace

struct _nvrtcProgram {
    nvrtcProgram real;
    std::string source, path;
};

nvrtcResult nvrtcCreateProgram(
    nvrtcProgram* program, const char* source, const char* name, int count, const char* const* headers, const char* const* names
) {
    *program = new _nvrtcProgram{nullptr, source, ""};
    return REAL(nvrtcCreateProgram)(&(*program)->real, source, name, count, headers, names);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
    const nvrtcResult result = REAL(nvrtcDestroyProgram)(&(*program)->real);
    delete *program;
    return result;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
    std::string key = program->source;
    for (int at = 0; at < count; at++) key += options[at];
    const std::string stem = FOLDER "/" + std::to_string(std::hash<std::string>()(key));
    program->path = stem + ".so";
    if (access(program->path.c_str(), R_OK) == 0) return NVRTC_SUCCESS;

    const std::string draft = stem + "." + std::to_string(gettid());
    std::ofstream(draft + ".cu") << program->source << "extern \"C\" void run_thread(const void* p) { call(polyad, p); }\n";
    FILE* const host = popen((HOST_COMPILER " -o '" + draft + "' -x c++ '" + draft + ".cu'").c_str(), "r");
    // For its cache it would call private parts of `libcuda.so.1`, which here is the shim.
    std::vector<const char*> uncached(options, options + count);
    uncached.push_back("--no-cache");
    const nvrtcResult result = REAL(nvrtcCompileProgram)(program->real, uncached.size(), uncached.data());
    size_t log_len = 0, cubin_len = 0;
    REAL(nvrtcGetProgramLogSize)(program->real, &log_len);
    REAL(nvrtcGetCUBINSize)(program->real, &cubin_len);
    if (pclose(host) != 0 || result != NVRTC_SUCCESS || log_len > 1 || cubin_len == 0) return NVRTC_ERROR_COMPILATION;
    rename((draft + ".cu").c_str(), (stem + ".cu").c_str());
    rename(draft.c_str(), program->path.c_str());
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* len) { return REAL(nvrtcGetProgramLogSize)(program->real, len); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) { return REAL(nvrtcGetProgramLog)(program->real, log); }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* len) { return *len = program->path.size() + 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) { return strcpy(image, program->path.c_str()), NVRTC_SUCCESS; }
