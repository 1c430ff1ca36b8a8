// ResNet's preprocessing with a bilinear resize that is written by hand: by_hand INPUT.ppm OUTPUT.raw
#include <algorithm>
#include <iostream>

#include "files.hpp"

constexpr int SHORTER = 256, CROP = 224;
constexpr float MEAN[] = {0.485f, 0.456f, 0.406f}, STD[] = {0.229f, 0.224f, 0.225f};

// The two source pixels around an output pixel, and the weight of the second.
struct Neighbours {
    int first, second;
    float weight;
};

Neighbours neighbours(int output, int length, int resized) {
    double place = std::clamp((output + 0.5) * length / resized - 0.5, 0.0, length - 1.0);
    int first = static_cast<int>(place);
    return {first, std::min(first + 1, length - 1), static_cast<float>(place - first)};
}

std::vector<float> preprocess(const Image &image) {
    int shorter = std::min(image.height, image.width);
    int height = image.height * SHORTER / shorter, width = image.width * SHORTER / shorter;
    int top = (height - CROP) / 2, left = (width - CROP) / 2;
    std::vector<float> tensor;
    for (int channel = 0; channel < 3; channel++)
        for (int y = 0; y < CROP; y++)
            for (int x = 0; x < CROP; x++) {
                Neighbours rows = neighbours(top + y, image.height, height);
                Neighbours columns = neighbours(left + x, image.width, width);
                auto in_row = [&](std::size_t row) {
                    const unsigned char *line = &image.rgb[row * image.width * 3 + channel];
                    return line[columns.first * 3] * (1 - columns.weight) + line[columns.second * 3] * columns.weight;
                };
                float level = in_row(rows.first) * (1 - rows.weight) + in_row(rows.second) * rows.weight;
                tensor.push_back((level / 255 - MEAN[channel]) / STD[channel]);
            }
    return tensor;
}

int main(int count, char **arguments) try {
    if (count != 3) throw std::runtime_error("usage: by_hand INPUT.ppm OUTPUT.raw");
    write_floats(arguments[2], preprocess(read_ppm(arguments[1])));
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
