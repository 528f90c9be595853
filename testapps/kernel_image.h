// The shared kernels as a module image, for programs that have no runtime to register them.
#ifndef TESTAPPS_KERNEL_IMAGE_H
#define TESTAPPS_KERNEL_IMAGE_H

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>
#include <vector>

constexpr char FILL_KERNEL[] = "_Z4fillPii";

// The verdict runner builds the image beside the programs.
inline std::vector<char> read_kernel_image()
{
    char program[PATH_MAX] = {};
    std::string path = readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? program : "";
    path = path.substr(0, path.rfind('/') + 1) + "test_kernels.fatbin";
    FILE *file = std::fopen(path.c_str(), "rb");
    if (!file) {
        std::perror(path.c_str());
        std::exit(1);
    }
    std::vector<char> image;
    for (int byte; (byte = std::fgetc(file)) != EOF;)
        image.push_back(static_cast<char>(byte));
    std::fclose(file);
    return image;
}

#endif
