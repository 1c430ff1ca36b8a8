// The same program on what `resizecheck port --to c --out port` wrote: ported INPUT.ppm OUTPUT.raw
#include <iostream>

#include "files.hpp"
#include "port/preprocess.h"

std::vector<float> preprocess(const Image &image) {
    preprocess_plan *plan;
    if (int status = preprocess_plan_create(image.height, image.width, &plan))
        throw std::runtime_error(preprocess_message(status));
    std::vector<float> tensor(preprocess_plan_length(plan));
    preprocess_image frame = {image.rgb.data(), image.rgb.size(), image.height, image.width, 0, PREPROCESS_RGB};
    int status = preprocess_run(plan, &frame, tensor.data(), tensor.size());
    preprocess_plan_free(plan);
    if (status) throw std::runtime_error(preprocess_message(status));
    return tensor;
}

int main(int count, char **arguments) try {
    if (count != 3) throw std::runtime_error("usage: ported INPUT.ppm OUTPUT.raw");
    write_floats(arguments[2], preprocess(read_ppm(arguments[1])));
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
