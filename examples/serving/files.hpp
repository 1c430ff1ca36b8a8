// Reads a binary PPM of 8 bits with no comments, and writes bare floats.
#pragma once

#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

struct Image {
    int height = 0, width = 0;
    std::vector<unsigned char> rgb;
};

inline Image read_ppm(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    std::string magic;
    int white = 0;
    Image image;
    file >> magic >> image.width >> image.height >> white;
    if (!file || magic != "P6" || white != 255 || image.width < 1 || image.height < 1)
        throw std::runtime_error(path + " is no binary PPM of 8 bits");
    file.get();
    image.rgb.resize(std::size_t{3} * image.height * image.width);
    if (!file.read(reinterpret_cast<char *>(image.rgb.data()), image.rgb.size()))
        throw std::runtime_error(path + " is cut short");
    return image;
}

inline void write_floats(const std::string &path, const std::vector<float> &values) {
    std::ofstream file(path, std::ios::binary);
    if (!file.write(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(float)).flush())
        throw std::runtime_error(path + " cannot be written");
}
