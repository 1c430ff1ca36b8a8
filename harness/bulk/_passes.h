/* Resizes small images for _measure.c. An image is height x (width x channels) doubles, with slack after its end.
 *
 * A pass always runs down the rows. For the width, the image is turned on its side: (width x channels) x height.
 */

enum { SLACK = 32 }; /* A block that starts in a row may end this far beyond it. */

typedef struct {
    double weight;
    int32_t index;
    int32_t left; /* the taps of its output from this one on */
} Tap;

/* Every output has at least one tap, and no other has the weight 0. */
typedef struct {
    int32_t source, target, only_picks, unused;
    Tap taps[];
} Band;
_Static_assert(sizeof(Band) == 16 && sizeof(Tap) == 16, "bands are numbered by where they start, in these units");

typedef enum { IN_DOUBLES, IN_SINGLES, CUT_PRODUCTS } Adding;

/* What becomes of a sum: it is scaled, shifted, clipped, and then perhaps made a whole number. */
typedef struct {
    enum { AS_IT_IS, CLIPPED, CUT, ROUNDED } kind;
    double scale, shift, low, high;
} Storing;

typedef struct {
    const Band *height, *width;
    int is_height_first;
    Adding first_adding, second_adding;
    Storing between, at_the_end;
} Recipe;

/* A row's last block runs into the next row, which is written later. */
#define ADD_BLOCKS(Vector, count)                                                                    \
    for (Length i = 0; i < band->target; i++, taps += taps->left, sums += width)                     \
        for (Length x = 0; x < width; x += count * LANES_OF(Vector)) {                               \
            Vector totals[count] = {{0}};                                                            \
            for (const Tap *tap = taps; tap < taps + taps->left; tap++)                              \
                for (int each = 0; each < count; each++)                                             \
                    totals[each] += tap->weight * ((Vector *)(rows + tap->index * width + x))[each]; \
            for (int each = 0; each < count; each++) ((Vector *)(sums + x))[each] = totals[each];    \
        }

FOR_EIGHTS static void down_in_eights(const Band *band, const double *restrict rows, Length width,
                                      double *restrict sums) {
    const Tap *taps = band->taps;
    if (width > 16) ADD_BLOCKS(Eight, 4)
    else ADD_BLOCKS(Eight, 2)
}

FOR_EACH_CPU static void down(const Band *band, Adding adding, const double *restrict rows, Length width,
                              double *restrict sums) {
    const Tap *taps = band->taps;
    if (adding == IN_DOUBLES) {
        if (HAS_EIGHTS) down_in_eights(band, rows, width, sums);
        else if (width > 8) ADD_BLOCKS(Four, 4)
        else ADD_BLOCKS(Four, 1)
        return;
    }
    for (Length i = 0; i < band->target; i++, taps += taps->left, sums += width) {
        memset(sums, 0, width * sizeof *sums);
        for (const Tap *tap = taps; tap < taps + taps->left; tap++) {
            const double *row = rows + tap->index * width, weight = tap->weight;
            if (adding == CUT_PRODUCTS)
                for (Length x = 0; x < width; x++) sums[x] += (int32_t)(row[x] * weight / 65536);
            else /* A product of two singles is exact in a double, so no compiler can fuse it with the sum. */
                for (Length x = 0; x < width; x++) sums[x] = (float)sums[x] + (float)(row[x] * (float)weight);
        }
    }
}

FOR_EACH_CPU static void store(Storing how, double *values, Length size) {
#define EACH_KEPT(stored)                                 \
    for (Length at = 0; at < size; at++) {                \
        double kept = values[at] * how.scale + how.shift; \
        kept = how.low > kept ? how.low : kept;           \
        kept = how.high < kept ? how.high : kept;         \
        values[at] = stored;                              \
    }
    if (how.kind == CLIPPED) EACH_KEPT(kept)
    if (how.kind == CUT) EACH_KEPT((int32_t)kept)
    if (how.kind == ROUNDED) EACH_KEPT((kept + 0x1p52) - 0x1p52)
}

