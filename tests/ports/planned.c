/* Uses a port as a camera loop does, under the address sanitizer:  planned CHECK HEIGHT WIDTH [CHANNELS OUT_H OUT_W]
 * It is built with -DPIPELINE for a pipeline's port, and with -DVALUE as the type of the output. */
#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int allocations, failing = -1, h, w, channels = 3;
static void *unless_failing(void *block) { return allocations++ == failing ? (free(block), (void *)NULL) : block; }
#define malloc(size) unless_failing(malloc(size))
#define calloc(count, size) unless_failing(calloc(count, size))
#define realloc(block, size) unless_failing(realloc(block, size))

#ifdef PIPELINE
#include "preprocess.c"
#define port(name) preprocess_##name
#define PORT(name) PREPROCESS_##name
#define create(plan) preprocess_plan_create(h, w, plan)
#else
#include "resize.c"
#define port(name) resize_##name
#define PORT(name) RESIZE_##name
#define create(plan) resize_plan_create(h, w, channels, out_h, out_w, plan)
static int out_h, out_w;
#endif

static uint8_t *pixels; /* RGBA */

/* The pixels in this format, at an odd address, with noise between the rows and not one byte after the last. */
static port(image) image_in(int format, int gap) {
    int length = format == PORT(RGB) || format == PORT(BGR) ? 3 : 4, stride = w * length + gap;
    int is_blue_first = format == PORT(BGR) || format == PORT(BGRA);
    size_t count = (size_t)(h - 1) * stride + w * length;
    uint8_t *data = (uint8_t *)malloc(count + 1) + 1;
    for (size_t k = 0; k < count; k++) data[k] = (uint8_t)rand();
    for (int k = 0; k < h * w; k++) {
        for (int c = 0; c < length; c++) {
            data[k / w * stride + k % w * length + c] = pixels[4 * k + (is_blue_first && c < 3 ? 2 - c : c)];
        }
    }
    port(image) image = {data, count, h, w, gap ? (size_t)stride : 0, format};
    return image;
}

static void free_image(port(image) image) { free((void *)(image.data - 1)); }

/* One result after the other, for each format and gap. */
static void formats(port(plan) *plan, VALUE *dst, size_t length) {
    for (int format = channels == 3 ? PORT(RGB) : PORT(RGBA); format <= PORT(BGRA); format++) {
        for (int gap = 0; gap < 15; gap = 6 * gap + 1) {
            port(image) image = image_in(format, gap);
            memset(dst, gap + 1, length * sizeof *dst);
            int before = allocations;
            assert(port(run)(plan, &image, dst, length) == PORT(OK));
            assert(allocations == before);
            fwrite(dst, sizeof *dst, length, stdout);
            free_image(image);
        }
    }
}

static void refusals(port(plan) *plan, VALUE *dst, size_t length) {
    port(image) good = image_in(PORT(RGBA), 5), bad[8];
    for (int k = 0; k < 8; k++) bad[k] = good;
    bad[0].data = NULL, bad[1].height--, bad[2].width++, bad[3].format = 9, bad[4].stride = 4 * w - 1;
    bad[5].stride = bad[5].length = (size_t)-1, bad[6].length--, bad[7].stride++;
    memset(dst, 7, length * sizeof *dst);
    for (int k = 0; k < 12; k++) {
        int status = port(run)(k == 8 ? NULL : plan, k < 8 ? bad + k : k == 9 ? NULL : &good, k == 10 ? NULL : dst,
                               length - (k == 11));
        printf("%d %s\n", status, port(message)(status));
    }
    for (size_t k = 0; k < length * sizeof *dst; k++) assert(((uint8_t *)dst)[k] == 7);
    free_image(good);
}

/* The sanitizer stops a run that reads the left or the right quarter. */
static void only_the_middle(port(plan) *plan, VALUE *dst, size_t length) {
    port(image) image = image_in(PORT(RGBA), 0);
    for (int y = 0; y < h; y++) {
        ASAN_POISON_MEMORY_REGION(image.data + 4 * y * w, w);
        ASAN_POISON_MEMORY_REGION(image.data + 4 * y * w + 3 * w, w);
    }
    assert(port(run)(plan, &image, dst, length) == PORT(OK));
    free_image(image);
}

/* Each of a plan's allocations fails in turn. The sanitizer finds what is then used or lost. */
static void without_memory(int count) {
    for (int k = 0; k < count; k++) {
        port(plan) *plan;
        failing = allocations + k;
        assert(create(&plan) == PORT(OUT_OF_MEMORY) && !plan);
    }
    assert(count > 2);
}

int main(int count, char **words) {
    h = atoi(words[2]), w = atoi(words[3]);
#ifndef PIPELINE
    channels = atoi(words[4]), out_h = atoi(words[5]), out_w = atoi(words[6]);
#endif
    port(plan) *plan;
    assert(count >= 4 && create(&plan) == PORT(OK));
    int of_a_plan = allocations;
    size_t length = port(plan_length)(plan);
    VALUE *dst = (VALUE *)malloc(length * sizeof *dst);
    pixels = (uint8_t *)malloc(4 * h * w);
    assert(fread(pixels, 4, h * w, stdin) == (size_t)(h * w));
    if (!strcmp(words[1], "formats")) formats(plan, dst, length), without_memory(of_a_plan);
    if (!strcmp(words[1], "refusals")) refusals(plan, dst, length);
    if (!strcmp(words[1], "middle")) only_the_middle(plan, dst, length);
    port(plan_free)(plan);
    free(dst);
    free(pixels);
    return 0;
}