#if defined(__clang__)
#define MIXED(one, other, ...) __builtin_shufflevector(one, other, __VA_ARGS__)
#else
#define MIXED(one, other, ...) __builtin_shuffle(one, other, (FourBits){__VA_ARGS__})
#endif

/* Where a length is no multiple of 4, the last block overlaps the one before. */
FOR_EACH_CPU static void turn(const double *restrict from, Length height, Length width, double *restrict to) {
    if (height < 4 || width < 4) {
        for (Length y = 0; y < height; y++)
            for (Length x = 0; x < width; x++) to[x * height + y] = from[y * width + x];
        return;
    }
    for (Length column = 0; column < width; column += 4)
        for (Length row = 0; row < height; row += 4) {
            const Length y = Py_MIN(row, height - 4), x = Py_MIN(column, width - 4);
            const double *block = from + y * width + x;
            Four a = FOUR(block), b = FOUR(block + width), c = FOUR(block + 2 * width), d = FOUR(block + 3 * width);
            Four ab02 = MIXED(a, b, 0, 4, 2, 6), ab13 = MIXED(a, b, 1, 5, 3, 7);
            Four cd02 = MIXED(c, d, 0, 4, 2, 6), cd13 = MIXED(c, d, 1, 5, 3, 7);
            FOUR(to + x * height + y) = MIXED(ab02, cd02, 0, 1, 4, 5);
            FOUR(to + (x + 1) * height + y) = MIXED(ab13, cd13, 0, 1, 4, 5);
            FOUR(to + (x + 2) * height + y) = MIXED(ab02, cd02, 2, 3, 6, 7);
            FOUR(to + (x + 3) * height + y) = MIXED(ab13, cd13, 2, 3, 6, 7);
        }
}

static void pick(const double *image, const Band *height, const Band *width, Length channels, double *restrict picked) {
    const Length length = width->target * channels;
    for (Length y = 0; y < height->target; y++, picked += length) {
        const double *row = image + height->taps[y].index * width->source * channels;
        if (y && height->taps[y].index == height->taps[y - 1].index)
            memcpy(picked, picked - length, length * sizeof *picked);
        else if (channels == 1)
            for (Length x = 0; x < length; x++) picked[x] = row[width->taps[x].index];
        else
            for (Length channel = 0; channel < channels; channel++)
                for (Length x = 0; x < width->target; x++)
                    picked[x * channels + channel] = row[width->taps[x].index * channels + channel];
    }
}

/* One input, with room for what lies between two passes. */
typedef struct {
    Length height, width, channels;
    double *values, *turned, *one, *other;
    int is_turned;
} Input;

static void resize(Input *input, const Recipe *recipe, double *result) {
    const Length channels = input->channels, height = recipe->height->target, width = recipe->width->target;
    if (recipe->height->only_picks && recipe->width->only_picks && recipe->at_the_end.scale == 1) {
        pick(input->values, recipe->height, recipe->width, channels, result);
        if (recipe->at_the_end.kind == CUT) return; /* they are levels already */
    } else if (recipe->is_height_first) {
        down(recipe->height, recipe->first_adding, input->values, input->width * channels, input->one);
        store(recipe->between, input->one, height * input->width * channels);
        turn(input->one, height, input->width * channels, input->other);
        down(recipe->width, recipe->second_adding, input->other, channels * height, input->one);
        turn(input->one, width * channels, height, result);
    } else {
        if (!input->is_turned++) turn(input->values, input->height, input->width * channels, input->turned);
        down(recipe->width, recipe->first_adding, input->turned, channels * input->height, input->one);
        store(recipe->between, input->one, width * channels * input->height);
        turn(input->one, width * channels, input->height, input->other);
        down(recipe->height, recipe->second_adding, input->other, width * channels, result);
    }
    store(recipe->at_the_end, result, height * width * channels);
}
